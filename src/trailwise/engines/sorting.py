"""Sorting small whole numbers, by counting them."""

import numpy as np

from trailwise.arrays import Indices, Integers
from trailwise.engines.compiling import AHEAD, kernel, prefetch


@kernel
def group_rows(groups: Indices, ends: Integers, rows: Indices) -> None:
    """A stable counting sort. Group g gets `rows[ends[g]:ends[g + 1]]`, and negative groups get none.

    `ends` comes in as zeros, two longer than there are groups.
    """
    for group in groups:
        if group >= 0:
            ends[group + 2] += 1
    for group in range(2, len(ends)):
        ends[group] += ends[group - 1]
    for row in range(len(groups)):
        prefetch(ends, groups[min(row + 2 * AHEAD, len(groups) - 1)] + 1)
        prefetch(rows, ends[groups[min(row + AHEAD, len(groups) - 1)] + 1])
        if groups[row] >= 0:
            rows[ends[groups[row] + 1]] = row
            ends[groups[row] + 1] += 1


def sorting_order(groups: Indices, size: int) -> Integers:
    """A stable `argsort` of numbers from 0 to below `size`."""
    order = np.empty(len(groups), np.int64)
    group_rows(groups, np.zeros(size + 2, np.int64), order)
    return order
