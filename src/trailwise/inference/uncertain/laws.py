"""The law of k, the number of a cell's transitions in each group, for cells with few enough outcomes to list.

It does not depend on kappa. One order of the outcomes serves cells of all sizes: by how many transitions are
not in the first group. So the outcomes of a cell start with those of any smaller one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Flags, Floats, Indices, run_sums
from trailwise.engines.compiling import fastmath_kernel, unsigned
from trailwise.engines.threads import run_blocks, weighted_blocks
from trailwise.inference.dirichlet.rising import LARGEST_KAPPA
from trailwise.inference.uncertain.entries import Entries

# Outcomes for each transition: at most so many in one cell, and about so many on average. Each takes 8 bytes.
MOST_IN_A_CELL, _MOST_ON_AVERAGE, _SPARE = 128, 16, 30_000_000
_RAREST = 1e-200  # A prior can favour the rarest outcome, so that must not underflow.


class Laws(NamedTuple):
    law_ends: Indices
    """Cell j has the probabilities laws[law_ends[j]:law_ends[j + 1]], and none if it is not listed."""
    laws: Floats
    outcomes: NDArray[np.int16]
    """Groups by outcomes: k. In the first group, it lacks the cell's size."""


def listable(entries: Entries) -> Flags:
    """For each cell, whether its law is listed. The smallest cells go first."""
    sizes, groups = entries.cell_counts, entries.gamma.shape[1]
    lengths = _lengths(sizes, groups)
    # What cannot be in the favoured group weighs less by as much as a prior can tell groups apart.
    rarest = np.log(np.maximum(np.min(entries.gamma.T.copy(), axis=0), 1 / LARGEST_KAPPA))
    fits: Flags = lengths <= MOST_IN_A_CELL * sizes
    fits &= run_sums(entries.counts * rarest, entries.entry_ends) > math.log(_RAREST)
    needed = np.cumsum(np.bincount(sizes[fits].astype(np.int64), lengths[fits]))
    fits &= sizes < np.searchsorted(needed, _SPARE + _MOST_ON_AVERAGE * sizes[fits].sum())
    return fits


def list_laws(entries: Entries, listed: Flags) -> Laws:
    sizes, groups = np.where(listed, entries.cell_counts, 0), entries.gamma.shape[1]
    lengths = np.where(listed, _lengths(sizes, groups), 0).astype(np.int64)
    outcomes, successors = _outcomes(groups, int(sizes.max()))
    found = Laws(np.append(0, np.cumsum(lengths)), np.empty(lengths.sum()), outcomes)
    run_blocks(
        lambda *cells: _multiply_out(
            entries.gamma, entries.counts, entries.entry_ends, successors, *found[:2], *cells
        ),
        weighted_blocks(np.append(0, np.cumsum(lengths * (sizes + groups))), 10_000_000),
        "Counting the ways to group",
    )
    return found


def _lengths(sizes: Floats, groups: int) -> Floats:
    """The ways to share so many transitions among the groups."""
    from scipy.special import binom  # It takes 50 ms to import, and most comparisons never come here.

    lengths: Floats = np.rint(binom(sizes + groups - 1, groups - 1))
    return lengths


def _outcomes(groups: int, size: int) -> tuple[NDArray[np.int16], NDArray[np.uint32]]:
    """Up to a size. Also, for each group but the first, the outcome that one more transition in it makes."""
    outcomes = [(0,) * groups]
    places, successors = {outcomes[0]: 0}, []
    for outcome in outcomes:
        for g in range(1, groups if -outcome[0] < size else 0):
            successor = (outcome[0] - 1, *outcome[1:g], outcome[g] + 1, *outcome[g + 1 :])
            if successor not in places:
                places[successor] = len(outcomes)
                outcomes.append(successor)
            successors.append(places[successor])
    by_group = np.array(successors, np.uint32).reshape(-1, groups - 1).T
    return np.array(outcomes, np.int16).T.copy(), by_group.copy()


@fastmath_kernel
def _multiply_out(
    gamma: Floats,
    counts: Floats,
    entry_ends: Indices,
    successors: NDArray[np.uint32],
    law_ends: Indices,
    laws: Floats,
    start: int,
    stop: int,
) -> None:
    """Add each listed cell's transitions to its law, one by one."""
    groups, old = gamma.shape[1], np.empty(successors.shape[1])
    for cell in range(start, stop):
        first = unsigned(law_ends[cell])
        if first == law_ends[cell + 1]:
            continue
        laws[first], size, length = 1.0, 0, 1
        for entry in range(entry_ends[cell], entry_ends[cell + 1]):
            for _copy in range(int(counts[entry])):
                size += 1
                longer, share = length * (size + groups - 1) // size, gamma[entry, 0]
                for k in range(unsigned(length)):
                    old[k] = laws[first + k]
                    laws[first + k] *= share
                for k in range(unsigned(length), unsigned(longer)):
                    laws[first + k] = 0.0
                for g in range(1, groups):
                    share = gamma[entry, g]
                    for k in range(unsigned(length)):
                        laws[first + successors[g - 1, k]] += share * old[k]
                length = longer
