"""`near`: people go to what is close."""

from dataclasses import dataclass

import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.placement import (
    gaussian_radius,
    located,
    require_coordinates,
    require_cutoff,
    require_length,
)
from trailwise.beliefs.shapes import Radius, Shape
from trailwise.beliefs.states import States
from trailwise.geo.neighbours import Neighbours
from trailwise.units import metres


@dataclass(frozen=True, eq=False, repr=False)
class Near(Belief):
    """w[i,j] = exp(-d^2 / (2 sigma^2)), with d the haversine distance. Weights below `cutoff` are zero.

    A bare number for `sigma` is metres. `lat` and `lon` are columns of the states, in degrees.

    >>> Near(sigma="1.5km", cutoff=0)
    near(sigma='1.5km', cutoff=0)
    """

    sigma: str | float = "500m"
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"
    cutoff: float = 0.01
    _always_shown = ("sigma",)

    def __post_init__(self) -> None:
        require_length("sigma", self.sigma)
        require_coordinates(self.lat, self.lon)
        require_cutoff(self.cutoff)

    def shape(self, states: States, *parts: Shape) -> Shape:
        (lat, lon), sigma = located(states, self.lat, self.lon), metres(self.sigma)
        radius = gaussian_radius(sigma, self.cutoff)
        neighbours = states.remember(
            pl.DataFrame({"lat": lat, "lon": lon}), lambda: Neighbours(lat, lon, radius)
        )
        return Radius(neighbours, 0.5 / sigma**2)
