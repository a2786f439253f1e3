"""What is stored near new points. Each lookup is one query for all tracks, which an index answers."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.connections import listed
from trailwise.sensing.database.schema import chunks, sessions
from trailwise.sensing.views.chunks import MOST_SMALL
from trailwise.sensing.views.sessions import COLUMNS, Session

Rows = Sequence[tuple[int, ...]]  # Each starts with a track's id.


def chunks_during(connection: sa.Connection, spans: Rows) -> defaultdict[int, list[Any]]:
    """By track, the id, shape, first and last of its chunks that touch (track, first, last)."""
    return _by_track(connection, "during", spans)


def crowded_chunks(connection: sa.Connection, piles: Rows) -> defaultdict[int, list[Any]]:
    """By track, the same of its small chunks, for each (track, shape's id) that has too many."""
    return _by_track(connection, "crowded", piles)


def marked_sessions(connection: sa.Connection, ranges: Rows) -> dict[int, list[Session]]:
    """By track, its sessions with marks in (track, lowest, highest)."""
    found = _by_track(connection, "marked", ranges)
    return {track: [Session(*row) for row in rows] for track, rows in found.items()}


def drop_sessions(connection: sa.Connection, marks: Rows) -> None:
    if marks:
        connection.execute(_statements(connection.dialect.name)["drop"], {"listed": json.dumps(marks)})


def _by_track(connection: sa.Connection, statement: str, rows: Rows) -> defaultdict[int, list[Any]]:
    found = defaultdict(list)
    query = _statements(connection.dialect.name)[statement]
    for row in connection.execute(query, {"listed": json.dumps(rows)}).all():
        found[row[0]].append(row[1:])
    return found


@cache
def _statements(dialect: str) -> dict[str, Any]:
    wanted, (track, second, third) = listed(dialect)
    of_chunks = sa.select(*chunks.c["track", "id", "shape", "first", "last"]).select_from(wanted)
    during = (chunks.c.track == track) & (chunks.c.last >= second) & (chunks.c.first <= third)
    other = chunks.alias()
    size = sa.select(sa.func.count()).where(other.c.track == track, other.c.pile == second).correlate(wanted)
    in_pile = (chunks.c.track == track) & (chunks.c.pile == second)
    marked = (sessions.c.track == track) & sessions.c.mark.between(second, third)
    dropped = sa.tuple_(*sessions.c["track", "mark"]).in_(sa.select(track, second).select_from(wanted))
    return {
        "during": of_chunks.join(chunks, during),
        "crowded": of_chunks.join(chunks, in_pile).where(size.scalar_subquery() >= MOST_SMALL - 1),
        "marked": sa.select(sessions.c.track, *COLUMNS).select_from(wanted).join(sessions, marked),
        "drop": sessions.delete().where(dropped),
    }
