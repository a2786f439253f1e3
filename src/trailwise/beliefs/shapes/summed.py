"""Shapes that have a route of their own to their row sums."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.low_rank import LowRank
from trailwise.beliefs.shapes.shape import Shape


@dataclass(frozen=True)
class Cofactors:
    """What multiplies a shape in a product."""

    log_weights: Floats
    """For each target."""
    blocks: Blocks | None
    vectors: LowRank | None
    itself: bool
    """Whether the diagonal counts."""

    @property
    def blocks_or_whole(self) -> Blocks:
        return self.blocks or Blocks(np.zeros(len(self.log_weights), np.int64))


class Summed(Shape):
    """Its row sums need no pairs, at least in some products."""

    @abstractmethod
    def log_sums(self, rows: Indices, times: Cofactors) -> Floats | None:
        """The logarithms of the product's sums in these rows, or None if only its pairs can tell.

        NaN says that of one row.
        """
