"""Weights that fall with distance by a power, exponentially, or both."""

from dataclasses import dataclass, replace

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.shape import Pairs, Shape
from trailwise.beliefs.shapes.summed import Cofactors, Summed
from trailwise.geo.decay_sums import Decay, log_decay_sums
from trailwise.geo.neighbours import Neighbours

# Growing a small tree takes as long as weighing this many pairs.
TREE_PAIRS = 50_000


@dataclass(eq=False)
class Falling(Summed):
    """w[i,j] = max(d, floor)^-exponent * exp(-rate * d) between neighbours, with d in metres.

    With an exponent, the diagonal is zero.
    """

    neighbours: Neighbours
    exponent: float | None
    rate: float
    floor: float

    def __post_init__(self) -> None:
        self.n, self.narrow = len(self.neighbours.points), self.neighbours.reach < np.inf

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.exp(self.log_at(sources, targets))

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        squares = self.neighbours.squared_distances(sources, targets)
        if self.exponent is None:
            return -self.rate * np.sqrt(squares)
        dead = (squares == np.inf) | (sources == targets)
        squares[dead] = 1
        logs = -0.5 * self.exponent * np.log(np.maximum(squares, self.floor**2))
        if self.rate:
            logs -= self.rate * np.sqrt(squares)
        logs[dead] = -np.inf
        return logs

    def widths(self, rows: Indices) -> Indices:
        return self.neighbours.candidates(rows)

    def pairs(self, rows: Indices) -> Pairs:
        return self.neighbours.pairs(rows)

    def power(self, exponent: float) -> Shape | None:
        if self.narrow:
            return None
        power = None if self.exponent is None else self.exponent * exponent
        return Falling(self.neighbours, power, self.rate * exponent, self.floor)

    def log_sums(self, rows: Indices, times: Cofactors) -> Floats | None:
        if self.narrow or times.vectors:
            return None
        times = replace(times, itself=times.itself and self.exponent is None)
        return tree_log_sums(
            self.neighbours.points, Decay(self.exponent or 0, self.rate, self.floor), rows, times
        )


def tree_log_sums(points: Floats, decay: Decay, rows: Indices, times: Cofactors) -> Floats | None:
    """With a tree for each block, or None if the blocks have so few pairs that those are quicker."""
    blocks = times.blocks_or_whole
    if blocks.widths(rows).sum() < TREE_PAIRS * blocks.count(rows):
        return None
    return blocks.each(
        rows,
        lambda own, members: log_decay_sums(
            points[members], np.searchsorted(members, own), times.log_weights[members], decay, times.itself
        ),
    )
