"""`centre`: people head for the middle of town."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_number
from trailwise.beliefs.placement import (
    FURTHEST,
    gaussian_radius,
    located,
    require_coordinates,
    require_cutoff,
    require_length,
)
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.states import States
from trailwise.geo.distances import degrees_of, haversine, unit_vectors
from trailwise.units import metres


@dataclass(frozen=True, eq=False, repr=False)
class Centre(Belief):
    """w[i,j] = exp(-d^2 / (2 sigma^2)), with d the distance from j to the point `at`: [latitude, longitude].

    Without `at`, the centre is the mean of the states. Weights below `cutoff` are zero.

    >>> Centre(at=(52.517, 13.383), sigma="3km")
    centre(at=[52.517, 13.383], sigma='3km')
    """

    at: Sequence[float] | None = None
    sigma: str | float = "3km"
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"
    cutoff: float = 0.01
    _always_shown = ("sigma",)

    def __post_init__(self) -> None:
        if self.at is not None:
            if not isinstance(self.at, list | tuple) or len(self.at) != 2:
                raise refusal("at", self.at, "a latitude and a longitude, such as [52.517, 13.383]")
            require_number("The latitude of at", self.at[0], "from -90 to 90, and come first", -90, 90)
            require_number("The longitude of at", self.at[1], "from -180 to 360", -180, 360)
            object.__setattr__(self, "at", tuple(self.at))
        require_length("sigma", self.sigma)
        require_coordinates(self.lat, self.lon)
        require_cutoff(self.cutoff)

    def shape(self, states: States, *parts: Shape) -> Shape:
        (lat, lon), sigma = located(states, self.lat, self.lon), metres(self.sigma)
        at = self.at or degrees_of(unit_vectors(lat, lon).mean(axis=0))
        distances = haversine(at[0], at[1], lat, lon)
        if self.at and distances.min() > max(FURTHEST, 10 * sigma):
            raise states.fault(
                f"the nearest state is {distances.min() / 1000:,.0f} km from the centre. "
                "Check that at is [latitude, longitude], in this order."
            )
        logs = -0.5 * (distances / sigma) ** 2
        logs[distances > gaussian_radius(sigma, self.cutoff)] = -np.inf
        shape = RankOne(states, np.exp(logs))
        # Far from the centre, a weight rounds to zero but its logarithm does not.
        shape.logs = logs
        return shape
