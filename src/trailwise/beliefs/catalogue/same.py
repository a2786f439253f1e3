"""`same`: people keep to one kind of state."""

from dataclasses import dataclass

import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column
from trailwise.beliefs.shapes import Blocks, Shape
from trailwise.beliefs.states import States
from trailwise.tables.ids import trimmed


@dataclass(frozen=True, eq=False, repr=False)
class Same(Belief):
    """w[i,j] = 1 if a column of the states, or an expression of their columns, is equal at i and j.

    >>> Same("category")
    same('category')
    """

    column: str | pl.Expr

    def __post_init__(self) -> None:
        require_column("The argument of same", self.column, "category")

    def shape(self, states: States, *parts: Shape) -> Shape:
        remedy = "Fill it in, or make those states a kind of their own, as in coalesce(category, 'other')."
        values = states.complete(states.column(self.column), remedy).alias("value").to_frame()
        return states.remember(values, lambda: _blocks(values["value"], states), states.trails.letter_case)


def _blocks(values: pl.Series, states: States) -> Blocks:
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        values = states.labels(trimmed(values.cast(pl.String)).fill_null(""), states.trails.letter_case)
    first_of_its_kind = pl.col("index").min().over("value")
    return Blocks(values.to_frame().with_row_index().select(first_of_its_kind).to_series().to_numpy())
