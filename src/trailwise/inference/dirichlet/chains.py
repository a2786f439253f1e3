"""The evidence of transitions whose Markov chain is known: all of them, or one certain group's."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends, run_sums
from trailwise.engines.threads import Block, balanced_blocks, run_blocks
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.priors import Prior, Proportional
from trailwise.inference.dirichlet.rising import chain_evidence, log_rising_each


@dataclass(frozen=True)
class Chain:
    """Counts on some of the observed cells, and their prior.

    Chains that share a belief are held as one, whose rows then repeat source states.
    """

    observed: Observed
    prior: Prior
    cells: Indices | slice
    """Places among the observed cells."""
    rows: Indices | slice
    """Places among the observed rows."""
    counts: Floats
    ends: Indices
    totals: Floats
    blocks: list[Block]

    @classmethod
    def whole(cls, observed: Observed, prior: Prior) -> "Chain":
        every = slice(None)
        return cls(
            observed, prior, every, every, observed.counts, observed.ends, observed.totals, observed.blocks
        )

    @classmethod
    def part(
        cls, observed: Observed, prior: Prior, labels: Indices, cells: Indices, counts: Floats
    ) -> "Chain":
        """One chain per label, from transitions in any order."""
        keys, places = np.unique(labels.astype(np.int64) * len(observed.counts) + cells, return_inverse=True)
        labels, cells = np.divmod(keys, len(observed.counts))
        ends = run_ends(labels, observed.rows[cells])
        summed = np.bincount(places, counts).astype(np.float64)
        rows = observed.rows[cells[ends[:-1]]]
        return cls(observed, prior, cells, rows, summed, ends, run_sums(summed, ends), balanced_blocks(ends))

    def evidence(self, kappas: Floats) -> Floats:
        prior = self.prior
        if isinstance(prior, Proportional):
            return self._sums(prior.phi, prior.filled, kappas * prior.scale)
        return np.concatenate([self._sums(*prior.pseudo_counts(kappa), np.ones(1)) for kappa in kappas])

    def _sums(self, phi: Floats, strengths: Floats, kappas: Floats) -> Floats:
        phi, strengths, totals, n = phi[self.cells], strengths[self.rows], self.totals, float(self.observed.n)

        def block(start: int, stop: int) -> Floats:
            cells = slice(self.ends[start], self.ends[stop])
            sums: Floats = chain_evidence(
                phi[cells], self.counts[cells], n, strengths[start:stop], totals[start:stop], kappas
            )
            return sums

        return reduce(np.add, run_blocks(block, self.blocks, "Evidence"))

    def terms(self, kappa: float) -> Floats:
        """The evidence per observed cell. A row's own term is shared among its cells by count."""
        cells, rows = self.prior.pseudo_counts(kappa)
        per_transition = log_rising_each(self.observed.n + rows[self.rows], self.totals) / self.totals
        terms = log_rising_each(1 + cells[self.cells], self.counts)
        return self.per_cell(terms - self.counts * np.repeat(per_transition, np.diff(self.ends)))

    def per_cell(self, values: Floats) -> Floats:
        """Values of this chain's cells, added up per observed cell."""
        if isinstance(self.cells, slice):
            return values
        return np.bincount(self.cells, values, len(self.observed.counts)).astype(np.float64)
