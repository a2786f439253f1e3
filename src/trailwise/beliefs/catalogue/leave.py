"""`leave`: people drop out."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_column, require_number
from trailwise.beliefs.shapes import RankOne, Shape, Sparse
from trailwise.beliefs.shapes.combined import added, multiplied
from trailwise.beliefs.shapes.rank_one import RowFactor
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Leave(Belief):
    """From each state, (end) gets the share `probability`, and the other targets equal parts of the rest.

    `probability` is a number, a column of the states or an expression of their columns. In `leave(p) * x`,
    people leave with that probability, and otherwise move as x says. The trails must be `with_ends()`.

    >>> Leave("0.1 + 0.5 * asks_for_login")
    leave('0.1 + 0.5 * asks_for_login')
    """

    probability: float | str | pl.Expr

    def __post_init__(self) -> None:
        if isinstance(self.probability, str | pl.Expr):
            require_column("The argument of leave", self.probability, "exit_rate")
        else:
            require_number("The argument of leave", self.probability, "from 0 to 1, or a column", high=1)

    def weighs_ends(self, states: States) -> bool:
        return True

    def shape(self, states: States, *parts: Shape) -> Shape:
        if not states.trails.has_ends:
            raise states.fault("the trails have no state (end) to leave for. Add it with with_ends().")
        ordinary = States(states.trails.without_ends(), self)
        n, given = len(ordinary), self.probability
        shares = ordinary.numbers(given) if isinstance(given, str | pl.Expr) else np.full(n, float(given))
        if not (valid := (shares >= 0) & (shares <= 1)).all():
            state = int(np.argmin(valid))
            value = "missing" if np.isnan(shares[state]) else f"{shares[state]:g}"
            raise states.fault(
                f"the probability at state {states.name(state)} is {value}. Keep it from 0 to 1."
            )
        # Other beliefs give (end) the weight of one average target, so it has to make up for their number.
        targets = max(n - (not states.self_transitions), 1)
        onward = multiplied(
            [_BySource(np.append(1 - shares, [1, 0])), RankOne(states, np.append(np.ones(n), [0, 0]))]
        )
        return added([onward, Sparse(states, np.arange(n), np.full(n, n + 1), shares * targets)])


class _BySource(RowFactor):
    def __init__(self, weights: Floats) -> None:
        self.n, self.weights = len(weights), weights

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.weights[sources]
