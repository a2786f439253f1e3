"""Decoded chunks and aggregates, kept in memory. An id never changes its content, so nothing goes stale."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

import sqlalchemy as sa

from trailwise.sensing.database.schema import aggregates
from trailwise.sensing.processors.blocks import Block, Shape
from trailwise.sensing.views.aggregates import Sums, of_points
from trailwise.sensing.views.chunks import load, rows_of

Value = TypeVar("Value")
Shapes = Mapping[int, str]  # The shape of each chunk, by its id.


class Cache(Generic[Value]):
    """Past `most_bytes`, what was used longest ago goes."""

    def __init__(
        self,
        fetch: Callable[[sa.Connection, Shapes], Iterable[tuple[int, Value]]],
        size: Callable[[Value], int],
        most_bytes: int,
    ) -> None:
        self._fetch, self._size, self._free = fetch, size, most_bytes
        self._held: OrderedDict[int, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, connection: sa.Connection, shapes: Shapes) -> Iterator[tuple[int, Value]]:
        """Those at hand come first, so a scan that is larger than the cache still gains from it."""
        with self._lock:
            found = {id: self._held[id] for id in shapes if id in self._held}
            for id in found:
                self._held.move_to_end(id)
        missing = {id: shape for id, shape in shapes.items() if id not in found}
        yield from found.items()
        del found
        for id, value in self._fetch(connection, missing):
            with self._lock:
                if id not in self._held:
                    self._held[id] = value
                    self._free -= self._size(value)
                while self._free < 0:
                    self._free += self._size(self._held.popitem(last=False)[1])
            yield id, value


def _aggregates(connection: sa.Connection, shapes: Shapes) -> Iterator[tuple[int, Sums | None]]:
    without = set(shapes)
    for id, level, numbers in rows_of(connection, aggregates, list(shapes)):
        without.remove(id)
        yield id, Sums.decoded(Shape.parse(shapes[id]), level, numbers)
    yield from ((id, None) for id in without)


def _columns(connection: sa.Connection, shapes: Shapes) -> Iterator[tuple[int, Sums]]:
    return ((id, of_points(block)) for id, block in load(connection, shapes))


def _block_size(block: Block) -> int:
    return 500 + block.rows.nbytes + sum(100 + len(text) for row in block.texts for text in row)


AGGREGATES = Cache(_aggregates, lambda sums: sums.nbytes if sums else 200, 256 << 20)
COLUMNS = Cache(_columns, lambda sums: sums.nbytes, 768 << 20)
BLOCKS = Cache(load, _block_size, 64 << 20)
