"""Recognising given weights as the counts of the very trails that they are to be judged on."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from trailwise.arrays import Flags, Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.states import States
from trailwise.errors import TrailwiseError
from trailwise.trails import Trails

# A guess such as 2 : 1 can match the counts exactly. One whose numbers multiply to this does not.
_NO_GUESS = 10_000
_GLANCE = 16


class Likeness(NamedTuple):
    """Of rows whose weights are proportional to their counts."""

    are_equal: bool
    details: Floats
    details_in_lowest_terms: Floats


def copies_counts(belief: Belief, trails: Trails) -> bool:
    """Whether each observed row is proportional to its counts, in more detail than anyone could guess."""
    return is_copy([likeness(belief, trails)])


def likeness(belief: Belief, trails: Trails, is_partial: Flags | None = None) -> Likeness | None:
    """None unless all rows are proportional. `is_partial` marks the states with more cells elsewhere."""
    try:
        if trails.has_ends and not belief.weighs_ends(States(trails, belief)):
            trails = trails.without_ends()
        counts, weights = trails.counts(copy=False), belief.bind(trails)
    except TrailwiseError:
        # It comes up again when the belief is put to work, and then names its hypothesis.
        return None
    if not len(rows := np.flatnonzero(np.diff(counts.indptr))):
        return Likeness(True, np.empty(0), np.empty(0))
    for some in (rows[:_GLANCE], rows):
        cells = counts[some]
        widths = np.diff(cells.indptr)
        sources, shares = np.repeat(some, widths), cells.data / np.repeat(cells.sum(axis=1), widths)
        believed = weights.probabilities(sources, cells.indices)[0]
        if is_partial is not None:
            masses = np.add.reduceat(believed, cells.indptr[:-1])
            shares *= np.repeat(np.where(is_partial[some] & (masses > 0), masses, 1), widths)
        if not np.allclose(believed, shares, rtol=1e-6, atol=0):
            return None
    are_equal = np.array_equal(weights.at(sources, cells.indices), cells.data)
    return Likeness(are_equal, _details(cells, in_lowest_terms=False), _details(cells, in_lowest_terms=True))


def is_copy(blocks: Sequence[Likeness | None]) -> bool:
    """From the likeness of each block of the rows. A repeated row proves nothing new."""
    alike = [each for each in blocks if each]
    if len(alike) < len(blocks):
        return False
    are_equal = all(each.are_equal for each in alike)
    details = np.concatenate([each.details if are_equal else each.details_in_lowest_terms for each in alike])
    return bool(np.unique(details).sum() >= math.log(_NO_GUESS))


def _details(cells: Any, *, in_lowest_terms: bool) -> Floats:
    """The log of the product of a row's counts, for the rows with the largest. Even rows prove nothing."""
    counts, starts, widths = cells.data, cells.indptr[:-1], np.diff(cells.indptr)
    uneven = np.minimum.reduceat(counts, starts) < np.maximum.reduceat(counts, starts)
    if in_lowest_terms:
        counts = counts // np.repeat(np.gcd.reduceat(counts, starts), widths)
    # Each is at least log 2, so these few are enough.
    details: Floats = np.unique(np.add.reduceat(np.log(counts), starts)[uneven].round(9))[-_GLANCE:]
    return details
