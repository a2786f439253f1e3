"""Looking for spikes that the sampler has not met.

A cutoff makes the evidence jump wherever a pair comes within reach. Along that range it is a saw, and a
sampler that has settled on one tooth sees no other. Across it, the evidence is smooth. So a line along the
crest meets every tooth near its top.
"""

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.fitting.posterior import Heights, Posterior, filled_in, log_gaps, weighed
from trailwise.inference.fitting.proposals import Mixture, shares
from trailwise.inference.fitting.space import Space

_COMPONENTS = 24
_WANTED, _MOST = 40, 200  # Effective points on a line that are enough, and the most points.
_LADDER = 0.3 * 1.4 ** -np.arange(16)
_STRIDE, _NUDGE = 0.01, 0.25  # Of differences: along the crest in ranges, and across it in deviations.
_OUTSIDE = 1e3  # How far below the top a point outside the space is taken to lie.


def swept(log_evidence: Heights, space: Space, posterior: Posterior) -> Mixture:
    """A mixture on all that is high along each range."""
    whole = Mixture.matching(posterior.points, posterior.heated(1, space.size + 1))
    floor = posterior.values.max() - _OUTSIDE

    def height(points: Floats) -> Floats:
        heights, inside = np.full(len(points), floor), space.holds(points)
        heights[inside] = log_evidence(points[inside])
        return heights

    found = [_along(axis, height, space, whole) for axis in space.ranges.values()]
    return Mixture(
        np.concatenate([each.means for each in found]), np.concatenate([each.roots for each in found])
    )


def _along(axis: int, height: Heights, space: Space, whole: Mixture) -> Mixture:
    centre, spread = whole.means[0], np.einsum("ik,jk->ij", whole.roots[0], whole.roots[0])
    # With this axis first, the factor's other columns span the posterior where the axis is held still.
    order = np.roll(np.arange(space.size), -axis)
    across = np.linalg.cholesky(spread[np.ix_(order, order)])[np.argsort(order), 1:].astype(np.float64)
    slope = _crest(axis, height, space, centre, across)

    def at(position: float) -> Floats:
        shift = np.clip((position - centre[axis]) * slope, -0.9 * centre, 0.9 * (1 - centre))
        tries = centre + np.outer([1, 0.5, 0.2, 0], shift)
        tries[:, axis] = position
        return tries[space.holds(tries).argmax()]  # type: ignore[no-any-return]

    def on_line(positions: Floats) -> Floats:
        return height(np.array([at(each) for each in positions[:, 0]]))

    x = centre[axis] + np.concatenate([[0], _LADDER, -_LADDER])
    x = x[(x > 0) & (x < 1)]
    start = weighed(x[:, None], on_line(x[:, None]), log_gaps(x))
    line = filled_in(start, on_line, _WANTED, _MOST)
    # Cooled, since the line may pass a tooth below its top.
    ranks = np.argsort(line.points[:, 0])
    below = np.cumsum(shares(line.volumes + 0.5 * line.values)[ranks])
    picks = ranks[np.searchsorted(below, (np.arange(_COMPONENTS) + 0.5) / _COMPONENTS)]
    positions, gaps = line.points[picks, 0], np.exp(line.volumes[picks])
    steps = np.diff(positions)
    widths = np.maximum(gaps, np.minimum(np.append(steps, 1), np.append(1, steps)).clip(max=4 * gaps))
    spreads = np.einsum("ik,jk->ij", across, across) + np.multiply.outer(
        widths**2, np.diag(np.eye(space.size)[axis])
    )
    return Mixture(np.array([at(each) for each in positions]), np.linalg.cholesky(spreads).astype(np.float64))


def _crest(axis: int, height: Heights, space: Space, centre: Floats, across: Floats) -> Floats:
    """The crest's direction, per unit of this axis. The posterior's spread scales each Newton step."""
    slope: Floats = np.eye(space.size)[axis]
    for direction in np.tile(across.T, (3, 1)):
        signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        corners = centre + signs[:, :1] * _STRIDE * slope + signs[:, 1:] * _NUDGE * direction
        if space.holds(corners).all():
            twist = (signs.prod(axis=1) * height(corners)).sum()
            slope = slope + direction * twist / (4 * _NUDGE * _STRIDE)
    return slope
