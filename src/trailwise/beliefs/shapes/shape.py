"""What every shape can say: its weight at given pairs, and where its weights can be above zero."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices

Pairs = tuple[Indices, Indices]

# Weights that lie within this of each other, in the logarithm, can be added without logarithms.
FLOAT_SPAN = 600


class Shape(ABC):
    """The weights of n x n pairs, which are never all held at once.

    Pairs come as two index arrays, grouped by source. Where self-transitions are dropped, a shape is never
    asked for the weight of one. Row sums are worked out from logarithms, so no product or power overflows.
    """

    n: int
    # Whether a row's pairs are few enough to visit one by one.
    narrow = False
    # Whether every pair that it lists has weight.
    tight = False
    # Whether a weight is quick to work out, and sure to be valid.
    plain = True

    @abstractmethod
    def at(self, sources: Indices, targets: Indices) -> Floats:
        """The weight of each pair."""

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return log(self.at(sources, targets))

    def widths(self, rows: Indices) -> Indices:
        """For each row, the most pairs that `pairs` may give."""
        return np.full(len(rows), self.n)

    def pairs(self, rows: Indices) -> Pairs:
        """The rows' pairs, each once, row after row. Those that are left out weigh zero."""
        return every_pair(rows, np.arange(self.n))

    def power(self, exponent: float) -> "Shape | None":
        """The weights to a power above zero, if that keeps the shape."""
        return None


def log(weights: Any) -> Floats:
    """The logarithm, which is -inf for a weight of zero."""
    with np.errstate(divide="ignore"):
        return np.log(weights)  # type: ignore[no-any-return]


def log_total(logs: Iterable[Floats]) -> Floats:
    """log(exp(a) + exp(b) + ...), without holding all terms at once."""
    top, total = np.array(-np.finfo(np.float64).max), np.array(0.0)
    for term in logs:
        higher = np.maximum(top, term)
        top, total = higher, total * np.exp(top - higher) + np.exp(term - higher)
    return top + log(total)


def every_pair(rows: Indices, columns: Indices) -> Pairs:
    return np.repeat(rows, len(columns)), np.tile(columns, len(rows))
