"""The exact evidence of a row whose transitions are each in one of two groups.

With k of a cell's c transitions in the first group, the cell weighs W(k) = P(k) (alpha1)_k (alpha2)_(c - k).
With m of the row's, the row weighs w(m) = 1 / ((A1)_m (A2)_(c - m)). The evidence is the sum over m of w(m)
times the convolution of the cells. Since alpha >= 1, all of these are log-concave. A tilt x^k that centres
the convolution on the peak of w(m) / x^m therefore leaves only narrow bands of plain floats. Their sum is
taken in Fourier space, where the convolution is a product, and a few low frequencies carry all of it.
"""

import math

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import borrowed, fastmath_kernel, subkernel, unsigned
from trailwise.inference.dirichlet.rising import log_rising

_NEGLIGIBLE = 1e-13
LANES = 32  # Frequencies taken at a time.

# A row: where each cell's k = 0 lies in the arrays of its laws, its ratios and its logs; then alpha and A.
Row = tuple[Indices, Floats, Floats, Floats, Floats]
# A row's tilted laws; each cell's lowest, likeliest and highest k, and its mass; and w(m) / x^m.
Bands = tuple[Floats, Indices, Floats, Floats]


@subkernel
def make_bands(starts: Indices, ends: Indices) -> Bands:
    """Room for the largest of some rows."""
    places = cells = 0
    for row in range(len(ends) - 1):
        places = max(places, starts[ends[row + 1]] - starts[ends[row]])
        cells = max(cells, ends[row + 1] - ends[row])
    return np.empty(places), np.empty((cells, 3), np.int64), np.empty(cells), np.empty(places)


@subkernel
def _tilt(row: Row, bands: Bands, x: float) -> tuple[float, float]:
    """Fill the cells' bands with W(k) x^k, relative to its peak. Gives the mean and the variance of m."""
    starts, ratios, _, alpha, _ = row
    values, spans, masses, _ = bands
    mean = variance = 0.0
    for cell in range(len(alpha)):
        start, size = starts[cell], starts[cell + 1] - starts[cell] - 1
        first, second, here = alpha[cell, 0], alpha[cell, 1] + size - 1, start - starts[0]
        mode, above = 0, size
        while mode < above:
            k = (mode + above) // 2
            rises = ratios[unsigned(start + k)] * x * (first + k) > second - k
            mode, above = (k + 1, above) if rises else (mode, k)
        values[here + mode] = mass = value = 1.0
        low, high, moment, square = mode, mode, 0.0, 0.0
        while high < size and value > _NEGLIGIBLE:
            value *= ratios[unsigned(start + high)] * x * (first + high) / (second - high)
            high += 1
            values[unsigned(here + high)] = value
            mass, moment, square = (
                mass + value,
                moment + value * (high - mode),
                square + value * (high - mode) ** 2,
            )
        value = 1.0
        while low > 0 and value > _NEGLIGIBLE:
            low -= 1
            value *= (second - low) / (ratios[unsigned(start + low)] * x * (first + low))
            values[unsigned(here + low)] = value
            mass, moment, square = (
                mass + value,
                moment + value * (low - mode),
                square + value * (low - mode) ** 2,
            )
        spans[cell, 0], spans[cell, 1], spans[cell, 2], masses[cell] = low, mode, high, mass
        mean += mode + moment / mass
        variance += max(square / mass - (moment / mass) ** 2, 0.0)
    return mean, variance


@subkernel
def _centre(row: Row, bands: Bands, total: int, mean: float) -> tuple[float, float, float]:
    """The x that equals (A2 + c - m) / (A1 + m) at the tilted mean m, nearly; that mean; and its variance."""
    first, second = row[4][0], row[4][1] + total
    low, high = math.log(row[4][1] / (first + total)), math.log(second / first)
    log_x = math.log((second - mean) / (first + mean))
    for attempt in range(200):
        x = math.exp(log_x)
        mean, variance = _tilt(row, bands, x)
        miss = log_x - math.log((second - mean) / (first + mean))
        step = miss / (1 + variance * (1 / (first + mean) + 1 / (second - mean)))
        if abs(step) * max(math.sqrt(variance), 1) < 0.5:
            break
        low, high = (low, log_x) if miss > 0 else (log_x, high)
        # Newton's steps can circle where the mean is nearly a step function.
        log_x = log_x - step if low < log_x - step < high and attempt % 4 < 3 else (low + high) / 2
    return x, mean, variance


@subkernel
def lay_out(row: Row, bands: Bands, guess: float) -> tuple[float, int, int, int]:
    """Fill the bands, from a guess of m.

    Gives the log of what they were divided by; the length of the last band; how far its first m lies above
    the sum of the cells' lowest k; and an odd period that is long enough for nothing to wrap around.
    """
    starts, _, logs, alpha, strength = row
    _, spans, masses, weights = bands
    total = starts[-1] - starts[0] - len(alpha)
    x, mean, variance = _centre(row, bands, total, guess)
    log_scale, lowest, highest, modes, widest = 0.0, 0, 0, 0, 0
    for cell in range(len(alpha)):
        low, mode, high = spans[cell, 0], spans[cell, 1], spans[cell, 2]
        rest = starts[cell + 1] - starts[cell] - 1 - mode
        log_scale += logs[starts[cell] + mode] + math.log(masses[cell])
        log_scale += log_rising(alpha[cell, 0], float(mode)) + log_rising(alpha[cell, 1], float(rest))
        lowest, highest, modes = lowest + low, highest + high, modes + mode
        widest = max(widest, high - mode, mode - low)

    reach = 7 * math.sqrt(variance) + widest + 10
    bottom, top = max(lowest, int(mean - reach)), min(highest, int(mean + reach) + 1)
    first, second = strength[0], strength[1] + total - 1
    low = high = peak = int(min(max((second - x * first) / (1 + x) + 1, bottom), top))
    weights[peak - bottom] = 1.0
    while high < top and weights[high - bottom] > _NEGLIGIBLE:
        weights[high + 1 - bottom] = weights[high - bottom] * (second - high) / (x * (first + high))
        high += 1
    while low > bottom and weights[low - bottom] > _NEGLIGIBLE:
        low -= 1
        weights[low - bottom] = weights[low + 1 - bottom] * x * (first + low) / (second - low)
    for m in range(low, high + 1):
        weights[m - low] = weights[m - bottom]
    log_scale += (modes - peak) * math.log(x)
    log_scale -= log_rising(strength[0], float(peak)) + log_rising(strength[1], float(total - peak))
    return log_scale, high - low + 1, low - lowest, (max(top - low, high - bottom) + 1) | 1


@subkernel
def _transform(values: Floats, start: int, length: int, waves: Floats, lanes: int) -> None:
    """The polynomial with these coefficients at the lanes' roots z, by Horner's rule in z^4.

    Rows 0 to 7 of `waves` are the real and imaginary parts of z to z^4. Rows 8 and 9 take the result.
    """
    for lane in range(lanes):
        waves[8, lane] = waves[9, lane] = 0.0
    for k in range((length - 1) // 4 * 4, -1, -4):
        a = values[unsigned(start + k)]
        b = values[unsigned(start + k + 1)] if k + 1 < length else 0.0
        c = values[unsigned(start + k + 2)] if k + 2 < length else 0.0
        d = values[unsigned(start + k + 3)] if k + 3 < length else 0.0
        for lane in range(lanes):
            real, imaginary = waves[8, lane], waves[9, lane]
            new_real = a + b * waves[0, lane] + c * waves[2, lane] + d * waves[4, lane]
            new_imaginary = b * waves[1, lane] + c * waves[3, lane] + d * waves[5, lane]
            waves[8, lane] = new_real + real * waves[6, lane] - imaginary * waves[7, lane]
            waves[9, lane] = new_imaginary + real * waves[7, lane] + imaginary * waves[6, lane]


@subkernel
def root(turns: int, period: int) -> complex:
    angle = 2 * math.pi * (turns % period) / period
    return complex(math.cos(angle), math.sin(angle))


@subkernel
def spectrum(
    row: Row, bands: Bands, layout: tuple[float, int, int, int], first: int, factors: Floats
) -> tuple[float, bool]:
    """The part of the sum that the frequencies from `first` on carry, and whether any higher ones matter.

    If `factors` has room, it takes the terms' factors: one row per cell, and a last one for w.
    """
    starts, cells = row[0], len(row[3])
    values, spans, masses, weights = bands
    _, length, shift, period = layout
    lanes = min(LANES, period // 2 + 1 - first)
    # A fixed width lets the compiler see that the rows do not overlap.
    waves = np.empty((12, LANES))
    z, turn = root(first, period), root(1, period)
    for lane in range(lanes):
        power = z
        for part in range(0, 8, 2):
            waves[part, lane], waves[part + 1, lane] = power.real, power.imag
            power *= z
        z *= turn

    _transform(weights, np.int64(0), length, waves, lanes)
    z, turn = root(first * shift, period), root(shift, period)
    for lane in range(lanes):
        # Each frequency but the first stands for its mirror image too.
        term = z * complex(waves[8, lane], waves[9, lane]) * ((2 if first + lane else 1) / period)
        waves[10, lane], waves[11, lane] = term.real, -term.imag
        z *= turn
        if len(factors):
            factors[cells, lane] = term.conjugate()
    for cell in range(cells):
        low, high, scale = spans[cell, 0], spans[cell, 2], 1 / masses[cell]
        _transform(values, starts[cell] - starts[0] + low, high - low + 1, waves, lanes)
        for lane in range(lanes):
            real, imaginary = waves[10, lane] * scale, waves[11, lane] * scale
            waves[10, lane] = real * waves[8, lane] - imaginary * waves[9, lane]
            waves[11, lane] = real * waves[9, lane] + imaginary * waves[8, lane]
        for lane in range(lanes if len(factors) else 0):
            factors[cell, lane] = complex(waves[8, lane], waves[9, lane]) * scale

    part_sum = last = 0.0
    for lane in range(lanes):
        part_sum += waves[10, lane]
        last += (abs(waves[10, lane]) + abs(waves[11, lane])) * (lane >= lanes - 6)
    return part_sum, first + lanes <= period // 2 and last * period > 1e-11 * length


@fastmath_kernel
def exact_rows(
    ends: Indices,
    starts: Indices,
    ratios: Floats,
    logs: Floats,
    alpha: Floats,
    strength: Floats,
    guess: Floats,
) -> Floats:
    """The log evidence of each row. Its cells are ends[row] to ends[row + 1]."""
    starts, ratios, logs, alpha, strength = borrowed((starts, ratios, logs, alpha, strength))
    evidence, bands, none = np.empty(len(guess)), make_bands(starts, ends), np.empty((0, 0), np.complex128)
    for r in range(len(guess)):
        row = starts[ends[r] : ends[r + 1] + 1], ratios, logs, alpha[ends[r] : ends[r + 1]], strength[r]
        layout = lay_out(row, bands, guess[r])
        total, first, more = 0.0, np.int64(0), True  # A plain 0 would have `spectrum` compiled twice.
        while more:
            part, more = spectrum(row, bands, layout, first, none)
            total, first = total + part, first + LANES
        evidence[r] = layout[0] + math.log(total)
    return evidence
