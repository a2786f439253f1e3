"""Whole tables, read at once."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.columns import matching
from trailwise.tables.files import TableFile
from trailwise.tables.ids import ROUNDED, id_text, is_rounded
from trailwise.tables.table import FILE, Table, TableLike


def read(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    missing: str | Sequence[str] | None = None,
    query: str | None = None,
    format: str | None = None,
    sheet: str | Sequence[str] | None = None,
) -> pl.DataFrame:
    """Read a file that needs telling. Ids stay as typed: `007` is not 7, and `NA` is not empty.

    `columns` names the columns of a file without a header. `missing` is the text, or the texts, that
    stand for an empty cell. `encoding` is needed unless the file is UTF-8. With a SQL `query`, `path` is a
    database's URL, such as "sqlite:///visits.db". `format` names a published one: "clickstream" or
    "sparktrails". `sheet` is a workbook's, or a list or a pattern for several.
    Where `path` is a pattern, the column `file` says which file each row is from.

    For example, `read("links.tsv", columns=["source", "target"])`.
    """
    told = TableFile(path, columns, separator, encoding, missing, query, format, sheet)
    added = [FILE] if told.is_pattern else []
    table = Table(told, hints=added)
    frame, _ = table.records()
    if columns and len(columns) < frame.width:
        names = dict.fromkeys([*columns, *added])
        frame = frame[[found for name in names for found in matching(name, frame.columns)]]
    return pl.DataFrame([table.typed(values, may_be_ids=True) for values in frame])


def load_table(
    table: TableLike, ids: Mapping[str, str] | None = None, numbers: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """The columns that the keywords name, under those keywords: ids as text, and numbers as floats.

    An empty id is an error. An empty number is null.

    >>> load_table({"a": [7], "w": ["2.5"]}, ids={"source": "a"}, numbers={"weight": "w"}).rows()
    [('7', 2.5)]
    """
    ids, numbers = ids or {}, numbers or {}
    opened = Table(table, {**ids, **numbers})
    return loaded(opened, *opened.records(list(opened.found.values())), ids, numbers)


def loaded(
    table: Table, frame: pl.DataFrame, rows: pl.Series, ids: Iterable[str], numbers: Iterable[str]
) -> pl.DataFrame:
    """What `load_table` makes of some records, for those keywords."""
    columns = {keyword: required_ids(table, frame[table.found[keyword]], rows) for keyword in ids}
    for keyword in numbers:
        columns[keyword] = table.numbers(frame[table.found[keyword]], rows, keyword)
    return pl.DataFrame(columns)


def require_unrounded(ids: pl.Series, column: str, place: Callable[[int], str]) -> None:
    """Rounding makes one id of many. `place` says where one of the ids is."""
    if ids.dtype == pl.String and len(at := is_rounded(ids).arg_true()):
        raise InputError(f"{place(at[0])}: {column!r} is {ids[at[0]]!r}, {ROUNDED}.")


def required_ids(table: Table, values: pl.Series, rows: pl.Series) -> pl.Series:
    """A stored column as ids, of which none may be empty."""
    ids = id_text(values)
    if len(empty := ids.is_null().arg_true()):
        raise InputError(
            f"{table.place(rows[empty[0]])} has no id in {values.name!r}. Fill it in, or remove the row."
        )
    return ids
