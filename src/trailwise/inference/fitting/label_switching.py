"""Label switching: parameters that can trade places, as the two sigmas of a mix of two `near`s can.

Each order of such parameters has a peak of its own, and a search finds only one. So each order is a region
with a search of its own. Where they are alike in everything, one region stands for all its mirror images.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, permutations, product
from typing import Any, NamedTuple

import numpy as np

from trailwise.beliefs import Belief
from trailwise.beliefs.algebra import Power, Sum
from trailwise.beliefs.mixture import Mix
from trailwise.beliefs.parameters import Between, Parameter, Share, places, with_values
from trailwise.inference.fitting.family import beliefs_of
from trailwise.inference.fitting.space import Space
from trailwise.inference.groups.definitions import Mixed
from trailwise.inference.hypotheses import Hypothesis

_MOST_REGIONS = 24
_PROBES = 4096  # A region that none of these many points of the prior meets is taken to be empty.


class Exchangeable(NamedTuple):
    parameters: list[Between]
    are_alike: bool
    inside: set[Parameter]
    """All that would change if their beliefs traded places."""


def regions_of(hypothesis: Hypothesis, space: Space) -> tuple[list[Space], int]:
    """Regions that do not overlap, and how many mirror images of them fill the space."""
    orders: list[list[tuple[Between, ...]]] = []
    copies, taken = 1, set[Parameter]()
    for parameters, are_alike, inside in _exchangeable(hypothesis):
        count = math.factorial(len(parameters))
        claimed = inside if are_alike else set(parameters)
        if taken & claimed or (not are_alike and count * math.prod(map(len, orders)) > _MOST_REGIONS):
            continue
        taken |= claimed
        orders.append([tuple(parameters)] if are_alike else list(permutations(parameters)))
        copies *= count if are_alike else 1
    if not orders:
        return [space], 1
    probes = space.place(np.random.default_rng(0).random((_PROBES, space.size)))
    regions = (
        Space(space.parameters, [pair for order in chosen for pair in pairwise(order)])
        for chosen in product(*orders)
    )
    return [region for region in regions if region.holds(probes).any()], copies


def _exchangeable(hypothesis: Hypothesis) -> Iterator[Exchangeable]:
    uses = Counter(parameter for parameter, *_ in places(hypothesis))
    for terms in _competing(hypothesis):
        by_role: dict[Any, list[tuple[Between, Any]]] = defaultdict(list)
        for belief, weight in terms:
            own = Counter(parameter for parameter, *_ in places(belief))
            roles: dict[Any, Between] = {}
            for parameter, holder, field, _ in places(belief):
                if isinstance(parameter, Between) and own[parameter] == uses[parameter]:
                    role = (holder.belief if isinstance(holder, Power) else type(holder), field)
                    roles.setdefault(role, parameter)
            form = _form(belief, weight) if all(own[each] == uses[each] for each in own) else object()
            for role, parameter in roles.items():
                by_role[role].append((parameter, form))
        # One role is enough to tell the terms apart.
        members = max(by_role.values(), key=len, default=[])
        if len(members) > 1:
            parameters, forms = zip(*members, strict=True)
            inside = {
                each
                for belief, _ in terms
                if set(parameters) & set(belief.parameters)
                for each in belief.parameters
            }
            yield Exchangeable(list(parameters), all(form == forms[0] for form in forms), inside)


def _competing(hypothesis: Hypothesis) -> Iterator[list[tuple[Belief, Any]]]:
    """Beliefs that compete for the same transitions, each with its weight."""
    if isinstance(hypothesis, Mixed) and any(each.probability is not None for each in hypothesis.groups):
        yield [(each.belief, object()) for each in hypothesis.groups]
    for part in (each for belief in beliefs_of(hypothesis) for each in belief.walk()):
        if isinstance(part, Mix):
            yield list(zip(part.beliefs, part.weights, strict=True))
        elif isinstance(part, Sum):
            yield [(term, 1) for term in part.terms]


def _form(belief: Belief, weight: Any) -> Any:
    """Equal for two terms that differ only in which parameters they hold."""
    priors = [(each.range, each.is_log) if isinstance(each, Between) else None for each in belief.parameters]
    values = {
        each: each.at(1 / (2 + k)) if isinstance(each, Between) else 1 / (2 + k)
        for k, each in enumerate(belief.parameters)
    }
    return with_values(belief, values), priors, weight.simplex if isinstance(weight, Share) else weight
