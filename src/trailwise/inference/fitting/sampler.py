"""The integral of the evidence over the parameters, by importance sampling that adapts to the peak.

Each round draws a few points from a proposal. Where a quadratic explains their log evidence, its posterior is
the next proposal, which closes in on a sharp peak as Newton's method would. Elsewhere (steps, cliffs, bent
ridges, two peaks) the next proposal matches the weighted points themselves. No derivative is needed.
There, a sweep along each range must also fail to find more, before the integral counts as settled.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from trailwise.inference.fitting.posterior import (
    Heights,
    Posterior,
    enough_points,
    filled_in,
    log_gaps,
    weighed,
)
from trailwise.inference.fitting.proposals import Proposal, draw, effective, shares
from trailwise.inference.fitting.quadratic import Quadratic, coefficients
from trailwise.inference.fitting.space import Space
from trailwise.inference.fitting.sweeps import swept

_SMOOTH = 0.08  # A quadratic that misses by less than this, in log units, stands in for the evidence.
_NEWS = 0.5  # After the log evidence has risen by this much, the ranges are swept again.
_FREE_DRAWS = 8192
_MOST_PER_AXIS = 2_500


@dataclass(frozen=True)
class Effort:
    first: int
    """Points of the first round."""
    wanted: float
    """Effective points that are enough."""
    most: int
    """Points after which fewer will do, if the peak has been found."""
    finest: float = 0.0
    """A posterior that is known to be narrower than this, along every axis, is enough too."""


def integrate(
    log_evidence: Heights,
    space: Space,
    proposal: Proposal,
    effort: Effort,
    rng: np.random.Generator,
) -> Posterior:
    fewest, enough = math.ceil(1.5 * coefficients(space.size)) + 3, enough_points(space.size)
    points, values, log_densities = np.empty((0, space.size)), np.empty(0), np.empty(0)
    rounds: list[tuple[Proposal, int]] = []
    count, centre = max(effort.first, fewest), np.empty(0)
    most, last_swept = effort.most, math.inf if effort.finest or space.size == 1 else -math.inf
    while True:
        batch, tries = draw(proposal, space, count, rng)
        found = log_evidence(batch)
        # Each point is weighed as a draw from all the rounds' proposals together.
        rounds.append((proposal, tries))
        earlier = np.logaddexp(log_densities, proposal.log_density(points) + math.log(tries))
        own = np.logaddexp.reduce([each.log_density(batch) + math.log(size) for each, size in rounds])
        points, values = np.vstack([points, batch]), np.append(values, found)
        log_densities = np.append(earlier, own)
        volumes = space.log_density(points) + (log_gaps(points[:, 0]) if space.size == 1 else -log_densities)
        posterior = weighed(points, values, volumes)
        centre = centre if len(centre) else batch.mean(axis=0)

        quadratic = Quadratic(batch, found)
        if quadratic.misfit < _SMOOTH and (smooth := _of_quadratic(quadratic, space, proposal, count, rng)):
            # A second peak, which an earlier round may have met, is not on the quadratic.
            astray = np.abs(quadratic(points) - values) > 1
            if posterior.weights[astray].sum() < 0.02:
                return smooth
        has_arrived = effective(posterior.weights) >= enough
        if effective(posterior.weights) >= effort.wanted or (has_arrived and len(points) >= most):
            if posterior.log_evidence < last_swept + _NEWS or not space.ranges:
                return posterior
            last_swept, most = posterior.log_evidence, len(points) + effort.most // 2
            proposal, count = swept(log_evidence, space, posterior), max(4 * fewest, len(points) // 8)
            continue
        if len(points) >= _MOST_PER_AXIS * space.size:
            # The top may be as far above the best point as that is above its neighbours.
            return replace(posterior, error=max(posterior.error, values.max() - np.sort(values)[-enough]))

        if space.size == 1 and not effort.finest and len(rounds) >= (4 if quadratic.misfit < 1 else 2):
            return filled_in(posterior, log_evidence, effort.wanted, effort.most)
        proposal = posterior.mixture()
        if has_arrived and space.size > 1 and len(rounds) % 2:
            # Every other round looks further afield, or the far ends of a ridge would go unnoticed.
            proposal = posterior.mixture(0.3).widened(3 ** (2 / space.size))
        if np.abs(proposal.roots[0]).max() < effort.finest:
            return posterior
        stride, centre = proposal.means[0] - centre, proposal.means[0]
        if np.sort(values)[-enough] < values.max() - space.size:
            # Still climbing. The best points alone would huddle together before they reach the top.
            proposal = proposal.moved_on(stride)
        if quadratic.explains and not has_arrived:
            ahead = quadratic.followed(space, rng)
            if quadratic(ahead.means)[0] > values.max() - 3 * quadratic.misfit - space.size - 2:
                proposal = ahead
        count = max(fewest, len(points) // 4 if has_arrived else min(len(points) // 24, 2 * fewest))


def _of_quadratic(
    quadratic: Quadratic, space: Space, proposal: Proposal, count: int, rng: np.random.Generator
) -> Posterior | None:
    """The quadratic's posterior, if that lies where its `count` points came from."""
    points, tries = draw(proposal, space, _FREE_DRAWS, rng)
    values = quadratic(points)
    volumes = space.log_density(points) - proposal.log_density(points) - math.log(tries)
    logs = values + volumes
    weights = shares(logs)
    if (share := effective(weights) / _FREE_DRAWS) < 0.25:
        return None
    error = math.hypot(quadratic.misfit / math.sqrt(share * count), math.sqrt(1 / effective(weights)))
    return Posterior(points, weights, values, float(np.logaddexp.reduce(logs)), error, volumes)
