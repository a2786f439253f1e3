"""Where to look next: distributions over the parameters' space, made to match weighted points."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.fitting.space import Space

# A logistic variable of this scale has a deviation of 1.15: a little wider than its target, for safety.
_SCALE = 1.15 * math.sqrt(3) / math.pi


class Proposal(Protocol):
    def place(self, uniforms: Floats) -> Floats:
        """Its points, from those of a unit cube with one more axis."""

    def log_density(self, points: Floats) -> Floats: ...


@dataclass(frozen=True)
class Mixture:
    """Equal components with logistic tails. The first has the mean and covariance of the whole."""

    means: Floats
    roots: Floats
    """Each covariance's Cholesky factor."""

    @classmethod
    def matching(cls, points: Floats, weights: Floats, halvings: int = 0) -> "Mixture":
        """With halvings, the pieces get components too, which follow a bent ridge or a second peak."""
        pieces = [(points, weights), *_pieces(points, weights, halvings)]
        means, spreads = zip(*(moments(*piece) for piece in pieces), strict=True)
        steady = [each + np.diag(1e-9 * np.diag(each) + 1e-22) for each in spreads]
        return cls(np.array(means), np.linalg.cholesky(np.array(steady)).astype(np.float64))

    def widened(self, factor: float) -> "Mixture":
        return Mixture(self.means, factor * self.roots)

    def moved_on(self, stride: Floats) -> "Mixture":
        """The whole, and a wider copy that has gone further the same way."""
        mean, root = self.means[0], self.roots[0]
        return Mixture(np.array([mean, mean + 2 * stride]), np.array([root, 1.3 * root]))

    @property
    def hollowness(self) -> float:
        """The whole's volume over that of its pieces. It is about 1 at a peak, and large on a bent ridge."""
        whole, *pieces = np.diagonal(self.roots, axis1=1, axis2=2).prod(axis=1)
        return float(whole / sum(pieces)) if pieces else 1.0

    @cached_property
    def _inverses(self) -> Floats:
        return np.linalg.inv(self.roots).astype(np.float64)

    def standardised(self, points: Floats, component: int = 0) -> Floats:
        return np.einsum("ij,nj->ni", self._inverses[component], points - self.means[component])  # type: ignore[no-any-return]

    def place(self, uniforms: Floats) -> Floats:
        component, u = (uniforms[:, -1] * len(self.means)).astype(np.int64), uniforms[:, :-1]
        steps = np.einsum("nij,nj->ni", self.roots[component], _SCALE * np.log(u / (1 - u)))
        return self.means[component] + steps  # type: ignore[no-any-return]

    def log_density(self, points: Floats) -> Floats:
        logs = []
        for component, root in enumerate(self.roots):
            z = np.abs(self.standardised(points, component)) / _SCALE
            logs.append(-(z + 2 * np.log1p(np.exp(-z))).sum(axis=1) - np.log(_SCALE * np.diag(root)).sum())
        return np.logaddexp.reduce(logs) - math.log(len(logs))  # type: ignore[no-any-return]


def moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and covariance. Without BLAS, whose sums depend on its threads."""
    weights = weights / weights.sum()
    mean = np.einsum("n,ni->i", weights, points)
    return mean, np.einsum("ni,nj->ij", weights[:, None] * (points - mean), points - mean)


def _pieces(points: Floats, weights: Floats, halvings: int) -> list[tuple[Floats, Floats]]:
    """The points, cut across their longest direction while each piece has enough of them. Or nothing."""
    if not halvings:
        return []
    mean, spread = moments(points, weights)
    beyond = np.einsum("ni,i->n", points - mean, np.linalg.eigh(spread)[1][:, -1]) > 0
    halves = [(points[side], weights[side]) for side in (beyond, ~beyond)]
    if min(effective(own) for _, own in halves) < 4 * points.shape[1] + 2:
        return []
    return [piece for half in halves for piece in _pieces(*half, halvings - 1) or [half]]


def effective(weights: Floats) -> float:
    """How many equally weighted points would tell as much."""
    return float(weights.sum() ** 2 / (np.square(weights).sum() + 1e-300))


def shares(logs: Floats) -> Floats:
    weights: Floats = np.exp(logs - logs.max())
    weights /= weights.sum()
    return weights


def tempered(logs: Floats, wanted: float) -> tuple[Floats, bool]:
    """Weights exp(beta * logs), with beta as near 1 as leaves `wanted` effective points. Is it 1?"""
    beta = 1.0
    while effective(weights := shares(beta * logs)) < wanted:
        beta /= 1.5
    return weights, beta == 1


def draw(proposal: Proposal, space: Space, count: int, rng: np.random.Generator) -> tuple[Floats, int]:
    """So many points inside the space, evenly spread, and how many it took with those outside."""
    shift, tries = rng.random(space.size + 1), count
    while True:
        uniforms = (shift + np.arange(tries)[:, None] * _strides(space.size)) % 1
        points = proposal.place(np.clip(uniforms, 1e-15, 1 - 1e-15))
        inside = np.flatnonzero(space.holds(points))
        if len(inside) >= count:
            return points[inside[:count]], int(inside[count - 1]) + 1
        tries *= 2


@cache
def _strides(size: int) -> Floats:
    """Steps of a Kronecker sequence: the golden ratio, and then the roots of primes."""
    steps = [(1 + math.sqrt(5)) / 2, *map(math.sqrt, (2, 3, 7, 11, 13, 19, 23, 29))]
    return np.array([step % 1 for step in steps[: size + 1]])
