"""The `geometry` column of states. It is WKB, in degrees, and can be written without Shapely."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Floats, Indices, run_ends
from trailwise.errors import InputError
from trailwise.geo.extra import library

_POINT, _POLYGON = 1, 3


def geometries(states: pl.DataFrame) -> NDArray[np.object_]:
    """A Shapely geometry for each state, in degrees, or None. Mere `lat` and `lon` make a point."""
    shapely = library("shapely", "Working with the states' geometry")
    if states.schema.get("geometry") == pl.Binary:
        column = states["geometry"]
    elif all(name in states and states[name].dtype.is_numeric() for name in ("lat", "lon")):
        column = point_wkb(*(states[name].cast(pl.Float64).to_numpy() for name in ("lon", "lat")))
        column = column.set(states["lat"].is_null() | states["lon"].is_null(), None)
    else:
        raise InputError(
            "The states have no places. Make the trails with a space, such as tw.geo.Grid('200m'), "
            "or give the states the columns lat and lon."
        )
    return np.asarray(shapely.from_wkb(column.to_numpy()))


def point_wkb(x: Floats, y: Floats) -> pl.Series:
    """A point for each x and y."""
    return _wkb([_POINT], [x], [y])


def polygon_wkb(x: Sequence[Floats], y: Sequence[Floats]) -> pl.Series:
    """Polygons with equally many corners. `x[k]` holds the k-th corner of each."""
    return _wkb([_POLYGON, 1, len(x) + 1], [*x, x[0]], [*y, y[0]])


def _wkb(header: list[int], x: Sequence[Floats], y: Sequence[Floats]) -> pl.Series:
    layout = _layout(header, len(x))
    records: NDArray[Any] = np.empty(len(x[0]), layout)
    records["little_endian"], records["header"] = 1, header
    for corner, (each_x, each_y) in enumerate(zip(x, y, strict=True)):
        records["xy"][:, corner, 0], records["xy"][:, corner, 1] = each_x, each_y
    return pl.Series("geometry", records.view(f"V{layout.itemsize}").tolist(), pl.Binary)


class Rings(NamedTuple):
    """The corners of polygons' outlines and holes, with the ring and the polygon that each belongs to."""

    lat: Floats
    lon: Floats
    ring: NDArray[np.int64]
    owner: NDArray[np.int64]
    holes: NDArray[np.bool_]
    """For each ring, whether it is a hole in the last one before it that is none."""

    @property
    def starts(self) -> Indices:
        """Each ring's first corner."""
        return run_ends(self.ring)[:-1]


def rings(geometry: pl.Series, tolerance: float = 0) -> Rings | None:
    """The rings of a column of WKB, or None if it has no polygons. A grid's and points' need no Shapely.

    Corners that matter less than `tolerance` degrees may be left out.
    """
    if geometry.bin.starts_with(_start([_POINT])).all():
        return None
    header = [_POLYGON, 1, 5]
    if not geometry.has_nulls() and geometry.bin.starts_with(_start(header)).all():
        lon, lat = np.frombuffer(b"".join(geometry.to_list()), _layout(header, 5))["xy"].reshape(-1, 2).T
        owner = np.arange(len(lat)) // 5
        return Rings(lat, lon, owner, owner, np.zeros(len(geometry), np.bool_))
    shapely = library("shapely", "Drawing polygons")
    shapes = shapely.from_wkb(geometry.to_numpy(), on_invalid="ignore")
    shapes = shapely.simplify(shapes, tolerance) if tolerance else shapes
    parts, owners = shapely.get_parts(shapes, return_index=True)
    found, part = shapely.get_rings(parts, return_index=True)
    corners, ring = shapely.get_coordinates(found, return_index=True)
    holes = np.diff(part, prepend=-1) == 0
    return Rings(corners[:, 1], corners[:, 0], ring, owners[part][ring], holes) if len(ring) else None


def _start(header: list[int]) -> bytes:
    return b"\x01" + np.array(header, "<u4").tobytes()


def _layout(header: list[int], corners: int) -> np.dtype[Any]:
    return np.dtype([("little_endian", "u1"), ("header", "<u4", (len(header),)), ("xy", "<f8", (corners, 2))])
