"""The prior that centres a context on what follows its shorter context, the one without its oldest state.

Under a flat prior, each longer context has to learn anew which few of the many states can come next, and that
hides memory. Here target j has the pseudo-count alpha * T * phi[j], where phi is the shorter context's
distribution, and T the number of its observed targets. Laplace's method integrates phi out.
"""

from dataclasses import dataclass

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.inference.dirichlet.rising import chain_evidence
from trailwise.inference.memory.histories import Tally


@dataclass(frozen=True)
class BackOff:
    """The cells and contexts with counts above one. First counts add `constant + firsts * log alpha`."""

    weights: Floats
    """T * phi"""
    counts: Floats
    parents: Indices
    """Each context's shorter one."""
    totals: Floats
    targets: Floats
    """T, for each shorter context."""
    parent_totals: Floats
    firsts: int
    constant: float

    @classmethod
    def of(cls, tally: Tally, shorter: Tally, barred: Floats | None = None) -> "BackOff":
        """`barred` has, for each context, the shorter one's count of a target that cannot follow."""
        parents = np.empty(len(tally.contexts), np.int64)
        parents[tally.cell_contexts] = shorter.cell_contexts[tally.shorter_cells]
        possible = shorter.contexts[parents] - (0 if barred is None else barred)
        phi = shorter.cells[tally.shorter_cells] / possible[tally.cell_contexts]
        targets = np.bincount(shorter.cell_contexts, shorter.cells > 0).astype(np.float64)
        weights = phi * targets[parents][tally.cell_contexts]
        # A context that was always reached in one way is the shorter one, and has nothing more to learn.
        differs = np.bincount(parents)[parents] > 1
        own = differs[tally.cell_contexts]
        constant = (
            (tally.cells * np.log(phi)).sum(where=~own)
            + np.log(weights).sum(where=own)
            - np.log(targets[parents]).sum(where=differs)
        )
        cells, rows = own & (tally.cells > 1), differs & (tally.contexts > 1)
        firsts = int(own.sum() - differs.sum())
        repeated = weights[cells], tally.cells[cells], parents[rows], tally.contexts[rows]
        return cls(*repeated, targets, shorter.contexts, firsts, constant)

    def log_likelihood(self, alphas: Floats) -> Floats:
        """Less the price of learning phi that the order below pays, this is the log evidence."""
        # R(a, m) = log a + R(1 + a, m - 1)
        rest = chain_evidence(
            self.weights, self.counts - 1, 1.0, self.targets[self.parents], self.totals - 1, alphas
        )
        found: Floats = self.constant + self.firsts * np.log(alphas) + rest + list(map(self._refund, alphas))
        return found

    def _refund(self, alpha: float) -> float:
        """Contexts that may stray from phi tell less about it, so it is learned less exactly, for less."""
        n, kappas = self.totals, alpha * self.targets[self.parents]
        lost = np.bincount(self.parents, n * (n - 1) / (n + kappas), len(self.targets))
        return float(-((self.targets - 1) * np.log1p(-lost / self.parent_totals)).sum() / 2)
