"""What a fit says about each parameter: an interval, a profile, and what should make a reader careful."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.parameters import Between, Parameter, Share
from trailwise.inference.fitting.proposals import effective, moments
from trailwise.inference.fitting.space import value_at
from trailwise.inference.fitting.tuning import Fit
from trailwise.inference.profiles import CURVES, TABLE, Profiles, quantity

_POINTS = 81
# The posterior reaches an edge if a twentieth of it lies within this many deviations. If flat, that is 0.17.
_TOUCHING = 0.2
# It peaks there if its mean lies within this many. Half a normal has 1.32, and a flat one 1.73.
_PEAKING = 1.45
_LOOSE = 0.85  # The share of the prior in an interval that says next to nothing.
_TIED = 0.8  # The correlation along a ridge.


@dataclass(frozen=True)
class Marginal:
    """The posterior of one parameter, over its range from 0 to 1."""

    parameter: Parameter
    positions: Floats
    weights: Floats

    def quantiles(self, *shares: float) -> list[float]:
        order = np.argsort(self.positions)
        below = np.cumsum(self.weights[order]) - self.weights[order] / 2
        return np.interp(shares, below, self.positions[order]).tolist()

    @property
    def mean(self) -> float:
        return float((self.weights * self.positions).sum())

    @property
    def deviation(self) -> float:
        return float(np.sqrt((self.weights * (self.positions - self.mean) ** 2).sum())) + 1e-15

    @property
    def is_loose(self) -> bool:
        low, high = self.quantiles(0.025, 0.975)
        others = self.parameter.simplex.size - 1 if isinstance(self.parameter, Share) else 1
        return bool((1 - low) ** others - (1 - high) ** others > _LOOSE)

    @property
    def edge(self) -> int | None:
        """The end of the range that it reaches, 0 or 1, if it reaches just one."""
        low, high = self.quantiles(0.05, 0.95)
        reached = [end for end, gap in enumerate((low, 1 - high)) if gap < _TOUCHING * self.deviation]
        return reached[0] if len(reached) == 1 else None

    def interval(self) -> list[float]:
        """95%, with equal tails unless it reaches an edge."""
        if self.edge is None:
            return self.quantiles(0.025, 0.975)
        return [*self.quantiles(0.05), 1.0] if self.edge else [0.0, *self.quantiles(0.95)]

    def profile(self, heights: Floats | None) -> tuple[Floats, Floats]:
        """Positions, and the density there as a share of the highest. `heights` are its exact logarithms."""
        low, high = self.quantiles(0.005, 0.995)
        low, high = min(low, self.mean - self.deviation), max(high, self.mean + self.deviation)
        grid = np.linspace(max(low - (high - low) / 3, 0), min(high + (high - low) / 3, 1), _POINTS)
        if heights is not None:
            order = np.argsort(self.positions)
            density = np.exp(np.interp(grid, self.positions[order], heights[order] - heights.max()))
        else:
            # Mirror images keep an edge as high as it is.
            width = max(0.9 * self.deviation * effective(self.weights) ** -0.2, (high - low) / 100)
            bins = np.linspace(grid[0] - 4 * width, grid[-1] + 4 * width, 401)
            images = np.concatenate([self.positions, -self.positions, 2 - self.positions])
            masses, _ = np.histogram(images, bins, weights=np.tile(self.weights, 3))
            distances = (grid[:, None] - (bins[1:] + bins[:-1]) / 2) / width
            density = (np.exp(-(distances**2) / 2) * masses).sum(axis=1)
        return grid, density / density.max()


class Estimates:
    """Of the hypothesis `name`, whose parameters are called `names`."""

    def __init__(self, name: str, fit: Fit[Any], names: list[str]) -> None:
        self.name, self.fit, self.names = name, fit, names
        self._positions, weights = fit.space.positions(fit.posterior.points), fit.posterior.weights
        self.marginals = [
            Marginal(each, column, weights)
            for each, column in zip(fit.space.parameters, self._positions.T, strict=True)
        ]
        self.ties = self._ties()
        self.remarks = [self._remark(k) for k in range(len(names))]

    def table(self) -> pl.DataFrame:
        rows, peaks = [], self.fit.space.positions(self.fit.estimate[None])[0].tolist()
        for name, marginal, peak, remark in zip(self.names, self.marginals, peaks, self.remarks, strict=True):
            each, (low, high) = marginal.parameter, marginal.interval()
            numbers = (value_at(each, at) for at in (peak, min(low, peak), max(high, peak), 0.0, 1.0))
            unit, log = (each.range[2], each.is_log) if isinstance(each, Between) else ("", False)
            rows.append((self.name, name, *numbers, unit, log, self.fit.cost, remark))
        return pl.DataFrame(rows, schema=TABLE, orient="row")

    def curves(self) -> pl.DataFrame:
        heights = self.fit.posterior.values if self.fit.space.size == 1 else None
        tables = []
        for name, marginal in zip(self.names, self.marginals, strict=True):
            grid, density = marginal.profile(heights)
            columns = [self.name] * len(grid), [name] * len(grid), value_at(marginal.parameter, grid), density
            tables.append(pl.DataFrame(dict(zip(CURVES, columns, strict=True)), schema=CURVES))
        return pl.concat(tables)

    def caveats(self) -> list[str]:
        """For the verdict."""
        edges = [
            f"{name} at the edge of its range"
            for name, marginal, remark in zip(self.names, self.marginals, self.remarks, strict=True)
            # A weight of 1 only repeats that the others are 0.
            if remark.startswith("peaks") and not (marginal.edge and isinstance(marginal.parameter, Share))
        ]
        return edges + ["the data cannot tell its parameters apart"] * bool(self.ties)

    def notes(self) -> list[str]:
        notes = []
        if tied := [self.names[k] for k in sorted({k for tie in self.ties for k in tie})]:
            notes.append(
                f"In '{self.name}', the data cannot tell {', '.join(tied[:-1])} and {tied[-1]} apart: a "
                "change in one makes up for a change in another. The evidence holds, but no such estimate "
                "means much alone. Put a number in place of one."
            )
        for name, marginal, remark in zip(self.names, self.marginals, self.remarks, strict=True):
            each, edge = marginal.parameter, marginal.edge
            if marginal.is_loose and not remark.startswith("cannot"):
                notes.append(f"In '{self.name}', the data say next to nothing about {name}.")
            elif edge is None or not remark.startswith(("peaks", "reaches")):
                continue
            elif isinstance(each, Between):
                verb = "peaks at" if remark.startswith("peaks") else "does about as well at"
                notes.append(
                    f"In '{self.name}', {name} {verb} the edge of its range, "
                    f"{quantity(each.range[:2][edge], each.range[2])}. Widen it, if that makes sense."
                )
            elif edge == 0:
                notes.append(f"In '{self.name}', {name} may be 0, which is the edge of its range.")
        return notes

    def _remark(self, k: int) -> str:
        marginal = self.marginals[k]
        if others := [self.names[sum(tie) - k] for tie in self.ties if k in tie]:
            return f"cannot be told apart from {' and '.join(others)}"
        if marginal.is_loose:
            return "the data say next to nothing about it"
        if (edge := marginal.edge) is None:
            return ""
        verb = "peaks at" if abs(edge - marginal.mean) < _PEAKING * marginal.deviation else "reaches"
        return f"{verb} the {('lower', 'upper')[edge]} edge of its range"

    def _ties(self) -> list[tuple[int, int]]:
        """Pairs along a ridge that only the ends of the ranges stop."""
        if self.fit.space.size < 2:
            return []
        weights, spread = self.fit.posterior.weights, moments(self._positions, self.fit.posterior.weights)[1]
        strengths = _correlations(spread)
        # A ridge of three shows only with the third held still. A mix's last weight adds nothing to that.
        free = [k for k, each in enumerate(self.fit.space.parameters) if not _is_last_share(each)]
        cross = np.ix_(free, free)
        strengths[cross] = np.maximum(strengths[cross], _correlations(np.linalg.pinv(spread[cross])))
        deviations = np.array([each.deviation for each in self.marginals])
        room = np.minimum(self._positions, 1 - self._positions) / deviations
        ties = []
        for pair in combinations(range(len(self.marginals)), 2):
            one, other = (self.marginals[k] for k in pair)
            if strengths[pair] < _TIED or _are_one_number(one.parameter, other.parameter):
                continue
            low, high = one.quantiles(0.05, 0.95)
            gaps = room[:, list(pair)].min(axis=1)
            ends = (one.positions <= low, one.positions >= high)
            if all((weights * gaps)[end].sum() < 0.4 * weights[end].sum() for end in ends):
                ties.append(pair)
        return ties


def profiles_of(found: list[Estimates], hypotheses: pl.DataFrame) -> Profiles:
    table, curves = pl.concat(each.table() for each in found), pl.concat(each.curves() for each in found)
    return Profiles(table, curves, hypotheses, tuple(note for each in found for note in each.notes()))


def _correlations(spread: Any) -> Floats:
    scales = np.sqrt(np.abs(np.diag(spread))) + 1e-150
    return np.asarray(np.abs(spread / np.outer(scales, scales)))


def _is_last_share(parameter: Parameter) -> bool:
    return isinstance(parameter, Share) and parameter is parameter.simplex.shares[-1]


def _are_one_number(first: Parameter, second: Parameter) -> bool:
    return isinstance(first, Share) and first.simplex.shares == (first, second)
