"""The exact probability that a transition is in the first of two groups, given all of its row."""

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import fastmath_kernel, subkernel
from trailwise.inference.uncertain.two_groups import LANES, Bands, Row, lay_out, make_bands, root, spectrum


@subkernel
def _weigh_by_the_others(row: Row, bands: Bands, guess: float) -> None:
    """Turn each cell's band into its posterior law of k, up to a factor."""
    starts, cells, (values, spans, _, _) = row[0], len(row[3]), bands
    layout = lay_out(row, bands, guess)
    others, period = np.zeros(starts[-1] - starts[0]), layout[3]
    factors, before = np.empty((cells + 1, LANES), np.complex128), np.empty(cells, np.complex128)
    first, more = np.int64(0), True
    while more:
        more = spectrum(row, bands, layout, first, factors)[1]
        for lane in range(min(LANES, period // 2 + 1 - first)):
            product, z = factors[cells, lane], root(first + lane, period)
            for cell in range(cells):
                before[cell] = product
                product *= factors[cell, lane]
            product = 1 + 0j
            for cell in range(cells - 1, -1, -1):
                wave, here = before[cell] * product, starts[cell] - starts[0]
                for k in range(spans[cell, 0], spans[cell, 2] + 1):
                    others[here + k] += wave.real
                    wave *= z
                product *= factors[cell, lane]
        first += LANES
    for cell in range(cells):
        for k in range(spans[cell, 0], spans[cell, 2] + 1):
            values[starts[cell] - starts[0] + k] *= others[starts[cell] - starts[0] + k]


@subkernel
def _share(odds: Floats, ratios: Floats, law: Floats, low: int, high: int, first: Floats) -> None:
    """first[t] = the mean, over the law of k, of p(k) = P(transition t is in the first group | k).

    p(k + 1) = odds (1 - p(k)) / ratios[k]. That is stable upwards while p < 1/2, and downwards above it. Both
    ways start where the law has no mass left, so the error of their first value has died out where it has.
    """
    size, mass = len(ratios), 0.0
    p, reached = np.empty(len(odds)), np.empty(len(odds))
    for t in range(len(odds)):
        p[t] = 0.0 if low == 0 else odds[t] / (odds[t] + ratios[low - 1])
        first[t], reached[t] = 0.0, low - 1
    for k in range(low, high + 1):
        mass, weight, inverse = mass + law[k], law[k], 1 / ratios[k] if k < size else 0.0
        for t in range(len(odds)):
            stable = p[t] < 0.5
            first[t] += weight * p[t] if stable else 0.0
            reached[t] += stable
            p[t] = odds[t] * (1 - p[t]) * inverse if stable else 1.0
    evens = 1 / odds
    for t in range(len(odds)):
        p[t] = 1.0 if high == size else odds[t] / (odds[t] + ratios[high])
    for k in range(high, low - 1, -1):
        weight, ratio = law[k], ratios[k - 1] if k else 0.0
        for t in range(len(odds)):
            first[t] += weight * p[t] if k > reached[t] else 0.0
            p[t] = max(1 - p[t] * ratio * evens[t], 0.0)
    for t in range(len(odds)):
        first[t] = min(max(first[t] / mass, 0.0), 1.0)


@fastmath_kernel
def fill_posterior(
    ends: Indices,
    starts: Indices,
    ratios: Floats,
    logs: Floats,
    alpha: Floats,
    strength: Floats,
    guess: Floats,
    entry_ends: Indices,
    odds: Floats,
    first: Floats,
) -> None:
    """`first` for each entry of some rows, which are given as to `exact_rows`."""
    bands = make_bands(starts, ends)
    for r in range(len(guess)):
        row = starts[ends[r] : ends[r + 1] + 1], ratios, logs, alpha[ends[r] : ends[r + 1]], strength[r]
        _weigh_by_the_others(row, bands, guess[r])
        for cell in range(ends[r], ends[r + 1]):
            law, span = bands[0][starts[cell] - starts[ends[r]] :], bands[1][cell - ends[r]]
            own = ratios[starts[cell] : starts[cell + 1] - 1]
            # A few hundred entries at a time stay in the first cache.
            for begin in range(entry_ends[cell], entry_ends[cell + 1], 512):
                end = min(begin + 512, entry_ends[cell + 1])
                _share(odds[begin:end], own, law, span[0], span[2], first[begin:end])
