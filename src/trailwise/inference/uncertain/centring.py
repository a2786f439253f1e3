"""Where the posterior of a row lies, which is where its draws are aimed.

The centre is the top of sum(alpha log theta) + sum(log(gamma . theta)), with each group's theta adding up to
one. That is concave. At the top, theta = (alpha + taken) / tau, where `taken` is how many of a cell's
transitions a group takes on average, and tau = A + the sum of `taken` over the row.
"""

import math

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.engines.compiling import borrowed, fastmath_kernel, subkernel
from trailwise.inference.uncertain.rows import Centre, Row, Rows, row_of


@subkernel
def responsibilities(gamma: Floats, entry: int, theta: Floats, cell: int, into: Floats) -> float:
    """Fill in how an entry's probability divides among the groups, and give that probability."""
    probability = 0.0
    for g in range(len(into)):
        into[g] = gamma[entry, g] * theta[cell, g]
        probability += into[g]
    for g in range(len(into)):
        into[g] /= probability
    return probability


@subkernel
def _normalise(row: Row, taken: Floats, theta: Floats, tau: Floats) -> None:
    alpha, rest = row.alpha, row.rest
    for g in range(len(tau)):
        tau[g] = rest[g]
        for cell in range(len(alpha)):
            tau[g] += alpha[cell, g] + taken[cell, g]
        for cell in range(len(alpha)):
            theta[cell, g] = (alpha[cell, g] + taken[cell, g]) / tau[g]


@subkernel
def _reassign(row: Row, theta: Floats, taken: Floats) -> float:
    """One step of expectation-maximisation. Gives how far it moved, in squared deviations."""
    ends, gamma, counts, alpha, rest = row[:5]
    shares, sums, moved = np.empty(len(rest)), np.zeros(len(rest)), 0.0
    for cell in range(len(alpha)):
        for entry in range(ends[cell], ends[cell + 1]):
            responsibilities(gamma, entry, theta, cell, shares)
            for g in range(len(rest)):
                sums[g] += counts[entry] * shares[g]
        for g in range(len(rest)):
            moved += (sums[g] - taken[cell, g]) ** 2 / (alpha[cell, g] + sums[g])
            taken[cell, g], sums[g] = sums[g], 0.0
    return moved


@subkernel
def curvature(row: Row, theta: Floats, cell: int) -> Floats:
    """The posterior precision of a cell's theta, in units of theta itself."""
    ends, gamma, counts, alpha, rest = row[:5]
    precision, shares = np.zeros((len(rest), len(rest))), np.empty(len(rest))
    for entry in range(ends[cell], ends[cell + 1]):
        responsibilities(gamma, entry, theta, cell, shares)
        for g in range(len(rest)):
            for h in range(len(rest)):
                precision[g, h] += counts[entry] * shares[g] * shares[h]
    for g in range(len(rest)):
        precision[g, g] += alpha[cell, g]
    return precision


@subkernel
def cholesky(matrix: Floats) -> Floats:
    """The lower triangle L with L L' = matrix. Rounding cannot make it fail, as it can LAPACK's."""
    lower = np.zeros(matrix.shape)
    for g in range(len(matrix)):
        for h in range(g + 1):
            left = matrix[g, h]
            for k in range(h):
                left -= lower[g, k] * lower[h, k]
            lower[g, h] = left / lower[h, h] if h < g else math.sqrt(max(left, 1e-15 * matrix[g, g]))
    return lower


@subkernel
def inverse(matrix: Floats) -> Floats:
    """Of a small positive definite matrix."""
    size, lower = len(matrix), cholesky(matrix)
    undone, result = np.zeros((size, size)), np.zeros((size, size))
    for g in range(size):
        for h in range(g + 1):
            left = 1.0 if g == h else 0.0
            for k in range(h, g):
                left -= lower[g, k] * undone[k, h]
            undone[g, h] = left / lower[g, g]
        for h in range(g + 1):
            for k in range(g + 1):
                result[h, k] += undone[g, h] * undone[g, k]
    return result


@subkernel
def pooled(row: Row, values: Floats) -> Floats:
    """Per group, the sum of some values over the cells that are not large."""
    sums, is_large = np.zeros(values.shape[1]), np.zeros(len(values), np.bool_)
    for cell in row.large:
        is_large[cell] = True
    for cell in range(len(values)):
        for g in range(len(sums)):
            sums[g] += 0.0 if is_large[cell] else values[cell, g]
    return sums


@subkernel
def _newton(row: Row, taken: Floats, theta: Floats, tau: Floats) -> float:
    """One damped step for the large cells, on whose flat ridges the other kind of step would crawl.

    All else moves as one pool. Gives how far the top was, in squared deviations.
    """
    ends, gamma, counts, alpha, rest, large = row[:6]
    groups, pool, more = len(rest), pooled(row, alpha), pooled(row, taken)
    spreads, coupling = np.empty((len(large), groups, groups)), np.zeros((groups, groups))
    for g in range(groups):
        pool[g] += rest[g] + more[g]
        coupling[g, g] = pool[g] / tau[g] ** 2
    for j, cell in enumerate(large):
        spread = inverse(curvature(row, theta, cell))
        for g in range(groups):
            for h in range(groups):
                spreads[j, g, h] = spread[g, h] * theta[cell, h]
                coupling[g, h] += theta[cell, g] * spreads[j, g, h]
    coupling, prices = inverse(coupling), np.zeros(groups)
    steps, length = np.ones((len(large) + 1, groups)), 1.0
    for g in range(groups):
        for h in range(groups):
            prices[g] += coupling[g, h]
    for g in range(groups):
        steps[-1, g] = (1 - prices[g] / tau[g]) * (pool[g] > 0)
        for j in range(len(large)):
            for h in range(groups):
                steps[j, g] -= spreads[j, g, h] * prices[h]
        for j in range(len(steps)):
            length = min(length, 0.9 / max(-steps[j, g], 0.9))

    shares, distance = np.empty(groups), 0.0
    for _ in range(30):
        gain = distance = 0.0
        for j in range(len(steps)):
            for g in range(groups):
                weight = alpha[large[j], g] if j < len(large) else pool[g]
                gain += weight * math.log1p(length * steps[j, g])
                distance += weight * steps[j, g] ** 2
        for j, cell in enumerate(large):
            for entry in range(ends[cell], ends[cell + 1]):
                responsibilities(gamma, entry, theta, cell, shares)
                change = 0.0
                for g in range(groups):
                    change += shares[g] * steps[j, g]
                gain += counts[entry] * math.log1p(length * change)
                distance += counts[entry] * change**2
        if distance < 0.2 or gain > 0.1 * length * distance:
            break
        length /= 2
    else:
        return 0.0  # Rounding hides whatever is left to gain.
    for g in range(groups):
        for cell in range(len(alpha)):
            theta[cell, g] *= 1 + length * steps[-1, g]
        for j, cell in enumerate(large):
            theta[cell, g] *= (1 + length * steps[j, g]) / (1 + length * steps[-1, g])
    return distance


@fastmath_kernel
def find_centres(rows: Rows, centres: Centre, start: int, stop: int) -> None:
    """From theta = 1 and nothing taken. Falling short of a centre costs draws, and never biases them."""
    rows, centres = borrowed(rows), borrowed(centres)
    for r in range(start, stop):
        row, (taken, theta, tau, _) = row_of(rows, centres, r)
        for step in range(61):
            distance = _newton(row, taken, theta, tau) if step and len(row.large) else 0.0
            moved = _reassign(row, theta, taken)
            _normalise(row, taken, theta, tau)
            if step and distance < 0.5 and moved < 0.002 * len(taken):
                break


@subkernel
def add_spread(precision: Floats, centre: Centre, cell: int, total: Floats) -> None:
    """Add the covariance of a cell's tau * theta, given its `curvature`."""
    _, theta, tau, _ = centre
    spread = inverse(precision)
    for g in range(len(tau)):
        for h in range(len(tau)):
            total[g, h] += spread[g, h] * theta[cell, g] * tau[g] * theta[cell, h] * tau[h]


@fastmath_kernel
def lean_against(rows: Rows, centres: Centre, chosen: Indices, drifts: Floats) -> None:
    """Change some rows' lean, so that the cells' means add up to their centres', which they missed.

    A skewed cell's mean is not its centre. Over hundreds of cells that carries all particles off together.
    """
    for r in chosen:
        (row, centre), drift, groups = row_of(rows, centres, r), drifts[r], drifts.shape[1]
        total, pool, more = np.zeros((groups, groups)), pooled(row, row.alpha), pooled(row, centre.taken)
        for cell in range(len(row.alpha)):
            add_spread(curvature(row, centre.theta, cell), centre, cell, total)
        for g in range(groups):
            total[g, g] += row.rest[g]
            drift[g] += (row.rest[g] + pool[g] + more[g]) * centre.lean[g]
        total = inverse(total)
        for g in range(groups):
            for h in range(groups):
                centre.lean[g] -= total[g, h] * drift[h]
