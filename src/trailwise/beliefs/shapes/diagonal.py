"""Weights on staying put, which need no array however many states there are."""

from dataclasses import dataclass

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.shape import Pairs, Shape


@dataclass(eq=False)
class Diagonal(Shape):
    """w[i,j] = 1 if i = j."""

    n: int
    narrow = tight = True

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.equal(sources, targets).astype(np.float64)

    def widths(self, rows: Indices) -> Indices:
        return np.ones(len(rows), np.int64)

    def pairs(self, rows: Indices) -> Pairs:
        return rows, rows.astype(np.int64)
