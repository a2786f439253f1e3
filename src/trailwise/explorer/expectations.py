"""Where the transitions would go, if they followed a hypothesis or did as everyone does."""

import threading
from typing import Any, Protocol

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs import Belief, Weights
from trailwise.inference.backends import Outcome
from trailwise.inference.groups.definitions import Split
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.hypotheses import Hypothesis
from trailwise.trails import Trails


class Expectation(Protocol):
    def onward(self, source: int) -> Floats:
        """For each state, the probability of going there from the source."""

    def inward(self, target: int, sources: Indices) -> Floats:
        """For each of the sources, the probability of going to the target."""


class Believed:
    """A hypothesis's own probabilities, at its estimates.

    Groups count by their share of the transitions that leave each state. Where a belief gives a whole row no
    weight, its prior is flat, and so is what it expects.
    """

    def __init__(
        self, trails: Trails, hypothesis: Hypothesis, outcome: Outcome[Any], sources: Indices
    ) -> None:
        self._n, self._stays, self._lock = trails.summary.states, trails.self_transitions, threading.Lock()
        fitted = outcome.fit.hypothesis if outcome.fit else hypothesis
        self._parts: list[tuple[Weights, Floats]]
        if isinstance(fitted, Belief | Split):
            belief = fitted if isinstance(fitted, Belief) else fitted.belief
            self._parts = [(belief.bind(trails), np.broadcast_to(1.0, self._n))]
        else:
            beliefs, shares = outcome.model.beliefs(fitted), self._shares(outcome.model)
            self._parts = [(belief.bind(trails), own) for belief, own in zip(beliefs, shares, strict=True)]
        for weights, _ in self._parts:
            # Done now, so that no click waits for it.
            weights.log_row_sums(sources)

    def onward(self, source: int) -> Floats:
        return self._at(np.full(self._n, source), np.arange(self._n))

    def inward(self, target: int, sources: Indices) -> Floats:
        return self._at(sources, np.full(len(sources), target))

    def _shares(self, grouping: Grouping) -> Floats:
        """Groups by states. A state that nobody leaves has the shares of all the transitions."""
        sources = grouping.tallied["source_index"].to_numpy()
        sizes = np.array([np.bincount(sources, grouping.counts * each, self._n) for each in grouping.gamma.T])
        sizes = np.where(sizes.any(axis=0), sizes, sizes.sum(axis=1, keepdims=True))
        return np.asarray(sizes / sizes.sum(axis=0))

    def _at(self, sources: Indices, targets: Indices) -> Floats:
        total = np.zeros(len(sources))
        for weights, shares in self._parts:
            with self._lock:
                found, filled = weights.probabilities(sources, targets)
            if not filled.all():
                flat = (self._stays | (sources != targets)) / max(self._n - (not self._stays), 1)
                found = np.where(filled, found, flat)
            total += shares[sources] * found
        return total


class Usual:
    """The shares that the unfiltered trails have."""

    def __init__(self, counts: Any) -> None:
        self._rows = counts.astype(np.float64)
        self._rows.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        self._columns = self._rows.T.tocsr()

    def onward(self, source: int) -> Floats:
        return dense_row(self._rows, source)

    def inward(self, target: int, sources: Indices) -> Floats:
        return dense_row(self._columns, target)[sources]

    def arrivals(self, departures: Floats) -> Floats:
        """How many would arrive at each state, if so many left each."""
        return np.asarray(self._columns @ departures)


def dense_row(matrix: Any, row: int) -> Floats:
    """A row of a CSR array. SciPy's own indexing takes ten times as long."""
    span, values = slice(*matrix.indptr[row : row + 2]), np.zeros(matrix.shape[1])
    values[matrix.indices[span]] = matrix.data[span]
    return values
