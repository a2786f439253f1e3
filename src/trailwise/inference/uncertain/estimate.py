"""An unbiased estimate of a row's evidence for any number of groups, by sequential Monte Carlo."""

import math

import numpy as np

from trailwise.arrays import Floats, Indices, Words
from trailwise.engines.compiling import borrowed, fastmath_kernel, subkernel
from trailwise.inference.uncertain.centring import pooled
from trailwise.inference.uncertain.large_cells import draw_large_cells, log_gamma_density, log_gamma_peak
from trailwise.inference.uncertain.listed_cells import draw_listed_cells, weigh_outcomes
from trailwise.inference.uncertain.particles import Particles, make_particles, reweigh
from trailwise.inference.uncertain.rows import Centre, Row, Rows, row_of
from trailwise.inference.uncertain.small_cells import draw_small_cells

REPLICATES = 16
_ABREAST = 512  # Particles. Shorter loops spend their time on starting, and longer ones leave the cache.


@subkernel
def weigh_pool(row: Row, centre: Centre, particles: Particles) -> float:
    """The last step, once all cells are drawn. Gives the log of the weights' common factor."""
    taken, tau, state, log_factor = centre.taken, centre.tau, particles.state, 0.0
    # The pool's lambda is Gamma(its alpha + m), and has to come out as what the large cells left of tau.
    pool, expected, groups = pooled(row, row.alpha), pooled(row, taken), len(tau)
    logs, table = np.empty(state.shape[1]), np.zeros(row.small + 1)
    for i in range(len(logs)):
        logs[i] = -state[-1, i]
    for g in range(groups):
        shape, strength, total = pool[g] + row.rest[g], row.rest[g], 0.0
        for m in range(row.small):
            table[m + 1] = table[m] + math.log(tau[g] / (shape + m))
        for i in range(len(logs)):
            logs[i] += table[int(state[g, i])]
        if not len(row.large):
            continue
        for cell in range(len(taken)):
            strength, total = strength + row.alpha[cell, g], total + taken[cell, g]
        log_factor -= log_gamma_peak(strength) + log_gamma_density(strength, total)
        if shape > 0:
            log_factor += log_gamma_peak(shape)
            for i in range(len(logs)):
                excess = expected[g] - state[groups + g, i]
                logs[i] += log_gamma_density(shape, excess)
                logs[i] += state[g, i] * math.log(max((shape + excess) / tau[g], 1e-300))
    return float(log_factor + reweigh(particles, logs))


@subkernel
def _moments(values: Floats) -> tuple[float, float]:
    mean = square = 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        square += (value - mean) ** 2
    return mean, square / (len(values) - 1) if mean > -np.inf else np.inf


@subkernel
def _log_mean(estimates: Floats) -> tuple[float, float]:
    """The log of the replicates' mean, and its variance."""
    top, alive, scaled = -np.inf, 0, np.empty(REPLICATES)
    for estimate in estimates:
        if estimate > -np.inf:
            top, estimates[alive], alive = max(top, estimate), estimate, alive + 1
    if alive < REPLICATES // 4:
        return top, np.inf
    for replicate in range(REPLICATES):
        scaled[replicate] = math.exp(estimates[replicate] - top) if replicate < alive else 0.0
    mean, variance = _moments(scaled)
    variance /= REPLICATES * mean * mean
    if variance > 0.25:
        # One replicate dwarfs the others, so the mean cannot tell its own error, and is likely to fall short.
        return top + math.log(mean), max(variance, _moments(estimates[:alive])[1])
    # The log of a mean falls short by half its variance, which would add up over many rows.
    return top + math.log(mean) + variance / 2, variance


@fastmath_kernel
def estimate_rows(
    rows: Rows,
    centres: Centre,
    chosen: Indices,
    sizes: Indices,
    streams: Words,
    found: Floats,
    drifts: Floats,
) -> None:
    """Run each chosen row, with so many particles in each replicate.

    `found` takes its log evidence, the variance of that, and the variance of one replicate's logarithm.
    """
    rows, centres, (streams,) = borrowed(rows), borrowed(centres), borrowed((streams,))
    estimates = np.empty(REPLICATES)
    for r in chosen:
        (row, centre), size = row_of(rows, centres, r), sizes[r]
        together = min(max(_ABREAST // size, 1), REPLICATES)
        sums, listed_factor = weigh_outcomes(row, centre)
        for first in range(0, REPLICATES, together):
            particles = make_particles(row, together, size, False, streams[r:])
            draw_listed_cells(row, centre, sums, particles)
            log_factor = listed_factor + draw_small_cells(row, centre, particles)
            log_factor += draw_large_cells(row, centre, particles) if len(row.large) else 0.0
            log_factor += weigh_pool(row, centre, particles)
            for g in range(drifts.shape[1]):
                drifts[r, g] += particles.drift[g] * together / REPLICATES
            for replicate in range(together):
                total = 0.0
                for i in range(size):
                    total += particles.weights[replicate, i]
                estimates[first + replicate] = log_factor + math.log(total / size)
        found[r, 2] = _moments(estimates)[1]
        found[r, 0], found[r, 1] = _log_mean(estimates)
