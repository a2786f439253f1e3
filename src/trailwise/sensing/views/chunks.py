"""Chunks: stored blocks, each from one track and in the order of time.

New points become a new chunk, and a track's small chunks are joined now and then. So a phone that sends
single fixes rewrites little, and a reader meets few rows.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.connections import fetch_rows, insert_rows
from trailwise.sensing.database.schema import aggregates, chunks, contents
from trailwise.sensing.processors.blocks import LAT, LON, SUBMISSION, TIME, Block, Shape
from trailwise.sensing.views.aggregates import aggregate
from trailwise.sensing.views.tracks import Track

MOST_POINTS = 2048
SMALL = MOST_POINTS // 2
MOST_SMALL = 8  # Of one shape in one track.

_IDS_AT_ONCE = 256


def load(connection: sa.Connection, shapes: Mapping[int, str]) -> Iterator[tuple[int, Block]]:
    """The blocks of chunks, given the shape for each id. They come in no particular order."""
    for id, texts, numbers in rows_of(connection, contents, list(shapes)):
        yield id, Block.decoded(Shape.parse(shapes[id]), texts, numbers)


def rows_of(connection: sa.Connection, table: sa.Table, ids: list[int]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(ids), _IDS_AT_ONCE):
        yield from fetch_rows(connection, table, ids[start : start + _IDS_AT_ONCE])


def delete(connection: sa.Connection, ids: Iterable[int]) -> None:
    ids = list(ids)
    for start in range(0, len(ids), 10_000):
        for table in (chunks, contents, aggregates):
            connection.execute(table.delete().where(table.c.id.in_(ids[start : start + 10_000])))


@dataclass
class ChunkChanges:
    dropped: list[int] = field(default_factory=list)
    listed: list[tuple[Any, ...]] = field(default_factory=list)
    contents: list[tuple[Any, ...]] = field(default_factory=list)
    aggregates: list[tuple[Any, ...]] = field(default_factory=list)
    next_id: int = field(default_factory=lambda: secrets.randbits(62))

    def add(self, track: Track, block: Block) -> None:
        block = block.in_order()
        parts = -(-len(block) // MOST_POINTS)
        for part in range(parts):
            within = slice(part * len(block) // parts, (part + 1) * len(block) // parts)
            self._add_one(track, Block(block.shape, block.rows[within], block.texts[within]))

    def _add_one(self, track: Track, block: Block) -> None:
        id = self.next_id = self.next_id + 1
        columns = block.rows[:, : SUBMISSION + 1].T.copy()
        low, high, shape = columns.min(axis=1).tolist(), columns.max(axis=1).tolist(), block.shape
        spans = [int(side[column]) for column in (TIME, SUBMISSION) for side in (low, high)]
        bounds = [low[LON], low[LAT], high[LON], high[LAT]] if shape.has_place else [None] * 4
        size = len(block), shape.id if len(block) < SMALL else None
        self.listed.append((id, *track, track.id, *size, *spans, *bounds, bool(shape.tags), shape.text))
        self.contents.append((id, *block.encoded()))
        if sums := aggregate(block):
            self.aggregates.append((id, sums.level, sums.encoded()))

    def save(self, connection: sa.Connection) -> None:
        delete(connection, self.dropped)
        insert_rows(connection, chunks, self.listed)
        insert_rows(connection, contents, self.contents)
        insert_rows(connection, aggregates, self.aggregates)
