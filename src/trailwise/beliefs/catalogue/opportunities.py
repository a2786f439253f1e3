"""`opportunities`: people stop at the first place that offers what they want."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column, require_number
from trailwise.beliefs.catalogue.radiation import HEAVIEST, rings
from trailwise.beliefs.placement import require_coordinates
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.shapes.shape import log
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Opportunities(Belief):
    """w[i,j] = exp(-rate * s) - exp(-rate * (s + m[j])): each unit of mass stops a traveller at that rate.

    m and s are as for `radiation`.

    >>> Opportunities("jobs", rate=1e-5)
    opportunities('jobs', 1e-05)
    """

    mass: str | pl.Expr
    rate: float
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"

    def __post_init__(self) -> None:
        require_column("The first argument of opportunities", self.mass, "jobs")
        expected = "a number above zero, such as 1e-5 if one passes 100,000 opportunities on average"
        require_number("rate", self.rate, expected, 1 / HEAVIEST, HEAVIEST)
        require_coordinates(self.lat, self.lon)

    def shape(self, states: States, *parts: Shape) -> Shape:
        def law(own: Floats, inside: Floats, ring: Floats) -> Floats:
            return log(-np.expm1(-self.rate * ring)) - log(ring) - self.rate * inside

        return rings(states, self.lat, self.lon, states.numbers(self.mass), law)
