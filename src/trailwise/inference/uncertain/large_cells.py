"""Large cells: draw theta itself, at a cost that does not grow with the counts.

A Dirichlet is independent Gamma variables lambda, given that they add up to tau; theta = lambda / tau. Each
large cell's lambda is drawn from a Student approximation of its posterior, given what the cells before it
have used up. The pool of all other cells takes what is left, or else the last cell does.

A particle's state holds, per group: m, its small cells' transitions; then how much more lambda than at the
centre its large cells have used; and last, the log of how promising it looked at its latest step.
"""

import math

import numpy as np

from trailwise.arrays import Floats
from trailwise.engines.compiling import subkernel, unsigned
from trailwise.engines.splitmix import scramble
from trailwise.inference.dirichlet.rising import inlined_log
from trailwise.inference.uncertain.centring import (
    add_spread,
    cholesky,
    curvature,
    inverse,
    pooled,
    responsibilities,
)
from trailwise.inference.uncertain.particles import Particles, renew, reweigh, weighted_mean
from trailwise.inference.uncertain.rows import Centre, Row

_PROMISE_TAIL = 10.0  # Degrees of freedom of the look-ahead.


@subkernel
def _log1p(x: float) -> float:
    """In vector instructions. It stops falling at -690, which no weight survives."""
    s = x / (2 + x)
    u = s * s
    small = s * (2 + u * (2 / 3 + u * (2 / 5 + u * (2 / 7))))
    large: float = inlined_log(max(1 + x, 1e-300))
    return small if u < 1e-4 else large


@subkernel
def log_gamma_density(shape: float, excess: float) -> float:
    """Of a Gamma(shape) variable at shape + excess, less its value at shape."""
    density: float = (shape - 1) * _log1p(excess / shape) - excess
    return density if shape + excess > 0 else -np.inf


@subkernel
def log_gamma_peak(shape: float) -> float:
    """The log density of a Gamma(shape) variable at shape."""
    if shape > 1e4:
        return -0.5 * math.log(2 * math.pi * shape) - 1 / (12 * shape)
    return (shape - 1) * math.log(shape) - shape - math.lgamma(shape)


@subkernel
def _add_scaled(into: Floats, factor: float, values: Floats) -> None:
    for i in range(len(into)):
        into[i] += factor * values[i]


@subkernel
def _used(state: Floats, expected: Floats) -> Floats:
    """Groups by particles: how much more than at the centre the cells so far have used."""
    used = np.empty((len(expected), state.shape[1]))
    for g in range(len(used)):
        small, large, mean, own = state[g], state[len(used) + g], expected[g], used[g]
        for i in range(len(own)):
            own[i] = small[i] - mean + large[i]
    return used


@subkernel
def _add_log_likelihood(row: Row, theta: Floats, cell: int, changes: Floats, logs: Floats) -> float:
    """Of a cell's transitions at theta * (1 + changes). The part that is common to all is given instead."""
    ends, gamma, counts = row.ends, row.gamma, row.counts
    shares, factors, products = np.empty(len(changes)), np.empty(len(logs)), np.ones(len(logs))
    common, held = 0.0, 0
    for entry in range(ends[cell], ends[cell + 1]):
        common += counts[entry] * math.log(responsibilities(gamma, entry, theta, cell, shares))
        for i in range(len(logs)):
            factors[i] = shares[0] * changes[0, i]
        for g in range(1, len(shares)):
            _add_scaled(factors, shares[g], changes[g])
        if counts[entry] > 16:
            for i in range(len(logs)):
                logs[i] += counts[entry] * _log1p(factors[i])
        else:
            for _ in range(int(counts[entry])):
                held += 1
                for i in range(len(logs)):
                    products[i] *= 1 + factors[i]
        if held >= 48 or entry == ends[cell + 1] - 1:
            for i in range(len(logs)):
                logs[i] += inlined_log(max(products[i], 1e-300))
                products[i] = 1.0
            held = 0
    return common


@subkernel
def _look_ahead(state: Floats, expected: Floats, precision: Floats, lean: Floats, logs: Floats) -> None:
    """Weigh each particle by how well the cells still to come can make up for what it has used."""
    groups, used = len(expected), _used(state, expected)
    distances, promises = np.zeros(len(logs)), np.zeros(len(logs))
    for g in range(groups):
        _add_scaled(promises, lean[g], used[g])
        for h in range(groups):
            factor, one, other = precision[g, h], used[g], used[h]
            for i in range(len(logs)):
                distances[i] += factor * one[i] * other[i]
    before = state[-1]
    for i in range(len(logs)):
        promise = promises[i] - (_PROMISE_TAIL + groups) / 2 * _log1p(max(distances[i], 0.0) / _PROMISE_TAIL)
        logs[i] += promise - before[i]
        before[i] = promise


@subkernel
def _propose(
    own: Floats,
    later: Floats,
    alpha: Floats,
    middle: Floats,
    expected: Floats,
    state: Floats,
    changes: Floats,
    logs: Floats,
) -> None:
    """Fill in lambda / middle - 1, and the log of one over its density.

    `own` is the precision of those changes, and `later` that of all the lambda still to come.
    """
    groups = len(middle)
    joint, pull = np.empty((groups, groups)), np.zeros((groups, groups))
    for g in range(groups):
        for h in range(groups):
            joint[g, h] = own[g, h] + middle[g] * later[g, h] * middle[h]
    spread = inverse(joint)
    lower, widest, constant = cholesky(spread), 0.0, 0.0
    # Where the prior leads, lambda is nearly a Gamma variable, whose cube root is nearly normal.
    cubed = np.empty(groups, np.bool_)
    for g in range(groups):
        cubed[g] = joint[g, g] < 2 * alpha[g] + 2
        widest = max(widest, spread[g, g] * (0.1 if cubed[g] else 1.0), later[g, g])
        constant += math.log(lower[g, g] * middle[g])
        for h in range(groups):
            for k in range(groups):
                pull[g, h] += spread[g, k] * middle[k] * later[k, h]
    freedom = min(5 + 1 / widest, 100.0)
    constant += (
        math.lgamma(freedom / 2)
        - math.lgamma((freedom + groups) / 2)
        + groups / 2 * math.log(freedom * math.pi)
    )
    noise, used = np.empty((groups, len(logs))), _used(state, expected)
    for i in range(len(logs)):
        stretch, logs[i] = math.sqrt(freedom / np.random.chisquare(freedom)), 0.0  # noqa: NPY002
        for g in range(groups):
            noise[g, i], changes[g, i] = stretch * np.random.standard_normal(), 0.0  # noqa: NPY002
            logs[i] += noise[g, i] ** 2
    for i in range(len(logs)):
        logs[i] = constant + (freedom + groups) / 2 * _log1p(logs[i] / freedom)
    for g in range(groups):
        change, shift = changes[g], spread[g, g] / 3
        for h in range(groups):
            _add_scaled(change, lower[g, h], noise[h])
            _add_scaled(change, -pull[g, h], used[h])
        for i in range(len(logs) if cubed[g] else 0):
            third = max((change[i] - shift) / 3, -1.0)
            change[i] = third * (3 + third * (3 + third)) if third > -1 else -1.0
            logs[i] += 2 * _log1p(third)


@subkernel
def _take(alpha: float, taken: float, changes: Floats, used: Floats, logs: Floats) -> None:
    """Add one group's lambda to what is used, and its log prior. A particle whose lambda is negative dies."""
    for i in range(len(logs)):
        is_alive = changes[i] > -1
        change = changes[i] if is_alive else 0.0
        density = log_gamma_density(alpha, taken + (alpha + taken) * change)
        logs[i] += density if is_alive else -np.inf
        changes[i] = change
        used[i] += (alpha + taken) * change


@subkernel
def _add_drift(changes: Floats, middle: Floats, lean: Floats, logs: Floats, drift: Floats) -> None:
    """Add how far a cell's mean lambda lies from its centre, judged by the cell's own weights alone."""
    weights, top = logs.copy(), -1e300
    for g in range(len(lean)):
        _add_scaled(weights, lean[g] * middle[g], changes[g])
    for weight in weights:
        top = max(top, weight)
    for i in range(len(logs)):
        weights[i] = math.exp(weights[i] - top)
    for g in range(len(lean)):
        drift[g] += middle[g] * weighted_mean(changes[g], weights)


@subkernel
def draw_large_cells(row: Row, centre: Centre, particles: Particles) -> float:
    """Gives the log of the weights' common factor."""
    alpha, rest, large, (taken, theta, _, lean) = row.alpha, row.rest, row.large, centre
    state, history, groups, size = particles.state, particles.changes, len(rest), particles.weights.size
    np.random.seed(np.int64(scramble(particles.stream[0]) >> unsigned(33)))  # noqa: NPY002
    particles.stream[0] += unsigned(1)
    pool, expected = pooled(row, alpha), pooled(row, taken)
    # spreads[j] is the covariance of the lambda of large cells j, j + 1, ... and the pool, in all.
    owns, spreads = np.empty((len(large), groups, groups)), np.zeros((len(large) + 1, groups, groups))
    for g in range(groups):
        spreads[-1, g, g] = rest[g] + pool[g] + expected[g]
    for j in range(len(large) - 1, -1, -1):
        own = curvature(row, theta, large[j])
        for g in range(groups):
            for h in range(groups):
                owns[j, g, h], spreads[j, g, h] = own[g, h], spreads[j + 1, g, h]
        add_spread(own, centre, large[j], spreads[j])

    changes, logs, middle = np.empty((groups, size)), np.zeros(size), np.empty(groups)
    _look_ahead(state, expected, inverse(spreads[0]), lean, logs)
    log_factor = reweigh(particles, logs)
    for j, cell in enumerate(large):
        log_factor += renew(particles)
        for g in range(groups):
            middle[g] = alpha[cell, g] + taken[cell, g]
            log_factor += log_gamma_peak(alpha[cell, g])
        is_free = spreads[j + 1, 0, 0] > 0
        later = inverse(spreads[j + 1]) if is_free else spreads[j + 1]
        if is_free:
            _propose(owns[j], later, alpha[cell], middle, expected, state, changes, logs)
        for g in range(groups):
            for i in range(0 if is_free else size):
                changes[g, i], logs[i] = -state[groups + g, i] / middle[g], logs[i] if g else 0.0
            _take(alpha[cell, g], taken[cell, g], changes[g], state[groups + g], logs)
            for i in range(size if len(history) else 0):
                history[j * groups + g, i] = changes[g, i]
        log_factor += _add_log_likelihood(row, theta, cell, changes, logs)
        if is_free:
            _add_drift(changes, middle, lean, logs, particles.drift)
        _look_ahead(state, expected, later, lean, logs)
        log_factor += reweigh(particles, logs)
    return float(log_factor)
