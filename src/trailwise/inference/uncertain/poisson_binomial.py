"""The law of k, the number of a cell's transitions that are in the first of two groups.

The posterior can lie hundreds of deviations out in its tail, so the law is kept as the ratios
P(k + 1) / P(k), which neither underflow nor lose precision there. They fall as k grows.
"""

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import fastmath_kernel, subkernel, unsigned
from trailwise.inference.dirichlet.rising import inlined_log

_RUN = 32  # This many transitions with one probability are a binomial leaf of their own.
_RAREST = 1e-150  # A leaf of other transitions ends before its rarest outcome can underflow,
_LEAF = 576  # which it does before it has this many.
_NEGLIGIBLE, _RELIABLE = 1e-40, 1e-20


@subkernel
def _leaf(
    gamma: Floats, counts: Floats, entry: int, last: int, laws: Floats, ratios: Floats
) -> tuple[int, int]:
    """Multiply out some entries' transitions, four at a time. Gives the next entry, and their number.

    The two rows of `laws` take turns. P(k) is at k + 4, and there are zeros on both sides.
    """
    laws[0, 4], old, new, size, rarest, left = 1.0, 0, 1, 0, 1.0, counts[entry]
    while left:
        a, b, c, d, e = 1.0, 0.0, 0.0, 0.0, 0.0
        for _ in range(4):
            if left:
                p, q = gamma[entry, 0], gamma[entry, 1]
                a, b, c, d, e = a * q, b * q + a * p, c * q + b * p, d * q + c * p, e * q + d * p
                size, left, rarest = size + 1, left - 1, rarest * min(p, q)
                if not left:
                    entry += 1
                    left = counts[entry] if entry < last and _fits(gamma, counts, entry, rarest) else 0.0
        for k in range(unsigned(4), unsigned((size + 16) // 16 * 16 + 4)):
            laws[new, k] = (
                a * laws[old, k]
                + b * laws[old, k - unsigned(1)]
                + c * laws[old, k - unsigned(2)]
                + d * laws[old, k - unsigned(3)]
                + e * laws[old, k - unsigned(4)]
            )
        old, new = new, old
    for place in range(size):
        ratios[place] = laws[old, place + 5] / laws[old, place + 4]
    for place in range(size + 5):
        laws[0, place] = laws[1, place] = 0.0
    return entry, size


@subkernel
def _fits(gamma: Floats, counts: Floats, entry: int, rarest: float) -> bool:
    """Whether an entry can join a leaf."""
    rarer, count = min(gamma[entry, 0], gamma[entry, 1]), counts[entry]
    return bool(count < _RUN and rarest * (rarer if count == 1 else rarer**count) > _RAREST)


@subkernel
def _band(ratios: Floats, mode: int, tilt: float, into: Floats) -> tuple[int, int]:
    """P(k) tilt^k relative to its mode, for the k from low to high, between which it matters."""
    low = high = mode
    into[mode] = 1.0
    while low > 0 and into[low] > _NEGLIGIBLE:
        into[low - 1] = into[low] / (ratios[low - 1] * tilt)
        low -= 1
    while high < len(ratios) and into[high] > _NEGLIGIBLE:
        into[high + 1] = into[high] * (ratios[high] * tilt)
        high += 1
    return low, high


@subkernel
def _merge(first: Floats, second: Floats, merged: Floats) -> None:
    """The ratios of the sum of two counts.

    A tilt brings the peak of the sum to the next k that is due. There both laws fit plain floats on a narrow
    band, and their convolution is taken for as long as it stays far above what the bands leave out.
    """
    left, right, mirrored = np.empty(len(first) + 1), np.empty(len(second) + 1), np.empty(len(second) + 1)
    i = j = k = np.int64(0)
    while k < len(merged):
        while True:
            next_left, next_right = first[i] if i < len(first) else 0.0, second[j] if j < len(second) else 0.0
            if i + j == k:
                break
            i, j = (i + 1, j) if next_left >= next_right else (i, j + 1)
        untilt = max(next_left, next_right)
        left_low, left_high = _band(first, i, 1 / untilt, left)
        right_low, right_high = _band(second, j, 1 / untilt, right)
        for place in range(right_low, right_high + 1):
            mirrored[right_high - place] = right[place]
        previous = 0.0
        for total in range(k, len(merged) + 1):
            low, high = max(left_low, total - right_high), min(left_high, total - right_low)
            begin, shifted, mass = unsigned(low), unsigned(right_high - total + low), 0.0
            for place in range(unsigned(max(high - low + 1, 0))):
                mass += left[begin + place] * mirrored[shifted + place]
            if mass < _RELIABLE:
                break
            if previous:
                merged[k] = mass / previous * untilt
                k += 1
            previous = mass


@subkernel
def _cell_ratios(gamma: Floats, counts: Floats, entry: int, last: int, ratios: Floats, laws: Floats) -> None:
    edges = [0]
    while entry < last:
        start = edges[-1]
        if _fits(gamma, counts, entry, 1.0):
            entry, size = _leaf(gamma, counts, entry, last, laws, ratios[start:])
        else:
            size, odds = int(counts[entry]), gamma[entry, 0] / gamma[entry, 1]
            for k in range(size):
                ratios[start + k] = odds * (size - k) / (k + 1)
            entry += 1
        edges.append(start + size)
    leaves, width = len(edges) - 1, 1
    while width < leaves:
        for leaf in range(0, leaves - width, 2 * width):
            low, middle, high = edges[leaf], edges[leaf + width], edges[min(leaf + 2 * width, leaves)]
            _merge(ratios[low:middle].copy(), ratios[middle:high].copy(), ratios[low:high])
        width *= 2


@fastmath_kernel
def fill_laws(
    gamma: Floats, counts: Floats, ends: Indices, starts: Indices, ratios: Floats, logs: Floats
) -> None:
    """For each cell, P(k + 1) / P(k) and log P(k), from starts[cell] on.

    Its entries are ends[cell] to ends[cell + 1]: `counts` transitions each, with the two probabilities
    `gamma`.
    """
    laws = np.zeros((2, _LEAF))
    for cell in range(len(ends) - 1):
        # Each cell has one place more than it has transitions.
        start, stop, total = starts[cell], starts[cell + 1] - 1, 0.0
        _cell_ratios(gamma, counts, ends[cell], ends[cell + 1], ratios[start:stop], laws)
        for entry in range(unsigned(ends[cell]), unsigned(ends[cell + 1])):
            total += counts[entry] * inlined_log(gamma[entry, 1])
        for place in range(unsigned(start), unsigned(stop)):
            logs[place] = inlined_log(ratios[place])
        for place in range(unsigned(start), unsigned(stop)):
            logs[place], total = total, total + logs[place]
        logs[stop] = total
