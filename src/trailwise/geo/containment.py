"""Which polygon holds each point.

Points are sorted into the tiles of a raster, and each polygon tests those in the tiles under its box. No
object is made for a point.
"""

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Codes, Floats, runs
from trailwise.engines.threads import even_blocks, run_blocks, weighted_blocks
from trailwise.geo.extra import library
from trailwise.geo.spaces import OUTSIDE, wrapped

_TILES = 256  # along one axis, so that a tile's number fits 16 bits, which sort in linear time
_CHUNK = 1 << 21
_BLOCK = 1 << 17


def containing(shapes: NDArray[np.object_], lat: Floats, lon: Floats) -> Codes:
    """For each point, the first of the shapes that has it inside or on its border, or `OUTSIDE`."""
    shapely = library("shapely", "Regions")
    # These are copies, so no other thread meets them while their indexes are built.
    parts, owners = shapely.get_parts(shapes, return_index=True)
    shapely.prepare(parts)
    found = np.full(len(lat), OUTSIDE, np.int32)
    west, _, east, _ = shapely.total_bounds(parts)
    # Some files go on past the date line instead of cutting their polygons there.
    turns = [0, *[360] * int(east > 180), *[-360] * int(west < -180)]
    for start, stop in even_blocks(len(lat), _CHUNK):
        for turn in turns:
            at = start + np.flatnonzero(
                (found[start:stop] == OUTSIDE) & ~np.isnan(lat[start:stop] + lon[start:stop])
            )
            if len(at):
                found[at] = _chunk(parts, owners, wrapped(lon[at]) + turn, lat[at])
    return found


def _chunk(parts: NDArray[np.object_], owners: NDArray[np.intp], x: Floats, y: Floats) -> Codes:
    shapely = library("shapely", "Regions")
    boxes = shapely.bounds(parts)
    columns, (first, last) = _tiles(x, boxes[:, 0::2].T)
    rows, (lowest, highest) = _tiles(y, boxes[:, 1::2].T)
    tiles = (rows * _TILES + columns).astype(np.uint16)
    order = np.argsort(tiles, kind="stable")
    x, y = x[order], y[order]
    ends = np.append(0, np.cumsum(np.bincount(tiles, minlength=_TILES**2)))
    # Each row of tiles under a part's box is one run of the sorted points.
    rows_before = np.append(0, np.cumsum(highest - lowest + 1))
    part, row = np.repeat(np.arange(len(parts)), np.diff(rows_before)), runs(lowest, highest - lowest + 1)
    starts, stops = ends[row * _TILES + first[part]], ends[row * _TILES + last[part] + 1]
    costs = np.append(0, np.cumsum(stops - starts))[rows_before]

    def test(begin: int, end: int) -> list[tuple[int, NDArray[np.int64]]]:
        hits = []
        for each in begin + np.flatnonzero(np.diff(costs[begin : end + 1])):
            own = slice(rows_before[each], rows_before[each + 1])
            near = runs(starts[own], stops[own] - starts[own])
            hits.append((owners[each], near[shapely.intersects_xy(parts[each], x[near], y[near])]))
        return hits

    found = np.full(len(x), OUTSIDE, np.int32)
    for hits in reversed(run_blocks(test, weighted_blocks(costs, _BLOCK), "Finding regions")):
        for owner, points in reversed(hits):
            found[points] = owner
    found[order] = found.copy()
    return found


def _tiles(values: Floats, sides: Floats) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The tile of each value and of each side. Stray points fall in the outer tiles, and stretch none."""
    low, high = np.quantile(values[:: len(values) // 4096 + 1], [0.005, 0.995])
    scale = _TILES / max(high - low, 1e-9)
    of_values, of_sides = (np.clip((each - low) * scale, 0, _TILES - 1) for each in (values, sides))
    return of_values.astype(np.int32), of_sides.astype(np.int64)
