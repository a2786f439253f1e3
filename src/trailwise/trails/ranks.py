"""The exact k-th smallest of more numbers than one process can hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trailwise.arrays import Integers, Words

# Numbers share a bin if they have the same exponent, and the same first 14 bits after it.
_DROPPED_BITS = np.uint64(38)


def value_at(each: Callable[[Callable[[Words], Any]], list[Any]], rank: Callable[[int], int]) -> int:
    """The value at `rank(how many there are)`, from 0. `each(task)` runs a task on each block's numbers.

    One pass finds the bin that holds it, and another counts the values in that bin. Without any, it is 0.
    """
    bins, counts = _summed(each(lambda values: np.unique(_bins(values), return_counts=True)))
    if not len(bins):
        return 0
    place = rank(int(counts.sum()))
    at = np.searchsorted(counts.cumsum(), place, side="right")
    chosen, place = bins[at], place - counts[:at].sum()
    values, counts = _summed(
        each(lambda values: np.unique(values[_bins(values) == chosen], return_counts=True))
    )
    return int(values[np.searchsorted(counts.cumsum(), place, side="right")])


def _bins(values: Words) -> Words:
    return values.astype(np.float64).view(np.uint64) >> _DROPPED_BITS


def _summed(blocks: list[tuple[Words, Integers]]) -> tuple[Words, Integers]:
    none = (np.empty(0, np.uint64), np.empty(0, np.int64))
    values, counts = (np.concatenate(each) for each in zip(none, *blocks, strict=True))
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, np.bincount(places, counts).astype(np.int64)
