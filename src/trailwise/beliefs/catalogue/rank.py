"""`rank`: what deters is the number of nearer places."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.catalogue.decay import require_power
from trailwise.beliefs.catalogue.radiation import rings
from trailwise.beliefs.placement import require_coordinates
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.shapes.shape import log
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Rank(Belief):
    """w[i,j] = r^-power, where j is the r-th nearest of the states other than i. Ties share their weights.

    >>> Rank(power=0.84)
    rank(power=0.84)
    """

    power: float = 1
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"

    def __post_init__(self) -> None:
        require_power("power", self.power)
        require_coordinates(self.lat, self.lon)

    def shape(self, states: States, *parts: Shape) -> Shape:
        # tails[k] is the log of the sum over the ranks past k. The largest terms cannot cancel in it.
        logs = -self.power * np.log(np.arange(len(states), 0, -1))
        tails = np.append(np.logaddexp.accumulate(logs)[::-1], -np.inf)

        def law(own: Floats, inside: Floats, ring: Floats) -> Floats:
            shares, tied = -self.power * np.log1p(inside), ring > 1
            nearer, ties = inside[tied].astype(np.int64), ring[tied].astype(np.int64)
            first, past = tails[nearer], tails[nearer + ties]
            shares[tied] = first + log(-np.expm1(past - first) / ties)
            return shares

        return rings(states, self.lat, self.lon, np.ones(len(states)), law)
