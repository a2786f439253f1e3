"""Weighted particles, in independent replicates whose scatter gives the error.

Every loop runs along the particles, so that it compiles to vector instructions.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Floats, Words
from trailwise.engines.compiling import subkernel, unsigned
from trailwise.engines.splitmix import GOLDEN, scramble
from trailwise.inference.uncertain.rows import Row


class Particles(NamedTuple):
    weights: Floats
    """Replicates by particles. The next three have a column for each particle."""
    state: Floats
    """See `large_cells.py`."""
    groups: NDArray[np.int8]
    """The group of each transition in a small cell. This and `changes` are empty unless they are wanted."""
    changes: Floats
    """Each large cell's theta in each group, relative to its centre."""
    stream: Words
    """The state of the row's own random stream, so that threads do not matter."""
    drift: Floats
    """Per group, how far the cells' means lie from their centres."""


@subkernel
def make_particles(row: Row, replicates: int, size: int, with_history: bool, stream: Words) -> Particles:
    groups, count = len(row.rest), replicates * size
    return Particles(
        np.ones((replicates, size)),
        np.zeros((2 * groups + 1, count)),
        np.zeros((row.small * with_history, count), np.int8),
        np.zeros((len(row.large) * groups * with_history, count)),
        stream,
        np.zeros(groups),
    )


@subkernel
def _uniform(word: Any) -> float:
    """Strictly between 0 and 1."""
    return float((np.int64(word >> unsigned(12)) + 0.5) * 2.0**-52)


@subkernel
def fill_uniform(stream: Words, size: int, generator: Any, into: Floats) -> Any:
    """One axis of a randomly shifted Korobov lattice, for each replicate. Gives the next axis's generator.

    Each number is uniform, and independent of the axes before it. But over a row's transitions, which are
    the axes, a replicate's `size` particles spread far more evenly than by chance. That is a power of two.
    """
    start, bits = stream[0], unsigned(0)
    while size >> bits > 1:
        bits += unsigned(1)
    stride = generator << (unsigned(64) - bits)
    for i in range(unsigned(len(into))):
        into[i] = _uniform(scramble(start + (i >> bits) * GOLDEN) + i * stride)
    stream[0] = start + unsigned(len(into)) * GOLDEN
    # The golden section spreads neighbouring axes, and a factor of 5 modulo 8 has the longest period.
    return generator * unsigned(int(0.382 * size) // 8 * 8 + 5)


@subkernel
def _follow(columns: Any, start: int, parents: Any) -> None:
    spare = np.empty(len(parents), columns.dtype)
    for line in range(len(columns)):
        for i in range(len(parents)):
            spare[i] = columns[line, start + parents[i]]
        for i in range(len(parents)):
            columns[line, start + i] = spare[i]


@subkernel
def renew(particles: Particles) -> float:
    """Bring the weights' mean to one, and give the log of what it was.

    A replicate whose weights have grown uneven is resampled, systematically, and keeps its mean weight.
    """
    weights, state, groups, changes, stream, _ = particles
    replicates, size = weights.shape
    mean = 0.0
    for weight in weights.reshape(-1):
        mean += weight
    mean = max(mean / weights.size, 1e-300)
    for replicate in range(replicates):
        total = square = 0.0
        for i in range(size):
            weights[replicate, i] /= mean
            total += weights[replicate, i]
            square += weights[replicate, i] ** 2
        if total * total < 0.5 * size * square:
            parents, offset = np.empty(size, np.int64), _uniform(scramble(stream[0]))
            stream[0] += GOLDEN
            parent, reached = 0, weights[replicate, 0]
            for i in range(size):
                while reached < (i + offset) * total / size and parent < size - 1:
                    parent += 1
                    reached += weights[replicate, parent]
                parents[i] = parent
            _follow(state, replicate * size, parents)
            _follow(groups, replicate * size, parents)
            _follow(changes, replicate * size, parents)
            for i in range(size):
                weights[replicate, i] = total / size
    return math.log(mean)


@subkernel
def reweigh(particles: Particles, logs: Floats) -> float:
    """Multiply the weights by exp(logs), up to a common factor, whose log is given."""
    weights, top = particles.weights.reshape(-1), -1e300
    for i in range(len(logs)):
        top = max(top, logs[i]) if weights[i] > 0 else top
    for i in range(len(logs)):
        weights[i] *= math.exp(min(logs[i] - top, 0.0))
    return top if top > -1e300 else 0.0


@subkernel
def weighted_mean(values: Floats, weights: Floats) -> float:
    total = mass = 0.0
    for i in range(len(values)):
        total += values[i] * weights[i]
        mass += weights[i]
    return total / mass if mass > 0 else 0.0
