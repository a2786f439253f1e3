"""Points a page at a time: in the order of their times, or as they arrive."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import sqlalchemy as sa

from trailwise.errors import InputError, require_whole
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import chunks
from trailwise.sensing.processors.blocks import KEY, RECORD, SUBMISSION, TIME, Block
from trailwise.sensing.queries.cache import BLOCKS
from trailwise.sensing.queries.people import user_names
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.views.finding import point_id

MOST_POINTS = 10_000

Found = tuple[Any, Block, int]  # A chunk, its block, and a row in there.

_BY_TIME, _BY_ARRIVAL = [TIME, SUBMISSION, RECORD], [SUBMISSION, RECORD]


def points(
    db: Database,
    selection: Selection,
    limit: int = 100,
    cursor: str | None = None,
    newest_first: bool = False,
) -> dict[str, Any]:
    """`next` is the cursor of the following page, or None on the last."""
    limit, sign = require_whole("limit", limit, 1, MOST_POINTS), -1 if newest_first else 1
    after = parse_cursor(cursor, 3)
    where = after is None or (chunks.c.first <= after[0] if newest_first else chunks.c.last >= after[0])

    def is_wanted(block: Block) -> Any:
        chosen = selection.mask(block)
        if after is not None:
            # The first field that differs from the cursor's decides.
            chosen &= np.sign(block.rows[:, _BY_TIME] - after) @ [4, 2, 1] * sign > 0
        return chosen

    with db.read() as connection:
        listed = selection.chunks(connection, "user_id", "source", where=where)
        reach = [-chunk[3] if newest_first else chunk[2] for chunk in listed]
        found = _first(connection, listed, reach, _BY_TIME, sign, is_wanted, limit + 1)
        page = described(connection, found[:limit])
    following = f"{page[-1]['time']}-{page[-1]['id']}" if len(found) > limit else None
    return {"points": page, "next": following}


def follow(
    db: Database, selection: Selection, cursor: str | None = None, limit: int = 1000
) -> dict[str, Any]:
    """The points that arrived since `cursor` was given out, or the newest `limit` of them."""
    limit, after = require_whole("limit", limit, 1, MOST_POINTS), parse_cursor(cursor, 1)
    with db.read() as connection:
        whole_feed = Selection(selection.feed).owned(chunks)
        newest = connection.scalar(sa.select(sa.func.max(chunks.c.newest)).where(*whole_feed)) or 0
        if after is None or newest <= after[0]:
            return {"points": [], "next": cursor or str(newest)}
        since = after[0]
        listed = selection.chunks(connection, "user_id", "source", "newest", where=chunks.c.newest > since)

        def is_wanted(block: Block) -> Any:
            return selection.mask(block) & (block.rows[:, SUBMISSION] > since)

        found = _first(
            connection, listed, [-chunk.newest for chunk in listed], _BY_ARRIVAL, -1, is_wanted, limit
        )
        return {"points": described(connection, found[::-1]), "next": str(newest)}


def described(connection: sa.Connection, found: list[Found]) -> list[dict[str, Any]]:
    names = user_names(connection, {chunk.user_id for chunk, _, _ in found})
    return [point_fields(names[chunk.user_id], chunk.source, block, row) for chunk, block, row in found]


def point_fields(user: str | None, source: str, block: Block, row: int) -> dict[str, Any]:
    time, lat, lon, submission, record = block.rows[row, :KEY].tolist()
    return {
        "id": point_id(submission, record),
        "time": int(time),
        "received": int(submission) // 1000,
        "user": user,
        "source": source,
        "lat": lat if block.shape.has_place else None,
        "lon": lon if block.shape.has_place else None,
        "channels": block.channels(row),
        "tags": list(block.shape.tags),
    }


def parse_cursor(cursor: str | None, fields: int) -> list[int] | None:
    if cursor is None:
        return None
    if not re.fullmatch("-".join(["[0-9]{1,18}"] * fields), cursor):
        raise InputError("The cursor is not one that an earlier page gave as `next`.")
    return [int(field) for field in cursor.split("-")]


def _first(
    connection: sa.Connection,
    listed: list[Any],
    reach: list[int],
    order: list[int],
    sign: int,
    is_wanted: Callable[[Block], Any],
    count: int,
) -> list[Found]:
    """The first wanted points, by `sign` times the columns in `order`. No chunk starts before its reach."""
    turns = np.argsort(reach, kind="stable").tolist()
    best = np.empty((0, len(order) + 2))  # The sort keys, the chunk's place in `listed`, and the row.
    blocks: dict[int, Block] = {}
    done = 0
    while done < len(turns) and (len(best) < count or reach[turns[done]] <= best[-1, 0]):
        group = {listed[place][0]: place for place in turns[done : done + min(4 + done, 64)]}
        done += len(group)
        parts = [best]
        for id, block in BLOCKS.get(connection, {id: listed[place][1] for id, place in group.items()}):
            chosen = is_wanted(block)
            if len(best) == count:
                chosen &= sign * block.rows[:, order[0]] <= best[-1, 0]
            if len(rows := np.flatnonzero(chosen)):
                blocks[group[id]] = block
                parts.append(
                    np.column_stack([sign * block.rows[rows][:, order], [group[id]] * len(rows), rows])
                )
        best = np.concatenate(parts)
        best = best[np.lexsort(best[:, : len(order)].T[::-1])[:count]]
        blocks = {place: blocks[place] for place in set(best[:, -2].astype(int).tolist())}
    return [(listed[place], blocks[place], row) for place, row in best[:, -2:].astype(int).tolist()]
