"""`degree`: people head for hubs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices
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
        degrees = np.zeros(len(states))
        for sources, targets, logs in self.graph.bind(states.trails).listed(MOST_LINKS):
            self._add(degrees, sources, targets, np.exp(logs) if self.weighted else 1.0)
        return RankOne(states, degrees)

    def degrees(self, links: Any) -> Floats:
        """Of a sparse array of links. They add up over its rows."""
        links, degrees = links.tocoo(), np.zeros(links.shape[0])
        self._add(degrees, links.row, links.col, links.data if self.weighted else np.sign(links.data))
        return degrees

    def _add(self, degrees: Floats, sources: Indices, targets: Indices, weights: Floats | float) -> None:
        for ends in {"in": [targets], "out": [sources], "both": [targets, sources]}[self.direction]:
            np.add.at(degrees, ends, weights)
