"""Rows of a text file that are no records: blank ones, comments, repeated headers, totals and notes."""

import re

import polars as pl

_FOOTER_ROWS = 10
TOTAL = "((grand |sub)?totals?|sum|summe|gesamt(ergebnis)?|total général):?"
_WORD = re.compile("[A-Za-z]{2}|^[A-Za-z][0-9]*$")
_NOTE = re.compile("(?i)```|(sources?|notes?): ")


def are_records(frame: pl.DataFrame, *, starts_rows: bool, is_last: bool) -> pl.Series:
    """Comments and totals show only if the frame `starts_rows`: if it has the file's first column first."""
    first, has_labels = frame.to_series(), starts_rows and frame.width > 1
    keep = filled(first)
    if has_labels:
        keep &= ~first.str.starts_with("# ").fill_null(False)
    for values in frame.get_columns()[1:]:
        keep = keep if keep.all() else keep | filled(values)
    return _without_footer(frame, keep) if is_last and has_labels else keep


def _without_footer(frame: pl.DataFrame, keep: pl.Series) -> pl.Series:
    """Below the table, a row of totals is no record, and nor is a lone note such as `Source: ...`."""
    notes = []
    for row in keep.arg_true().tail(_FOOTER_ROWS).reverse():
        label, *others = ((cell or "").strip() for cell in frame.row(row))
        is_total = re.fullmatch(TOTAL, label.lower()) and not _is_own_record(frame.head(row), label, others)
        is_note = not any(others) and (_NOTE.match(label) or (" " in label and row and not keep[row - 1]))
        if not is_total and not is_note:
            break
        notes.append(row)
    return keep.clone().scatter(notes, False) if notes else keep


def _is_own_record(above: pl.DataFrame, label: str, cells: list[str]) -> bool:
    """A state may be named Total. Its row has words, or numbers too small for sums, or is in a crosstab."""
    if any(_WORD.search(cell) for cell in cells):
        return True
    names = {name.strip() for name in above.columns}
    if label in names and above.to_series().str.strip_chars().is_in(names).mean() == 1:
        return True
    are_small = [
        int(cell) < (values.cast(pl.Int64, strict=False).max() or 0)  # type: ignore[operator]
        for cell, values in zip(cells, above.get_columns()[1:], strict=True)
        if re.fullmatch("[0-9]{1,18}", cell)
    ]
    return bool(are_small) and all(are_small)


def filled(text: pl.Series) -> pl.Series:
    """Which cells have more than padding."""
    return (text.str.strip_chars_start() != "").fill_null(False)


def without_headers(batch: pl.DataFrame) -> pl.DataFrame:
    """Files that were glued together repeat their header. Such a row becomes a blank one."""
    last = batch.to_series(batch.width - 1)
    if not (last == last.name).any():
        return batch
    repeats = pl.all_horizontal(
        pl.nth(at).str.strip_chars(" \ufeff") == name for at, name in enumerate(batch.columns)
    )
    return batch.select(pl.when(~repeats.fill_null(False)).then(pl.all()).name.keep())
