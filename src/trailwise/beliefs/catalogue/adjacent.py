"""`adjacent`: a track can only go on to an area that touches the one it is in."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_flag
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.beliefs.states import States
from trailwise.geo.borders import touching
from trailwise.geo.extra import library
from trailwise.geo.outlines import geometries

_NO_AREAS = (
    "Make the trails with a space of areas: Grid, Hexagons or Regions. For points, use near(...) instead."
)


@dataclass(frozen=True, eq=False, repr=False)
class Adjacent(Belief):
    """w[i,j] = 1 if i and j are different areas that touch. Without `corners`, they must share a border.

    >>> Adjacent(corners=False)
    adjacent(corners=False)
    """

    corners: bool = True

    def __post_init__(self) -> None:
        require_flag("corners", self.corners)

    def shape(self, states: States, *parts: Shape) -> Shape:
        sources, targets = states.remember(outlines(states), lambda: touching(areas(states), self.corners))
        return Sparse(states, sources, targets, np.ones(len(sources)))


def outlines(states: States) -> pl.DataFrame:
    """The column that `areas` reads."""
    if states.frame.schema.get("geometry") != pl.Binary:
        raise states.fault(f"the states have no outlines. {_NO_AREAS}")
    return states.frame.select("geometry")


def areas(states: States) -> NDArray[np.object_]:
    """Each state's polygon."""
    shapes = geometries(outlines(states))
    if (flat := library("shapely", "Adjacency").get_dimensions(shapes) < 2).any():
        raise states.fault(f"state {states.name(int(np.argmax(flat)))} is no area. {_NO_AREAS}")
    return shapes
