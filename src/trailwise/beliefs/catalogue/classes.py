"""`classes`: people prefer high values, or low ones, but not in proportion."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_column, require_number
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.states import States
from trailwise.errors import BeliefError


@dataclass(frozen=True, eq=False, repr=False)
class Classes(Belief):
    """w[i,j] = weights[the class of j's value], from the lowest class to the highest.

    `breaks` are the highest values of all classes but the last. Without them the classes hold equally many
    states, and equal values go where the middle one of them falls.

    >>> Classes("payment", weights=[1, 2, 4], breaks=[0.15, 0.3])
    classes('payment', weights=[1, 2, 4], breaks=[0.15, 0.3])
    """

    column: str | pl.Expr
    weights: Sequence[float] = (1, 2, 3)
    breaks: Sequence[float] | None = None
    _always_shown = ("weights",)

    def __post_init__(self) -> None:
        require_column("The first argument of classes", self.column, "payment")
        self._keep("weights", "a finite number, from 0 up", 0)
        if self.breaks is not None:
            self._keep("breaks", "a finite number", -np.inf)
            if len(self.breaks) != len(self.weights) - 1:
                raise BeliefError(
                    f"classes has {len(self.weights)} weights and {len(self.breaks)} breaks. "
                    "Give one weight more than breaks, as in weights=[1, 2, 3], breaks=[10, 100]."
                )

    def _keep(self, keyword: str, expected: str, low: float) -> None:
        given = getattr(self, keyword)
        numbers = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(numbers, list | tuple) or not numbers:
            raise refusal(keyword, given, "a list of numbers, such as [1, 2, 3]")
        for number in numbers:
            require_number(f"One of the {keyword} of classes", number, expected, low)
        object.__setattr__(self, keyword, tuple(numbers))

    def shape(self, states: States, *parts: Shape) -> Shape:
        values = states.complete(
            pl.Series(states.numbers(self.column)), "Fill it in, as with coalesce(x, 0)."
        )
        if self.breaks is None:
            classes = ((values.rank() - 0.5) * len(self.weights) // len(values)).cast(pl.Int64).to_numpy()
        elif all(low < high for low, high in pairwise(self.breaks)):
            classes = np.searchsorted(self.breaks, values.to_numpy())
        else:
            raise states.fault("the breaks must rise. Put them in order, each once.")
        return RankOne(states, np.array(self.weights, np.float64)[classes])
