"""Parquet and Arrow files, with the columns that their writers keep elsewhere."""

import json
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

import polars as pl

from trailwise.tables.faults import explained
from trailwise.tables.files import File
from trailwise.tables.parts import Framed

_NAMELESS = "__index_level_"


def parquet(file: File) -> Framed:
    """Its rows, with a pandas index first, and with the values of folders such as `day=3` as columns."""
    with explained(f"{file.name} cannot be read"):
        scan = pl.scan_parquet(file.path, glob=False)
        if pandas := pl.read_parquet_metadata(file.path).get("pandas"):
            scan = _with_index_first(scan, json.loads(pandas).get("index_columns", []))
        names = scan.collect_schema().names()
    for folder in takewhile(lambda name: "=" in name, reversed(file.path.parent.parts)):
        name, _, text = map(unquote, folder.partition("="))
        if name and name not in names:
            value = int(text) if text.isascii() and text.isdecimal() and str(int(text)) == text[:18] else text
            scan = scan.with_columns(
                pl.lit(None if text == "__HIVE_DEFAULT_PARTITION__" else value).alias(name)
            )
    return Framed(file.name, scan, file=file)


def arrow(file: File) -> Framed:
    """The rows of an Arrow IPC file, which is also called Feather."""
    return Framed(file.name, pl.scan_ipc(file.path, glob=False), file=file)


def _with_index_first(scan: pl.LazyFrame, levels: list[str | dict[str, Any]]) -> pl.LazyFrame:
    """pandas writes its index last, or as a range. One without a name counts only if it is no row numbers."""
    schema = scan.collect_schema()
    for level in reversed(levels):
        if isinstance(level, dict):
            if (name := level.get("name")) and name not in schema:
                numbers = pl.col(name).cast(pl.Int64) * level["step"] + level["start"]
                scan = scan.with_row_index(name).with_columns(numbers)
        elif level in schema:
            is_numbering = level.startswith(_NAMELESS) and schema[level].is_integer()
            scan = scan.drop(level) if is_numbering else scan.select(level, pl.exclude(level))
    return scan
