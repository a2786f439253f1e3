"""`decay`: distance deters."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from trailwise.beliefs.algebra import LARGEST_EXPONENT, Belief
from trailwise.beliefs.arguments import require_number
from trailwise.beliefs.placement import located, require_coordinates, require_length
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.shapes.falling import Falling
from trailwise.beliefs.states import States
from trailwise.geo.neighbours import Neighbours
from trailwise.units import metres

if TYPE_CHECKING:
    from trailwise.beliefs.catalogue.gravity import Gravity


def require_power(what: str, value: object) -> None:
    require_number(what, value, f"a number from 0 to {LARGEST_EXPONENT:,}", high=LARGEST_EXPONENT)


@dataclass(frozen=True, eq=False, repr=False)
class Decay(Belief):
    """w[i,j] = d^-power, exp(-d / scale), or with both, their product. With neither, the power is 2.

    d is the haversine distance in metres, and weights end at `within`. A power law has no value at d = 0: it
    gives i -> i no weight, and takes any other distance below `floor` as `floor`.

    >>> Decay(power=1.5), Decay(scale="2km")
    (decay(power=1.5), decay(scale='2km'))
    """

    power: float | None = None
    scale: str | float | None = None
    within: str | float | None = None
    floor: str | float = "1m"
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"

    def __post_init__(self) -> None:
        require_decay(self)

    def shape(self, states: States, *parts: Shape) -> Shape:
        return falling(self, states)


def require_decay(law: "Decay | Gravity") -> None:
    if law.power is not None:
        require_power("power", law.power)
    for keyword, length in (("scale", law.scale), ("within", law.within)):
        if length is not None:
            require_length(keyword, length)
    require_length("floor", law.floor)
    require_coordinates(law.lat, law.lon)


def power_of(law: "Decay | Gravity") -> float | None:
    """The power of the distance, which is 2 for a law that has neither a power nor a scale."""
    return 2 if law.power is None and law.scale is None else law.power


def falling(law: "Decay | Gravity", states: States) -> Falling:
    radius = math.inf if law.within is None else metres(law.within)
    rate = 0.0 if law.scale is None else 1 / metres(law.scale)
    return Falling(
        Neighbours(*located(states, law.lat, law.lon), radius), power_of(law), rate, metres(law.floor)
    )
