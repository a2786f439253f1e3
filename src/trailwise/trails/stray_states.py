"""Ids that look like states, but stand for a total or for an empty cell."""

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Flags
from trailwise.errors import InputError
from trailwise.tables.ids import MARKERS
from trailwise.tables.stray_rows import TOTAL
from trailwise.trails.coding import EMPTY

_ROW_COUNT = r"\([0-9]+ rows?( affected)?\)"


def margin_rows(ends: list[Codes], ids: pl.Series, counts: pl.Series) -> Flags:
    """The rows of totals, from a pivot table or SQL's ROLLUP. Each kind of them adds up to all the others."""
    is_label = np.append(_are_labels(ids, f"{TOTAL}|all"), False)
    if not is_label.any():
        return np.zeros(len(counts), np.bool_)
    is_whole = (ends[0] != EMPTY) & (ends[1] != EMPTY)
    labelled = is_whole & (is_label[ends[0]] | is_label[ends[1]])
    own, rest = (counts.filter(rows).sum() for rows in (labelled, is_whole & ~labelled))
    adds_up = rest > 0 and own in (rest, 2 * rest, 3 * rest)
    return np.asarray(labelled & adds_up)


def require_filled_sources(sources: Codes, targets: Codes, name: str) -> None:
    """A pivot table names a source in the first of its rows alone, and so does pandas in a workbook."""
    is_blank = (sources == EMPTY) & (targets != EMPTY)
    if 3 * np.count_nonzero(is_blank) < len(sources) or np.count_nonzero(is_blank) < 2 or is_blank[0]:
        return
    if pl.Series(sources[sources != EMPTY]).is_unique().all():
        raise InputError(
            f"{name} has each source once, and {np.count_nonzero(is_blank):,} rows without one. If a source "
            "holds for the rows below it, as in a pivot table, repeat it there. If not, remove those rows."
        )


def require_no_marker(columns: list[Codes], ids: pl.Series, name: str) -> None:
    """`lead` gives each trail's last row the target NA, and `lag` gives its first row that source."""
    for code in ids.is_in(MARKERS).arg_true():
        has = [bool((codes == code).any()) for codes in columns]
        if sum(has) == 1:
            raise InputError(
                f"In {name}, {ids[code]!r} is only ever a {'source' if has[0] else 'target'}. If it "
                f"stands for an empty cell, use tw.read(path, missing={ids[code]!r}). If it is a state, list "
                "the states with states=."
            )


def padding(state: Codes, row: Codes, ids: pl.Series, listed: pl.DataFrame | None) -> Flags:
    """The events whose id leads nowhere, and stands alone in its rows or fills them up, as R's NA does."""
    found = np.zeros(len(state), np.bool_)
    for code in np.flatnonzero(_are_labels(ids, f"{TOTAL}|{_ROW_COUNT}")):
        if listed is not None and ids[int(code)] in listed.to_series():
            continue
        is_it, goes_on = state == code, row[1:] == row[:-1]
        after = state[1:][is_it[:-1] & goes_on]
        if (after == code).all() and (len(after) or not (is_it[1:] & goes_on).any()):
            found |= is_it
    return found


def _are_labels(ids: pl.Series, pattern: str) -> Flags:
    return (ids.is_in(MARKERS) | ids.str.contains(f"(?i)^({pattern})$")).to_numpy()
