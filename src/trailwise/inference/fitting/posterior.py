"""A posterior as weighted points, and how to add to those on a line."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.fitting.proposals import Mixture, effective, shares

_RARITY = 4.0  # A spike is looked for unless its probability is below exp(-this),
_NEGLIGIBLE = -1.0  # or it would hold less than exp(this) of the evidence if it filled its gap.
_PATIENCE = 3  # The search for spikes may take this many times the usual points.

# Points in, a line each; the log evidence at each out. A cluster takes them all in one go.
Heights = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Posterior:
    points: Floats
    weights: Floats
    values: Floats
    """The log evidence at each point."""
    log_evidence: float
    error: float
    volumes: Floats
    """The logarithm of the share of the prior that each point stands for."""

    def heated(self, beta: float, wanted: int) -> Floats:
        """Weights for the evidence to the power beta. The `wanted` highest are levelled: none may rule."""
        logs = self.volumes + beta * (self.values - self.values.max())
        return shares(np.minimum(logs, np.sort(logs)[-min(wanted, len(logs))]))

    def mixture(self, beta: float = 1) -> Mixture:
        return Mixture.matching(
            self.points, self.heated(beta, enough_points(self.points.shape[1])), halvings=3
        )


def enough_points(size: int) -> int:
    """The effective points that it takes to estimate a covariance."""
    return 4 * size + 2


def filled_in(posterior: Posterior, log_evidence: Heights, wanted: float, most: int) -> Posterior:
    """On a line where no quadratic fits: halve the gaps that may hold the most, again and again."""
    while True:
        order = np.argsort(posterior.points[:, 0])
        x, y = np.concatenate([[0], posterior.points[order, 0], [1]]), posterior.values[order]
        widths = np.diff(x) + 1e-300
        heights = np.maximum(np.append(y, -np.inf), np.append(-np.inf, y))
        spikes = np.concatenate([[0], _spikes(widths[1:-1], y), [0]])
        hopes = np.where(spikes > 1, np.log(widths) + heights + spikes - posterior.log_evidence, -np.inf)
        doubtful, batch = int((hopes > _NEGLIGIBLE).sum()), 2 + len(y) // 16
        if doubtful and len(y) >= _PATIENCE * most:
            return replace(posterior, error=math.hypot(posterior.error, np.logaddexp(0, hopes.max()) / 2))
        if doubtful:
            gaps = np.argsort(-hopes, kind="stable")[: min(doubtful, batch)]
        elif effective(posterior.weights) >= wanted or len(y) >= most:
            return posterior
        else:
            # Cooled, so that the flanks get points too.
            beta = 3 / max(y.max() - np.sort(y)[-8], 5)
            gaps = np.argsort(-np.log(widths) - beta * heights, kind="stable")[:batch]
        middles = ((x[gaps] + x[gaps + 1]) / 2)[:, None]
        points = np.vstack([posterior.points, middles])
        values = np.append(posterior.values, log_evidence(middles))
        posterior = weighed(points, values, log_gaps(points[:, 0]))


def _spikes(widths: Floats, y: Floats) -> Floats:
    """How far the log evidence may rise between neighbours, above the higher one.

    Its many small steps add up like a random walk. A Brownian bridge from a to b, with the variance v over
    its length, passes h with the probability exp(-2 (h - a) (h - b) / v).
    """
    left, right = widths[:-1], widths[1:]
    misses = y[1:-1] - (y[:-2] * right + y[2:] * left) / (left + right)
    high = np.argsort(-np.minimum(y[:-2], y[2:]), kind="stable")[: max(8, len(y) // 2)]
    roughness = np.square(misses[high]).sum() / (left * right / (left + right))[high].sum()
    halves = np.abs(np.diff(y)) / 2
    return np.sqrt(halves**2 + _RARITY / 2 * roughness * widths) - halves  # type: ignore[no-any-return]


def log_gaps(x: Floats) -> Floats:
    """On a line, a point stands for the stretch that is nearest to it. That leaves nothing to chance."""
    order, gaps = np.argsort(x), np.empty(len(x))
    gaps[order] = np.diff((x[order][1:] + x[order][:-1]) / 2, prepend=0, append=1)
    return np.log(gaps + 1e-300)


def weighed(points: Floats, values: Floats, volumes: Floats) -> Posterior:
    weights, total = shares(values + volumes), float(np.logaddexp.reduce(values + volumes))
    error = math.sqrt(max(1 / effective(weights) - 0.5 / len(points), 0))
    if points.shape[1] == 1:
        # Between two neighbours, the change in height may come right at either of them.
        order = np.argsort(points[:, 0])
        doubts = np.diff(np.exp(values[order] - total)) * np.diff(points[order, 0])
        error = math.sqrt(np.square(doubts).sum()) / 2
    return Posterior(points, weights, values, total, error, volumes)


def pooled(parts: list[Posterior]) -> Posterior:
    """The posterior over regions that do not overlap."""
    if len(parts) == 1:
        return parts[0]
    logs, errors = np.array([(each.log_evidence, each.error) for each in parts]).T
    total = float(np.logaddexp.reduce(logs))
    # A region that holds little and has not settled may yet hold much.
    error = math.hypot(*(np.logaddexp.reduce(logs + errors * own) - total for own in np.eye(len(parts))))
    return _joined(parts, 0, error)


def averaged(replicates: list[Posterior]) -> Posterior:
    """The mean of independent searches of one region. Their spread adds to the error that they state."""
    logs, errors = np.array([(each.log_evidence, each.error) for each in replicates]).T
    error = math.sqrt((np.mean(errors**2) + logs.var(ddof=1)) / len(logs))
    return _joined(replicates, -math.log(len(logs)), error)


def _joined(parts: list[Posterior], log_share: float, error: float) -> Posterior:
    points, values, volumes = (
        np.concatenate([getattr(each, field) for each in parts]) for field in ("points", "values", "volumes")
    )
    total = float(np.logaddexp.reduce(values + volumes)) + log_share
    return Posterior(points, shares(values + volumes), values, total, error, volumes + log_share)
