"""Rows with more than two groups in question, or with huge counts, which are estimated."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trailwise.arrays import Floats, Indices, run_sums
from trailwise.engines.threads import Block, run_blocks, weighted_blocks
from trailwise.errors import LimitError
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.estimate import LARGE, REPLICATES, Layout, estimate_rows
from trailwise.inference.uncertain.estimate_posterior import add_posterior

_VARIANCE = 0.4  # Of all rows together.
# Steps of one particle through one transition, per kappa: these are always spent, and these at most.
_FEWEST_STEPS, _MOST_STEPS = 2e6, 8e9


class Work(NamedTuple):
    """What there is to sample, which decides the effort that each row gets."""

    steps: float
    rows: int


@dataclass(frozen=True)
class SampledRows:
    entries: Entries
    seed: int
    shared_work: Work | None = None
    """That of all the rows, where these are only a block of them."""

    @cached_property
    def work(self) -> Work:
        return self.shared_work or Work(self._steps.sum(), len(self._steps))

    def evidence(self, alpha: Floats, strength: Floats) -> tuple[Floats, Floats]:
        """Each row's log evidence and its variance, from alpha (cells by groups) and A (rows by groups)."""
        steps, arguments = self._steps, self._arguments(alpha, strength)
        allowed = _VARIANCE * (steps / self.work.steps + 1 / self.work.rows) / 2
        fewest, most = self._particles(_FEWEST_STEPS, 2, 256), self._particles(_MOST_STEPS, 64, 1 << 15)
        # Over many rows, the errors of the errors even out. A few rows need more particles for that.
        fewest = max(fewest, 16 >> (self.work.rows - 1).bit_length())
        parts = run_blocks(
            lambda *block: estimate_rows(*arguments, allowed, fewest, most, self.seed, *block),
            self._blocks,
            "Sampling groups",
        )
        evidence, variances = np.concatenate(parts).T
        if not np.isfinite(variances).all():
            raise LimitError(
                "The groups are too many or too alike for their sum to be estimated. "
                "Merge groups that have nearly the same probabilities, or pass larger kappas."
            )
        return evidence, variances

    def posterior(self, alpha: Floats, strength: Floats) -> Floats:
        """Entries by groups."""
        arguments, posterior = self._arguments(alpha, strength), np.zeros(self.entries.gamma.shape)
        runs = int(np.clip(4e6 / self.work.steps, 4, 128))
        run_blocks(
            lambda *block: add_posterior(*arguments, runs, self.seed, *block, posterior),
            self._blocks,
            "Weighing groups",
        )
        posterior /= posterior.sum(axis=1, keepdims=True)
        return posterior

    def _particles(self, steps: float, low: int, high: int) -> int:
        """Per replicate. A power of two fills the vector registers."""
        return int(np.clip(2 ** np.floor(np.log2(steps / REPLICATES / self.work.steps)), low, high))

    def _arguments(self, alpha: Floats, strength: Floats) -> tuple[Layout, Floats, Floats, Indices]:
        entries = self.entries
        # At a large kappa, the difference can lose the flat prior of the row's other cells to rounding.
        others = entries.observed.n - np.diff(entries.cell_ends)[:, None]
        rest = np.maximum(strength - run_sums(alpha, entries.cell_ends), others) * (others > 0)
        return self._layout, alpha, rest, entries.observed.states[entries.rows].astype(np.int64)

    @cached_property
    def _layout(self) -> Layout:
        entries, sizes, ends = self.entries, self.entries.cell_counts, self.entries.cell_ends
        large = np.flatnonzero(sizes > LARGE)
        rows = np.searchsorted(ends, large, side="right") - 1
        large = large[np.lexsort((sizes[large], rows))] - ends[rows]
        small = run_sums(sizes * (sizes <= LARGE), ends).astype(np.int64)
        large_ends = np.searchsorted(rows, np.arange(len(ends)))
        return ends, entries.entry_ends, entries.gamma, entries.counts, large, large_ends, small

    @cached_property
    def _steps(self) -> Floats:
        """Each row's cost per particle. Drawing a large cell takes as long as about a hundred transitions."""
        sizes = self.entries.cell_counts
        steps = np.where(sizes > LARGE, 100 + np.diff(self.entries.entry_ends), sizes)
        return run_sums(steps, self.entries.cell_ends) + 5

    @cached_property
    def _blocks(self) -> list[Block]:
        ends = np.concatenate([[0], np.cumsum(self._steps)])
        return weighted_blocks(ends, int(np.clip(ends[-1] / 200, 1, 5_000)))
