"""The reader for each kind of file."""

from collections.abc import Sequence

from trailwise.errors import InputError
from trailwise.tables.columnar import arrow, parquet
from trailwise.tables.delimited import Delimited
from trailwise.tables.files import File, TableFile
from trailwise.tables.json_tables import json_table
from trailwise.tables.parts import Part
from trailwise.tables.published import Clickstream, SparkTrailsRows
from trailwise.tables.recordings import NoPointsError, geojson, gpx
from trailwise.tables.workbooks import sheets

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOREIGN = {
    ".shp .gpkg .kml .tcx .fit": "Save its points as CSV, GPX or GeoJSON. For the states in a shapefile "
    "or a GeoPackage, use tw.geo.Regions or tw.geo.Places.",
    ".bz2 .xz .zst .7z .rar .tar .tgz": "Unpack it first. Only .gz and .zip are unpacked for you.",
    ".pkl .pickle .npy .npz .mat .dta .sav .sas7bdat .rds .rda .rdata": "Save it as CSV or Parquet.",
    ".sql": "Load it into its database, and name that as a URL, with query=. Or export the table as CSV.",
    ".db .sqlite .sqlite3": "Name it as a URL, with a query: tw.read('sqlite:///FILE', query='SELECT ...').",
}


def open_files(told: TableFile, wanted: Sequence[str]) -> list[Part]:
    """A part for each file that has rows. Tracks and single points do not mix, nor do projections."""
    parts: list[Part] = []
    empty = []
    for file in told.files():
        try:
            parts += _open_file(file, told, wanted)
        except NoPointsError as fault:
            empty.append(fault)
    if not parts:
        raise empty[0]
    kinds = {part.is_ordered: part.name for part in reversed(parts)}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} has tracks, but {kinds[False]} has single points, such as waypoints. "
            "Narrow the pattern to the files of one kind."
        )
    if other := next((part for part in parts if part.crs != parts[0].crs), None):
        raise InputError(f"{parts[0].name} and {other.name} are in different projections. Save all in one.")
    return parts


def _open_file(file: File, told: TableFile, wanted: Sequence[str]) -> list[Part]:
    """A file's rows, with the header found by the `wanted` names."""
    if told.format:
        return [(SparkTrailsRows if told.format == "sparktrails" else Clickstream)(file, told)]
    if file.start.startswith(_WORKBOOK_STARTS):
        return sheets(file, told, wanted)
    if told.sheet:
        raise InputError(f"{file.name} is no workbook, so it has no sheets. Leave sheet= out.")
    if file.start.startswith(b"PAR1") or file.suffix == ".parquet":
        return [parquet(file)]
    if file.start.startswith(b"ARROW1"):
        return [arrow(file)]
    for suffixes, remedy in _FOREIGN.items():
        if file.suffix in suffixes.split():
            raise InputError(f"{file.name} is no table that can be read as it is. {remedy}")
    if file.suffix in (".gpx", ".geojson"):
        return [(gpx if file.suffix == ".gpx" else geojson)(file, told)]
    if file.suffix in (".jsonl", ".ndjson", ".json") or file.start.startswith(b'{"'):
        return [_json(file, told, wanted)]
    return [Delimited(file, told, wanted)]


def _json(file: File, told: TableFile, wanted: Sequence[str]) -> Part:
    with file.text(told.encoding) as stream:
        start = stream.read(1000)
    return geojson(file, told) if '"FeatureCollection"' in start else json_table(file, told, wanted)
