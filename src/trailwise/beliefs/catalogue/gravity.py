"""`gravity`: large places attract, and distance deters."""

from dataclasses import dataclass

import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column
from trailwise.beliefs.catalogue.decay import falling, require_decay, require_power
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.shapes.combined import multiplied, raised
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Gravity(Belief):
    """w[i,j] = mass[j]^mass_power times `decay`. The source's mass is left out, since rows are normalised.

    >>> Gravity("population", scale="30km")
    gravity('population', scale='30km')
    """

    mass: str | pl.Expr
    power: float | None = None
    scale: str | float | None = None
    mass_power: float = 1
    within: str | float | None = None
    floor: str | float = "1m"
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"

    def __post_init__(self) -> None:
        require_column("The first argument of gravity", self.mass, "population")
        require_power("mass_power", self.mass_power)
        require_decay(self)

    def shape(self, states: States, *parts: Shape) -> Shape:
        masses = raised(states, RankOne(states, states.numbers(self.mass)), float(self.mass_power))
        return multiplied([falling(self, states), masses])
