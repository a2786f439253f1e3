"""The counts of a table of transitions or paths, checked."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.errors import InputError, LimitError
from trailwise.tables import Table

MOST_TRANSITIONS = 2**53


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
