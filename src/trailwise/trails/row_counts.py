"""The counts of a table of transitions: named ones are checked, and unnamed ones are noticed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.errors import InputError, LimitError, listing
from trailwise.tables import Table

MOST_TRANSITIONS = 2**53
_GLANCE = 100_000
_COUNT_NAME = re.compile(
    r"(?i)((total|n|num|number of)[_ ])?"
    r"(n|cnt|counts|freq|frequency|sessions|conversions|users|trips|journeys)"
    r"|(path|session|user|trip)[_ ]count|count\(.*\)"
)


def refuse_named_counts(table: Table) -> None:
    """An export that is broken down, as by day or device, repeats its paths. Only a name shows its counts."""
    for name in table.columns:
        if name not in table.found.values() and _COUNT_NAME.fullmatch(name):
            raise InputError(
                f"{table.name} has a column {name!r}. If it says how many each row stands for, pass "
                f"count={name!r}. If each row counts once, pass count='1'."
            )


def require_no_counts(table: Table, ends: list[Codes]) -> None:
    """Refuse to count each row once where another column seems to say how often it happened."""
    others = [name for name in table.columns if name not in table.found.values()]
    if not others or len(rows := np.flatnonzero((ends[0] >= 0) & (ends[1] >= 0))) < 2:
        return
    if not any(repeats_a_pair(ends[0][some], ends[1][some]) for some in (rows[:_GLANCE], rows)):
        refuse_likely_counts(table, (table.stored([name]).to_series().gather(rows) for name in others), rows)


def repeats_a_pair(sources: Codes, targets: Codes) -> bool:
    """Whether some pair of states comes twice."""
    return pl.Series((sources.astype(np.int64) << 32) + targets).n_unique() < len(sources)


def refuse_likely_counts(
    table: Table, columns: Iterable[pl.Series], rows: NDArray[Any], unit: str = "transition"
) -> None:
    """Where no transition or trail comes twice, a column of whole numbers is likely to be their counts."""
    likely = []
    for values in columns:
        with suppress(InputError):
            numbers = table.numbers(values, pl.Series(rows), "count", whole=True).drop_nulls().to_numpy()
            are_whole = ((numbers >= 0) & (numbers == np.floor(numbers))).all()
            number_rows = len(numbers) > 2 and numbers[0] <= 1 and (np.diff(numbers) == 1).all()
            likely += [values.name] if are_whole and (numbers > 1).any() and not number_rows else []
    if likely:
        each = "pair of states" if unit == "transition" else "path"
        raise InputError(
            f"{table.name} has each {each} once, and whole numbers in {listing(likely)}. If those "
            f"are counts, pass count={likely[0]!r}. If each row is one {unit}, pass count='1'."
        )


def whole_counts(table: Table, given: pl.Series | None, unused: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Each row's count, checked unless the row is `unused`."""
    if given is None:
        return np.ones(len(unused), np.int64)
    counts = given.to_numpy()
    whole = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    if (bad := ~whole & ~unused).any():
        row = int(np.argmax(bad))
        value = "empty" if np.isnan(counts[row]) else f"{counts[row]:.15g}"
        raise InputError(
            f"{table.place(row)}: {table.found['count']!r} is {value}, but a count must be a whole number "
            "from 0. Correct it: evidence depends on how many transitions were seen, so shares will not do."
        )
    counts = np.where(whole, counts, 0)
    require_countable(counts.sum(), table.name)
    return counts.astype(np.int64)


def require_countable(total: float, name: str) -> None:
    """Refuse more transitions than a float counts exactly."""
    if total >= MOST_TRANSITIONS:
        raise LimitError(
            f"The counts of {name} add up to {total:.3g}, past the limit of 9e15. Check the column."
        )
