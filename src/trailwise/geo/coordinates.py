"""Which columns of a table are coordinates, and their values in degrees."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from trailwise.arrays import Floats
from trailwise.errors import InputError
from trailwise.geo.distances import check_coordinates
from trailwise.geo.projections import to_degrees
from trailwise.tables import Table
from trailwise.tables.columns import find_column, folded

_LATITUDE = re.compile(r"(.*?)lat(itude)?")
_LONGITUDES = ("lon", "lng", "long", "longitude")


def coordinate_pairs(columns: Iterable[str]) -> list[tuple[str, str]]:
    """The columns that are named like a latitude and its longitude, the shortest names first.

    >>> coordinate_pairs(["poiLat", "poiLon", "Latitude", "lng", "population"])
    [('poiLat', 'poiLon'), ('Latitude', 'lng')]
    """
    names = {folded(name): name for name in columns}
    return [
        (names[name], names[found[1] + ending])
        for name in sorted(names, key=len)
        if (found := _LATITUDE.fullmatch(name))
        for ending in _LONGITUDES
        if found[1] + ending in names
    ]


def usual_coordinates(columns: Iterable[str]) -> tuple[str, str]:
    """What the default, lat and lon, stands for: the table's pair of such columns, if it has just one."""
    pairs = coordinate_pairs(columns)
    return pairs[0] if len(pairs) == 1 else ("lat", "lon")


def place_columns(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """The real names of the latitude and the longitude in a table of places. Both go by keyword."""
    if table.is_ordered:
        raise InputError(
            f"{table.name} has tracks or lines, but places are single points. Save the waypoints, or the "
            "points, in a file of their own."
        )
    names = usual_coordinates(table.columns) if list(given.values()) == ["lat", "lon"] else given.values()
    return {
        keyword: find_column(name, table.columns, owner=table.name, keyword=keyword)
        for keyword, name in zip(given, names, strict=True)
    }


def place_degrees(
    table: Table, records: pl.DataFrame, rows: pl.Series, columns: Mapping[str, str], crs: object = None
) -> tuple[Floats, Floats]:
    """The checked latitudes and longitudes in those `place_columns`."""
    lat, lon = (degrees(table, records[name], rows, keyword) for keyword, name in columns.items())
    if projection := crs or table.crs:
        lon, lat = to_degrees(projection)(lon, lat)
    check_coordinates(lat, lon, lambda row: table.place(rows[row]))
    return lat, lon


def degrees(table: Table, values: pl.Series, rows: pl.Series, keyword: str) -> Floats:
    """A stored column of coordinates, with NaN where it is empty. `rows` numbers its rows, for a message."""
    if values.dtype == pl.String:
        plain = values.cast(pl.Float64, strict=False)
        if plain.null_count() > values.null_count():
            # No latitude is in the thousands, so 52,520 is not in doubt.
            plain = (
                values.str.strip_chars().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            )
        odd = (plain.is_null() & values.is_not_null()).arg_true()
        values = (
            plain.scatter(odd, table.numbers(values.gather(odd), rows.gather(odd), keyword))
            if len(odd)
            else plain
        )
    return table.numbers(values, rows, keyword).to_numpy()
