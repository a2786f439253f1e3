"""Kappa, the strength of belief: checking given values, and integrating it out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from trailwise.arrays import Floats
from trailwise.errors import InputError, LimitError
from trailwise.inference.dirichlet.rising import LARGEST_KAPPA

MOST_KAPPAS = 10_000
_PER_DECADE = 2
_TOLERANCE = 0.02  # The most that a piece at the peak may bend away from its chord, in log units.
_RELEVANT = 12.0  # Pieces further below the peak than this add nothing to the integral.
_MOST_POINTS = 400  # Only the steps of roulette's whole chips on little data need more.

# Kappas in; the log evidence at each, and its standard error, out.
Evidence = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Curve:
    """A hypothesis's log evidence along kappa, and as one number."""

    kappas: Floats
    log_evidences: Floats
    errors: Floats
    weights: Floats
    """Each point's share of the evidence as a whole."""
    log_evidence: float
    integral_error: float = 0.0
    """That of the integral over any fitted parameters."""

    @property
    def best_kappa(self) -> float:
        return float(self.kappas[np.argmax(self.log_evidences)])

    @property
    def error(self) -> float:
        # Estimates at different kappas may share their draws, so their errors add in full.
        return math.hypot(self.weights @ self.errors, self.integral_error)

    def at(self, kappas: Floats) -> tuple[Floats, Floats]:
        """The log evidence and its error at some of the curve's own kappas."""
        order = np.argsort(self.kappas)
        places = order[np.searchsorted(self.kappas, kappas, sorter=order)]
        return self.log_evidences[places], self.errors[places]


@dataclass(frozen=True)
class Kappas:
    """The kappas of one comparison: the user's, or a grid to integrate over."""

    shared: Floats
    integrated: bool

    @classmethod
    def of(cls, kappas: Any, n: int, scale: float) -> "Kappas":
        if kappas is None:
            return cls(default_grid(1e6 * n, scale), integrated=True)
        return cls(checked_kappas(kappas, scale), integrated=False)

    @property
    def span(self) -> float:
        """Of a grid, in log kappa."""
        return math.log(self.shared[-1] / self.shared[0])

    def curve(self, evidence: Evidence) -> Curve:
        return (integrate if self.integrated else average)(evidence, self.shared)


def checked_kappas(kappas: Any, scale: float = 1) -> Floats:
    """The user's kappas as a flat array. `scale` is what the elicitation will multiply them by."""
    remedy = "Pass numbers from 0 up, such as [0, 10, 100]."
    try:
        values = np.array(kappas, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"kappas is {kappas!r:.80}. {remedy}") from None
    if values.ndim != 1 or not len(values):
        raise InputError(f"kappas must be a flat list of at least one number. {remedy}")
    if len(values) > MOST_KAPPAS:
        raise LimitError(f"There are {len(values):,} kappas. Pass at most {MOST_KAPPAS:,}.")
    valid = (values >= 0) & (values <= LARGEST_KAPPA / scale)
    if not valid.all():
        raise InputError(
            f"kappas holds {values[~valid][0]:g}, but each must lie between 0 and {LARGEST_KAPPA / scale:g}."
        )
    return values


def default_grid(highest: float, scale: float) -> Floats:
    """Round kappas from 1 to `highest`, evenly spaced in the logarithm, and all divided by `scale`."""
    lowest, highest = 1 / scale, highest / scale
    steps = np.arange(math.floor(math.log10(lowest) * _PER_DECADE), math.log10(highest) * _PER_DECADE)
    inner = 10 ** (steps / _PER_DECADE)
    return np.concatenate([[lowest], inner[(inner > 1.2 * lowest) & (1.2 * inner < highest)], [highest]])


def average(evidence: Evidence, kappas: Floats) -> Curve:
    """The log of the mean evidence over the given kappas."""
    values, errors = evidence(kappas)
    return _curve(kappas, values, errors, np.full(len(kappas), 1 / len(kappas)))


def integrate(evidence: Evidence, grid: Floats) -> Curve:
    """The evidence with log kappa uniform over the grid's range. The curve starts with kappa = 0.

    The log evidence is taken as straight between neighbouring points, and every piece that is near the top
    and bends too much for that is halved, until none is left.
    """
    kappas = np.concatenate([[0.0], grid])
    values, errors = evidence(kappas)
    while True:
        rough = 1 + np.flatnonzero(_rough_pieces(np.log(kappas[1:]), values[1:], errors[1:]))
        if not len(rough) or len(kappas) + len(rough) > _MOST_POINTS:
            break
        middles = np.sqrt(kappas[rough] * kappas[rough + 1])
        kappas, values, errors = map(
            np.concatenate, zip((kappas, values, errors), (middles, *evidence(middles)), strict=True)
        )
        order = kappas.argsort()
        kappas, values, errors = kappas[order], values[order], errors[order]
    return _curve(kappas, values, errors, np.concatenate([[0.0], _masses(np.log(kappas[1:]), values[1:])]))


def _rough_pieces(x: Floats, y: Floats, errors: Floats) -> Any:
    widths, bends = x[1:] - x[:-1], np.zeros(len(x))
    slopes = (y[1:] - y[:-1]) / widths
    bends[1:-1] = np.abs(slopes[1:] - slopes[:-1]) * 2 / (widths[1:] + widths[:-1])
    # A parabola of curvature c strays c w^2 / 8 from a chord of width w.
    stray = np.maximum(bends[1:], bends[:-1]) * widths**2 / 8
    # A piece that bends more than it climbs may hide a peak, even where the points show none.
    rise = np.maximum(2 * stray - np.abs(slopes) * widths / 4, 0)
    depth = y.max() - np.maximum(y[1:], y[:-1]) - rise
    # A piece's share of the integral falls faster than this grows.
    allowed = _TOLERANCE * np.exp(np.clip(depth, 0, _RELEVANT) / 2)
    # Bends within the noise of an estimate, or of rounding, would be chased for ever.
    noise = np.maximum(errors[1:], errors[:-1]) + 1e-14 * np.abs(y[1:])
    return (depth < _RELEVANT) & (stray > allowed + noise) & (widths > 1e-6)


def _masses(x: Floats, y: Floats) -> Floats:
    """Weights w, for which sum(w * exp(y)) is the mean of the exponential of y's polygon."""
    drop = np.maximum(np.abs(np.diff(y)), 1e-300)
    pieces = np.diff(x) * -np.expm1(-drop) / drop / (x[-1] - x[0])
    higher_end = np.arange(len(pieces)) + (y[1:] > y[:-1])
    return np.bincount(higher_end, pieces, minlength=len(x)).astype(np.float64)


def _curve(kappas: Floats, values: Floats, errors: Floats, masses: Floats) -> Curve:
    top = values[masses > 0].max()
    shares = masses * np.exp(np.minimum(values - top, 0))
    return Curve(kappas, values, errors, shares / shares.sum(), float(top + math.log(shares.sum())))
