"""Selected points as a file. Memory does not grow with their number."""

from collections.abc import Callable, Iterator
from contextlib import closing
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from trailwise.errors import require_choice
from trailwise.report.export import table_as_csv
from trailwise.sensing.database.connections import Database, Unavailable
from trailwise.sensing.queries.frames import Frames, Rename
from trailwise.sensing.queries.selection import Selection

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "parquet": "application/vnd.apache.parquet",
}

_ISO_TIME = pl.col("timestamp").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")


def export(db: Database, selection: Selection, format: str, rename: Rename | None = None) -> Iterator[bytes]:
    require_choice("format", format, MEDIA_TYPES)

    def write(file: IO[bytes]) -> None:
        with db.read() as connection:
            selection.check_names(connection, shows_sources=rename is None)
            WRITERS[format](Frames(connection, selection, rename), file)

    return spooled(write)


def spooled(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    """Write to a nameless file at once, and give that in parts.

    So a fault is raised before the first byte is sent, and a slow download holds no transaction open.
    """

    def parts() -> Iterator[bytes]:
        with TemporaryFile() as file:
            write(file)
            file.seek(0)
            yield b""
            yield from iter(lambda: file.read(1 << 20), b"")

    found = parts()
    try:
        next(found)
    except OSError as fault:
        raise Unavailable("The server has no room for the export. Try again later.") from fault
    return found


def _csv(frames: Frames, file: IO[bytes]) -> None:
    header = table_as_csv(frames.schema.to_frame()).encode()
    file.write(header)
    for frame in frames:
        file.write(memoryview(table_as_csv(frame.with_columns(_ISO_TIME)).encode())[len(header) :])


def _geojson(frames: Frames, file: IO[bytes]) -> None:
    place = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list("lon", "lat"))
    feature = pl.struct(
        type=pl.lit("Feature"),
        id="id",
        geometry=pl.when(pl.col("lat").is_not_null()).then(place),
        properties=pl.struct(pl.exclude("id", "lat", "lon")),
    )
    file.write(b'{"type":"FeatureCollection","features":[')
    for turn, frame in enumerate(frames):
        text = frame.with_columns(_ISO_TIME).select(feature.struct.json_encode().str.join(",\n")).item()
        file.write(b",\n" if turn else b"\n")
        file.write(text.encode())
    file.write(b"\n]}\n")


def _parquet(frames: Frames, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    with closing(
        ParquetWriter(file, frames.schema.to_frame().to_arrow().schema, compression="zstd")
    ) as writer:
        for frame in frames:
            writer.write_table(frame.to_arrow())


WRITERS = {"csv": _csv, "geojson": _geojson, "parquet": _parquet}
