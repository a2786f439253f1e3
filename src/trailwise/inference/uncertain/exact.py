"""Rows in which only two groups are in question, which are solved exactly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices, run_sums
from trailwise.engines.threads import Block, run_blocks, weighted_blocks
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.poisson_binomial import fill_laws
from trailwise.inference.uncertain.two_groups import exact_rows
from trailwise.inference.uncertain.two_groups_posterior import fill_posterior

# A row takes 32 bytes for each of its transitions, and a cell's time grows with the power 1.5 of its count.
MOST_TRANSITIONS = 30_000_000
LARGEST_ROW = 4_000_000


def solvable(entries: Entries) -> Any:
    """For each row, whether it has two groups and is small enough. The smallest rows go first."""
    totals = run_sums(entries.cell_counts, entries.cell_ends)
    totals[((entries.departures > 0).sum(axis=1) > 2) | (totals > LARGEST_ROW)] = np.inf
    order = np.argsort(totals, kind="stable")
    fits = np.empty(len(totals), bool)
    fits[order] = np.cumsum(totals[order]) <= MOST_TRANSITIONS
    return fits


@dataclass(frozen=True)
class ExactRows:
    entries: Entries

    def evidence(self, alpha: Floats, strength: Floats, _error: float = 0.0) -> tuple[Floats, Floats]:
        """As `SampledRows.evidence`. Whatever error is allowed, the variance is zero."""
        arguments = self._arguments(alpha, strength)
        parts = run_blocks(lambda *block: exact_rows(*arguments(*block)), self._blocks, "Summing over groups")
        return np.concatenate(parts), np.zeros(len(strength))

    def posterior(self, alpha: Floats, strength: Floats) -> Floats:
        """Entries by groups."""
        entries, arguments = self.entries, self._arguments(alpha, strength)
        gamma = self._of_pair(entries.gamma, entries.row_ends)
        odds, first = gamma[:, 0] / gamma[:, 1], np.empty(len(gamma))
        run_blocks(
            lambda *block: fill_posterior(*arguments(*block), entries.entry_ends, odds, first),
            self._blocks,
            "Weighing groups",
        )
        posterior, pairs = (
            np.zeros(entries.gamma.shape),
            np.repeat(self._pairs, np.diff(entries.row_ends), axis=0),
        )
        np.put_along_axis(posterior, pairs, np.column_stack([first, 1 - first]), axis=1)
        return posterior

    def _arguments(self, alpha: Floats, strength: Floats) -> Any:
        ends, rows, laws = self.entries.cell_ends, np.arange(len(strength) + 1), self._laws
        alpha, strength = self._of_pair(alpha, ends), self._of_pair(strength, rows)
        guess = self._of_pair(self.entries.departures, rows)[:, 0].copy()
        return lambda start, stop: (
            ends[start : stop + 1],
            *laws,
            alpha,
            strength[start:stop],
            guess[start:stop],
        )

    @cached_property
    def _pairs(self) -> Indices:
        """Each row's two groups."""
        return np.nonzero(self.entries.departures > 0)[1].reshape(-1, 2)

    def _of_pair(self, values: Floats, ends: Indices) -> Floats:
        if values.shape[1] == 2:
            return values
        return np.take_along_axis(values, np.repeat(self._pairs, np.diff(ends), axis=0), axis=1)

    @cached_property
    def _laws(self) -> tuple[Indices, Floats, Floats]:
        """What does not depend on kappa: where each cell's law starts, the ratios, and the logarithms."""
        entries, sizes = self.entries, self.entries.cell_counts
        starts = np.concatenate([[0], np.cumsum(sizes.astype(np.int64) + 1)])
        gamma, ratios, logs = (
            self._of_pair(entries.gamma, entries.row_ends),
            np.empty(starts[-1]),
            np.empty(starts[-1]),
        )

        def fill(start: int, stop: int) -> None:
            cells = slice(start, stop + 1)
            fill_laws(gamma, entries.counts, entries.entry_ends[cells], starts[cells], ratios, logs)

        run_blocks(fill, _in_parts(starts), "Counting the ways to group")
        return starts, ratios, logs

    @cached_property
    def _blocks(self) -> list[Block]:
        return _in_parts(self._laws[0][self.entries.cell_ends])


def _in_parts(ends: Indices) -> list[Block]:
    return weighted_blocks(ends, min(max(int(ends[-1]) // 8 + 1, 2_000), 200_000))
