"""Ids that look like states, but stand for a total or for an empty cell."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Flags
from trailwise.errors import InputError
from trailwise.tables.ids import MARKERS, id_text
from trailwise.tables.stray_rows import TOTAL
from trailwise.trails.coding import EMPTY

_ROW_COUNT = r"\([0-9]+ rows?( affected)?\)"
_MARGIN = f"{TOTAL}|all"
_GLANCE = 100_000


def margin_rows(ends: list[Codes], ids: pl.Series, counts: pl.Series, listed: pl.DataFrame | None) -> Flags:
    """The rows of totals, from a pivot table or SQL's ROLLUP. Each is the sum of the rows that it names."""
    is_label = np.append(_are_labels(ids, _MARGIN, listed), False)
    none = np.zeros(len(counts), np.bool_)
    if not is_label.any():
        return none
    is_whole = (ends[0] != EMPTY) & (ends[1] != EMPTY)
    labelled = is_whole & (is_label[ends[0]] | is_label[ends[1]])
    plain, weights, sums_several = is_whole & ~labelled, counts.fill_null(0).to_numpy(), False
    of_source, of_target = (labelled & np.isin(codes, codes[plain]) for codes in ends)
    of_all = labelled & ~of_source & ~of_target
    for rows, by in ((of_source, ends[0]), (of_target, ends[1]), (of_all, np.zeros_like(ends[0]))):
        if rows.any():
            own, rest = (np.bincount(by[at], weights[at], len(ids)) for at in (rows, plain))
            # A ROLLUP over further columns has a total at each of its levels.
            if not any((own == levels * rest).all() for levels in (1, 2, 3)):
                return none
            sums_several |= bool(rows.sum() < plain.sum())
    return np.asarray(labelled & sums_several)


def margin_sums(ends: list[pl.Series], ids: pl.Series, counts: NDArray[np.int64]) -> Counter[str]:
    """For a part of a table: the counts of the rows with each label among `ids`, and under '' of the rest."""
    sums, left = Counter[str](), np.ones(len(counts), np.bool_)
    for label in ids.filter(_are_labels(ids, _MARGIN)).unique().sort():
        rows = ((id_text(ends[0]) == label) | (id_text(ends[1]) == label)).to_numpy() & left
        sums[label], left = int(counts[rows].sum()), left & ~rows
    sums[""] = int(counts[left].sum())
    return sums


def require_no_margins(sums: Counter[str], listed: pl.DataFrame | None, name: str) -> None:
    """A table that is read in parts shows its totals only at the end, when each kind adds up to the rest."""
    labels = pl.Series(sorted(sums), dtype=pl.String)
    labels = labels.filter(_are_labels(labels, _MARGIN, listed))
    own = sum(sums[label] for label in labels)
    if own and own / max(sums.total() - own, 1) in (1, 2, 3):
        raise InputError(
            f"In {name}, the rows with {labels[0]!r} add up to the others. If they are totals, remove them: "
            "a table that is streamed, or on Spark, cannot leave them out. If it is a state, list the states "
            "with states=."
        )


def blank_sources(sources: pl.Series, targets: pl.Series, *, is_first: bool = True) -> Counter[str]:
    """What `require_filled_sources` asks of a table. The figures of its parts add up."""
    is_blank = sources.is_null() & targets.is_not_null()
    # A pivot table starts with a source, and never names it again. Most others repeat one soon.
    is_other = (is_first and is_blank.head(1).any()) or sources.head(
        _GLANCE
    ).drop_nulls().is_duplicated().any()
    return Counter(rows=targets.count(), blank=int(is_blank.sum()), other=int(is_other))


def require_filled_sources(found: Counter[str], name: str) -> None:
    """A pivot table names a source in the first of its rows alone, and so does pandas in a workbook."""
    if found["blank"] >= max(found["rows"] / 3, 2) and not found["other"]:
        raise InputError(
            f"{name} has each source once, and {found['blank']:,} rows without one. If a source "
            "holds for the rows below it, as in a pivot table, repeat it there. If not, remove those rows."
        )


def require_no_marker(columns: list[Codes], ids: pl.Series, name: str) -> None:
    """`lead` gives each trail's last row the target NA, and `lag` gives its first row that source."""
    for code in ids.is_in(MARKERS).arg_true():
        has = [bool((codes == code).any()) for codes in columns]
        if sum(has) == 1:
            raise InputError(
                f"In {name}, {ids[code]!r} is only ever a {'source' if has[0] else 'target'}. If it "
                f"stands for an empty cell, clear those cells, or use tw.read(path, missing={ids[code]!r}). "
                "If it is a state, list the states with states=."
            )


def padding(state: Codes, row: Codes, ids: pl.Series, listed: pl.DataFrame | None) -> Flags:
    """The events whose id only stands alone in its rows or, as R's NA does, fills them up to one length."""
    found = np.zeros(len(state), np.bool_)
    for code in np.flatnonzero(_are_labels(ids, f"{TOTAL}|{_ROW_COUNT}", listed)):
        is_it, goes_on, lengths = state == code, row[1:] == row[:-1], np.bincount(row)
        after, own = state[1:][is_it[:-1] & goes_on], lengths[row[is_it]]
        fills = len(after) and (after == code).all() and (own[own > 1] == lengths.max()).all()
        if (own == 1).all() or (fills and ids[int(code)] in MARKERS):
            found |= is_it
    return found


def _are_labels(ids: pl.Series, pattern: str, listed: pl.DataFrame | None = None) -> Flags:
    """What the table of states lists is a state."""
    found = ids.is_in(MARKERS) | ids.str.contains(f"(?i)^({pattern})$")
    if listed is not None and found.any():
        found &= ~ids.is_in(listed.to_series().implode())
    return found.to_numpy()
