"""Which way each cell of an estimated row is drawn, at one kappa: as a listed, a small or a large one."""

import numpy as np

from trailwise.arrays import Floats, run_sums
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.laws import Laws
from trailwise.inference.uncertain.rows import Rows

LARGE = 48  # Only a cell with more transitions than this can be large.
_LONGEST_URN = 400  # The weight of a small cell falls like exp(-transitions).


def lay_out(entries: Entries, laws: Laws, alpha: Floats, strength: Floats) -> Rows:
    """From alpha (cells by groups) and A (rows by groups)."""
    sizes, ends = entries.cell_counts, entries.cell_ends
    # At a large kappa, the difference can lose the flat prior of the row's other cells to rounding.
    others = entries.observed.n - np.diff(ends)[:, None]
    rest = np.maximum(strength - run_sums(alpha, ends), others) * (others > 0)
    large = np.flatnonzero((sizes > LARGE) & (np.diff(laws.law_ends) == 0))
    rows = np.searchsorted(ends, large, side="right") - 1
    # An urn varies less than a drawn theta, but does not see what the row's other cells have used.
    is_coupled = np.bincount(rows, largest_variance(sizes[large]), len(rest)) > strength.min(axis=1)
    kept = is_coupled[rows] | (sizes[large] > _LONGEST_URN)
    large, rows = large[kept], rows[kept]
    small = run_sums(sizes, ends) - np.bincount(rows, sizes[large], len(rest))
    kinds = (
        large[np.lexsort((sizes[large], rows))] - ends[rows],
        np.searchsorted(rows, np.arange(len(ends))),
        small.astype(np.int64),
    )
    return Rows(ends, entries.entry_ends, entries.gamma, entries.counts, *kinds, *laws, alpha, rest)


def largest_variance(sizes: Floats) -> Floats:
    """Of a group's count in cells of these sizes. As alpha is at least one, that is where it is uniform."""
    return sizes * (sizes + 2) / 12
