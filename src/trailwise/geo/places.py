"""`Places`: named points, such as sights or stations."""

import math
import os

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.errors import InputError
from trailwise.geo.coordinates import place_columns, place_degrees
from trailwise.geo.distances import squared_chord, unit_vectors
from trailwise.geo.layers import has_layers, read_points
from trailwise.geo.outlines import point_wkb
from trailwise.geo.spaces import OUTSIDE, Space, with_places, wrapped
from trailwise.tables import Table, TableFile, TableLike
from trailwise.tables.keyed import keyed_records
from trailwise.units import metres

_BLOCK = 1 << 16


class Places(Space):
    """A point belongs to the nearest place within `radius`, or else to none.

    `table` has a row for each place, with its id first, or in the column that `id` names. With `crs`, `lat`
    and `lon` name a projection's y and x. It may also be a shapefile, a GeoPackage or a GeoPandas frame.

    >>> gates = Places({"gate": ["east", "west"], "lat": [0, 0], "lon": [0.001, -0.001]}, radius="100m")
    >>> gates.locate(np.array([0.0, 0.0]), np.array([-0.0005, 0.5]))[0].tolist()
    [1, -1]
    """

    def __init__(
        self,
        table: TableLike,
        radius: str | float = "100m",
        lat: str = "lat",
        lon: str = "lon",
        id: str | None = None,
        *,
        layer: str | None = None,
        crs: str | int | None = None,
    ) -> None:
        self.radius, self._reach = radius, math.sqrt(squared_chord(metres(radius, "radius")))
        is_file = isinstance(table, str | os.PathLike | TableFile)
        self._name = (
            repr(str(table.path if isinstance(table, TableFile) else table)) if is_file else "<table>"
        )
        if has_layers(table):
            table, crs = read_points(table, layer, crs), None
        names = {"lat": lat, "lon": lon}
        hints = [name for name in names.values() if isinstance(name, str)]
        opened = Table(table, {} if id is None else {"id": id}, "the table of places", hints)
        columns = place_columns(opened, names)
        coordinates = list(columns.values())
        states, rows = keyed_records(opened, _key(opened, coordinates), raw=coordinates)
        y, x = place_degrees(opened, states, rows, columns, crs)
        x = wrapped(x)
        self._states = with_places(states.drop(set(coordinates)), y, x, point_wkb(x, y))

    def __repr__(self) -> str:
        return f"Places({self._name}, radius={self.radius!r})"

    @property
    def fixed(self) -> pl.DataFrame:
        return self._states

    def locate(self, lat: Floats, lon: Floats, *, neighbours: bool = True) -> tuple[Codes, pl.DataFrame]:
        from scipy.spatial import KDTree

        # Of several places at one spot, the first gets its points.
        firsts = self._states.select(pl.struct("lat", "lon").is_first_distinct()).to_series().arg_true()
        tree = KDTree(
            unit_vectors(*(self._states[name].gather(firsts).to_numpy() for name in ("lat", "lon")))
        )
        rows, found = np.append(firsts.cast(pl.Int32), OUTSIDE), np.full(len(lat), OUTSIDE, np.int32)

        def block(start: int, stop: int) -> None:
            at = start + np.flatnonzero(~np.isnan(lat[start:stop] + lon[start:stop]))
            found[at] = rows[tree.query(unit_vectors(lat[at], lon[at]), distance_upper_bound=self._reach)[1]]

        run_blocks(block, even_blocks(len(lat), _BLOCK), "Finding places")
        return found, self.states


def _key(table: Table, coordinates: list[str]) -> str | None:
    """The column of ids, or None for the first. A coordinate is never the id."""
    if "id" in table.found or table.columns[0] not in coordinates:
        return table.found.get("id")
    if others := [name for name in table.columns if name not in coordinates]:
        return others[0]
    raise InputError(f"{table.name} has only coordinates. Add a column that gives each place an id.")
