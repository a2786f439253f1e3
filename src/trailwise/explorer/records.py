"""Rows of a table, as JSON can hold them."""

import json
from typing import Any

import polars as pl

LONGEST_TEXT = 500


def records(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """Each row by its columns. Long text is cut, and what a browser's numbers cannot hold becomes text."""
    columns = [_plain(values) for values in frame if values.dtype not in (pl.Binary, pl.Object)]
    rows: list[dict[str, Any]] = json.loads(pl.DataFrame(columns).write_json())
    return rows if columns else [{} for _ in range(len(frame))]


def _plain(values: pl.Series) -> pl.Series:
    if values.dtype.is_integer() and (values.cast(pl.Float64).abs() >= 2**53).any():
        return values.cast(pl.String)
    if values.dtype == pl.String and (long := values.str.len_chars() > LONGEST_TEXT).any():
        return (values.str.head(LONGEST_TEXT) + "…").zip_with(long.fill_null(False), values)
    return values
