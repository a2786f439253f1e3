"""Weights that are dot products of vectors, and the row sums that follow from that."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.shape import Pairs, Shape, log
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import run_blocks, weighted_blocks
from trailwise.errors import BeliefError

# A target's weight is held as value * exp(tier), with the tier a multiple of this. Weights of everyday
# size all have the tier zero, and add up without a logarithm.
_TIER = 200.0
ENTRIES = 1 << 20
_FULL = np.empty(0, np.int32)

SumsAmong = Callable[[Indices, Floats, Blocks, bool], Floats]


class LowRank(Shape):
    """w[i,j] = vectors[i] . vectors[j], for a NumPy or canonical CSR matrix with one row per state.

    Its entries are zero, or between 1e-100 and 1e100. `signed` ones may be negative, and are for `Cosines`.
    """

    plain = False

    def __init__(self, vectors: Any, signed: bool = False) -> None:
        self.matrix, (self.n, size) = vectors, vectors.shape
        if sparse.issparse(vectors):
            ends, features = vectors.indptr.astype(np.int64), vectors.indices.astype(np.int32, copy=False)
            values = vectors.data
        else:
            # Full vectors are laid out like sparse ones, but list no features.
            ends, features, values = np.arange(self.n + 1) * size, _FULL, vectors.ravel()
        if not (signed or (values.min(initial=0) >= 0 and values.max(initial=0) < np.inf)):
            raise BeliefError("LowRank needs finite entries from 0 up. For other vectors, use Dense.")
        self.entries = (ends, features, np.require(values, np.float64, ["C", "W"]), size)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return _dot_products(*self.entries, sources, targets)  # type: ignore[no-any-return]

    def widths(self, rows: Indices) -> Indices:
        if self._holders is None:
            return super().widths(rows)
        meetings: Indices = (self.matrix[rows] != 0) @ np.diff(self._holders.indptr).astype(np.int64)
        return np.minimum(meetings, self.n)

    def pairs(self, rows: Indices) -> Pairs:
        if self._holders is None:
            return super().pairs(rows)
        products = self.matrix[rows] @ self._holders
        return np.repeat(rows, np.diff(products.indptr)), products.indices.astype(np.int64)

    @cached_property
    def _holders(self) -> Any:
        """For each feature, the states that have it. None unless most pairs are sure to share no feature."""
        if not sparse.issparse(self.matrix):
            return None
        meetings = (np.bincount(self.matrix.indices).astype(float) ** 2).sum()
        return self.matrix.T.tocsr() if meetings < self.n**2 / 2 else None

    def log_sums(self, log_weights: Floats, blocks: Blocks | None, itself: bool) -> Floats:
        """For every i, log of x[i] . (sum of weight[j] * x[j] over the j in i's block)."""
        return self.log_sums_among(np.arange(self.n), log_weights, blocks, itself)

    def log_sums_among(
        self, members: Indices, log_weights: Floats, blocks: Blocks | None, itself: bool
    ) -> Floats:
        """`log_sums` for a list of states, with a weight and a block for each place in it.

        The members before i and those after it are summed apart. So leaving i out takes no subtraction,
        which would cancel to nothing where i outweighs all others.
        """
        n = len(members)
        order, ends = (blocks.order, blocks.ends) if blocks else (np.arange(n), np.array([0, n]))
        tiers = np.where(log_weights > -np.inf, np.round(log_weights / _TIER) * _TIER, 0.0)
        weights = np.exp(log_weights - tiers)
        sweeps = [(order, ends, itself), (order[::-1].copy(), n - ends[::-1], False)]
        before, after = run_blocks(
            lambda sweep, _: _log_running_sums(*self.entries, members, weights, tiers, *sweeps[sweep]),
            [(0, 1), (1, 2)],
            "Row sums",
        )
        return np.logaddexp(before, after)  # type: ignore[no-any-return]

    def log_sums_times(
        self, among: SumsAmong, log_weights: Floats, blocks: Blocks | None, itself: bool
    ) -> Floats:
        """`log_sums` of the product with another shape, of which `among` is the `log_sums_among`.

        A dot product is a sum over features, so each feature is a block of the states that have it.
        """
        vectors = sparse.csc_array(self.matrix)
        labels = blocks.labels if blocks else np.zeros(self.n, np.int64)

        def features(first: int, last: int) -> Floats:
            part, totals = vectors[:, first:last].tocoo(), np.full(self.n, -np.inf)
            members, values = part.row.astype(np.int64), log(part.data.astype(np.float64))
            holders = Blocks(part.col * np.int64(self.n) + labels[members])
            sums = among(members, values + log_weights[members], holders, itself)
            np.logaddexp.at(totals, members, values + sums)
            return totals

        parts = run_blocks(features, weighted_blocks(vectors.indptr, max(ENTRIES, 4 * self.n)), "Row sums")
        return np.logaddexp.reduce([np.full(self.n, -np.inf), *parts])  # type: ignore[no-any-return]


def ones(n: int) -> LowRank:
    return LowRank(np.ones((n, 1)))


def log_block_sums(log_weights: Floats, blocks: Blocks | None, itself: bool) -> Floats:
    """For every i, log of the sum of the weights in its block."""
    return ones(len(log_weights)).log_sums(log_weights, blocks, itself)


@kernel(fastmath={"reassoc"})
def _dot_products(
    ends: Indices, features: Indices, values: Floats, size: int, sources: Indices, targets: Indices
) -> Floats:
    products, spread, held = np.empty(len(sources)), np.zeros(size), -1
    for k in range(len(sources)):
        source, target, total = sources[k], targets[k], 0.0
        if len(features) < len(values):
            first, second = values[source * size :], values[target * size :]
            for feature in range(size):
                total += first[feature] * second[feature]
        else:
            if source != held:
                for entry in range(ends[max(held, 0)], ends[held + 1]):
                    spread[features[entry]] = 0.0
                for entry in range(ends[source], ends[source + 1]):
                    spread[features[entry]] = values[entry]
                held = source
            for entry in range(np.uint64(ends[target]), np.uint64(ends[target + 1])):
                total += spread[np.uint64(features[entry])] * values[entry]
        products[k] = total
    return products


@kernel
def _add(first: float, first_tier: float, second: float, second_tier: float) -> tuple[float, float]:
    if first_tier == second_tier or second == 0:
        return first + second, first_tier
    if first == 0:
        return second, second_tier
    if first_tier > second_tier:
        return first + second * math.exp(second_tier - first_tier), first_tier
    return second + first * math.exp(first_tier - second_tier), second_tier


@kernel
def _log_running_sums(
    ends: Indices,
    features: Indices,
    values: Floats,
    size: int,
    members: Indices,
    weights: Floats,
    tiers: Floats,
    order: Indices,
    block_ends: Indices,
    itself: bool,
) -> Floats:
    """For each member i, log of x[i] . (sum of weight[j] * x[j] over the j that precede it in its block)."""
    # Per feature: the running sum, its tier, and the block that it belongs to.
    sums, running = np.empty(len(order)), np.zeros((size, 3))
    for block in range(len(block_ends) - 1):
        for at in order[block_ends[block] : block_ends[block + 1]]:
            state, total, tier = members[at], 0.0, 0.0
            for entry in range(ends[state], ends[state + 1]):
                f = features[entry] if len(features) else entry - ends[state]
                old = (running[f, 0] if running[f, 2] == block else 0.0), running[f, 1]
                new = _add(old[0], old[1], weights[at] * values[entry], tiers[at])
                running[f, 0], running[f, 1], running[f, 2] = new[0], new[1], block
                seen = new if itself else old
                total, tier = _add(total, tier, seen[0] * values[entry], seen[1])
            sums[at] = math.log(total) + tier if total else -np.inf
    return sums
