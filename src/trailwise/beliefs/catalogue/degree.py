"""`degree`: people head for hubs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_flag
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.states import States
from trailwise.errors import require_choice
from trailwise.trails import Trails

MOST_LINKS = 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Degree(Belief):
    """w[i,j] = the number of links of j: those that lead "in", "out" or "both" ways.

    A link is a pair to which the belief `graph` gives weight. With `weighted`, those weights are added up.

    >>> from trailwise import beliefs as b
    >>> Degree(b.links("links.tsv"), direction="in")
    degree(links('links.tsv'), direction='in')
    """

    graph: Belief
    direction: str = "both"
    weighted: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Belief):
            raise refusal("The first argument of degree", self.graph, "a belief, as in degree(links(table))")
        require_choice("direction", self.direction, ("in", "out", "both"))
        require_flag("weighted", self.weighted)

    def is_made_from(self, trails: Trails) -> bool:
        return self.graph.is_made_from(trails)

    def shape(self, states: States, *parts: Shape) -> Shape:
        return RankOne(states, self.degrees(self.graph.bind(states.trails).nonzero(MOST_LINKS)))

    def degrees(self, links: Any) -> Floats:
        """Of a sparse array of links. They add up over its rows."""
        links = links if self.weighted else links.sign()
        axes = {"in": [0], "out": [1], "both": [0, 1]}[self.direction]
        degrees: Floats = np.sum([links.sum(axis=axis) for axis in axes], axis=0)
        return degrees
