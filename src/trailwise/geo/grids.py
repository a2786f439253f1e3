"""`Grid`: square cells."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from trailwise.arrays import Floats, runs
from trailwise.errors import InputError
from trailwise.geo.bounds import Bounds
from trailwise.geo.cells import Cells, Keys
from trailwise.geo.distances import EARTH_RADIUS
from trailwise.geo.outlines import polygon_wkb
from trailwise.units import metres

_BAND = 1.02
"""Rows share their columns until the circle of latitude has shrunk by this factor."""
_BITS = 32


class Grid(Cells):
    """Square cells with sides of `size`. `bounds` is (west, south, east, north) in degrees.

    One grid covers the Earth, so a cell has the same id in any data. Rows count from the South Pole, and
    columns from the date line. Bands of rows share their columns, which keeps a cell's width within 1%.

    >>> Grid("200m", bounds=(13.400, 52.520, 13.401, 52.521)).states["state"].to_list()
    ['r79237c64894', 'r79238c64894']
    """

    def __init__(self, size: str | float = "200m", bounds: Sequence[float] | None = None) -> None:
        super().__init__(bounds)
        self.size, self._metres = size, metres(size, "size")
        if not 1 <= self._metres <= 1e6:
            raise InputError(f"size is {size!r}, but must be from 1m to 1000km. A bare number is metres.")
        self._height = math.degrees(self._metres / EARTH_RADIUS)
        self._rows = math.ceil(180 / self._height)

    def __repr__(self) -> str:
        return self._call(repr(self.size))

    def _row(self, lat: Floats) -> Keys:
        return np.minimum(((lat + 90) / self._height).astype(np.int64), self._rows - 1)

    def _edge(self, rows: Keys) -> Floats:
        """The southern edge of each row."""
        return np.minimum(rows * self._height - 90, 90)

    def _columns(self, rows: Keys) -> Keys:
        """How many cells each row has."""
        if len(rows) and (span := rows.max() - (low := rows.min()) + 1) < len(rows):
            return np.asarray(self._columns(np.arange(low, low + span))[rows - low])
        middle = np.radians(self._edge(rows) + self._edge(rows + 1)) / 2
        band = np.floor(-np.log(np.cos(middle)) / math.log(_BAND))
        return np.maximum(np.rint(360 / self._height / _BAND ** (band + 0.5)), 1).astype(np.int64)

    def _keys(self, lat: Floats, lon: Floats) -> Keys:
        rows = self._row(lat)
        columns = self._columns(rows)
        return rows << _BITS | ((lon + 180) / 360 * columns).astype(np.int64) % columns

    def _parse(self, ids: pl.Series) -> Keys:
        parts = ids.str.extract_groups("^r([0-9]{1,9})c([0-9]{1,9})$").struct.unnest().drop_nulls()
        row, column = (part.cast(pl.Int64).to_numpy() for part in parts)
        row, column = row[row < self._rows], column[row < self._rows]
        return np.asarray((row << _BITS | column)[column < self._columns(row)])

    def _touching(self, keys: Keys) -> Keys:
        row, column = np.divmod(keys, 1 << _BITS)
        own, found = self._columns(row), []
        for step in (-1, 0, 1):
            other = np.clip(row + step, 0, self._rows - 1)
            theirs = self._columns(other)
            found.append(self._runs(other, (column * theirs - 1) // own, (column + 1) * theirs // own))
        return np.concatenate(found)

    def _covering(self, bounds: Bounds) -> Keys:
        south, north = self._row(np.array([bounds.south, bounds.north]))
        self._require_few(north - south)
        rows = np.arange(south, north + 1)
        first, last = (
            ((lon + 180) / 360 * self._columns(rows)).astype(np.int64) for lon in (bounds.west, bounds.east)
        )
        self._require_few((last - first + 1).sum())
        return self._runs(rows, first, last)

    def _runs(self, rows: Keys, first: Keys, last: Keys) -> Keys:
        """Each row's cells from one column to another, around the date line if need be."""
        rows = np.repeat(rows, last - first + 1)
        return rows << _BITS | runs(first, last - first + 1) % self._columns(rows)

    def _describe(self, keys: Keys) -> pl.DataFrame:
        row, column = np.divmod(keys, 1 << _BITS)
        columns = self._columns(row)
        south, north = self._edge(row), self._edge(row + 1)
        west, east = column / columns * 360 - 180, (column + 1) / columns * 360 - 180
        return pl.DataFrame({"row": row, "column": column}).select(
            state=pl.format("r{}c{}", "row", "column"),
            lat=pl.Series((south + north) / 2),
            lon=pl.Series((west + east) / 2),
            geometry=polygon_wkb([west, east, east, west], [south, south, north, north]),
        )
