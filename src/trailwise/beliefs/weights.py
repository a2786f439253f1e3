"""A belief, bound to states."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from trailwise.arrays import Codes, Floats, Indices
from trailwise.beliefs.shapes.extended import Extended
from trailwise.beliefs.shapes.shape import Shape
from trailwise.beliefs.shapes.streaming import BLOCK, stream
from trailwise.beliefs.shapes.sums import RowSums
from trailwise.beliefs.states import States
from trailwise.engines.threads import even_blocks, run_blocks, weighted_blocks
from trailwise.errors import BeliefError, InputError, LimitError

_SMALLEST = np.finfo(np.float64).tiny
# A shape's widths overstate its nonzero cells, those of a radius about four times.
_SLACK = 16


class Weights:
    """A belief's weights for the states of some trails, which go by their positions in `trails.states`.

    The diagonal is zero where the trails drop self-transitions. Each row's sum is worked out once.
    """

    def __init__(self, states: States, shape: Shape, inner_sums: Sequence[RowSums | Extended]) -> None:
        self._states, self._shape, self._inner_sums = states, shape, inner_sums
        self._sums = RowSums(states, shape)

    def __repr__(self) -> str:
        return f"<{self._states.formula} on {self._shape.n:,} states>"

    def at(self, sources: Any, targets: Any) -> Floats:
        """The weight of each pair. It is quickest with the pairs sorted by source."""
        sources, targets = self._pairs(sources, targets)
        self._prepare(sources)
        weights = self._each(self._floats, sources, targets, 0.0)
        if weights.max(initial=0) == np.inf:
            raise self._out_of_range(sources[np.argmax(weights)], "large")
        # A weight may round to zero beside larger ones, but a whole row may not.
        if len(tiny := np.flatnonzero(weights < _SMALLEST)):
            lost = self._each(self._shape.log_at, sources[tiny], targets[tiny], -np.inf) > -np.inf
            self.row_sums(sources[tiny[lost]])
        return weights

    def row_sums(self, rows: Any) -> Floats:
        """The sum of the weights of each of these rows."""
        rows = self._indices(rows)
        logs = self._log_sums(rows)
        with np.errstate(over="ignore"):
            sums = np.exp(logs)
        for size, lost in (("large", sums == np.inf), ("small", (sums < _SMALLEST) & (logs > -np.inf))):
            if lost.any():
                raise self._out_of_range(rows[np.argmax(lost)], size)
        return sums

    def log_row_sums(self, rows: Any) -> Floats:
        """Their logarithms, which are never out of range."""
        return self._log_sums(self._indices(rows))

    def probabilities(self, sources: Any, targets: Any) -> tuple[Floats, NDArray[np.bool_]]:
        """For each pair: its weight over its row's sum, and whether that row has any weight.

        These are right however large or small the weights themselves are.
        """
        sources, targets = self._pairs(sources, targets)
        self._prepare(sources)
        self._sums.prepare(sources)
        filled = (self._sums.logs > -np.inf)[sources]

        def shares(sources: Indices, targets: Indices) -> Floats:
            logs = self._shape.log_at(sources, targets)
            # NumPy's exp is several times slower at -inf, and a sparse belief may miss most pairs.
            at = (
                np.flatnonzero(live)
                if 2 * np.count_nonzero(live := logs > -np.inf) < len(logs)
                else slice(None)
            )
            found = np.zeros(len(logs))
            found[at] = np.exp(np.minimum(logs[at] + self._sums.log_at(sources[at], targets[at]), 0))
            return found

        return self._each(shares, sources, targets, 0.0), filled

    def nonzero(self, limit: int) -> Any:
        """Every nonzero weight as a canonical CSR array, or a LimitError if there are more than `limit`.

        Weights that floats cannot hold are all divided by the largest.
        """
        sources, targets, logs = map(np.concatenate, zip(*self.listed(limit), strict=True))
        # The margin leaves room for adding them all up.
        if len(logs) and abs(top := logs.max()) > 650:
            weights = np.exp(logs - top)
        else:
            weights = self._each(self._floats, sources, targets, 0.0)
        matrix = sparse.csr_array((weights, (sources, targets)), shape=(self._shape.n,) * 2)
        matrix.eliminate_zeros()
        return matrix

    def listed(self, limit: int) -> Iterator[tuple[Codes, Codes, Floats]]:
        """What `nonzero` holds, a block at a time: sources, targets and the logarithms of their weights."""
        n, counted = self._shape.n, list[int]()
        rows = np.arange(n)
        refusal = LimitError(
            f"{self._states.formula} covers too many pairs of states to list them: the limit is "
            f"{limit:,}. Multiply it by a narrow belief, such as links(...), or use elicitation='rows'."
        )
        ends = np.append(0, np.cumsum(self._shape.widths(rows)))
        # Below this, only the cells themselves can tell, and listing them stops at the limit.
        if ends[-1] > (limit + n if self._shape.tight else _SLACK * max(limit, BLOCK)):
            raise refusal
        self._prepare(rows)

        def weighed(sources: Indices, targets: Indices) -> tuple[Codes, Codes, Floats]:
            logs = self._shape.log_at(sources, targets)
            kept = logs > -np.inf
            counted.append(int(kept.sum()))
            if sum(counted) > limit:
                raise refusal
            return sources[kept].astype(np.int32), targets[kept].astype(np.int32), logs[kept]

        for start, stop in weighted_blocks(ends, 64 * BLOCK):
            yield from stream(self._states, self._shape, rows[start:stop], weighed)

    def extended(self) -> Extended:
        """These weights, for the same states and then (start) and (end)."""
        return Extended(self._sums, self._inner_sums)

    def shape_for(self, rows: Indices) -> Shape:
        """The shape behind these weights, ready to be asked about these rows."""
        self._prepare(rows)
        return self._shape

    def _prepare(self, rows: Indices) -> None:
        for sums in self._inner_sums:
            sums.prepare(rows)

    def _log_sums(self, rows: Indices) -> Floats:
        self._prepare(rows)
        self._sums.prepare(rows)
        return self._sums.logs[rows]

    def _floats(self, sources: Indices, targets: Indices) -> Floats:
        """Plain arithmetic keeps whole numbers whole. Logarithms take over if a step leaves its range."""
        try:
            with np.errstate(all="raise"):
                return self._shape.at(sources, targets)
        except FloatingPointError:
            with np.errstate(over="ignore"):
                return np.exp(self._shape.log_at(sources, targets))

    def _each(
        self, weigh: Callable[[Indices, Indices], Floats], sources: Any, targets: Any, zero: float
    ) -> Floats:
        results = np.full(len(sources), zero)

        def block(start: int, stop: int) -> None:
            i, j = sources[start:stop].astype(np.int64), targets[start:stop].astype(np.int64)
            kept = slice(None) if self._states.self_transitions or (moves := i != j).all() else moves
            results[start:stop][kept] = weigh(i[kept], j[kept])

        run_blocks(block, even_blocks(len(sources), BLOCK), "Weighing pairs")
        return results

    def _pairs(self, sources: Any, targets: Any) -> tuple[Indices, Indices]:
        sources, targets = self._indices(sources), self._indices(targets)
        if len(sources) != len(targets):
            raise InputError(f"There are {len(sources):,} sources and {len(targets):,} targets. Give pairs.")
        return sources, targets

    def _indices(self, states: Any) -> Indices:
        places, n = np.asarray(states), self._shape.n
        if places.shape == (0,):
            return np.empty(0, np.int64)
        if places.ndim != 1 or places.dtype.kind not in "iu" or places.min() < 0 or places.max() >= n:
            raise InputError(
                f"Give states as a list of their positions in trails.states, from 0 to {n - 1:,}."
            )
        return places

    def _out_of_range(self, state: int, size: str) -> BeliefError:
        return self._states.fault(
            f"the weights from state {self._states.name(state)} are too {size} for floating-point numbers. "
            "Ask for those of its .normalized() instead."
        )
