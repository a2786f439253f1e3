"""Cells whose law is listed: draw k from its exact posterior given tau, so that all particles weigh the same.

An outcome weighs P(k) times the product, over the groups, of R(alpha[g], k[g]) / tau[g]^k[g].
"""

import math

import numpy as np

from trailwise.arrays import Floats
from trailwise.engines.compiling import subkernel, unsigned
from trailwise.inference.uncertain.particles import Particles, fill_uniform
from trailwise.inference.uncertain.rows import Centre, Row


@subkernel
def _size(row: Row, cell: int) -> int:
    """Of a listed cell, whose last outcome leaves the first group empty."""
    return -int(row.outcomes[0, row.law_ends[cell + 1] - row.law_ends[cell] - 1])


@subkernel
def weigh_outcomes(row: Row, centre: Centre) -> tuple[Floats, float]:
    """The running sum of each listed cell's weights, and the log of the product of their totals."""
    ends, laws, outcomes, alpha = row.law_ends, row.laws, row.outcomes, row.alpha
    groups, sums, log_factor = len(outcomes), np.empty(ends[-1] - ends[0]), 0.0
    tilts, risings = np.empty(groups), np.ones(1 - outcomes[0, -1])
    for g in range(groups):
        tilts[g] = math.exp(centre.lean[g]) / centre.tau[g]
    for cell in range(len(alpha)):
        first, own, length = unsigned(ends[cell]), unsigned(ends[cell] - ends[0]), ends[cell + 1] - ends[cell]
        if not length:
            continue
        # In this unit no rising factorial passes one, and the largest stays far from underflow.
        size, unit, total = _size(row, cell), 0.0, 0.0
        for g in range(groups):
            unit = max(unit, tilts[g] * (alpha[cell, g] + size / 2))
        for g in range(groups):
            tilt = tilts[g] / unit
            for k in range(size):
                risings[k + 1] = risings[k] * ((alpha[cell, g] + k) * tilt)
            if g == 0:
                for k in range(unsigned(length)):
                    sums[own + k] = laws[first + k] * risings[unsigned(size + outcomes[0, k])]
            elif g < groups - 1:
                for k in range(unsigned(length)):
                    sums[own + k] *= risings[unsigned(outcomes[g, k])]
            else:
                for k in range(unsigned(length)):
                    total += sums[own + k] * risings[unsigned(outcomes[g, k])]
                    sums[own + k] = total
        log_factor += math.log(total) + size * math.log(unit)
    return sums, log_factor


@subkernel
def draw_listed_cells(row: Row, centre: Centre, sums: Floats, particles: Particles) -> None:
    """Count each particle's transitions per group in its state. Nothing else may have been drawn yet."""
    ends, outcomes, state, count = row.law_ends, row.outcomes, particles.state, particles.weights.size
    points, found, generator = np.empty(count), np.empty(count, np.uint64), unsigned(1)
    transitions = 0
    for cell in range(len(ends) - 1):
        own, span = unsigned(ends[cell] - ends[0]), ends[cell + 1] - ends[cell]
        if not span:
            continue
        transitions += _size(row, cell)
        generator = fill_uniform(particles.stream, particles.weights.shape[1], generator, points)
        total = sums[own + unsigned(span - 1)]
        for i in range(count):
            points[i] *= total
            found[i] = 0
        # All particles bisect in step.
        while span > 1:
            half = unsigned(span // 2)
            for i in range(count):
                found[i] += half * unsigned(sums[own + found[i] + half - unsigned(1)] < points[i])
            span -= span // 2
        for g in range(len(outcomes)):
            particles.drift[g] -= centre.taken[cell, g]
            for i in range(count):
                state[g, i] += outcomes[g, found[i]]
    for g in range(len(outcomes)):
        for i in range(count):
            state[g, i] += 0 if g else transitions
            particles.drift[g] += state[g, i] / count
