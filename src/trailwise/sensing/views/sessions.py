"""Sessions: the points of a track that bear one name, and the others cut wherever they pause for long."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from trailwise.sensing.database.schema import sessions
from trailwise.sensing.processors.blocks import RECORD, SESSION, SUBMISSION, TIME, Block, Matrix, session_key

GAP = 30 * 60_000  # Milliseconds. A longer pause ends a session that has no name.
COLUMNS = sessions.c["first", "submission", "record", "last", "count", "name"]


class Session(NamedTuple):
    """The first three fields are its first point, and order sessions."""

    first: int
    submission: int
    record: int
    last: int
    points: int
    name: str | None

    @property
    def key(self) -> int:
        return session_key(self.name) if self.name else 0

    @property
    def mark(self) -> int:
        """A point's session is its track's first whose mark is not below the point's."""
        return self.key or self.last


def marks(block: Block) -> Matrix:
    return np.maximum(block.rows[:, TIME], block.rows[:, SESSION])


def within(block: Block, key: int, first: int, last: int) -> Any:
    """Which of a track's points are in this part of a session."""
    rows = block.rows
    return (rows[:, SESSION] == key) & (first <= rows[:, TIME]) & (rows[:, TIME] <= last)


def sessions_of(block: Block, names: Mapping[int, str]) -> Iterator[Session]:
    """The block is in the order of time."""
    rows = block.rows
    ends = rows[1:, TIME] - rows[:-1, TIME] > GAP
    if rows[:, SESSION].any():
        rows = rows[np.argsort(rows[:, SESSION], kind="stable")]
        ends = np.where(rows[1:, SESSION], np.diff(rows[:, SESSION]) != 0, np.diff(rows[:, TIME]) > GAP)
    starts = [0, *(ends.nonzero()[0] + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        row = rows[start].tolist()
        first = int(row[TIME]), int(row[SUBMISSION]), int(row[RECORD])
        yield Session(*first, int(rows[end - 1, TIME]), end - start, names.get(int(row[SESSION])))


def merged(parts: Iterable[Session]) -> list[Session]:
    """Join those of one name, and those without that overlap or nearly touch. A late point can bridge two."""
    result: list[Session] = []
    for part in sorted(parts, key=lambda each: (each.name or "", each[:3])):
        if result and (open := result[-1]).name == part.name and (part.name or part.first - open.last <= GAP):
            result[-1] = open._replace(last=max(open.last, part.last), points=open.points + part.points)
        else:
            result.append(part)
    return result
