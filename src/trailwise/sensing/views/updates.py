"""Working out what some submissions change in the views. Saving it is a second, short step."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database import schema
from trailwise.sensing.database.connections import insert_rows, pairs
from trailwise.sensing.database.schema import chunks, sessions
from trailwise.sensing.processors.blocks import SUBMISSION, TIME, Block, Shape
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.raw.submissions import Submission
from trailwise.sensing.views.chunks import MOST_SMALL, ChunkChanges, load
from trailwise.sensing.views.extensions import Change, Extension
from trailwise.sensing.views.sessions import GAP, Session, merged, sessions_of
from trailwise.sensing.views.tracks import Track, with_keys, without_repeats

Owner = tuple[int, int]  # A feed and a user.

_CHUNK = [chunks.c[name] for name in ("track", "id", "shape", "small", "first", "last", "oldest", "newest")]


class Update:
    """Whoever makes one holds the lock "views" until it is saved."""

    def __init__(
        self, connection: sa.Connection, chain: Chain, generation: int, rows: Iterable[Sequence[Any]]
    ) -> None:
        self._generation = generation
        self._arrived: defaultdict[Track, list[Block]] = defaultdict(list)
        self._new_extensions: defaultdict[Owner, list[Extension]] = defaultdict(list)
        self._chunks = ChunkChanges()
        self._rows: defaultdict[sa.Table, list[tuple[Any, ...]]] = defaultdict(list)
        self._dropped_sessions: dict[int, int] = {}
        retired = set(connection.scalars(sa.select(schema.retired_feeds.c.id)))
        for row in rows:
            submission = Submission.of_row(row)
            if feeds := [feed for feed in submission.feeds if feed not in retired]:
                self._read(chain, row[0], submission, feeds)
        self._plan(connection)

    def save(self, connection: sa.Connection) -> None:
        self._chunks.save(connection)
        if self._dropped_sessions:
            since, track, last = pairs(connection, self._dropped_sessions)
            near = sessions.alias()
            keys = sa.select(near.c.track, near.c.last).select_from(since)
            keys = keys.join(near, (near.c.track == track) & (near.c.last >= last))
            connection.execute(
                sessions.delete().where(sa.tuple_(sessions.c.track, sessions.c.last).in_(keys))
            )
        for table, rows in self._rows.items():
            insert_rows(connection, table, rows)

    def _read(self, chain: Chain, id: int, submission: Submission, feeds: list[int]) -> None:
        user = submission.user or 0
        if submission.target is not None:
            change = Change.model_validate_json(submission.content)
            extension = Extension(id, submission.author or 0, dict(submission.target), change)
            self._new_extensions[feeds[0], user].append(extension)
            track = Track(self._generation, feeds[0], user, submission.source)
            described = json.dumps(submission.target), change.model_dump_json()
            self._rows[schema.extensions].append((*track, id, extension.author, *described))
            return
        outcome = chain.read(submission)
        for source, block in outcome.blocks:
            block.rows[:, SUBMISSION] = id
            for feed in feeds:
                self._arrived[Track(self._generation, feed, user, source)].append(block)
        for feed in feeds if outcome.failures else ():
            track = Track(self._generation, feed, user, submission.source)
            failures = [(*track, id, record, outcome.processor, why) for record, why in outcome.failures]
            self._rows[schema.failures] += failures

    def _plan(self, connection: sa.Connection) -> None:
        arrived = {track: _by_shape(blocks) for track, blocks in self._arrived.items()}
        ids = {track: track.id for track in arrived}
        spans = {track: _span(blocks) for track, blocks in arrived.items()}
        starts = {ids[track]: first for track, (first, _) in spans.items()}
        nearby, stored_sessions = _nearby_chunks(connection, starts), _later_sessions(connection, starts)
        extensions = self._extensions(connection, {(track.feed, track.user) for track in arrived})

        # A stored chunk is read if it may hold a repeat, and is rewritten if it is joined or extended.
        compared: dict[Track, list[Any]] = {}
        rewritten = self._extended_chunks(connection)
        for track, (first, last) in spans.items():
            own = nearby[ids[track]].values()
            compared[track] = [chunk for chunk in own if chunk.first <= last and first <= chunk.last]
            rewritten[track] |= {chunk.id: chunk for chunk in _crowded(own)}
        needed = [*compared.values(), *(each.values() for each in rewritten.values())]
        blocks = dict(load(connection, {chunk.id: chunk.shape for group in needed for chunk in group}))

        for track, replaced in rewritten.items():
            known = [blocks[chunk.id] for chunk in compared.get(track, ())]
            new = [without_repeats(with_keys(block), known).in_order() for block in arrived.get(track, ())]
            if new := [block for block in new if len(block)]:
                self._update_sessions(track, ids[track], stored_sessions[ids[track]], new)
            for extension in extensions[track.feed, track.user] if new else ():
                new = extension.applied(track.source, new)
            new += [blocks[id] for id in replaced]
            for extension in self._new_extensions.get((track.feed, track.user), ()):
                new = extension.applied(track.source, new)
            self._chunks.dropped += replaced
            for block in _by_shape(new):
                self._chunks.add(track, block)

    def _update_sessions(self, track: Track, id: int, stored: list[Session], new: list[Block]) -> None:
        if stored:
            self._dropped_sessions[id] = min(session.last for session in stored)
        for each in merged([*stored, *(session for block in new for session in sessions_of(block))]):
            row = (*track, id, each.first, each.last, each.points, each.submission, each.record)
            self._rows[sessions].append(row)

    def _extensions(
        self, connection: sa.Connection, owners: set[Owner]
    ) -> defaultdict[Owner, list[Extension]]:
        table, found = schema.extensions, defaultdict(list)
        query = sa.select(table).where(
            table.c.generation == self._generation, table.c.user_id.in_({user for _, user in owners})
        )
        for row in connection.execute(query.order_by(table.c.submission)):
            found[row.feed, row.user_id].append(stored_extension(row))
        return found

    def _extended_chunks(self, connection: sa.Connection) -> defaultdict[Track, dict[int, Any]]:
        found: defaultdict[Track, dict[int, Any]] = defaultdict(dict)
        for (feed, user), extensions in self._new_extensions.items():
            query = sa.select(chunks.c.source, *_CHUNK).where(
                chunks.c.generation == self._generation, chunks.c.feed == feed, chunks.c.user_id == user
            )
            for chunk in connection.execute(query):
                reach = chunk.source, chunk.first, chunk.last, chunk.oldest, chunk.newest
                if any(extension.reaches(*reach) for extension in extensions):
                    found[Track(self._generation, feed, user, chunk.source)][chunk.id] = chunk
        return found


def stored_extension(row: Any) -> Extension:
    return Extension(
        row.submission, row.author, json.loads(row.target), Change.model_validate_json(row.change)
    )


def _nearby_chunks(connection: sa.Connection, starts: dict[int, int]) -> defaultdict[int, dict[int, Any]]:
    """For each track, the chunks that are small or reach past its start."""
    found: defaultdict[int, dict[int, Any]] = defaultdict(dict)
    wanted, track, start = pairs(connection, starts)
    for condition in (chunks.c.small == sa.true(), chunks.c.last >= start):
        query = sa.select(*_CHUNK).select_from(wanted).join(chunks, (chunks.c.track == track) & condition)
        for chunk in connection.execute(query).all():
            found[chunk[0]][chunk[1]] = chunk
    return found


def _later_sessions(connection: sa.Connection, starts: dict[int, int]) -> defaultdict[int, list[Session]]:
    found = defaultdict(list)
    wanted, track, start = pairs(connection, starts)
    query = sa.select(
        *(sessions.c[name] for name in ("track", "first", "submission", "record", "last", "count"))
    )
    query = query.select_from(wanted).join(
        sessions, (sessions.c.track == track) & (sessions.c.last >= start - GAP)
    )
    for id, *fields in connection.execute(query).all():
        found[id].append(Session(*fields))
    return found


def _crowded(own: Iterable[Any]) -> list[Any]:
    """The small chunks of the shapes that have too many."""
    small = defaultdict(list)
    for chunk in own:
        if chunk.small:
            small[chunk.shape].append(chunk)
    return [chunk for group in small.values() if len(group) >= MOST_SMALL - 1 for chunk in group]


def _by_shape(blocks: list[Block]) -> list[Block]:
    groups: defaultdict[Shape, list[Block]] = defaultdict(list)
    for block in blocks:
        groups[block.shape].append(block)
    return [Block.joined(group) for group in groups.values()]


def _span(blocks: list[Block]) -> tuple[int, int]:
    times = [block.rows[:, TIME] for block in blocks]
    return int(min(each.min() for each in times)), int(max(each.max() for each in times))
