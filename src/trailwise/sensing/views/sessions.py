"""Sessions: the points of a track, cut wherever it pauses for long."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trailwise.sensing.processors.blocks import RECORD, SUBMISSION, TIME, Block

GAP = 30 * 60_000  # Milliseconds. A longer pause ends a session.


class Session(NamedTuple):
    """The first three fields are its first point, and order sessions."""

    first: int
    submission: int
    record: int
    last: int
    points: int


def sessions_of(block: Block) -> list[Session]:
    """The block is in the order of time."""
    rows = block.rows
    starts = [0, *(np.flatnonzero(rows[1:, TIME] - rows[:-1, TIME] > GAP) + 1).tolist()]
    return [
        Session(
            int(rows[start, TIME]),
            int(rows[start, SUBMISSION]),
            int(rows[start, RECORD]),
            int(rows[end - 1, TIME]),
            end - start,
        )
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True)
    ]


def merged(sessions: Iterable[Session]) -> list[Session]:
    """Join those that overlap or nearly touch. A late point can so bridge two."""
    result: list[Session] = []
    for session in sorted(sessions):
        if result and session.first - (open := result[-1]).last <= GAP:
            result[-1] = open._replace(last=max(open.last, session.last), points=open.points + session.points)
        else:
            result.append(session)
    return result
