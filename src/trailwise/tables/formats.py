"""The reader for each kind of file."""

from collections.abc import Sequence

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.columns import matching
from trailwise.tables.delimited import Delimited
from trailwise.tables.faults import cause
from trailwise.tables.files import File, TableFile
from trailwise.tables.headers import ROWS_SEEN, find_header
from trailwise.tables.json_lines import JsonLines, JsonList
from trailwise.tables.parts import Framed, Part
from trailwise.tables.published import Clickstream, SparkTrailsRows
from trailwise.tables.recordings import NoPointsError, geojson, gpx

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_files(told: TableFile, wanted: Sequence[str]) -> list[Part]:
    """A part for each file that has rows. Tracks and single points do not mix, nor do projections."""
    parts, empty = [], []
    for file in told.files():
        try:
            parts.append(_open_file(file, told, wanted))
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


def _open_file(file: File, told: TableFile, wanted: Sequence[str]) -> Part:
    """A file's rows, with the header found by the `wanted` names."""
    if told.format:
        return (SparkTrailsRows if told.format == "sparktrails" else Clickstream)(file, told)
    if file.start.startswith(b"PAR1") or file.suffix == ".parquet":
        return Framed(file.name, pl.scan_parquet(file.path, glob=False), file=file)
    if file.start.startswith(_WORKBOOK_STARTS):
        return _workbook(file, told, wanted)
    if file.suffix in (".shp", ".gpkg", ".kml", ".tcx", ".fit"):
        raise InputError(
            f"{file.name} is no table. Save its points as CSV, GPX or GeoJSON. For the polygons of a "
            "shapefile or a GeoPackage, use tw.geo.Regions."
        )
    if file.suffix in (".gpx", ".geojson"):
        return (gpx if file.suffix == ".gpx" else geojson)(file, told)
    if file.suffix in (".jsonl", ".ndjson", ".json"):
        return _json(file, told)
    return Delimited(file, told, wanted)


def _json(file: File, told: TableFile) -> Part:
    with file.text(told.encoding) as stream:
        start = stream.read(1000)
    if '"FeatureCollection"' in start:
        return geojson(file, told)
    return (JsonList if start.lstrip().startswith("[") else JsonLines)(file, told)


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, a workbook's numbers are rounded to nine places."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)


def _workbook(file: File, told: TableFile, wanted: Sequence[str]) -> Part:
    """The first sheet that has the wanted columns, or else the first that has anything."""
    import fastexcel

    parts = []
    try:
        book = fastexcel.read_excel(file.path.read_bytes())
        for name in book.sheet_names:
            cells, numbers = (
                book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
                for kind in ("string", "float")
            )
            cells = pl.DataFrame([_in_full(*pair) for pair in zip(cells, numbers, strict=True)])
            if cells.is_empty():
                continue
            rows = cells.head(ROWS_SEEN).fill_null("").rows()
            header = find_header(rows, wanted, told.columns, file.name)
            frame = cells.slice(header.skip).select(pl.nth(at).alias(n) for at, n in enumerate(header.names))
            parts.append(Framed(file.name, frame, file=file, is_text=True, first_row=header.skip + 1))
            if all(matching(column, header.names) for column in wanted):
                return parts[-1]
    except fastexcel.FastExcelError as fault:
        raise InputError(
            f"{file.name} cannot be read as a workbook: {cause(fault)}. Name an archive *.zip."
        ) from None
    if not parts:
        raise InputError(f"{file.name} is empty. It needs a header, and a row for each record.")
    return parts[0]
