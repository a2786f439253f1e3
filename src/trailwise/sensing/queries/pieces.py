"""The cheapest exact stand-in for each chunk: its aggregate where that will do, and else its points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import sqlalchemy as sa

from trailwise.sensing.processors.blocks import Shape, is_decibel
from trailwise.sensing.queries.cache import AGGREGATES, COLUMNS
from trailwise.sensing.queries.selection import Box, Selection
from trailwise.sensing.views.aggregates import BITS, QUARTER, Sums, degrees, projected

BOUNDS = ("west", "south", "east", "north")


@dataclass(frozen=True)
class Window:
    """A rectangle of tiles of zoom `level`, which may wrap around the date line."""

    level: int
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, box: Box | None, level: int = BITS) -> Self:
        west, south, east, north = box or (-180, -90, 180, 90)
        xs, ys = projected([north, south], [west, east])
        (left, right), (top, bottom) = ((each >> BITS - level).tolist() for each in (xs, ys))
        width = right - left + 1 + (2**level if west > east else 0)
        return cls(level, left, top, min(width, 2**level), bottom - top + 1)

    @property
    def box(self) -> Box:
        """A little more than the window, so that rounding loses nothing at its edges."""
        north, west = degrees(self.x, self.y, self.level)
        south, east = degrees(self.x + self.width, self.y + self.height, self.level)
        north, south = 90 if self.y == 0 else north, -90 if self.y + self.height == 2**self.level else south
        return west - 1e-9, south - 1e-9, east + 1e-9, north + 1e-9

    @property
    def finest(self) -> tuple[int, int, int, int]:
        """x, y, width and height, in the unit of places."""
        shift = BITS - self.level
        return self.x << shift, self.y << shift, self.width << shift, self.height << shift


def pieces(
    connection: sa.Connection,
    selection: Selection,
    listed: list[Any],
    level: int = 0,
    is_whole: Callable[[Any], bool] | None = None,
) -> Iterator[tuple[Any, Sums]]:
    """Each listed chunk, with sums that are right at zoom `level` and can be cut at the selection's times.

    A chunk for which `is_whole` is false comes as points.
    """
    start, end = selection.span
    cuts_start, cuts_end = start % QUARTER != 0, end % QUARTER != 0
    by_id = {}
    summed: dict[int, str] = {}
    single: dict[int, str] = {}
    for chunk in listed:
        id, shape, first, last = chunk[:4]
        by_id[id] = chunk
        # An aggregate dates its first point by the start of that quarter.
        is_cut = (cuts_start and first - first % QUARTER < start) or (cuts_end and last >= end)
        (single if is_cut or (is_whole and not is_whole(chunk)) else summed)[id] = shape
    for id, sums in AGGREGATES.get(connection, summed):
        if sums is None or sums.level < level:
            single[id] = summed[id]
        else:
            yield by_id[id], sums
    for id, sums in COLUMNS.get(connection, single):
        yield by_id[id], sums


def selected(
    connection: sa.Connection,
    selection: Selection,
    listed: list[Any],
    level: int = 0,
    is_whole: Callable[[Any], bool] = lambda _: True,
) -> Iterator[tuple[Any, Sums, Any]]:
    """Pieces that have selected rows, with an index of these. With a box, `listed` needs the `BOUNDS`."""
    (start, end), box = selection.span, selection.box
    x, y, width, height = Window.around(box).finest
    for chunk, sums in pieces(
        connection, selection, listed, level, lambda c: lies_in(c, box) and is_whole(c)
    ):
        if start <= chunk[2] and chunk[3] < end and lies_in(chunk, box):
            yield chunk, sums, slice(None)
            continue
        chosen = (start <= sums.time) & (sums.time < end)
        if not lies_in(chunk, box):
            chosen &= ((sums.x - x) % 2**BITS < width) & (y <= sums.y) & (sums.y < y + height)
        if chosen.any():
            yield chunk, sums, chosen


def lies_in(chunk: Any, box: Box | None) -> bool:
    if box is None:
        return True
    west, south, east, north = chunk[-4:]
    return bool(box[0] <= west and box[1] <= south and east <= box[2] and north <= box[3])


class Measure:
    """One numeric channel across chunks. Its mean is energetic if all of them have it in decibels."""

    def __init__(self, channel: str | None, listed: list[Any]) -> None:
        shapes = {text: Shape.parse(text) for text in {chunk[1] for chunk in listed}}
        self.places = {text: each.places[channel] for text, each in shapes.items() if channel in each.places}
        units = sorted({shapes[text].units[place] for text, place in self.places.items()})
        self.unit = " or ".join(filter(None, units))
        self.is_energetic = bool(units) and all(map(is_decibel, units))

    def columns(self, chunk: Any, sums: Sums) -> tuple[Any, Any, Any]:
        """What adds up to the mean, the least values and the greatest."""
        place = self.places[chunk[1]]
        return (sums.energy if self.is_energetic else sums.total)[place], sums.low[place], sums.high[place]

    def mean(self, total: Any, count: Any, low: Any, high: Any) -> Any:
        # Rounding must not put the mean of equal values beside them.
        return np.clip(10 * np.log10(total / count) if self.is_energetic else total / count, low, high)


def records(**columns: Any) -> list[dict[str, Any]]:
    values = (each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def tile_bounds(x: Any, y: Any, level: int) -> Any:
    (north, west), (south, east) = degrees(x, y, level), degrees(x + 1, y + 1, level)
    return np.column_stack([west, south, east, north])
