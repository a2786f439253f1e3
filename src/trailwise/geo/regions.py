"""`Regions`: polygons, such as districts or census tracts."""

import os
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Floats
from trailwise.errors import InputError, listing
from trailwise.geo.containment import containing
from trailwise.geo.distances import degrees_of, unit_vectors
from trailwise.geo.extra import library
from trailwise.geo.layers import read_polygons
from trailwise.geo.spaces import Space, with_places
from trailwise.tables.columns import find_column
from trailwise.tables.expressions import evaluate, shown
from trailwise.tables.ids import id_text, natural_order

# As ids, these could match those of a table of trips by chance, and put the trips in the wrong regions.
_ROW_NUMBERS = ("objectid", "fid", "ogc_fid", "gid", "cartodb_id", "index")


class Regions(Space):
    """Polygons from GeoJSON, a shapefile, a GeoPackage or a GeoPandas frame, in any projection.

    `id` names the column of ids: by default, the first in which each polygon has its own whole number or
    text. Polygons that share an id are one state. `where` is a condition that picks some of them. `crs`
    names the projection of a file that does not. A point on a border, or in an overlap, is in the first
    state that has it.
    """

    def __init__(
        self,
        path: Any,
        id: str | None = None,
        *,
        where: str | pl.Expr | None = None,
        layer: str | None = None,
        crs: str | int | None = None,
    ) -> None:
        shapely = library("shapely", "Regions")
        name, columns, shapes = read_polygons(path, layer, crs)
        self._name = repr(os.fspath(path)) if isinstance(path, str | os.PathLike) else "<table>"
        keep = pl.Series(~shapely.is_missing(shapes))
        if not keep.any():
            raise InputError(f"{name} has no polygons. For points, use tw.geo.Places.")
        if where is not None:
            chosen = evaluate(columns, where, owner=name)
            if chosen.dtype != pl.Boolean or not (keep := keep & chosen.fill_null(False)).any():
                raise InputError(f"where is {shown(where)}, which is true for no polygon of {name}.")
        ids = _ids(name, columns, id, keep)
        others = [values.filter(keep) for values in columns if values.name != ids.name]
        distinct = ids.unique()
        distinct = distinct.gather(natural_order(distinct))
        rows = ids.to_frame("id").with_row_index().group_by("id").agg("index")
        members = distinct.to_frame("id").join(rows, on="id", maintain_order="left")["index"]
        shapes = shapes[keep.to_numpy()]
        self._shapes = shapes[members.list.first().to_numpy()]
        for state in (members.list.len() > 1).arg_true():
            self._shapes[state] = shapely.union_all(shapes[members[state].to_numpy()])
        states = pl.DataFrame([distinct, *(_shared(values, members) for values in others)])
        geometry = pl.Series(shapely.to_wkb(self._shapes).tolist(), dtype=pl.Binary)
        self._states = with_places(states, *_centres(self._shapes), geometry)

    def __repr__(self) -> str:
        return f"Regions({self._name}, id={self._states.columns[0]!r})"

    @property
    def fixed(self) -> pl.DataFrame:
        return self._states

    def locate(self, lat: Floats, lon: Floats, *, neighbours: bool = True) -> tuple[Codes, pl.DataFrame]:
        return containing(self._shapes, lat, lon), self.states


def _ids(name: str, columns: pl.DataFrame, wanted: str | None, keep: pl.Series) -> pl.Series:
    if wanted is None:
        candidates = (values.filter(keep) for values in columns if values.name.lower() not in _ROW_NUMBERS)
        for values in candidates:
            if values.dtype.is_integer() or values.dtype == pl.String:
                ids = id_text(values)
                if not ids.has_nulls() and ids.is_unique().all():
                    return ids
        if columns.width:
            raise InputError(
                f"It is not clear which column of {name} holds the ids. It has {listing(columns.columns)}. "
                "Name one with id=: polygons that share a value then become one state."
            )
        return (keep.arg_true() + 1).cast(pl.String).alias("state")
    ids = id_text(columns[find_column(wanted, columns.columns, owner=name, keyword="id")])
    if len(empty := (ids.is_null() & keep).arg_true()):
        raise InputError(
            f"{name}, polygon {empty[0] + 1:,} has no id in {ids.name!r}. "
            "Fill it in, or leave it out with where=."
        )
    return ids.filter(keep)


def _shared(values: pl.Series, members: pl.Series) -> pl.Series:
    """Each state's value, or null where its polygons disagree."""
    groups = members.to_frame("row").with_row_index("state").explode("row")
    groups = groups.with_columns(value=values.gather(groups["row"]))
    agreed = pl.when(pl.col("value").n_unique() == 1).then(pl.col("value").first())
    return groups.group_by("state").agg(agreed).sort("state")["value"].alias(values.name)


def _centres(shapes: NDArray[np.object_]) -> tuple[Floats, Floats]:
    """The centroids. Parts are averaged on the sphere, since they may lie on both sides of the date line."""
    shapely = library("shapely", "Regions")
    parts, owners = shapely.get_parts(shapes, return_index=True)
    lon, lat = shapely.get_coordinates(shapely.centroid(parts)).T
    vectors = unit_vectors(lat, lon) * (shapely.area(parts) * np.cos(np.radians(lat)))[:, None]
    return degrees_of(np.column_stack([np.bincount(owners, axis) for axis in vectors.T]))
