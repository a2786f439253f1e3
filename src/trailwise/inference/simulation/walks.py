"""Walking many trails at once. Each state has a stock of targets, which is refilled when it runs out."""

import numpy as np

from trailwise.arrays import Floats, Indices, runs
from trailwise.engines.compiling import kernel
from trailwise.engines.progress import stage
from trailwise.inference.simulation.targets import NOWHERE, Targets

# Up to this many pairs, all states are stocked at once. Past it, only those that a trail reaches.
_FEW_PAIRS = 50_000_000


class Walker:
    """One Markov chain. It may walk again and again, and keeps the rows that `kappa` made it draw.

    It stocks up for about `transitions` in all.
    """

    def __init__(
        self, targets: Targets, kappa: float | None, transitions: int, rng: np.random.Generator
    ) -> None:
        self.targets, self.kappa, self.rng, n = targets, kappa, rng, len(targets.states)
        self.stock, self.sizes, self.used = (
            np.empty(0, np.int64),
            np.zeros(n, np.int64),
            np.zeros(n, np.int64),
        )
        self.firsts = np.zeros(n, np.int64)
        self.usual, self.is_cheap = 4 + transitions // n, transitions > 0 and targets.pairs <= _FEW_PAIRS

    def walk(self, starts: Indices, ends: Indices) -> Indices:
        """The states of all trails, end to end. Trail t has the places ends[t] to ends[t + 1].

        After a dead end, its places hold NOWHERE.
        """
        visited, at = np.full(ends[-1], NOWHERE), ends[:-1].copy()
        visited[at] = starts
        with stage("Walking", int(ends[-1])) as progress:
            while True:
                _advance(visited, at, ends, self.stock, self.firsts, self.sizes, self.used)
                progress.done = int((at - ends[:-1]).sum())
                if not len(waiting := visited[at[at < ends[1:] - 1]]):
                    return visited
                self._restock(np.bincount(waiting, minlength=len(self.sizes)))

    def step(self, sources: Indices) -> Indices:
        return self.walk(sources, 2 * np.arange(len(sources) + 1))[1::2]

    def _restock(self, queues: Indices) -> None:
        sizes, rng = self.sizes, self.rng
        rows = np.flatnonzero((queues > 0) | (self.is_cheap & (2 * self.used >= sizes)))
        more = sizes[rows] + 2 * queues[rows] + self.usual
        drawn, sources = self.targets.draw(rows, more, rng), np.repeat(rows, more)
        if self.kappa is not None:
            # The flat part of the prior, Dirichlet(1 + kappa * phi), leads anywhere.
            anywhere, flat = self._anywhere(sources)
            strength = flat + float(self.kappa)
            drawn = np.where((rng.random(len(drawn)) < flat / strength) & (drawn != NOWHERE), anywhere, drawn)
        self.stock = np.insert(self.stock, np.cumsum(sizes)[sources], drawn)
        before = sizes[rows]
        sizes[rows] += more
        self.firsts = np.cumsum(sizes) - sizes
        if self.kappa is not None:
            places = runs(self.firsts[rows] + before, more)
            _repeat_earlier(self.stock, places, self.firsts[sources], strength, rng.random(len(places)))

    def _anywhere(self, sources: Indices) -> tuple[Indices, Indices]:
        """For each source, any target that can follow it, and how many can."""
        states = self.targets.states
        has_ends = states.trails.has_ends
        ordinary = len(states) - 2 * has_ends
        # Nothing leads to (start), and (end) follows only an ordinary state.
        is_ordinary = sources < ordinary
        skips = is_ordinary & (not states.self_transitions)
        choices = ordinary + (is_ordinary & has_ends) - skips
        anywhere = self.rng.integers(choices)
        anywhere += skips & (anywhere >= sources)
        return anywhere + (anywhere == ordinary), choices


@kernel
def _repeat_earlier(
    stock: Indices, places: Indices, firsts: Indices, strengths: Floats, uniforms: Floats
) -> None:
    """Polya's urn. Draws that repeat earlier ones like this follow one row, drawn from the prior."""
    for k, place in enumerate(places):
        earlier = place - firsts[k]
        pick = uniforms[k] * (earlier + strengths[k])
        if pick < earlier:
            stock[place] = stock[firsts[k] + int(pick)]


@kernel
def _advance(
    visited: Indices,
    at: Indices,
    ends: Indices,
    stock: Indices,
    firsts: Indices,
    sizes: Indices,
    used: Indices,
) -> None:
    """Walk each trail on, until it ends or finds a stock empty."""
    for trail in range(len(at)):
        place, last = at[trail], ends[trail + 1] - 1
        while place < last and used[visited[place]] < sizes[visited[place]]:
            state = visited[place]
            target = stock[firsts[state] + used[state]]
            used[state] += 1
            place = last if target == NOWHERE else place + 1
            visited[place] = target
        at[trail] = place
