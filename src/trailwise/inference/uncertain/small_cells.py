"""Small cells that are not listed: draw each transition's group from a Polya urn that looks ahead.

Given tau, the cells of a row are independent. A transition that joins group g weighs
gamma[g] (alpha[g] + k[g]) / tau[g], where k counts the cell's earlier ones. The draw also counts what the
cell's later transitions will add, as far as they tell the groups apart.
"""

import math

import numpy as np

from trailwise.arrays import Floats
from trailwise.engines.compiling import subkernel, unsigned
from trailwise.inference.uncertain.centring import responsibilities
from trailwise.inference.uncertain.particles import Particles, fill_uniform, renew, weighted_mean
from trailwise.inference.uncertain.rows import Centre, Row


@subkernel
def _add_pull(shares: Floats, middle: Floats, times: float, ahead: Floats) -> None:
    """Add the pseudo-counts that match a transition's pull on an urn, in direction and in strength."""
    mass = contrast = 0.0
    for g in range(len(ahead)):
        mass += middle[g]
        contrast += shares[g] ** 2 / middle[g]
    information = min((contrast * mass - 1) / (len(ahead) - 1), 1.0)
    for g in range(len(ahead)):
        ahead[g] += times * (shares[g] - middle[g] / mass * (1 - information))


@subkernel
def draw_small_cells(row: Row, centre: Centre, particles: Particles) -> float:
    """Count each particle's transitions per group in its state. Gives the log of the common factor."""
    taken, theta, tau, lean = centre
    ends, gamma, counts, alpha, _, large = row[:6]
    weights, state, history, stream = (
        particles.weights.reshape(-1),
        particles.state,
        particles.groups,
        particles.stream,
    )
    groups, size = len(tau), len(weights)
    urn, bounds = np.empty((groups, size)), np.zeros((groups + 1, size))
    points, own, held, pulled = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    tilts, rates, middle, shares = np.empty(groups), np.empty(groups), np.empty(groups), np.empty(groups)
    is_large, line, log_factor = np.zeros(len(alpha), np.bool_), 0, 0.0
    ahead, generator = np.empty(groups), unsigned(1)
    for g in range(groups):
        tilts[g] = math.exp(lean[g]) / tau[g]
    for cell in large:
        is_large[cell] = True
    for cell in range(len(alpha)):
        if is_large[cell] or row.law_ends[cell + 1] > row.law_ends[cell]:
            continue
        for i in range(size):
            own[i] = 1.0
        for g in range(groups):
            ahead[g], middle[g] = 0.0, theta[cell, g] * tau[g]
            for i in range(size):
                urn[g, i] = 0.0
        for entry in range(ends[cell], ends[cell + 1]):
            responsibilities(gamma, entry, theta, cell, shares)
            _add_pull(shares, middle, counts[entry], ahead)
        first_line = line
        for entry in range(ends[cell], ends[cell + 1]):
            probability = responsibilities(gamma, entry, theta, cell, shares)
            log_factor += counts[entry] * math.log(probability)
            for g in range(groups):
                rates[g] = gamma[entry, g] * tilts[g] / probability
            for _copy in range(int(counts[entry])):
                _add_pull(shares, middle, -1.0, ahead)
                for g in range(groups):
                    rate, prior, pull = rates[g], alpha[cell, g], ahead[g]
                    below, above, drawn = bounds[g], bounds[g + 1], urn[g]
                    for i in range(size):
                        above[i] = below[i] + rate * max(prior + drawn[i] + pull, 0.3 * (prior + drawn[i]))
                generator = fill_uniform(stream, particles.weights.shape[1], generator, points)
                for i in range(size):
                    points[i] *= bounds[groups, i]
                    held[i] = pulled[i] = 0.0
                for g in range(groups):
                    prior, pull = alpha[cell, g], ahead[g]
                    below, above, drawn = bounds[g], bounds[g + 1], urn[g]
                    for i in range(size):
                        joins = np.float64((below[i] < points[i]) & (points[i] <= above[i]))
                        held[i] += joins * (prior + drawn[i])
                        pulled[i] += joins * pull
                        drawn[i] += joins
                    for i in range(size if len(history) else 0):
                        history[line, i] = g if below[i] < points[i] <= above[i] else history[line, i]
                for i in range(size):
                    own[i] *= bounds[groups, i] * held[i] / max(held[i] + pulled[i], 0.3 * held[i])
                line += 1
        for i in range(size):
            weights[i] *= own[i]
        for g in range(groups):
            particles.drift[g] += weighted_mean(urn[g], own) - taken[cell, g]
            for i in range(size):
                state[g, i] += urn[g, i]
        # A lone transition weighs the same for all particles.
        if line - first_line > 1 or cell % 16 == 15:
            log_factor += renew(particles)
    for g in range(groups):
        for i in range(size):
            state[-1, i] += lean[g] * state[g, i]
    return log_factor
