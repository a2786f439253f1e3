"""Weights that depend on the target alone, or on the source alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.shape import Pairs, Shape, every_pair, log
from trailwise.beliefs.states import States


class RankOne(Shape):
    """w[i,j] = weights[j]."""

    tight = True

    def __init__(self, states: States, weights: Floats) -> None:
        self.n, self.weights = len(states), np.asarray(weights, np.float64)
        if self.weights.shape != (self.n,):
            raise states.fault(f"RankOne got {self.weights.size:,} weights. Give one per state, {self.n:,}.")
        states.check(self.weights, None)

    @cached_property
    def logs(self) -> Floats:
        return log(self.weights)

    @cached_property
    def _columns(self) -> Indices:
        return np.flatnonzero(self.logs > -np.inf)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.weights[targets]

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return self.logs[targets]

    def widths(self, rows: Indices) -> Indices:
        return np.full(len(rows), len(self._columns))

    def pairs(self, rows: Indices) -> Pairs:
        return every_pair(rows, self._columns)


class Folded(RankOne):
    """A sum, product or power of weights that all depend on the target alone, which is rank one again."""

    def __init__(self, whole: Shape) -> None:
        self.n, self.whole = whole.n, whole

    @cached_property
    def logs(self) -> Floats:
        states = np.arange(self.n)
        return self.whole.log_at(states, states)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.whole.at(sources, targets)


class RowFactor(Shape):
    """Weights that depend on the source alone, and so can be taken out of a row's sum."""


@dataclass(eq=False)
class Constant(RowFactor):
    """w[i,j] = value."""

    n: int
    value: float
    tight = True

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.full(len(sources), self.value)

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return np.full(len(sources), log(self.value))

    def widths(self, rows: Indices) -> Indices:
        return np.full(len(rows), self.n if self.value else 0)

    def pairs(self, rows: Indices) -> Pairs:
        return every_pair(rows, np.arange(self.n if self.value else 0))
