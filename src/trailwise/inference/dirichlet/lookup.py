"""The evidence of a block of rows, straight from two CSR matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Floats
from trailwise.engines.compiling import fastmath_kernel, subkernel, unsigned
from trailwise.engines.lanes import WIDTH, load, load_until, scaled, store, summed, where_equal
from trailwise.inference.dirichlet.rising import chain_evidence

Csr = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]  # indptr, indices, data


@subkernel
def _rows(matrix: Csr, start: int, stop: int) -> Csr:
    """Those rows, with their `indptr` counted from 0."""
    indptr, indices, data = matrix
    own, ends = indptr[start : stop + 1], np.empty(stop - start + 1, np.uint64)
    for row in range(len(ends)):
        ends[row] = own[row] - own[0]
    return ends, indices[own[0] : own[-1]], data[own[0] : own[-1]]


@subkernel
def _is_canonical(matrix: Csr) -> bool:
    """Whether the columns of each row strictly ascend: they may fall only where a row begins."""
    ends, columns, _ = matrix
    falls, one = 0, unsigned(1)
    for i in range(len(columns) - 1):
        falls += columns[i + 1] <= columns[i]
    for row in range(len(ends) - 1 if falls else 0):
        begins = (ends[row] > 0) & (ends[row] < ends[row + 1])
        first = ends[row] if begins else one
        falls -= begins & (columns[first] <= columns[first - one])
    return falls == 0


@subkernel
def _are_valid(counts: Floats, weights: NDArray[Any]) -> bool:
    faults = 0
    for i in range(len(counts)):
        faults += not ((counts[i] >= 0) & (counts[i] <= 2.0**53) & (counts[i] == np.floor(counts[i])))
    for i in range(len(weights)):
        faults += not ((weights[i] >= 0) & (weights[i] <= 1e290))
    return faults == 0


@fastmath_kernel
def block_evidence(counts: Csr, belief: Csr, n: int, start: int, stop: int, kappas: Floats) -> Floats:
    """A block of rows' log evidence for each kappa. Empty unless both blocks are canonical and valid.

    Each believed cell is compared with eight observed ones at once, which takes no branch to mispredict.
    Lanes past the end of a row are written too, and the next row overwrites them.
    """
    observed, believed = _rows(counts, start, stop), _rows(belief, start, stop)
    ends, size = observed[0], len(observed[1])
    belief_ends, belief_columns, weights = believed
    columns, cells = observed[1], np.asarray(observed[2], np.float64)
    if not (_are_valid(cells, weights) and _is_canonical(observed) and _is_canonical(believed)):
        return np.empty(0)

    phi, totals, filled = np.empty(size + WIDTH), np.empty(stop - start), np.empty(stop - start)
    zeros, rows = load_until(cells, 0, 0), 0
    for row in range(stop - start):
        begin, end = np.int64(ends[row]), np.int64(ends[row + 1])
        entry, high, row_sum, total = belief_ends[row], belief_ends[row + 1], 0.0, 0.0
        for cell in range(begin, end, WIDTH):
            keys, found = load_until(columns, cell, end), zeros
            last = columns[unsigned(cell + WIDTH - 1)] if cell + WIDTH < end else n
            while entry < high and belief_columns[entry] <= last:
                found = where_equal(keys, belief_columns[entry], weights[entry], found)
                row_sum += weights[entry]
                entry += unsigned(1)
            store(phi, cell, found)
            total += summed(load_until(cells, cell, end))
        if 0 < row_sum < 1e-290:
            return np.empty(0)
        inverse = 1 / row_sum if row_sum else 0.0
        for cell in range(begin, end, WIDTH):
            store(phi, cell, scaled(load(phi, cell), inverse))
        totals[rows], filled[rows] = total, row_sum > 0
        rows += int(begin < end)
    sums: Floats = chain_evidence(phi[:size], cells, float(n), filled[:rows], totals[:rows], kappas)
    return sums
