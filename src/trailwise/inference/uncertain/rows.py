"""Estimated rows, as their kernels take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import subkernel


class Rows(NamedTuple):
    """All estimated rows of a hypothesis, at one kappa. See `Entries`, `Row` and `Laws`."""

    cell_ends: Indices
    entry_ends: Indices
    gamma: Floats
    counts: Floats
    large: Indices
    large_ends: Indices
    small: Indices
    law_ends: Indices
    laws: Floats
    outcomes: NDArray[np.int16]
    alpha: Floats
    rest: Floats


class Row(NamedTuple):
    ends: Indices
    """Its cell j has the entries ends[j] to ends[j + 1] of `gamma` and `counts`, which are all rows'."""
    gamma: Floats
    counts: Floats
    alpha: Floats
    """Cells by groups."""
    rest: Floats
    """Per group, the alpha of all unobserved cells together."""
    large: Indices
    """Which cells are large, from the smallest to the largest."""
    small: int
    """The number of transitions in the other cells."""
    law_ends: Indices
    """Of its own cells. The next two are all rows'."""
    laws: Floats
    outcomes: NDArray[np.int16]


class Centre(NamedTuple):
    """The peak of the posterior of one row, or of all. `centring.py` has the mathematics."""

    taken: Floats
    theta: Floats
    tau: Floats
    lean: Floats
    """An extra tilt per group, which trial runs find."""


@subkernel
def row_of(rows: Rows, centres: Centre, r: int) -> tuple[Row, Centre]:
    first, last = rows.cell_ends[r], rows.cell_ends[r + 1]
    ends, large = rows.entry_ends[first : last + 1], rows.large[rows.large_ends[r] : rows.large_ends[r + 1]]
    alpha, laws = rows.alpha[first:last], (rows.law_ends[first : last + 1], rows.laws, rows.outcomes)
    row = Row(ends, rows.gamma, rows.counts, alpha, rows.rest[r], large, rows.small[r], *laws)
    return row, Centre(centres.taken[first:last], centres.theta[first:last], centres.tau[r], centres.lean[r])
