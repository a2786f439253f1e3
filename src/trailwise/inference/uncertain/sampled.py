"""Rows with more than two groups in question, or with huge counts, which are estimated."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from trailwise.arrays import Flags, Floats, Indices, Words, run_sums
from trailwise.engines.splitmix import scramble
from trailwise.engines.threads import Block, run_blocks, weighted_blocks
from trailwise.errors import LimitError
from trailwise.inference.uncertain.centring import find_centres, lean_against
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.estimate import REPLICATES, estimate_rows
from trailwise.inference.uncertain.estimate_posterior import SIZE, add_posterior
from trailwise.inference.uncertain.laws import Laws, list_laws, listable
from trailwise.inference.uncertain.layout import LARGE, largest_variance, lay_out
from trailwise.inference.uncertain.rows import Centre, Rows

ERROR = 0.4**0.5  # Of all rows together.
# Steps of one particle through one transition, per kappa: these are always spent, and these at most.
_FEWEST_STEPS, _MOST_STEPS = 2e6, 8e9
_AGREED = 0.5  # Replicates whose logarithms vary less are nearly normal, and so tell their own error well.


class Work(NamedTuple):
    """What there is to sample, which decides the effort that each row gets."""

    steps: float = 0
    rows: int = 0
    difficulty: float = 0


@dataclass(frozen=True)
class SampledRows:
    entries: Entries
    seed: int
    shared_work: Work | None = None
    """That of all the rows, where these are only a block of them."""

    @cached_property
    def work(self) -> Work:
        return self.shared_work or Work(self._steps.sum(), len(self._steps), self._difficulty.sum())

    def evidence(self, alpha: Floats, strength: Floats, error: float = ERROR) -> tuple[Floats, Floats]:
        """Each row's log evidence and its variance, from alpha (cells by groups) and A (rows by groups).

        Trial runs choose the number of particles. They are then thrown away: keeping those that happened to
        look good would bias the sum over many rows, and understate its error.
        """
        rows, work = lay_out(self.entries, self._laws, alpha, strength), self.work
        allowed = error**2 * (0.8 * self._difficulty / work.difficulty + 0.2 / work.rows)
        fewest, most = self._particles(_FEWEST_STEPS, 2, 256), self._particles(_MOST_STEPS, 64, 1 << 15)
        # Over many rows, the errors of the errors even out. A few rows need more particles for that.
        fewest = max(fewest, 16 >> (work.rows - 1).bit_length())
        centres, sizes = self._tuned(rows, fewest, most, np.minimum(REPLICATES * allowed, 0.15))
        chosen, streams, found = np.arange(len(sizes)), self._streams(1), np.empty((len(sizes), 3))
        while len(chosen):
            if sizes.max() > 64 * most:
                raise LimitError(
                    "The groups are too many or too alike for their sum to be estimated. "
                    "Merge groups that have nearly the same probabilities, or pass larger kappas."
                )
            self._run(rows, centres, chosen, sizes, streams, found)
            # Only if hardly any replicate survives is there nothing to report but to try again.
            chosen = chosen[~np.isfinite(found[chosen, 1])]
            sizes[chosen] *= 4
        return found[:, 0], found[:, 1]

    def posterior(self, alpha: Floats, strength: Floats) -> Floats:
        """Entries by groups."""
        # A listed cell would not tell which of its transitions are in which group.
        unlisted = list_laws(self.entries, np.zeros(len(alpha), bool))
        rows, posterior = lay_out(self.entries, unlisted, alpha, strength), np.zeros(self.entries.gamma.shape)
        centres, streams = self._tuned(rows, 8, SIZE, np.full(len(strength), _AGREED))[0], self._streams(1)
        runs = int(np.clip(4e6 / self.work.steps, 4, 128))
        run_blocks(
            lambda *block: add_posterior(rows, centres, streams, runs, *block, posterior),
            _blocks(self._steps * (runs * SIZE)),
            "Weighing groups",
        )
        posterior /= posterior.sum(axis=1, keepdims=True)
        return posterior

    def _tuned(self, rows: Rows, fewest: int, most: int, wanted: Floats) -> tuple[Centre, Indices]:
        """The centres, and the numbers of particles that bring a replicate's variance down to `wanted`."""
        cells, shape = rows.alpha.shape, rows.rest.shape
        centres = Centre(np.zeros(cells), np.ones(cells), np.empty(shape), np.zeros(shape))
        run_blocks(partial(find_centres, rows, centres), _blocks(32 * self._steps), "Centring groups")
        sizes, found, streams = np.full(shape[0], fewest), np.empty((shape[0], 3)), self._streams(0)
        chosen = np.flatnonzero((sizes < most) & (self._coupling(rows, centres) ** 2 > wanted))
        while len(chosen):
            drifts = self._run(rows, centres, chosen, sizes, streams, found)
            scatter = found[chosen, 2]
            if (disagree := ~(scatter <= _AGREED)).any():
                lean_against(rows, centres, chosen[disagree], drifts)
            growth = np.fmin(scatter, _AGREED) / wanted[chosen]
            # The lattice may cut the variance faster than the size grows, so a long leap gets a trial too.
            again = disagree | (growth > 8)
            sizes[chosen] <<= np.where(again, 2, np.ceil(np.log2(np.maximum(growth, 1)))).astype(np.int64)
            chosen = chosen[again & (sizes[chosen] < most)]
        return centres, np.minimum(sizes, most)

    def _coupling(self, rows: Rows, centres: Centre) -> Floats:
        """How far a row's transitions can sway each other's log weights. Where little, it needs no trial."""
        sizes, ends = self.entries.cell_counts, rows.cell_ends
        in_cells = (sizes - 1) * np.einsum("cg,cg->c", centres.taken, 1 / (rows.alpha + centres.taken))
        in_cells = run_sums(np.where(np.diff(rows.law_ends), 0, in_cells), ends)
        # A cell's mean can also lie a little off its centre.
        spread, drift = run_sums(largest_variance(sizes), ends), np.diff(ends) / 4
        in_row = np.sqrt(spread * (2 * spread + drift**2)) / centres.tau.min(axis=1)
        return np.where(np.diff(rows.large_ends), np.inf, in_cells + in_row)

    def _run(
        self, rows: Rows, centres: Centre, chosen: Indices, sizes: Indices, streams: Words, found: Floats
    ) -> Floats:
        """`estimate_rows`, on all threads. Gives the drifts."""
        drifts = np.zeros(rows.rest.shape)
        run_blocks(
            lambda start, stop: estimate_rows(
                rows, centres, chosen[start:stop], sizes, streams, found, drifts
            ),
            _blocks(self._steps[chosen] * sizes[chosen] * REPLICATES),
            "Sampling groups",
        )
        return drifts

    def _streams(self, number: int) -> Words:
        """A random stream for each row. They are the same at each kappa, which keeps a curve smooth."""
        key = np.random.default_rng([self.seed, number]).integers(2**64, dtype=np.uint64)
        streams: Words = scramble(key + self.entries.observed.states[self.entries.rows].astype(np.uint64))
        return streams

    def _particles(self, steps: float, low: int, high: int) -> int:
        """Per replicate. A power of two fills the vector registers."""
        return int(np.clip(2 ** np.floor(np.log2(steps / REPLICATES / self.work.steps)), low, high))

    @cached_property
    def _listed(self) -> Flags:
        return listable(self.entries)

    @cached_property
    def _laws(self) -> Laws:
        return list_laws(self.entries, self._listed)

    @cached_property
    def _steps(self) -> Floats:
        """Each row's cost per particle. Drawing a large cell takes as long as about a hundred transitions."""
        sizes = self.entries.cell_counts
        steps = np.where(sizes > LARGE, 100 + np.diff(self.entries.entry_ends), sizes)
        return run_sums(steps, self.entries.cell_ends) + 5

    @cached_property
    def _difficulty(self) -> Floats:
        """The root of each row's cost times its likely variance. Shares of the error by that cost least."""
        sizes, ends = np.minimum(self.entries.cell_counts, LARGE), self.entries.cell_ends
        in_cells = run_sums(sizes * (sizes - 1) * ~self._listed, ends)
        in_row = run_sums(sizes**2, ends) / (self.entries.observed.n + run_sums(sizes, ends))
        return np.sqrt(self._steps * (in_cells + in_row**2))


def _blocks(steps: Floats) -> list[Block]:
    """Of rows that take so many steps. A million steps take a few milliseconds."""
    return weighted_blocks(np.append(0, np.cumsum(steps)), int(np.clip(steps.sum() / 16, 2e5, 2e7)))
