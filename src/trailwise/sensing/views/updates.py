"""Working out what some submissions change in the views. Saving it is a second, short step."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from trailwise.sensing.database import schema
from trailwise.sensing.database.connections import insert_rows
from trailwise.sensing.database.schema import chunks, sessions
from trailwise.sensing.processors.blocks import SESSION, SUBMISSION, TIME, Block, Matrix, Shape
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.processors.fields import LAST_TIME
from trailwise.sensing.raw.submissions import Submission
from trailwise.sensing.views import neighbours
from trailwise.sensing.views.chunks import ChunkChanges, load
from trailwise.sensing.views.extensions import Change, Extension
from trailwise.sensing.views.sessions import GAP, Session, merged, sessions_of
from trailwise.sensing.views.tracks import Track, keys_of, with_keys, without_repeats

Owner = tuple[int, int]  # A feed and a user.
Shapes = dict[int, str]  # The shapes of chunks, by their ids.


class Update:
    """Whoever makes one holds the lock "views" until it is saved.

    With `only`, it gives nothing but the points and sessions of these tracks.
    """

    def __init__(
        self,
        connection: sa.Connection,
        chain: Chain,
        generation: int,
        rows: Iterable[Sequence[Any]],
        only: Container[Track] | None = None,
    ) -> None:
        self._generation = generation
        self._arrived: defaultdict[Track, list[Block]] = defaultdict(list)
        self._new_extensions: defaultdict[Owner, list[Extension]] = defaultdict(list)
        self._chunks = ChunkChanges()
        self._rows: defaultdict[sa.Table, list[tuple[Any, ...]]] = defaultdict(list)
        self._session_names: dict[int, str] = {}
        self._dropped_sessions: list[tuple[int, int]] = []
        retired = set(connection.scalars(sa.select(schema.retired_feeds.c.id)))
        for row in rows:
            submission = Submission.of_row(row)
            if feeds := [feed for feed in submission.feeds if feed not in retired]:
                self._read(chain, row[0], submission, feeds)
        if only is not None:
            self._rows.clear()
            for track in [each for each in self._arrived if each not in only]:
                del self._arrived[track]
        self._plan(connection)

    def save(self, connection: sa.Connection) -> None:
        self._chunks.save(connection)
        neighbours.drop_sessions(connection, self._dropped_sessions)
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
        self._session_names |= outcome.sessions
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
        times = {track: _times(blocks) for track, blocks in arrived.items()}
        spans = [(ids[track], int(each[0]), int(each[-1])) for track, each in times.items()]
        piles = [(ids[track], block.shape.id) for track, blocks in arrived.items() for block in blocks]
        marks = [(id, first - GAP, LAST_TIME) for id, first, _ in spans]
        if self._session_names:
            marks += [(ids[track], key, key) for track, blocks in arrived.items() for key in _named(blocks)]
        during, crowded = (
            neighbours.chunks_during(connection, spans),
            neighbours.crowded_chunks(connection, piles),
        )
        stored_sessions = neighbours.marked_sessions(connection, marks)
        extensions = self._extensions(connection, {(track.feed, track.user) for track in arrived})

        # A stored chunk is read if it may hold a repeat, and is rewritten if it is joined or extended.
        compared = {track: _holding(during[ids[track]], times[track]) for track in arrived}
        rewritten = self._extended_chunks(connection)
        for track in arrived:
            rewritten[track] |= {id: shape for id, shape, _, _ in crowded[ids[track]]}
        needed = [*compared.values(), *rewritten.values()]
        blocks = dict(load(connection, {id: shape for each in needed for id, shape in each.items()}))

        for track, replaced in rewritten.items():
            known = keys_of([blocks[id] for id in compared.get(track, ())])
            new = [without_repeats(with_keys(block), known).in_order() for block in arrived.get(track, ())]
            if new := [block for block in new if len(block)]:
                self._update_sessions(track, ids[track], stored_sessions.get(ids[track], []), new)
            for extension in extensions[track.feed, track.user] if new else ():
                new = extension.applied(track.source, new)
            new += [blocks[id] for id in replaced]
            for extension in self._new_extensions.get((track.feed, track.user), ()):
                new = extension.applied(track.source, new)
            self._chunks.dropped += replaced
            for block in _by_shape(new):
                self._chunks.add(track, block)

    def _update_sessions(self, track: Track, id: int, stored: list[Session], new: list[Block]) -> None:
        now = set(
            merged([*stored, *(each for block in new for each in sessions_of(block, self._session_names))])
        )
        self._dropped_sessions += [(id, each.mark) for each in stored if each not in now]
        for each in now.difference(stored):
            fields = each.first, each.last, each.points, each.submission, each.record, each.name, each.mark
            self._rows[sessions].append((*track, id, *fields))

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

    def _extended_chunks(self, connection: sa.Connection) -> defaultdict[Track, Shapes]:
        found: defaultdict[Track, Shapes] = defaultdict(dict)
        for (feed, user), extensions in self._new_extensions.items():
            query = sa.select(*chunks.c["id", "shape", "source", "first", "last", "oldest", "newest"]).where(
                chunks.c.generation == self._generation, chunks.c.feed == feed, chunks.c.user_id == user
            )
            for chunk in connection.execute(query):
                if any(extension.reaches(*chunk[2:]) for extension in extensions):
                    found[Track(self._generation, feed, user, chunk.source)][chunk.id] = chunk.shape
        return found


def stored_extension(row: Any) -> Extension:
    return Extension(
        row.submission, row.author, json.loads(row.target), Change.model_validate_json(row.change)
    )


def _holding(stored: list[Any], times: Matrix) -> Shapes:
    """The chunks that span one of these times. One stray time must not make a whole track be read."""
    return {id: shape for id, shape, first, last in stored if times[times.searchsorted(first)] <= last}


def _by_shape(blocks: list[Block]) -> list[Block]:
    groups: defaultdict[Shape, list[Block]] = defaultdict(list)
    for block in blocks:
        groups[block.shape].append(block)
    return [Block.joined(group) for group in groups.values()]


def _times(blocks: list[Block]) -> Matrix:
    return np.sort(np.concatenate([block.rows[:, TIME] for block in blocks]))


def _named(blocks: list[Block]) -> set[int]:
    return {int(key) for block in blocks for key in set(block.rows[:, SESSION].tolist()) if key}
