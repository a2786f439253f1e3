"""Sessions, failures, and the history of a point."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import sqlalchemy as sa

from trailwise.errors import require_whole
from trailwise.sensing.database import schema
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import chunks
from trailwise.sensing.processors.blocks import RECORD, SUBMISSION, TIME, Block, Shape
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.processors.reading import WHOLE
from trailwise.sensing.queries.cache import BLOCKS
from trailwise.sensing.queries.paging import MOST_POINTS, parse_cursor, point_fields
from trailwise.sensing.queries.people import user_names
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.raw.submissions import Submission
from trailwise.sensing.views.chunks import load
from trailwise.sensing.views.extensions import Extension
from trailwise.sensing.views.finding import find_point, find_session, point_id
from trailwise.sensing.views.sessions import marks, within
from trailwise.sensing.views.tracks import Track
from trailwise.sensing.views.updates import stored_extension
from trailwise.sensing.views.worker import submission_rows

MOST_ROWS = 1000


def point(db: Database, feed: int, id: str) -> dict[str, Any]:
    """The point as it is now, as it was sent, and the extensions that lead from one to the other."""
    with db.read() as connection:
        track, block = find_point(connection, feed, id)
        fields = point_fields(user_names(connection, [track.user])[track.user], track.source, block, 0)
        applied = [each for each in _extensions(connection, track) if each.covers(track.source, block).any()]
        sent = point_fields(None, "", _as_sent(connection, block) if applied else block, 0)
        original = {name: sent[name] for name in ("lat", "lon", "channels", "tags")}
        return fields | {"original": original, "history": _history(connection, applied)}


def sessions(
    db: Database, selection: Selection, limit: int = 100, cursor: str | None = None
) -> dict[str, Any]:
    """Those that touch the selection's times and have a point with its content, the newest first."""
    limit, table = require_whole("limit", limit, 1, MOST_ROWS), schema.sessions
    order = table.c.first, table.c.submission, table.c.record
    query = sa.select(table).where(*selection.owned(table), *selection.during(table))
    if after := parse_cursor(cursor, 3):
        query = query.where(
            sa.tuple_(*order) < sa.tuple_(*(sa.literal(each, sa.BigInteger) for each in after))
        )
    with db.read() as connection:
        query = query.order_by(*(each.desc() for each in order))
        if selection.is_by_content:
            rows = list(islice(_with_points(connection, selection, query), limit + 1))
        else:
            rows = list(connection.execute(query.limit(limit + 1)))
        page = _sessions(connection, rows[:limit])
    return {"sessions": page, "next": f"{page[-1]['start']}-{page[-1]['id']}" if len(rows) > limit else None}


def session(db: Database, feed: int, id: str, most: int = 2000) -> dict[str, Any]:
    """A session with its history, and at most `most` of its points, evenly picked from first to last."""
    most, table = require_whole("most", most, 2, MOST_POINTS), schema.sessions
    with db.read() as connection:
        track, found = find_session(connection, feed, id)
        row = connection.execute(sa.select(table).filter_by(track=track.id, mark=found.mark)).one()
        (fields,) = _sessions(connection, [row])
        selection = Selection(feed, track.user, track.source, start=found.first, end=found.last + 1)
        shapes = {chunk.id: chunk.shape for chunk in selection.chunks(connection)}
        bounds = found.key, found.first, found.last
        # A fixed sensor's session can last for years, so only one chunk is held at a time.
        times = {key: block.rows[within(block, *bounds), TIME] for key, block in load(connection, shapes)}
        ranks = np.argsort(np.concatenate(list(times.values())), kind="stable")
        is_picked = np.zeros(len(ranks), bool)
        is_picked[ranks[np.linspace(0, len(ranks) - 1, min(most, len(ranks))).round().astype(int)]] = True
        picked = dict(
            zip(times, np.split(is_picked, np.cumsum([len(each) for each in times.values()])), strict=False)
        )
        points = [
            point_fields(fields["user"], track.source, block, place)
            for key, block in load(connection, {key: shapes[key] for key in shapes if picked[key].any()})
            for place in np.flatnonzero(within(block, *bounds))[picked[key]].tolist()
        ]
        points.sort(key=lambda each: (each["time"], *map(int, each["id"].split("-"))))
        reach = track.source, found.first, found.last, 0, 0
        applied = [
            each
            for each in _extensions(connection, track)
            if each.target.get("session") == found.key and each.reaches(*reach)
        ]
        return fields | {"points": points, "history": _history(connection, applied)}


def failures(db: Database, selection: Selection, limit: int = 100) -> dict[str, Any]:
    """The records that gave no point, with the newest first. `record` counts from 0."""
    limit, table = require_whole("limit", limit, 1, MOST_ROWS), schema.failures
    query = (
        sa.select(table).where(*selection.owned(table)).order_by(table.c.submission.desc(), table.c.record)
    )
    with db.read() as connection:
        rows = connection.execute(query.limit(limit)).all()
        names = user_names(connection, {row.user_id for row in rows})
    found = [
        {
            "submission": str(row.submission),
            "received": row.submission // 1000,
            "user": names[row.user_id],
            "source": row.source,
            "record": None if row.record == WHOLE else row.record,
            "processor": row.processor or None,
            "reason": row.reason,
        }
        for row in rows
    ]
    return {"failures": found}


def _with_points(connection: sa.Connection, selection: Selection, query: sa.Select[Any]) -> Iterator[Any]:
    """The sessions that have a selected point. A track's chunks are read when its first session comes up."""
    of_track = defaultdict(list)
    for chunk in selection.chunks(connection, "track"):
        of_track[chunk.track].append(chunk)
    found: dict[int, Any] = {}
    for row in connection.execute(query).all():
        if row.track not in found:
            blocks = selection.blocks(connection, of_track[row.track])
            found[row.track] = np.sort(np.concatenate([np.empty(0), *map(marks, blocks)]))
        lowest = row.mark if row.name else row.first
        if found[row.track].searchsorted(lowest) < found[row.track].searchsorted(row.mark, "right"):
            yield row


def _sessions(connection: sa.Connection, rows: list[Any]) -> list[dict[str, Any]]:
    names, tags = user_names(connection, {row.user_id for row in rows}), _tags(connection, rows)
    return [
        {
            "id": point_id(row.submission, row.record),
            "user": names[row.user_id],
            "source": row.source,
            "name": row.name,
            "start": row.first,
            "end": row.last,
            "count": row._mapping["count"],
            "tags": sorted(tags[row.track, row.mark]),
        }
        for row in rows
    ]


def _tags(connection: sa.Connection, rows: list[Any]) -> defaultdict[tuple[int, int], set[str]]:
    """The tags of any point of each session."""
    tags: defaultdict[tuple[int, int], set[str]] = defaultdict(set)
    of_track = defaultdict(list)
    for row in rows:
        of_track[row.track].append(row)
    query = sa.select(*chunks.c["id", "shape", "track", "first", "last"])
    for id, shape, track, first, last in connection.execute(
        query.where(chunks.c.track.in_(of_track), chunks.c.tagged)
    ).all():
        own = set(Shape.parse(shape).tags)
        for row in of_track[track]:
            # Only a chunk that may add a tag is read.
            if row.first <= last and first <= row.last and not own <= tags[track, row.mark]:
                ((_, block),) = BLOCKS.get(connection, {id: shape})
                if within(block, row.mark if row.name else 0, row.first, row.last).any():
                    tags[track, row.mark] |= own
    return tags


def _extensions(connection: sa.Connection, track: Track) -> list[Extension]:
    table = schema.extensions
    query = sa.select(table).filter_by(generation=track.generation, feed=track.feed, user_id=track.user)
    return [stored_extension(row) for row in connection.execute(query.order_by(table.c.submission))]


def _history(connection: sa.Connection, extensions: list[Extension]) -> list[dict[str, Any]]:
    names = user_names(connection, {each.author for each in extensions})
    return [
        {
            "time": each.submission // 1000,
            "author": names[each.author],
            "target": "point" if "point" in each.target else "session",
            **each.change.model_dump(),
        }
        for each in extensions
    ]


def _as_sent(connection: sa.Connection, point: Block) -> Block:
    (row,) = submission_rows(connection, [int(point.rows[0, SUBMISSION])])
    for _, block in Chain().read(Submission.of_row(row)).blocks:
        if len(places := np.flatnonzero(block.rows[:, RECORD] == point.rows[0, RECORD])):
            return block.take(places)
    return point
