"""The transitions that leave or reach one state, beside those that are expected."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError

Direction = Literal["out", "in"]
Quantity = Literal["observed", "expected", "difference"]

_FAINTEST = 1e-4
"""Of the largest expectation. Smaller ones would tint the whole map."""


@dataclass(frozen=True)
class Flows:
    """A number of transitions for each state at the other end."""

    observed: Floats
    expected: Floats | None = None
    scale: float = 1
    """What `expected` is in. From a state that nobody leaves, it is for a single transition."""

    def of(self, quantity: Quantity) -> Floats:
        if quantity == "observed":
            return self.observed
        if self.expected is None:
            raise InputError(f"There is nothing {quantity} without a hypothesis. Name one.")
        return self.expected if quantity == "expected" else self.observed - self.expected * self.scale

    def layer(self, quantity: Quantity) -> Floats:
        """For a map: NaN where there is nothing to see."""
        values, shown = self.of(quantity), (self.observed > 0) & (quantity != "expected")
        if quantity != "observed":
            expected = self.of("expected") * (1 if quantity == "expected" else self.scale)
            shown |= expected > _FAINTEST * expected.max()
        return np.where(shown, values, np.nan)

    def ranked(self, quantity: Quantity, first: int) -> tuple[Indices, int]:
        """The first states by the size of a quantity, and how many have any."""
        return largest(np.abs(self.of(quantity)), first)


def largest(values: Floats, first: int) -> tuple[Indices, int]:
    """The places of the largest values above zero, ties in order, and how many are above zero."""
    at = np.flatnonzero(values > 0)
    total = len(at)
    if total > first:
        least = np.partition(values[at], total - first)[total - first]
        at = np.append(np.flatnonzero(values > least), np.flatnonzero(values == least)[:first])
    return at[np.argsort(-values[at], kind="stable")[:first]], total
