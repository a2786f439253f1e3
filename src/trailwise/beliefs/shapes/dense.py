"""Weights without any structure."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.shape import Shape
from trailwise.beliefs.states import States


class Dense(Shape):
    """w[i,j] = weigh(i, j), for arrays of pairs. Several threads may call `weigh` at once."""

    plain = False

    def __init__(self, states: States, weigh: Callable[[Indices, Indices], Any]) -> None:
        self.n, self.states, self.weigh = len(states), states, weigh

    def at(self, sources: Indices, targets: Indices) -> Floats:
        if not len(sources):
            return np.empty(0)
        # A division by zero is reported below, with its states.
        with np.errstate(all="ignore"):
            result = self.weigh(sources, targets)
        weights = np.asarray(result.cast(pl.Float64) if _holds_numbers(result) else result)
        if weights.shape != sources.shape or weights.dtype.kind not in "biuf":
            raise self.states.fault(
                f"for {len(sources):,} pairs, it returned a {type(result).__name__} of shape "
                f"{weights.shape} and type {weights.dtype}. Return one number per pair."
            )
        weights = weights.astype(np.float64, copy=False)
        self.states.check(weights, sources, targets)
        return weights


def _holds_numbers(result: object) -> bool:
    return isinstance(result, pl.Series) and (result.dtype.is_numeric() or result.dtype == pl.Boolean)
