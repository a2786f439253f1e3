"""`target`: some states draw people from everywhere."""

from dataclasses import dataclass

import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Target(Belief):
    """w[i,j] = a column of the states, or an expression of their columns, at j. True counts as 1.

    >>> Target("ln(1 + views)")
    target('ln(1 + views)')
    """

    column: str | pl.Expr

    def __post_init__(self) -> None:
        require_column("The argument of target", self.column, "views")

    def shape(self, states: States, *parts: Shape) -> Shape:
        return RankOne(states, states.numbers(self.column))
