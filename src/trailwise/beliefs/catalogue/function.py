"""`function`: any weight that can be computed from two states."""

import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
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

        def weigh(sources: Indices, targets: Indices) -> Floats:
            source, target = frame[sources], frame[targets]
            with one_at_a_time:
                result = self.f(source, target)
            weights = np.asarray(result.cast(pl.Float64) if _holds_numbers(result) else result)
            if weights.shape != sources.shape or weights.dtype.kind not in "biuf":
                raise states.fault(
                    f"for {len(sources):,} pairs, it returned a {type(result).__name__} of shape "
                    f"{weights.shape} and type {weights.dtype}. Return one number per row of the two frames."
                )
            return weights

        return Dense(states, weigh)


def _holds_numbers(result: object) -> bool:
    return isinstance(result, pl.Series) and (result.dtype.is_numeric() or result.dtype == pl.Boolean)
