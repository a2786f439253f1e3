"""`uniform`: every state is as good as any other."""

from dataclasses import dataclass

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.shapes.rank_one import Constant
from trailwise.beliefs.shapes.shape import Shape
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Uniform(Belief):
    """w[i,j] = 1.

    >>> Uniform()
    uniform()
    """

    def shape(self, states: States, *parts: Shape) -> Shape:
        return Constant(len(states), 1.0)
