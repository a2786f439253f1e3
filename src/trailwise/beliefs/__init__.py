"""What is believed. `catalogue/` has a file for each belief, and the rest of this folder combines them.

>>> from trailwise import beliefs as b
>>> b.near(sigma="500m") * b.target("views") ** 0.5
near(sigma='500m') * target('views') ** 0.5
"""

from collections.abc import Callable

from trailwise.beliefs import shapes
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.catalogue.adjacent import Adjacent as adjacent
from trailwise.beliefs.catalogue.after import After as after
from trailwise.beliefs.catalogue.attraction import Attraction as attraction
from trailwise.beliefs.catalogue.centre import Centre as centre
from trailwise.beliefs.catalogue.classes import Classes as classes
from trailwise.beliefs.catalogue.decay import Decay as decay
from trailwise.beliefs.catalogue.degree import Degree as degree
from trailwise.beliefs.catalogue.function import Function as function
from trailwise.beliefs.catalogue.gravity import Gravity as gravity
from trailwise.beliefs.catalogue.kinds import Kinds as kinds
from trailwise.beliefs.catalogue.leave import Leave as leave
from trailwise.beliefs.catalogue.links import Links as links
from trailwise.beliefs.catalogue.matrix import Matrix as matrix
from trailwise.beliefs.catalogue.near import Near as near
from trailwise.beliefs.catalogue.observed import Observed as observed
from trailwise.beliefs.catalogue.opportunities import Opportunities as opportunities
from trailwise.beliefs.catalogue.overlap import Overlap as overlap
from trailwise.beliefs.catalogue.radiation import Radiation as radiation
from trailwise.beliefs.catalogue.rank import Rank as rank
from trailwise.beliefs.catalogue.reach import Reach as reach
from trailwise.beliefs.catalogue.roads import Roads as roads
from trailwise.beliefs.catalogue.same import Same as same
from trailwise.beliefs.catalogue.shared import Shared as shared
from trailwise.beliefs.catalogue.similar import Similar as similar
from trailwise.beliefs.catalogue.stay import Stay as stay
from trailwise.beliefs.catalogue.target import Target as target
from trailwise.beliefs.catalogue.uniform import Uniform as uniform
from trailwise.beliefs.checker import check
from trailwise.beliefs.mixture import mix
from trailwise.beliefs.states import States
from trailwise.beliefs.weights import Weights

__all__ = [
    "VOCABULARY",
    "Belief",
    "States",
    "Weights",
    "adjacent",
    "after",
    "attraction",
    "centre",
    "check",
    "classes",
    "decay",
    "degree",
    "function",
    "gravity",
    "kinds",
    "leave",
    "links",
    "matrix",
    "mix",
    "near",
    "observed",
    "opportunities",
    "overlap",
    "radiation",
    "rank",
    "reach",
    "roads",
    "same",
    "shapes",
    "shared",
    "similar",
    "stay",
    "target",
    "uniform",
]

# What a formula may call: each belief above but `function`, whose argument it has no way to write.
VOCABULARY: dict[str, Callable[..., Belief]] = {
    name: globals()[name]
    for name in __all__
    if name.islower() and name not in ("check", "function", "shapes")
}
