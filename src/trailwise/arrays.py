"""The kinds of array that every room passes around, and runs of equal keys in sorted ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]
Integers = NDArray[np.int64]
Codes = NDArray[np.int32]
Words = NDArray[np.uint64]


def run_ends(*keys: NDArray[Any]) -> Indices:
    """Where the runs of equal keys begin, and then the length: the `indptr` of sorted rows."""
    edges = np.zeros(len(keys[0]) + 1, bool)
    edges[[0, -1]] = True
    for key in keys:
        edges[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(edges)


def run_sums(values: Floats, ends: Indices) -> Floats:
    """The sum of each run, along the first axis."""
    return np.add.reduceat(values, ends[:-1], axis=0)


def runs(starts: Any, lengths: Indices) -> Indices:
    """start, start + 1, ..., start + length - 1 for each run, joined."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())  # type: ignore[no-any-return]
