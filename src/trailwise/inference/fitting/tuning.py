"""Fitting one hypothesis to some trails."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from trailwise.arrays import Floats
from trailwise.beliefs.parameters import with_values
from trailwise.engines.progress import stage
from trailwise.inference.dirichlet.kappas import Curve, Kappas
from trailwise.inference.fitting.binding import Values
from trailwise.inference.fitting.kappa_integral import KappaIntegral
from trailwise.inference.fitting.label_switching import regions_of
from trailwise.inference.fitting.posterior import Heights, Posterior, averaged, pooled
from trailwise.inference.fitting.proposals import Proposal
from trailwise.inference.fitting.sampler import Effort, integrate
from trailwise.inference.fitting.space import Space
from trailwise.inference.fitting.valleys import valley_in
from trailwise.inference.groups.definitions import Mixed
from trailwise.inference.hypotheses import Hypothesis

# A sample of the rows can be surer than it should be, so its log evidence counts for this much.
_SAMPLE_TRUST = 0.25
_SHAKY, _HOPELESS = 0.14, 2.0  # Errors of a search that is worth repeating.
_BENT = 4.0  # So is one whose posterior is this hollow.
_RELEVANT = 5.0  # A region this far below the best adds next to nothing.


class Evident(Protocol):
    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]: ...


Model = TypeVar("Model", bound=Evident, covariant=True)


class Fittable(Protocol[Model]):
    """A hypothesis at any values of its parameters: a `Family`, or its like on a cluster."""

    hypothesis: Hypothesis
    space: Space
    seed: int
    elicitation: str
    cells: int

    def at(self, values: Values) -> Model: ...

    def sample(self) -> Self | None:
        """The same on a few of the source states, if these are many. That shows where to look."""

    def together(self, tasks: Sequence[Callable[[], float]]) -> list[float]:
        """The results of tasks that do not depend on each other."""


@dataclass(frozen=True)
class Fit(Generic[Model]):
    """A hypothesis with its estimates in place, and what is known of them."""

    hypothesis: Hypothesis
    model: Model
    space: Space
    estimate: Floats
    posterior: Posterior
    curve: Curve
    """Along kappa, it is at the estimates. As one number, the parameters are integrated out."""
    cost: float
    """What the freedom costs: the log evidence at the estimates, less that number."""


def fitting(family: Fittable[Model], kappas: Kappas) -> Fit[Model]:
    def at(estimate: Floats) -> tuple[Values, Model, Curve]:
        model = family.at(values := space.values(estimate[None])[0])
        return values, model, kappas.curve(model.evidence)

    def fitted_at(kappa: float) -> Curve:
        return at(_searched(family, regions, Kappas(np.array([kappa]), integrated=False))[1])[2]

    def between(grid: Floats) -> tuple[Posterior, Floats]:
        """A search of a part of the kappas, which has that part of their prior."""
        found, peak = _searched(family, regions, part := replace(kappas, shared=grid))
        share = math.log(part.span / kappas.span)
        return replace(found, values=found.values + share, log_evidence=found.log_evidence + share), peak

    space = family.space
    regions, copies = regions_of(family.hypothesis, space)
    with stage("Fitting"):
        posterior, estimate = _searched(family, regions, kappas)
        values, model, curve = at(estimate)
        if kappas.integrated and (valley := valley_in(kappas.shared, curve, fitted_at)):
            sides = [between(kappas.shared[: valley + 1]), between(kappas.shared[valley:])]
            posterior = pooled([side for side, _ in sides])
            estimate = max(sides, key=lambda side: side[0].log_evidence)[1]
            values, model, curve = at(estimate)
    whole = replace(
        curve, log_evidence=posterior.log_evidence + math.log(copies), integral_error=posterior.error
    )
    cost = max(curve.log_evidence - whole.log_evidence, 0)
    return Fit(with_values(family.hypothesis, values), model, space, estimate, posterior, whole, cost)


def _searched(
    family: Fittable[Evident], regions: Sequence[Space], kappas: Kappas
) -> tuple[Posterior, Floats]:
    """The posterior and its peak. The search follows one peak in kappa."""
    space, rng, integral = family.space, np.random.default_rng(family.seed), KappaIntegral(kappas)

    def height(of: Fittable[Evident], trust: float, points: Floats) -> Floats:
        nonlocal integral
        if not progress.done and len(points) > 1:
            return np.append(height(of, trust, points[:1]), height(of, trust, points[1:]))

        def at(values: Values, own: KappaIntegral) -> float:
            found = own.log_evidence(of.at(values).evidence)
            progress.done += 1
            progress.label = f"Fitting, {progress.done:,} values tried"
            return found

        # Each point looks for its kappa from the best one's of the batch before, and so waits for no other.
        integrals = [copy(integral) for _ in points]
        tasks = [partial(at, *each) for each in zip(space.values(points), integrals, strict=True)]
        heights = np.array(of.together(tasks))
        integral = integrals[heights.argmax()] if len(points) else integral
        return np.asarray(trust * heights)

    def within(region: Space) -> Posterior:
        start: Proposal = region
        effort = _effort(family)
        if sample:
            scan = Effort(16 * space.size, 5 * space.size + 2, 100 * space.size, finest=0.01)
            start = integrate(partial(height, sample, _SAMPLE_TRUST), region, start, scan, rng).mixture()
            effort = replace(effort, first=0)
        return integrate(partial(height, family, 1), region, start, effort, rng)

    with stage("Fitting") as progress:
        sample = family.sample()
        found = [within(region) for region in regions]
        top = max(each.log_evidence for each in found)
        for k, first in enumerate(found):
            if first.log_evidence > top - _RELEVANT and _is_shaky(first, regions[k]):
                found[k] = averaged([first, within(regions[k]), within(regions[k])])
        posterior = pooled(found)
        return posterior, _peak(posterior, partial(height, family, 1))


def _is_shaky(posterior: Posterior, region: Space) -> bool:
    """Whether one search cannot tell how well it did.

    That is so where a few points carry the integral, and on a bent ridge, whose far end may go unnoticed. And
    exchangeable terms at an edge may be one too many: the posterior then branches, as either can be needless.
    """
    if region.size == 1 or posterior.error > _HOPELESS:
        return False
    whole = posterior.mixture()
    if posterior.error > _SHAKY or whole.hollowness > _BENT:
        return True
    reach = 3 * whole.roots[0].T
    return bool(region.ascending) and not region.holds(whole.means[0] + np.vstack([reach, -reach])).all()


def _effort(family: Fittable[Evident]) -> Effort:
    """It follows the size of the work, and never the clock, so that a fit repeats."""
    size, cost, hypothesis = family.space.size, family.cells, family.hypothesis
    if isinstance(hypothesis, Mixed):
        cost *= 3 if all(group.probability is None for group in hypothesis.groups) else 300
    if family.elicitation == "roulette":
        cost *= 100
    wanted = float(np.clip(1e7 / cost, 50, 400))
    first = size * (48 if cost < 20_000 else 16)
    return Effort(first, max(wanted / 16, 12) if size == 1 else wanted, int(wanted * size * 2) + 100)


def _peak(posterior: Posterior, height: Heights) -> Floats:
    """The middle of the highest points, which is steadier than the very highest, unless it lies in a dip."""
    points, values = posterior.points, posterior.values
    weights = posterior.heated(20, points.shape[1] + 1)
    middle: Floats = np.einsum("n,ni->i", weights / weights.sum(), points)
    return middle if height(middle[None])[0] > values.max() - 0.3 else points[values.argmax()]
