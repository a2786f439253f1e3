"""`stay`: people remain where they are."""

from dataclasses import dataclass

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.shapes import Shape
from trailwise.beliefs.shapes.diagonal import Diagonal
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Stay(Belief):
    """w[i,j] = 1 if i = j.

    >>> Stay()
    stay()
    """

    def shape(self, states: States, *parts: Shape) -> Shape:
        return Diagonal(len(states))
