"""Weights of one inside groups of states, and zero between them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends, runs
from trailwise.beliefs.shapes.shape import Pairs, Shape
from trailwise.engines.progress import stage


class Blocks(Shape):
    """w[i,j] = 1 if labels[i] = labels[j]. The labels are whole numbers."""

    tight = True

    def __init__(self, labels: Any) -> None:
        _, self.labels, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.n = len(self.labels)
        self.ends = np.append(0, np.cumsum(self.sizes))

    @cached_property
    def order(self) -> Indices:
        """The states, block after block."""
        return np.argsort(self.labels, kind="stable")

    def intersection(self, other: "Blocks") -> "Blocks":
        return Blocks(self.labels * len(other.sizes) + other.labels)

    def log_totals(self, log_weights: Floats) -> Floats:
        """For each block, log of the sum of its states' weights."""
        return np.logaddexp.reduceat(log_weights[self.order], self.ends[:-1])

    def count(self, rows: Indices) -> int:
        """How many blocks these rows are in."""
        return int(np.count_nonzero(np.bincount(self.labels[rows])))

    def each(self, rows: Indices, sums: Callable[[Indices, Indices], Floats]) -> Floats:
        """One number for each row, from `sums(rows, members)` of one block after the other."""
        visits, found = np.argsort(self.labels[rows], kind="stable"), np.empty(len(rows))
        groups = np.split(visits, run_ends(self.labels[rows[visits]])[1:-1])
        with stage("Row sums", len(groups) if len(groups) > 1 else None) as progress:
            for at in groups:
                block = self.labels[rows[at[0]]]
                found[at] = sums(rows[at], self.order[self.ends[block] : self.ends[block + 1]])
                progress.done += 1
        return found

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.asarray(self.labels[sources] == self.labels[targets], np.float64)

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return np.where(self.labels[sources] == self.labels[targets], 0.0, -np.inf)

    def widths(self, rows: Indices) -> Indices:
        return self.sizes[self.labels[rows]]

    def pairs(self, rows: Indices) -> Pairs:
        widths = self.widths(rows)
        return np.repeat(rows, widths), self.order[runs(self.ends[self.labels[rows]], widths)]

    def power(self, exponent: float) -> Shape:
        return self
