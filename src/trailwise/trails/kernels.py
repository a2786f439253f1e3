"""The loops over events. Importing this file imports Numba, so it is imported where it is used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Codes, Words
from trailwise.engines.compiling import AHEAD, kernel, prefetch, unsigned


@kernel
def assign_codes(
    first: Words, second: Words, start: int, slots: Words, known: int, codes: Codes, fresh: Codes
) -> tuple[int, int]:
    """Number values by first appearance, given two hashes of each, from `start` until the slots fill up.

    A slot holds 96 bits of hash and the code plus one. `fresh` gets the places of the new values.
    Returns where it stopped, and how many were new.
    """
    mask, low = np.uint64(len(slots) - 1), np.uint64(0xFFFFFFFF)
    new, last = 0, len(first) - 1
    for i in range(start, len(first)):
        prefetch(slots, (first[min(i + AHEAD, last)] & mask) * np.uint64(2))
        at, check = first[i] & mask, second[i] & ~low
        # The first step past another value's slot takes no branch, which could not be predicted.
        at = (at + np.uint64((slots[at, 0] != first[i]) & (slots[at, 1] != 0))) & mask
        while slots[at, 1] != 0 and (slots[at, 0] != first[i] or slots[at, 1] & ~low != check):
            at = (at + np.uint64(1)) & mask
        if slots[at, 1] == 0:
            if 3 * (known + new) > len(slots):
                return i, new
            fresh[new] = i
            new += 1
            slots[at, 0], slots[at, 1] = first[i], check | np.uint64(known + new)
        codes[i] = np.int64(slots[at, 1] & low) - 1
    return len(first), new


@kernel
def move_slots(old: Words, slots: Words) -> None:
    """Put the filled slots of a table into a larger one."""
    mask = np.uint64(len(slots) - 1)
    for i in range(len(old)):
        if old[i, 1] != 0:
            at = old[i, 0] & mask
            while slots[at, 1] != 0:
                at = (at + np.uint64(1)) & mask
            slots[at, 0], slots[at, 1] = old[i, 0], old[i, 1]


@kernel
def enter_places(hashes: Words, start: int, slots: Words) -> None:
    """Give each id a slot, with the upper half of its hash and its place plus one. The first is `start`."""
    low, size, last = np.uint64(0xFFFFFFFF), np.uint64(len(slots)), len(hashes) - 1
    for i in range(len(hashes)):
        prefetch(slots, (hashes[min(i + AHEAD, last)] & low) * size >> np.uint64(32))
        at = (hashes[i] & low) * size >> np.uint64(32)
        while slots[at] != 0:
            at = np.uint64(0) if at + np.uint64(1) == size else at + np.uint64(1)
        slots[at] = (hashes[i] & ~low) | np.uint64(start + i + 1)


@kernel
def find_places(hashes: Words, slots: Words, places: Codes) -> None:
    """For each hash, the place in the first slot that fits it, or -1."""
    low, size, last = np.uint64(0xFFFFFFFF), np.uint64(len(slots)), len(hashes) - 1
    for i in range(len(hashes)):
        prefetch(slots, (hashes[min(i + AHEAD, last)] & low) * size >> np.uint64(32))
        at = (hashes[i] & low) * size >> np.uint64(32)
        while slots[at] != 0 and (slots[at] ^ hashes[i]) & ~low != 0:
            at = np.uint64(0) if at + np.uint64(1) == size else at + np.uint64(1)
        places[i] = np.int64(slots[at] & low) - 1


@kernel
def gather(values: NDArray[Any], rows: Codes, into: NDArray[Any]) -> None:
    """`into[:] = values[rows]`, twice as fast where the rows lie far apart."""
    last = len(rows) - 1
    for i in range(len(rows)):
        prefetch(values, rows[min(i + 2 * AHEAD, last)])
        into[i] = values[unsigned(rows[i])]


@kernel
def link_events(
    opens: NDArray[np.bool_],
    states: Codes,
    ticks: NDArray[np.int64],
    max_gap: int,
    break_ties: bool,
    linked: NDArray[np.bool_],
) -> tuple[int, int, int, int, int]:
    """Mark each event that leads to the next one, unless that one `opens` a group.

    Returns how many pairs of neighbours go back in time, span a gap, are tied, are tied moves, and are
    linked moves.
    """
    backward = gaps = ties = tied_moves = moves = 0
    for i in range(len(states) - 1):
        together = not opens[i + 1]
        known, is_move = together & (states[i] >= 0) & (states[i + 1] >= 0), states[i] != states[i + 1]
        gap = known & (np.uint64(ticks[i + 1] - ticks[i]) > np.uint64(max_gap))
        tie = known & (ticks[i + 1] == ticks[i])
        linked[i] = leads = known & (not gap) & (not (tie & break_ties))
        backward += together & (ticks[i + 1] < ticks[i])
        gaps += gap
        ties += tie
        tied_moves += tie & is_move
        moves += leads & is_move
    return backward, gaps, ties, tied_moves, moves


@kernel
def go_back(states: Codes, trails: Codes, mark: int, backs: NDArray[np.bool_]) -> None:
    """Replace each mark by the state that it returns to, and flag the event before it in `backs`.

    A mark with nowhere to return to stays.
    """
    stack, depth, last = np.empty(len(states), np.int32), 0, 0
    for i in range(len(states)):
        if i and trails[i] != trails[i - 1]:
            depth = 0
        if states[i] != mark:
            stack[depth], depth, last = states[i], depth + 1, i
        elif depth > 1:
            states[i], backs[last], depth, last = stack[depth - 2], True, depth - 1, i
