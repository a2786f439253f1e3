"""`radiation`: what deters is not the distance, but what lies on the way."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column
from trailwise.beliefs.placement import located, require_coordinates
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.shapes.rings import Law, Rings
from trailwise.beliefs.shapes.shape import log
from trailwise.beliefs.states import States
from trailwise.geo.distances import unit_vectors

HEAVIEST = 1e100


@dataclass(frozen=True, eq=False, repr=False)
class Radiation(Belief):
    """w[i,j] = m[i] m[j] / ((m[i] + s) (m[i] + m[j] + s)). A source without mass has an empty row.

    m is the column `mass`, and s its sum over the other states that are nearer to i than j is. i -> i has no
    weight. States that are equally far from i count as one, whose weight they share by mass.

    >>> Radiation("population")
    radiation('population')
    """

    mass: str | pl.Expr
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"

    def __post_init__(self) -> None:
        require_column("The first argument of radiation", self.mass, "population")
        require_coordinates(self.lat, self.lon)

    def shape(self, states: States, *parts: Shape) -> Shape:
        def law(own: Floats, inside: Floats, ring: Floats) -> Floats:
            passed = np.where(own > 0, own, 1) + inside
            return log(own) - log(passed) - log(passed + ring)

        return rings(states, self.lat, self.lon, states.numbers(self.mass), law)


def rings(states: States, lat: str | pl.Expr, lon: str | pl.Expr, masses: Floats, law: Law) -> Rings:
    if RankOne(states, masses).weights.max() > HEAVIEST:
        raise states.fault(
            f"state {states.name(int(masses.argmax()))} has a mass above 1e100. Scale them down."
        )
    return Rings(unit_vectors(*located(states, lat, lon)), masses, law)
