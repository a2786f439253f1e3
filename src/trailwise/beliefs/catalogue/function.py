"""`function`: any weight that can be computed from two states."""

import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from trailwise.arrays import Indices
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal
from trailwise.beliefs.shapes import Dense, Shape
from trailwise.beliefs.states import States


@dataclass(frozen=True, eq=False, repr=False)
class Function(Belief):
    """w[i,j] = f(source, target): two Polars frames of states, with one row per pair, in; weights out.

    `f` is called on blocks of pairs, one call at a time, so a weight must depend on its own pair alone.

    >>> def uphill(source, target):
    ...     return target["views"] > source["views"]
    >>> Function(uphill)
    function(uphill)
    """

    f: Callable[[pl.DataFrame, pl.DataFrame], Any]

    def __post_init__(self) -> None:
        try:
            inspect.signature(self.f).bind("source", "target")
        except (TypeError, ValueError):
            raise refusal("The argument of function", self.f, "a function f(source, target)") from None

    def shape(self, states: States, *parts: Shape) -> Shape:
        frame, one_at_a_time = states.frame.rechunk(), threading.Lock()

        def weigh(sources: Indices, targets: Indices) -> Any:
            source, target = frame[sources], frame[targets]
            with one_at_a_time:
                return self.f(source, target)

        return Dense(states, weigh)
