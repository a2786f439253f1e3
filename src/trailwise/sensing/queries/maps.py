"""What the map shows: cells, for clusters, grid and heat, and the tag cloud."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa

from trailwise.engines.compiling import kernel, unsigned
from trailwise.errors import require_whole
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import chunks
from trailwise.sensing.processors.blocks import Shape
from trailwise.sensing.queries.participation import bounds_of
from trailwise.sensing.queries.pieces import BOUNDS, Measure, Window, lies_in, pieces, records, tile_bounds
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.views.aggregates import BITS, degrees

FINEST_LEVEL = 24
MOST_CELLS = 1 << 16

_COUNT, _X, _Y, _TOTAL, _LOW, _HIGH = range(6)


def cells(db: Database, selection: Selection, level: int) -> dict[str, Any]:
    """The points by map tile of zoom `level`. A tile that the box touches counts whole.

    The level is lowered where there would be more than `MOST_CELLS` tiles. The result names the one used.
    """
    level = require_whole("level", level, 0, FINEST_LEVEL)
    with db.read() as connection:
        window = _window(connection, selection, level)
        listed = replace(selection, box=window.box).chunks(connection)
        measure = Measure(selection.channel, listed)
        if measure.places:
            listed = [chunk for chunk in listed if chunk[1] in measure.places]
        grid = _empty_grid(window.width * window.height)
        frame = np.array([*selection.span, *window.finest, BITS - window.level, window.width])
        for chunk, sums in pieces(connection, selection, listed, window.level):
            values = measure.columns(chunk, sums) if measure.places else (sums.count,) * 3
            _add_to_cells(grid, frame, sums.time, sums.x, sums.y, sums.count, *values)
    filled = np.flatnonzero(grid[:, _COUNT])
    count, sum_x, sum_y, total, low, high = grid[filled].T
    x, y = (filled % window.width + window.x) % 2**window.level, filled // window.width + window.y
    lat, lon = degrees(sum_x / count + 0.5, sum_y / count + 0.5)
    mean = measure.mean(total, count, low, high)
    if not measure.places:
        mean = low = high = [None] * len(count)
    # Places are good to a few centimetres, and further digits would only make the answer longer.
    lat, lon, bounds = lat.round(7), lon.round(7), tile_bounds(x, y, window.level).round(7)
    found = records(
        x=x, y=y, count=count.astype(int), mean=mean, min=low, max=high, lat=lat, lon=lon, bounds=bounds
    )
    return {"level": window.level, "unit": measure.unit, "cells": found}


def tags(db: Database, selection: Selection, limit: int = 100) -> dict[str, Any]:
    """The most common tags, each with its number of points."""
    limit, box = require_whole("limit", limit, 1), selection.box
    start, end = selection.span
    by_shape: Counter[str] = Counter()
    frame = np.array([start, end, *Window.around(box).finest, BITS, 1])
    with db.read() as connection:
        cut = []
        for chunk in selection.chunks(connection, "count", *BOUNDS, where=chunks.c.tagged):
            if start <= chunk[2] and chunk[3] < end and lies_in(chunk, box):
                by_shape[chunk[1]] += chunk[4]
            else:
                cut.append(chunk)
        for chunk, sums in pieces(connection, selection, cut, is_whole=lambda each: lies_in(each, box)):
            grid = _empty_grid(1)
            _add_to_cells(grid, frame, sums.time, sums.x, sums.y, *(sums.count,) * 4)
            by_shape[chunk[1]] += int(grid[0, _COUNT])
    counts: Counter[str] = Counter()
    for shape, count in by_shape.items():
        counts.update(dict.fromkeys(Shape.parse(shape).tags, count))
    common = sorted((+counts).items(), key=lambda item: (-item[1], item[0]))[:limit]
    return {"tags": [{"tag": tag, "count": count} for tag, count in common]}


def warm_up() -> None:
    """Load or compile the kernel now, so that the first map does not wait for it."""
    places, numbers = np.zeros(0, np.int32), np.zeros(0)
    _add_to_cells(
        _empty_grid(1), np.zeros(8, np.int64), np.zeros(0, np.int64), places, places, *(numbers,) * 4
    )


def _window(connection: sa.Connection, selection: Selection, level: int) -> Window:
    box = selection.box
    window = Window.around(box, level)
    if box is None and window.width * window.height > MOST_CELLS:
        box = bounds_of(connection, selection) or (0, 0, 0, 0)
    while (window := Window.around(box, level)).width * window.height > MOST_CELLS:
        level -= 1
    return window


def _empty_grid(size: int) -> Any:
    grid = np.zeros((size, 6))
    grid[:, _LOW], grid[:, _HIGH] = np.inf, -np.inf
    return grid


@kernel
def _add_to_cells(
    grid: Any, frame: Any, time: Any, x: Any, y: Any, count: Any, total: Any, low: Any, high: Any
) -> None:
    start, end, left, top, width, height, shift, columns = frame
    for row in range(len(time)):
        across, down = (x[row] - left) & (2**BITS - 1), y[row] - top
        if (start <= time[row]) & (time[row] < end) & (across < width) & (down >= 0) & (down < height):
            cell = unsigned((down >> shift) * columns + (across >> shift))
            grid[cell, _COUNT] += count[row]
            grid[cell, _X] += count[row] * x[row]
            grid[cell, _Y] += count[row] * y[row]
            grid[cell, _TOTAL] += total[row]
            grid[cell, _LOW] = min(grid[cell, _LOW], low[row])
            grid[cell, _HIGH] = max(grid[cell, _HIGH], high[row])
