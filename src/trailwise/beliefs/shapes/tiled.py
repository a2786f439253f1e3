"""Weights without structure that are much quicker to get as a rectangle than pair by pair."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.shape import Shape, log

# For fixed columns: from some rows to their rectangle, as a new array. Its diagonal may hold anything.
Tiles = Callable[[Indices], Floats]


class Tiled(Shape):
    """w = base ** exponent, where a subclass gives the base."""

    exponent = 1.0
    # The most columns that a tile should have.
    tile_width = 2048

    @abstractmethod
    def log_tiles(self, columns: Indices) -> Tiles:
        """The logarithms of the weights in these columns."""

    def twins(self) -> Blocks | None:
        """Groups of states that the weights cannot tell apart, as sources or as targets."""
        return None

    def power(self, exponent: float) -> Shape | None:
        raised = copy(self)
        raised.exponent = self.exponent * exponent
        return raised if raised.exponent else None


class InFloats(Tiled):
    """Its base is never out of the range of floats, so most sums need no logarithms."""

    symmetric = False

    @abstractmethod
    def base(self, sources: Indices, targets: Indices) -> Floats:
        """The base of each pair."""

    @abstractmethod
    def base_tiles(self, columns: Indices) -> Tiles:
        """The base in these columns."""

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.base(sources, targets) ** self.exponent

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return log(self.base(sources, targets)) * self.exponent

    def log_tiles(self, columns: Indices) -> Tiles:
        tile = self.base_tiles(columns)
        return lambda rows: log(tile(rows)) * self.exponent


class Stored(InFloats):
    """The entries of a NumPy matrix, which have been checked."""

    def __init__(self, array: Any) -> None:
        self.array, self.n, self.tile_width = array, len(array), len(array)

    def base(self, sources: Indices, targets: Indices) -> Floats:
        return np.asarray(self.array[sources, targets], np.float64)

    def base_tiles(self, columns: Indices) -> Tiles:
        if 8 * len(columns) < self.n:
            return lambda rows: self.base(rows[:, None], columns)
        return lambda rows: np.asarray(self.array[rows].take(columns, axis=1), np.float64)
