"""Weights on a list of pairs."""

from typing import Any

import numpy as np
from scipy import sparse

from trailwise.arrays import Floats, Indices, runs
from trailwise.beliefs.shapes.shape import Pairs, Shape
from trailwise.beliefs.states import States
from trailwise.engines.compiling import kernel

_MANY_PAIRS = 10_000_000


class Sparse(Shape):
    """w[sources[k], targets[k]] = weights[k], and zero elsewhere. Repeated pairs add up."""

    narrow = tight = True

    def __init__(self, states: States, sources: Any, targets: Any, weights: Any) -> None:
        self.n, weights = len(states), np.asarray(weights, np.float64)
        sources, targets = np.asarray(sources), np.asarray(targets)
        if not states.self_transitions and not (valid := (weights >= 0) & (weights < np.inf)).all():
            # A dropped diagonal may hold anything, such as the inverse of a distance of zero.
            weights = np.where(valid | (sources != targets), weights, 0.0)
        states.check(weights, sources, targets)
        if len(weights) > _MANY_PAIRS and weights.min() == weights.max() == 1:
            weights = np.ones(len(weights), np.int32)  # Half the memory of floats.
        matrix = sparse.csr_array((weights, (sources, targets)), shape=(self.n, self.n))
        matrix.eliminate_zeros()
        self.ends, self.columns = matrix.indptr, matrix.indices.astype(np.int32, copy=False)
        self.weights = matrix.data
        if self.weights.max(initial=0) == np.inf:
            states.check(self.weights, *self.pairs(np.arange(self.n)))

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return _look_up(self.ends, self.columns, self.weights, sources, targets)  # type: ignore[no-any-return]

    def widths(self, rows: Indices) -> Indices:
        return (self.ends[rows + 1] - self.ends[rows]).astype(np.int64)  # type: ignore[no-any-return]

    def pairs(self, rows: Indices) -> Pairs:
        widths = self.widths(rows)
        return np.repeat(rows, widths), self.columns[runs(self.ends[rows], widths)].astype(np.int64)


@kernel
def _look_up(ends: Indices, columns: Indices, weights: Floats, sources: Indices, targets: Indices) -> Floats:
    found, place = np.zeros(len(sources)), -1
    for k in range(len(sources)):
        low, high, target = ends[sources[k]], ends[sources[k] + 1], targets[k]
        if low == high:
            continue
        # Pairs are often asked for in the order in which they are stored.
        place += 1
        if not (low <= place < high and columns[place] == target):
            place, width = low, high - low
            while width > 1:
                half = width // 2
                place, width = place + half * (columns[place + half] <= target), width - half
        found[k] = weights[place] if columns[place] == target else 0.0
    return found
