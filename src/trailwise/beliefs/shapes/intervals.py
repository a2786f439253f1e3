"""Weights of one between states whose times fit together.

With the states sorted, each one's targets are a range of the others. A range is summed from a tree of partial
sums. The difference of two prefix sums would be quicker, but cancels where one state outweighs the rest.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trailwise.arrays import Floats, Indices, runs
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.low_rank import ones
from trailwise.beliefs.shapes.shape import FLOAT_SPAN, Pairs
from trailwise.beliefs.shapes.summed import Cofactors, Summed
from trailwise.engines.compiling import kernel


class _Ranges(NamedTuple):
    """The member at place p of `order` leads to those from place lows[p] to before highs[p]."""

    order: Indices
    lows: Indices
    highs: Indices


class Intervals(Summed):
    """w[i,j] = 1 if ends[j] > starts[i], or with `overlap`, if the two closed intervals share a moment.

    The times are whole numbers from 0 to 2 n.
    """

    tight = True

    def __init__(self, starts: Indices, ends: Indices, overlap: bool) -> None:
        self.n, self.starts, self.ends, self.overlap = len(starts), starts, ends, overlap

    def at(self, sources: Indices, targets: Indices) -> Floats:
        start, end = self.starts[sources], self.ends[targets]
        fits = (end >= start) & (self.starts[targets] <= self.ends[sources]) if self.overlap else end > start
        return np.asarray(fits, np.float64)

    def widths(self, rows: Indices) -> Indices:
        return self._widths[self._places[rows]]

    def pairs(self, rows: Indices) -> Pairs:
        order, lows, highs = self._whole
        places, widths = self._places[rows], self.widths(rows)
        if self.overlap:
            return np.repeat(rows, widths), order[_overlapping(self._reach, highs, places, widths.sum())]
        return np.repeat(rows, widths), order[runs(lows[places], widths)]

    def power(self, exponent: float) -> Summed:
        return self

    def log_sums(self, rows: Indices, times: Cofactors) -> Floats:
        vectors = times.vectors or ones(self.n)
        sums = vectors.log_sums_times(self._log_sums_among, times.log_weights, times.blocks, times.itself)
        return sums[rows]

    def _log_sums_among(self, members: Indices, log_weights: Floats, blocks: Blocks, itself: bool) -> Floats:
        (order, lows, highs), sums = self._ranges(members, blocks.labels), np.empty(len(members))
        sums[order] = _log_range_sums(log_weights[order], lows, highs, self.overlap, itself)
        return sums

    def _ranges(self, members: Indices, groups: Indices) -> _Ranges:
        """Within each group. An overlap goes both ways, so it lists only those that start later."""
        era = groups * (2 * self.n + 1)
        starts, ends = era + self.starts[members], era + self.ends[members]
        order = np.argsort(starts if self.overlap else ends, kind="stable")
        starts, ends = starts[order], ends[order]
        if self.overlap:
            return _Ranges(order, np.arange(len(order)), np.searchsorted(starts, ends, "right"))
        last = np.searchsorted(ends, era[order] + 2 * self.n, "right")
        return _Ranges(order, np.searchsorted(ends, starts, "right"), last)

    @cached_property
    def _whole(self) -> _Ranges:
        return self._ranges(np.arange(self.n), np.zeros(self.n, np.int64))

    @cached_property
    def _places(self) -> Indices:
        return np.argsort(self._whole.order)

    @cached_property
    def _widths(self) -> Indices:
        _, lows, highs = self._whole
        # Of the `lows` states before a place, those whose range has closed do not reach it.
        return highs - (np.searchsorted(np.sort(highs), lows, "right") if self.overlap else lows)

    @cached_property
    def _reach(self) -> Indices:
        """A binary tree over the places, with the furthest high below each node."""
        levels = [np.zeros(1 << (self.n - 1).bit_length(), np.int64)]
        levels[0][: self.n] = self._whole.highs
        while len(levels[-1]) > 1:
            levels.append(levels[-1].reshape(-1, 2).max(axis=1))
        return np.concatenate([levels[-1], *levels[::-1]])


@kernel
def _overlapping(reach: Indices, highs: Indices, places: Indices, room: int) -> Indices:
    """For each place, the earlier ones whose range takes it in, and then its own range."""
    found, count, leaves = np.empty(room, np.int64), 0, len(reach) // 2
    for place in places:
        node, size = 1, leaves
        while node * size - leaves < place:
            if reach[node] > place and size > 1:
                node, size = 2 * node, size // 2
                continue
            if reach[node] > place:
                found[count] = node - leaves
                count += 1
            node += 1
            while node % 2 == 0:
                node, size = node // 2, 2 * size
        for other in range(place, highs[place]):
            found[count] = other
            count += 1
    return found


@kernel
def _plus(first: float, second: float, logs: bool) -> float:
    if not logs:
        return first + second
    top = max(first, second)
    return top + math.log1p(math.exp(min(first, second) - top)) if top > -np.inf else top


@kernel
def _log_range_sums(weights: Floats, lows: Indices, highs: Indices, mutual: bool, itself: bool) -> Floats:
    """Log of the sum of exp(weights) over each place's range and, if `mutual`, those it is in."""
    n, finite = len(weights), weights[weights > -np.inf]
    if not len(finite):
        return weights
    top = finite.max()
    logs = top - finite.min() > FLOAT_SPAN
    zero = -np.inf if logs else 0.0
    held, given, sums = np.full(2 * n, zero), np.full(2 * n, zero), np.full(n, zero)
    held[n:] = weights - top if logs else np.exp(weights - top)
    for node in range(n - 1, 0, -1):
        held[node] = _plus(held[2 * node], held[2 * node + 1], logs)
    for place in range(n):
        own, low, high = held[n + place], lows[place], highs[place]
        total = own if itself and low <= place < high else zero
        for first, last in ((low, min(high, place)), (max(low, place + 1), high)):
            left, right = first + n, last + n
            while left < right:
                for node, covers in ((left, left % 2), (right - 1, right % 2)):
                    if covers:
                        total = _plus(total, held[node], logs)
                        if mutual:
                            given[node] = _plus(given[node], own, logs)
                left, right = (left + 1) // 2, right // 2
        sums[place] = total
    for node in range(2, 2 * n):
        given[node] = _plus(given[node], given[node // 2], logs)
    for place in range(n):
        total = _plus(sums[place], given[n + place], logs)
        sums[place] = top + (total if logs else np.log(total))
    return sums
