"""Each transition's group probabilities in an estimated row, from the histories of the particles."""

import numpy as np

from trailwise.arrays import Floats, Words
from trailwise.engines.compiling import borrowed, fastmath_kernel, subkernel
from trailwise.inference.uncertain.centring import pooled
from trailwise.inference.uncertain.estimate import weigh_pool
from trailwise.inference.uncertain.large_cells import draw_large_cells
from trailwise.inference.uncertain.particles import Particles, make_particles
from trailwise.inference.uncertain.rows import Centre, Row, Rows, row_of
from trailwise.inference.uncertain.small_cells import draw_small_cells

SIZE = 256  # Particles in a run.


@subkernel
def _add_shares(gamma: Floats, theta: Floats, weights: Floats, into: Floats) -> None:
    """Add the weighted sum, over the particles, of gamma * theta normalised."""
    scaled = np.zeros(len(weights))
    for g in range(len(gamma)):
        for i in range(len(weights)):
            scaled[i] += gamma[g] * theta[g, i]
    for i in range(len(weights)):
        scaled[i] = weights[i] / max(scaled[i], 1e-300)
    for g in range(len(gamma)):
        total = 0.0
        for i in range(len(weights)):
            total += theta[g, i] * scaled[i]
        into[g] += gamma[g] * total


@subkernel
def _add_particles(row: Row, centre: Centre, particles: Particles, posterior: Floats) -> None:
    """A transition's own draw is left out, and replaced by its probabilities given all the other draws."""
    (ends, gamma, counts, alpha, rest, large), (taken, theta, tau, _) = row[:6], centre
    weights, state, history, changes = (
        particles.weights[0],
        particles.state,
        particles.groups,
        particles.changes,
    )
    groups, size, total = len(tau), len(weights), 1e-300
    for weight in weights:
        total += weight
    for i in range(size):
        weights[i] /= total
    pool, expected, ranks = pooled(row, alpha), pooled(row, taken), np.zeros(len(alpha), np.int64)
    for j, cell in enumerate(large):
        ranks[cell] = j + 1
    drawn, urn, line = np.empty((groups, size)), np.empty((groups, size)), 0
    for cell in range(len(alpha)):
        if ranks[cell]:
            for g in range(groups):
                for i in range(size):
                    drawn[g, i] = theta[cell, g] * (1 + changes[(ranks[cell] - 1) * groups + g, i])
            for entry in range(ends[cell], ends[cell + 1]):
                _add_shares(gamma[entry], drawn, weights, posterior[entry])
            continue
        lines = 0
        for entry in range(ends[cell], ends[cell + 1]):
            lines += int(counts[entry])
        for g in range(groups):
            for i in range(size):
                urn[g, i] = alpha[cell, g]
            for earlier in range(line, line + lines):
                for i in range(size):
                    urn[g, i] += history[earlier, i] == g
        for entry in range(ends[cell], ends[cell + 1]):
            for _copy in range(int(counts[entry])):
                for g in range(groups):
                    shape = pool[g] + rest[g]
                    for i in range(size):
                        own, left = (
                            history[line, i] == g,
                            max(shape + expected[g] - state[groups + g, i], 0.0),
                        )
                        drawn[g, i] = (urn[g, i] - own) / (shape + state[g, i] - own) * left / tau[g]
                _add_shares(gamma[entry], drawn, weights, posterior[entry])
                line += 1


@fastmath_kernel
def add_posterior(
    rows: Rows, centres: Centre, streams: Words, runs: int, start: int, stop: int, posterior: Floats
) -> None:
    """Add up the probabilities of some rows' entries, from so many runs each."""
    rows, centres, (streams, posterior) = borrowed(rows), borrowed(centres), borrowed((streams, posterior))
    for r in range(start, stop):
        row, centre = row_of(rows, centres, r)
        for _ in range(runs):
            particles = make_particles(row, 1, SIZE, True, streams[r:])
            draw_small_cells(row, centre, particles)
            if len(row.large):
                draw_large_cells(row, centre, particles)
            weigh_pool(row, centre, particles)
            _add_particles(row, centre, particles, posterior)
