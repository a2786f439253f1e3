"""Products whose exponents are fitted, or the numbers of whose `near`, `decay` or `gravity` are.

The logarithm of such a weight is linear in numbers that do not change: the logarithms of the factors, and the
distances. So the pairs with any weight are listed once, with those numbers.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends
from trailwise.beliefs import Belief, States
from trailwise.beliefs.algebra import Power, Product, Scaled
from trailwise.beliefs.catalogue.decay import Decay, power_of
from trailwise.beliefs.catalogue.gravity import Gravity
from trailwise.beliefs.catalogue.near import Near
from trailwise.beliefs.catalogue.target import Target
from trailwise.beliefs.parameters import Between, Parameter
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.combined import Multiplied
from trailwise.beliefs.shapes.rank_one import Constant, RankOne, RowFactor
from trailwise.beliefs.shapes.shape import Shape, log
from trailwise.beliefs.shapes.streaming import stream
from trailwise.engines.threads import balanced_blocks, even_blocks, run_blocks
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.fitting.binding import Binder, Rows, Values
from trailwise.inference.fitting.kernels import log_linear_shares, log_linear_sums

MOST_NUMBERS = 1 << 25
"""The tables of one product hold this many. Past that, the pairs are streamed anew for each value."""
_FEW_PAIRS = 1 << 16
# Pairs are listed for sigmas this far apart, so a small sigma does not pay for the largest.
_TIER = math.sqrt(2)
_LISTING_COST = 1 << 19  # Making even a short list takes as long as weighing this many pairs.


@dataclass(frozen=True, eq=False)
class _Inverse(Parameter):
    """The top of a parameter's range, over its value."""

    of: Between

    @property
    def ends(self) -> tuple[Any, Any]:
        return 1.0, self.of.range[1] / self.of.range[0]


def number(given: Any, values: Values) -> float:
    if isinstance(given, _Inverse):
        return given.of.range[1] / values[given.of]
    return values[given] if isinstance(given, Parameter) else float(given)


@dataclass(frozen=True)
class Factor:
    """A belief, or a number, to the product of some exponents."""

    base: Any
    exponents: tuple[Any, ...]

    @cached_property
    def sigma(self) -> Between | None:
        given = self.base.sigma if isinstance(self.base, Near) else None
        return given if isinstance(given, Between) else None

    @property
    def varies(self) -> bool:
        return bool(self.sigma) or any(isinstance(each, Parameter) for each in self.exponents)

    @property
    def keeps_zeros(self) -> bool:
        """Whether its exponent is above zero, all through the inside of the ranges."""
        ends = (each.ends if isinstance(each, Parameter) else (each,) for each in self.exponents)
        corners = [math.prod(corner) for corner in product(*ends)]
        return bool(min(corners) >= 0 and max(corners) > 0)

    def exponent(self, values: Values) -> float:
        return math.prod(number(each, values) for each in self.exponents)


def factors_of(belief: Belief, exponents: tuple[Any, ...] = ()) -> list[Factor] | None:
    """The belief as such a product, or None if it is none."""
    own = Factor(belief, exponents)
    if not belief.parameters:
        # Apart, the narrowest factor of a fixed product can spare the others.
        inner = belief.parts if isinstance(belief, Product) else ()
        return [each for part in inner for each in factors_of(part, exponents) or ()] or [own]
    if own.sigma:
        alone = [value for value in vars(belief).values() if isinstance(value, Parameter)] == [own.sigma]
        return [own] if alone and own.keeps_zeros else None
    if isinstance(belief, Decay | Gravity):
        return _factors_of_law(belief, exponents)
    if isinstance(belief, Power):
        return factors_of(belief.belief, (*exponents, belief.exponent))
    if not isinstance(belief, Product | Scaled):
        return None
    parts = [factors_of(part, exponents) for part in belief.parts]
    scale = [Factor(belief.number, exponents)] if isinstance(belief, Scaled) else []
    if not all(parts) or any(each.base == 0 for each in scale):
        return None
    return [*scale, *(each for part in parts for each in part or ())]


def _factors_of_law(law: Decay | Gravity, exponents: tuple[Any, ...]) -> list[Factor] | None:
    """d^-p is (1 / d)^p, and exp(-d / s) is exp(-d / t)^(t / s)."""
    place = {key: getattr(law, key) for key in ("within", "floor", "lat", "lon")}
    power = power_of(law)
    if power == 0 or any(isinstance(each, Parameter) for each in place.values()):
        return None
    factors = [] if power is None else [Factor(Decay(power=1, **place), (*exponents, power))]
    scale: Any = law.scale
    if isinstance(scale, Between):
        factors.append(Factor(Decay(scale=scale.high, **place), (*exponents, _Inverse(scale))))
    elif scale is not None:
        factors.append(Factor(Decay(scale=scale, **place), exponents))
    if isinstance(law, Gravity):
        factors.append(Factor(Target(law.mass), (*exponents, law.mass_power)))
    return factors


class _Listing(NamedTuple):
    """Tables with a column per pair: the fixed factors' logarithm, and then that of each varying one."""

    pairs: Floats
    ends: Indices
    blocks: list[tuple[int, int]]
    cells: Floats


class _ZeroToNegativePowerError(Exception):
    pass


class ListedProduct:
    def __init__(self, belief: Belief, factors: list[Factor], binder: Binder, observed: Observed) -> None:
        self.belief, self.binder, self.observed = belief, binder, observed
        self.scales = [each for each in factors if not isinstance(each.base, Belief)]
        self.factors = [each for each in factors if isinstance(each.base, Belief)]
        self.varying = [each for each in self.factors if each.varies]
        self._listings: dict[tuple[float, ...], _Listing | None] = {}
        self._borrowed = Counter[tuple[float, ...]]()
        self._ends = observed.ends.astype(np.int64)

    def __call__(self, values: Values) -> Rows:
        tiers: dict[Parameter, float] = {
            each.sigma: self._tier(each, values[each.sigma]) for each in self.varying if each.sigma
        }
        tiers = self._at_hand(tiers)
        listing = self._listing(tiers)
        if listing is None:
            return self.binder.rows(self.belief, values, self.observed)
        slopes, floors = np.empty(len(self.varying)), np.empty(len(self.varying))
        for k, each in enumerate(self.varying):
            sharper = (tiers[each.sigma] / values[each.sigma]) ** 2 if each.sigma else 1.0
            slopes[k] = each.exponent(values) * sharper
            floors[k] = math.log(each.base.cutoff) / sharper if each.sigma and each.base.cutoff else -np.inf

        def sums(start: int, stop: int) -> Any:
            return log_linear_sums(listing.pairs, slopes, floors, listing.ends[start : stop + 1])

        def shares(start: int, stop: int) -> None:
            ends = self._ends[start : stop + 1]
            log_linear_shares(listing.cells, slopes, floors, ends, log_sums[start:stop], phi)

        log_sums = np.concatenate(run_blocks(sums, listing.blocks, "Weighing pairs"))
        phi = np.empty(len(self.observed.counts))
        run_blocks(shares, self.observed.blocks, "Weighing pairs")
        scale = sum(each.exponent(values) * float(log(number(each.base, values))) for each in self.scales)
        return Rows(phi, log_sums + scale if scale else log_sums)

    def _tier(self, factor: Factor, sigma: float) -> float:
        assert factor.sigma
        widest = factor.sigma.range[1]
        if not factor.base.cutoff or len(self.observed.states) * self.observed.n <= _FEW_PAIRS:
            return widest
        return float(widest / _TIER ** max(math.floor(math.log(widest / sigma, _TIER)), 0))

    def _at_hand(self, tiers: dict[Parameter, float]) -> dict[Parameter, float]:
        """Wider tiers that are listed already, until using those has cost as much as a list of its own."""
        key = tuple(tiers.values())
        if key in self._listings:
            return tiers
        wider = [
            (int(listing.ends[-1]), other)
            for other, listing in self._listings.items()
            if listing and all(theirs >= ours for theirs, ours in zip(other, key, strict=True))
        ]
        pairs, other = min(wider, default=(_LISTING_COST, key))
        self._borrowed[key] += pairs
        return dict(zip(tiers, other, strict=True)) if self._borrowed[key] < _LISTING_COST else tiers

    def _listing(self, tiers: Values) -> _Listing | None:
        key = tuple(tiers.values())
        if key not in self._listings:
            try:
                self._listings[key] = self._listed(tiers)
            except _ZeroToNegativePowerError:
                # Binding it the usual way names the states.
                self._listings[key] = None
            held = {at: each.pairs.size + each.cells.size for at, each in self._listings.items() if each}
            while len(held) > 1 and sum(held.values()) > MOST_NUMBERS:
                del self._listings[oldest := next(iter(held))], held[oldest]
        return self._listings[key]

    def _listed(self, tiers: Values) -> _Listing | None:
        observed, rows = self.observed, self.observed.states.astype(np.int64)
        shapes = [(each, self.binder.weights(each.base, tiers).shape_for(rows)) for each in self.factors]
        support = Multiplied(
            [shape for each, shape in shapes if each.keeps_zeros] or [Constant(observed.n, 1)]
        )
        # Row sums that need no pairs are quicker without a list of them.
        is_separable = all(isinstance(shape, RankOne | Blocks | RowFactor) for _, shape in shapes)
        if support.widths(rows).sum() > (_FEW_PAIRS if is_separable else MOST_NUMBERS):
            return None
        shapes.sort(key=lambda pair: (not pair[0].keeps_zeros, not pair[1].plain))

        def pairs(sources: Indices, targets: Indices) -> Floats:
            alive, table = self._table(shapes, sources, targets)
            sources = sources[alive]
            starts = run_ends(sources)[:-1]
            widths[np.searchsorted(rows, sources[starts])] = np.diff(starts, append=len(sources))
            return table

        def cells(start: int, stop: int) -> None:
            sources, targets = (
                each[start:stop].astype(np.int64) for each in (observed.sources, observed.targets)
            )
            alive, table = self._table(shapes, sources, targets)
            at_cells[:, start:stop][:, alive] = table

        widths = np.zeros(len(rows), np.int64)
        tables = stream(States(self.binder.trails, self.belief), support, rows, pairs)
        at_cells = np.zeros((1 + len(self.varying), len(observed.counts)))
        at_cells[0] = -np.inf
        run_blocks(cells, even_blocks(len(observed.counts), _FEW_PAIRS), "Weighing pairs")
        ends = np.append(0, np.cumsum(widths))
        return _Listing(np.ascontiguousarray(np.hstack(tables)), ends, balanced_blocks(ends), at_cells)

    def _table(
        self, shapes: list[tuple[Factor, Shape]], sources: Indices, targets: Indices
    ) -> tuple[Any, Floats]:
        """Which pairs have weight, and their columns of a table."""
        alive: Any = slice(None)
        table = np.zeros((1 + len(self.varying), len(sources)))
        for each, shape in shapes:
            if not each.varies and not each.exponent({}):
                continue
            logs = shape.log_at(sources, targets)
            if logs.min(initial=0) == -np.inf:
                if not each.keeps_zeros:
                    raise _ZeroToNegativePowerError
                kept = np.flatnonzero(logs > -np.inf)
                alive = kept if isinstance(alive, slice) else alive[kept]
                sources, targets, logs, table = sources[kept], targets[kept], logs[kept], table[:, kept]
            if each.varies:
                table[1 + [other is each for other in self.varying].index(True)] = logs
            else:
                table[0] += logs * each.exponent({})
        return alive, table
