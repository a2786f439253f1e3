"""What a belief with parameters works out anew for each of their values."""

import math

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import fastmath_kernel, subkernel, unsigned
from trailwise.geo.vectorised import exponentiate


@subkernel
def _log_weights(table: Floats, slopes: Floats, floors: Floats, start: int, stop: int) -> Floats:
    """table[0] + the sum of slopes[k] * table[k + 1], or -inf where one of those is below its floor."""
    logs = table[0, start:stop].copy()
    for k in range(len(slopes)):
        feature, slope, floor = table[k + 1, start:stop], slopes[k], floors[k]
        for i in range(unsigned(len(logs))):
            logs[i] += slope * feature[i] if feature[i] >= floor else -np.inf
    return logs


@fastmath_kernel
def log_linear_sums(table: Floats, slopes: Floats, floors: Floats, ends: Indices) -> Floats:
    """The logarithm of each row's sum of weights. Row r has the table's columns ends[r] to ends[r + 1]."""
    weights, sums = _log_weights(table, slopes, floors, ends[0], ends[-1]), np.empty(len(ends) - 1)
    exponentiate(weights)
    for row in range(len(sums)):
        total, top = 0.0, 0.0
        for i in range(unsigned(ends[row] - ends[0]), unsigned(ends[row + 1] - ends[0])):
            total += weights[i]
        if not 1e-200 < total < 1e200:
            logs, total, top = _log_weights(table, slopes, floors, ends[row], ends[row + 1]), 0.0, -1e308
            for log in logs:
                top = max(top, log)
            for log in logs:
                total += math.exp(log - top)
        sums[row] = top + math.log(total) if total else -np.inf
    return sums


@fastmath_kernel
def log_linear_shares(
    table: Floats, slopes: Floats, floors: Floats, ends: Indices, log_sums: Floats, phi: Floats
) -> None:
    """Write each cell's weight over its row's sum into phi."""
    logs = _log_weights(table, slopes, floors, ends[0], ends[-1])
    for row in range(len(log_sums)):
        shift = log_sums[row] if log_sums[row] > -np.inf else 0.0
        for i in range(unsigned(ends[row] - ends[0]), unsigned(ends[row + 1] - ends[0])):
            logs[i] -= shift
    exponentiate(logs)
    for i in range(len(logs)):
        phi[ends[0] + i] = min(logs[i], 1.0)


@fastmath_kernel
def add_share(phi: Floats, part: Floats, shares: Floats, ends: Indices) -> None:
    """phi += part, with each row of that multiplied by its share."""
    for row in range(len(shares)):
        share = shares[row]
        for i in range(unsigned(ends[row]), unsigned(ends[row + 1])):
            phi[i] += share * part[i]
