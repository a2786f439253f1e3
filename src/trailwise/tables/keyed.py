"""Tables with one row for each state."""

from collections.abc import Collection

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.ids import id_text
from trailwise.tables.reading import required_ids
from trailwise.tables.table import Table


def keyed_records(
    table: Table, key: str | None = None, raw: Collection[str] = ()
) -> tuple[pl.DataFrame, pl.Series]:
    """The records with their distinct ids first, and the number of each row.

    The ids are in `key`, or else in the first column. The columns in `raw` stay as they are stored.
    """
    frame, rows = table.records()
    if frame.is_empty():
        raise InputError(f"{table.name} has no states. Give one row to each, with its id first.")
    if key != frame.columns[0] and _starts_with_index(frame):
        frame = frame.drop(frame.columns[0])
    frame = frame.rechunk()
    ids = required_ids(table, frame[key or frame.columns[0]], rows)
    if _may_repeat(ids) and len(again := (~ids.is_first_distinct()).arg_true()):
        raise InputError(
            f"{table.place(rows[again[0]])} has the state {ids[again[0]]!r:.100} a second time. "
            f"The {'column' if key else 'first column'}, {ids.name!r}, must hold each id once."
        )
    others = (values for values in frame if values.name != ids.name)
    return pl.DataFrame([ids, *(each if each.name in raw else table.typed(each) for each in others)]), rows


def _may_repeat(ids: pl.Series) -> bool:
    """Sorted hashes show that millions of ids are distinct, in a fifth of the memory of a set."""
    hashes = ids.hash().to_numpy(writable=True)
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())


def _starts_with_index(frame: pl.DataFrame) -> bool:
    """pandas and R save a nameless column of row numbers first. It is not the id if a key follows it."""
    if frame.columns[0] not in ("column_1", "Unnamed: 0") or frame.width < 2:
        return False
    numbers, key = frame.to_series().cast(pl.Int64, strict=False), id_text(frame.to_series(1))
    counts_rows = numbers.null_count() == 0 and numbers[0] in (0, 1) and (numbers.diff() == 1).all()
    return counts_rows and key.is_unique().all() and not key.str.contains(r"^-?[0-9]+[.,][0-9]+$").any()
