"""Other libraries' frames as Polars frames, without importing those libraries."""

import sys
from collections.abc import Mapping
from typing import Any

import polars as pl

from trailwise.errors import InputError, LimitError
from trailwise.tables.columns import header_names
from trailwise.tables.faults import POLARS_FAULTS, cause

MOST_COLLECTED = 10_000_000
"""How many rows may come from a Spark cluster to its driver."""


def is_pandas(value: object) -> bool:
    """Whether this is a pandas frame."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def labels(value: Any) -> tuple[list[str | None], list[str | None]] | None:
    """The ids on the rows and the columns of a pandas matrix, unless it merely numbers both from 0."""
    if not is_pandas(value) or all(
        type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1) for axis in value.axes
    ):
        return None
    rows, columns = (list(map(python_text, axis)) for axis in value.axes)
    is_unlabelled = type(value.index).__name__ == "RangeIndex" and set(rows).isdisjoint(columns)
    # Rows that are merely numbered, under named columns, are in the order of those.
    return columns if is_unlabelled and len(rows) == len(columns) and _is_text(
        value.columns
    ) else rows, columns


def _is_text(index: Any) -> bool:
    return bool(index.inferred_type == "string")


def to_polars(table: Any, name: str) -> pl.DataFrame | pl.LazyFrame:
    """A frame that later changes to `table` do not reach."""
    if type(table).__module__.startswith("pyspark.sql") and hasattr(table, "toArrow"):
        if table.limit(MOST_COLLECTED + 1).count() > MOST_COLLECTED:
            raise LimitError(
                f"{name} is a Spark DataFrame that is needed whole, on the driver, and has more than the "
                f"limit of {MOST_COLLECTED:,} rows. Join it to the log with Spark, or save it as Parquet and "
                "pass its path. Only from_events, from_transitions and links leave a DataFrame on the "
                "cluster."
            )
        table = table.toArrow()
    try:
        if isinstance(table, pl.DataFrame | pl.LazyFrame):
            return table.clone()
        if is_pandas(table):
            return _from_pandas(table)
        if isinstance(table, Mapping):
            return pl.DataFrame([_series(str(key), list(values)) for key, values in table.items()])
        if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
            names = dict.fromkeys(name for row in table for name in row)
            return to_polars({key: [row.get(key) for row in table] for key in names}, name)
        if hasattr(table, "__arrow_c_stream__"):
            return pl.DataFrame(table)
    except (*POLARS_FAULTS, TypeError, ValueError) as fault:
        raise InputError(f"{name} cannot be read: {cause(fault)}.") from None
    raise InputError(
        f"{name} is of type {type(table).__name__}, but must be a path, a pattern such as 'logs/*.csv', "
        "a dict of columns, or a Polars, pandas or Arrow frame."
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if named:
        frame = frame.reset_index(level=named)
    elif frame.index.name is None and _is_text(frame.index):
        # Such labels are ids, and get the name that they would have in a CSV file.
        frame = frame.reset_index(names="", allow_duplicates=True)
    names = header_names(map(str, frame.columns))
    return pl.DataFrame([_from_column(name, frame.iloc[:, at]) for at, name in enumerate(names)])


def _from_column(name: str, column: Any) -> pl.Series:
    if column.dtype != object:
        try:
            return pl.Series(name, column.copy(), nan_to_null=True)
        except (*POLARS_FAULTS, ImportError, TypeError, ValueError):
            pass  # pyarrow is missing, or does not know the type.
    return _series(name, column.astype(object).where(column.notna(), None).tolist())


def _series(name: str, values: list[Any]) -> pl.Series:
    """Python's values in their common type, or else as text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {int, float}:
            return pl.Series(name, values, pl.Float64)
        if len(kinds) < 2 and (series := pl.Series(name, values)).dtype != pl.Object:
            return series
    except (*POLARS_FAULTS, TypeError, ValueError, OverflowError):
        pass
    return pl.Series(name, [python_text(value) for value in values], pl.String)


def python_text(value: Any) -> str | None:
    """One Python value as the text of an id."""
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)
