"""Sums, products and powers of shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.low_rank import LowRank
from trailwise.beliefs.shapes.products import Products
from trailwise.beliefs.shapes.rank_one import Constant, Folded, RankOne, RowFactor
from trailwise.beliefs.shapes.shape import Pairs, Shape, log_total
from trailwise.beliefs.states import States


class Added(Shape):
    """The sum of its parts, cell by cell."""

    def __init__(self, parts: Sequence[Shape]) -> None:
        self.n, self.parts, self.narrow = parts[0].n, parts, all(part.narrow for part in parts)
        self.plain = all(part.plain for part in parts)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return reduce(np.add, (part.at(sources, targets) for part in self.parts))

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return log_total(part.log_at(sources, targets) for part in self.parts)

    def widths(self, rows: Indices) -> Indices:
        return np.minimum(self._listed(rows), self.n)

    def pairs(self, rows: Indices) -> Pairs:
        full = self._listed(rows) >= self.n
        listed = [super().pairs(rows[full]), *(part.pairs(rows[~full]) for part in self.parts)]
        cells = np.sort(np.concatenate([sources * self.n + targets for sources, targets in listed]))
        return np.divmod(cells[np.diff(cells, prepend=-1) > 0], self.n)

    def _listed(self, rows: Indices) -> Indices:
        return reduce(np.add, (part.widths(rows) for part in self.parts))


class Multiplied(Shape):
    """The product of its factors, cell by cell. Its pairs are those of its narrowest factor."""

    def __init__(self, factors: Sequence[Shape]) -> None:
        self.n, self.factors, self.narrow = factors[0].n, factors, any(each.narrow for each in factors)
        self.plain = all(each.plain for each in factors)

    @cached_property
    def narrowest(self) -> Shape:
        sample = np.arange(0, self.n, 1 + self.n // 50_000)
        return min(self.factors, key=lambda factor: int(factor.widths(sample).sum()))

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self._combined(sources, targets, logs=False)

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return self._combined(sources, targets, logs=True)

    def _combined(self, sources: Indices, targets: Indices, logs: bool) -> Floats:
        """A factor that is not plain comes last, and is asked only where the others leave some weight."""
        zero, times = (-np.inf, np.add) if logs else (0.0, np.multiply)
        result = np.full(len(sources), 0.0 if logs else 1.0)
        for factor in sorted(self.factors, key=lambda factor: not factor.plain):
            weigh = factor.log_at if logs else factor.at
            if factor.plain or (alive := result != zero).all():
                times(result, weigh(sources, targets), out=result)
            else:
                result[alive] = times(result[alive], weigh(sources[alive], targets[alive]))
        return result

    def widths(self, rows: Indices) -> Indices:
        return self.narrowest.widths(rows)

    def pairs(self, rows: Indices) -> Pairs:
        return self.narrowest.pairs(rows)


@dataclass(eq=False)
class Raised(Shape):
    """The weights of `inner` to a power other than zero."""

    states: States
    inner: Shape
    exponent: float

    def __post_init__(self) -> None:
        self.n, self.narrow = self.inner.n, self.inner.narrow and self.exponent > 0
        self.plain = self.inner.plain and self.exponent > 0

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.inner.at(sources, targets) ** self.exponent

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        logs = self.inner.log_at(sources, targets)
        if self.exponent < 0 and logs.min(initial=0) == -np.inf:
            k = int(np.argmin(logs))
            place = f"from state {self.states.name(sources[k])} to {self.states.name(targets[k])}"
            if isinstance(self.inner, RankOne):
                place = f"of state {self.states.name(targets[k])}"
            raise self.states.fault(
                f"the weight {place} is 0 to a power below zero, which is infinite. "
                "Add a little first, as in (x + 0.01 * uniform()) ** -1."
            )
        return logs * self.exponent

    def widths(self, rows: Indices) -> Indices:
        return self.inner.widths(rows) if self.exponent > 0 else super().widths(rows)

    def pairs(self, rows: Indices) -> Pairs:
        return self.inner.pairs(rows) if self.exponent > 0 else super().pairs(rows)


@dataclass(eq=False)
class _RaisedRowFactor(Raised, RowFactor):
    """A power of weights that depend on the source alone."""


def added(parts: Sequence[Shape]) -> Shape:
    parts = [each for part in parts for each in (part.parts if isinstance(part, Added) else [part])]
    by_target = [part for part in parts if _by_target(part)]
    if len(by_target) > 1:
        parts = [Folded(Added(by_target)), *(part for part in parts if not _by_target(part))]
    return Added(parts) if len(parts) > 1 else parts[0]


def factors_of(shape: Shape) -> Sequence[Shape]:
    return shape.factors if isinstance(shape, Multiplied) else [shape]


def multiplied(factors: Sequence[Shape]) -> Shape:
    factors = [each for one in factors for each in factors_of(one)]
    if len(factors) == 1:
        return factors[0]
    return Folded(Multiplied(factors)) if all(map(_by_target, factors)) else Multiplied(factors)


def raised(states: States, shape: Shape, exponent: float) -> Shape:
    if exponent in (0, 1):
        return shape if exponent else Constant(shape.n, 1.0)
    if _by_target(shape):
        return Folded(Raised(states, shape, exponent))
    if isinstance(shape, RowFactor):
        return _RaisedRowFactor(states, shape, exponent)
    if exponent < 0:
        return Raised(states, shape, exponent)
    if isinstance(shape, Multiplied):
        return multiplied([raised(states, factor, exponent) for factor in shape.factors])
    if isinstance(shape, LowRank):
        shape = Products(shape)
    return shape.power(exponent) or Raised(states, shape, exponent)


def _by_target(shape: Shape) -> bool:
    return isinstance(shape, RankOne | Constant)
