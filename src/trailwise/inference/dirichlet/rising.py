"""Log rising factorials, R(a, m) = log(a (a + 1) ... (a + m - 1)), which all evidence is a sum of.

R is lgamma(a + m) - lgamma(a), but that difference is slow, and cancels when a is large. Here small counts
are multiplied out, and large ones subtract Stirling's series term by term. Every loop over cells is free of
branches and calls, so that it compiles to vector instructions.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from trailwise.arrays import Floats
from trailwise.engines.compiling import fastmath_kernel, subkernel, unsigned
from trailwise.engines.lanes import WIDTH, load, scaled, store

LARGEST_KAPPA = 1e30  # Eight factors of this size still fit in a float.
_HEAD = WIDTH  # A count's first factors are multiplied out, which leaves Stirling's series good to 1e-11.
_LARGE = 2 * _HEAD  # Stands for any count past the head.
_CHUNK = 2016  # Cells laid out at a time: so many numbers below root 2 multiply without overflow.
_BATCH = 4096  # Factors multiplied at a time: they fit the first cache.
_TALLIED = 512  # Row totals below this are counted in a histogram.
_LOG_2 = math.log(2)
_ONE = int(np.float64(1).view(np.int64))
_ROOT_TWO = int(np.float64(math.sqrt(2)).view(np.int64))
# 2 atanh(s) = s (2 + u P(u)) with u = s^2. These five coefficients of P do the work of eight of Taylor's.
_SERIES: Any = tuple(
    Chebyshev.cast(Polynomial(2 / np.arange(3, 30, 2)), [0, 0.04]).truncate(5).convert(kind=Polynomial).coef
)


@subkernel
def _nearest_octave(top: float, bottom: float) -> tuple[float, float]:
    """The whole k that brings bottom * 2^k closest to top, and that product."""
    bits = np.float64(bottom).view(np.int64)
    octaves = (np.float64(top).view(np.int64) - bits + (_ONE + (1 << 52) - _ROOT_TWO)) >> 52
    return float(np.int32(octaves)), np.int64(bits + (octaves << 52)).view(np.float64)


@subkernel
def _log_of_ratio(s: float) -> float:
    """log((1 + s) / (1 - s)), for |s| < 0.2."""
    u = s * s
    series = _SERIES[0] + u * (_SERIES[1] + u * (_SERIES[2] + u * (_SERIES[3] + u * _SERIES[4])))
    return float(s * (2 + u * series))


@subkernel
def inlined_log(x: float) -> float:
    """Of a positive, normal number. Unlike `math.log`, it lets a loop compile to vector instructions."""
    octaves, power = _nearest_octave(x, 1.0)
    return float(octaves * _LOG_2 + _log_of_ratio((x - power) / (x + power)))


@subkernel
def _stirling_remainder(inverse: float) -> float:
    u = inverse * inverse
    return inverse * (1 / 24 - u * (7 / 2880 - u * (31 / 40320 - u * (127 / 215040))))


@subkernel
def _stirling(a: float, m: float) -> float:
    """R(a, m), for a > 8. The series is that of lgamma(z + 1/2)."""
    low = a - 0.5
    high = low + m
    doublings, doubled = _nearest_octave(high, low)
    excess = m if doublings == 0 else high - doubled
    log_growth = doublings * _LOG_2 + _log_of_ratio(excess / (high + doubled))
    inverse = 1 / (low * high)
    remainder = _stirling_remainder(high * inverse) - _stirling_remainder(low * inverse)
    return float(m * (inlined_log(high) - 1) + low * log_growth + remainder)


@fastmath_kernel
def log_rising(a: float, m: float) -> float:
    """R(a, m), for a >= 1 and a whole m >= 0."""
    product = 1.0
    for t in range(int(min(m, _HEAD))):
        product *= a + t
    return math.log(product) + (_stirling(a + _HEAD, m - _HEAD) if m > _HEAD else 0.0)


@fastmath_kernel
def log_rising_each(a: Floats, m: Floats) -> Floats:
    """R(a[i], m[i]) for each i."""
    terms = np.empty(len(a))
    for i in range(len(a)):
        terms[i] = log_rising(a[i], m[i])
    return terms


@subkernel
def _times(mantissa: float, exponent: int, factor: float) -> tuple[float, int]:
    """mantissa * 2^exponent * factor, in that form. The mantissa changes by at most root 2."""
    bits = np.float64(factor).view(np.int64)
    octaves = (bits + ((1 << 52) - _ROOT_TWO)) >> 52
    return mantissa * np.int64(bits - (octaves << 52)).view(np.float64), exponent + int(octaves)


@subkernel
def _log_product(x: Floats, kappa: float) -> float:
    """The sum of log(1 + kappa * x), with one logarithm in all. The length of x is a multiple of 8."""
    lanes = unsigned(len(x) // 8)
    mantissa, exponent = 1.0, 0
    for i in range(lanes):
        product = 1.0
        for part in range(unsigned(8)):
            product *= 1 + kappa * x[part * lanes + i]
        mantissa, exponent = _times(mantissa, exponent, product)
    return math.log(mantissa) + exponent * _LOG_2


@subkernel
def _large_sum(base: float, phi: Floats, tails: Floats, cells: int, kappa: float) -> float:
    """The sum of R(base + kappa * phi, 8 + tails)."""
    total, mantissa, exponent = 0.0, 1.0, 0
    for i in range(cells):
        a = base + kappa * phi[i]
        q = a * (a + 7)  # Paired from the outside in, the eight factors give q plus a constant.
        mantissa, exponent = _times(mantissa, exponent, q * (q + 12) * ((q + 6) * (q + 10)))
    for i in range(cells):
        total += _stirling(base + _HEAD + kappa * phi[i], tails[i])
    return total + math.log(mantissa) + exponent * _LOG_2


@fastmath_kernel
def log_rising_sums(base: float, phi: Floats, counts: Floats, kappas: Floats) -> Floats:
    """For each kappa, the sum of R(base + kappa * phi[i], counts[i]).

    Factor t of a small count is (base + t) * (1 + kappa * x), with x = phi / (base + t). The x do not
    depend on kappa, so they are laid out once per chunk of cells and shared by all kappas.
    """
    inverses, heads = np.empty(_HEAD), np.zeros(_HEAD + 1)
    for t in range(_HEAD):
        inverses[t], heads[t + 1] = 1 / (base + t), heads[t] + math.log(base + t)
    steps, sums, x = load(inverses, 0), np.zeros(len(kappas)), np.empty(_HEAD * _CHUNK + 64)
    lengths, longer = np.empty(_CHUNK, np.uint32), np.empty(_CHUNK, np.uint32)
    tail_phi, tails = np.empty(_CHUNK + 16), np.empty(_CHUNK + 16)
    for start in range(0, len(phi), _CHUNK):
        weights, own = phi[start : start + _CHUNK], counts[start : start + _CHUNK]
        for i in range(len(own)):
            lengths[i] = np.int32(own[i] if own[i] <= _HEAD else float(_LARGE))
        # Each cell writes all that it might need, and the next one overwrites what it did not.
        factors, large, constant = unsigned(0), unsigned(0), 0.0
        for i in range(unsigned(len(own))):
            is_large, head = divmod(unsigned(lengths[i]), unsigned(_LARGE))
            store(x, factors, scaled(steps, weights[i]))
            longer[large] = i
            factors += head
            large += is_large
            constant += heads[head]
        for i in range(large):
            tail_phi[i], tails[i] = weights[longer[i]], own[longer[i]] - _HEAD

        # Pad with terms that add up to zero, so that the vector loops have no scalar remainder.
        size, cells = np.int64(factors), np.int64(large)
        while size % 64:
            x[size] = 0
            size += 1
        while cells % 16:
            tail_phi[cells], tails[cells] = 0, 0
            constant -= heads[_HEAD]
            cells += 1
        for batch in range(0, size, _BATCH):
            part = x[batch : min(batch + _BATCH, size)]
            for k, kappa in enumerate(kappas):
                sums[k] += _log_product(part, kappa)
        for k, kappa in enumerate(kappas):
            sums[k] += constant + _large_sum(base, tail_phi, tails, cells, kappa)
    return sums


@subkernel
def _row_rising_sums(n: float, strengths: Floats, totals: Floats, kappas: Floats) -> Floats:
    """`log_rising_sums` for rows, whose strengths are mostly 1: equal small totals are worked out once."""
    tally, others, longest = np.zeros(_TALLIED), 0, 0
    other_strengths, other_totals = np.empty(len(totals)), np.empty(len(totals))
    for i in range(len(totals)):
        usual = (strengths[i] == 1) & (totals[i] < _TALLIED)
        total = np.int64(totals[i]) * usual
        tally[unsigned(total)] += 1
        longest = max(longest, int(total))
        other_strengths[unsigned(others)], other_totals[unsigned(others)] = strengths[i], totals[i]
        others += not usual
    sums: Floats = log_rising_sums(n, other_strengths[:others], other_totals[:others], kappas)
    # Now tally[t] becomes the number of rows that have the factor n + kappa + t - 1.
    for t in range(longest - 1, 0, -1):
        tally[t] += tally[t + 1]
    for k, kappa in enumerate(kappas):
        logs = 0.0
        for t in range(longest):
            logs += tally[t + 1] * inlined_log(n + kappa + t)
        sums[k] += logs
    return sums


@fastmath_kernel
def chain_evidence(
    phi: Floats, counts: Floats, n: float, strengths: Floats, totals: Floats, kappas: Floats
) -> Floats:
    """For each kappa: the cells' R(1 + kappa * phi, count) less the rows' R(n + kappa * strength, total)."""
    sums: Floats = log_rising_sums(1.0, phi, counts, kappas)
    for k, row_terms in enumerate(_row_rising_sums(n, strengths, totals, kappas)):
        sums[k] -= row_terms
    return sums
