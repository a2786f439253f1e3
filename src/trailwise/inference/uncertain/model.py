"""A hypothesis some of whose transitions have no certain group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trailwise.arrays import Floats, run_sums
from trailwise.inference.dirichlet.models import Certain, mean_counts
from trailwise.inference.dirichlet.priors import Prior
from trailwise.inference.dirichlet.rising import log_rising_each
from trailwise.inference.uncertain.entries import Entries
from trailwise.inference.uncertain.exact import ExactRows, solvable
from trailwise.inference.uncertain.sampled import ERROR, SampledRows, Work

# A fixed error takes time that grows with the square of the data. So a point of a curve may err by this share
# of its distance from the peak.
_FAR = 1e-7


@dataclass(frozen=True)
class Uncertain:
    """The evidence of the certain transitions, plus that of the others under the priors which those leave."""

    certain: Certain
    priors: tuple[Prior, ...]
    known: Floats
    """Observed cells by groups: the counts of the certain transitions."""
    entries: Entries
    seed: int
    shared_work: Work | None = None

    @property
    def work(self) -> Work:
        """What its rows have to sample."""
        return next((each.work for each in self._solvers if isinstance(each, SampledRows)), Work())

    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        values, variances = self.certain.evidence(kappas)
        best, gap = -np.inf, 0.0
        # Small kappas cost most to sample. Coming from above shows which of them lie far below the peak.
        for k in np.argsort(-kappas):
            value, variance = self._uncertain_transitions(kappas[k], gap)
            if _FAR * gap > ERROR and best - values[k] - value < gap / 2:
                value, variance = self._uncertain_transitions(kappas[k], 0.0)
            values[k], variances[k] = values[k] + value, variances[k] + variance
            best = max(best, values[k])
            # A block of rows cannot tell where the peak of all rows is.
            gap = 0.0 if self.shared_work else best - values[k]
        return values, np.sqrt(variances)

    def _uncertain_transitions(self, kappa: float, gap: float) -> tuple[float, float]:
        """Their log evidence and its variance, where the curve lies `gap` below its peak."""
        value = variance = 0.0
        for solver in self._solvers:
            rows, variances = solver.evidence(*self._dirichlet(solver.entries, kappa), max(ERROR, _FAR * gap))
            value, variance = value + rows.sum(), variance + variances.sum()
        return value, variance

    def terms(self, kappa: float) -> tuple[Floats, Floats]:
        """A cell gets R(alpha, count), at its transitions' mean alpha. The rest of its row goes by count."""
        cells, variances = self.certain.terms(kappa)
        for solver in self._solvers:
            entries, counts = solver.entries, solver.entries.cell_counts
            alpha, strength = self._dirichlet(entries, kappa)
            rows, variances[entries.rows] = solver.evidence(alpha, strength)
            mixed = (np.repeat(alpha, np.diff(entries.entry_ends), axis=0) * entries.gamma).sum(axis=1)
            own = log_rising_each(
                np.exp(run_sums(entries.counts * np.log(mixed), entries.entry_ends) / counts), counts
            )
            left = (rows - run_sums(own, entries.cell_ends)) / run_sums(counts, entries.cell_ends)
            cells[entries.cells] += own + counts * np.repeat(left, np.diff(entries.cell_ends))
        return cells, variances

    def expected(self, kappa: float) -> Floats:
        observed, expected = self.certain.observed, self.certain.expected(kappa)
        for prior, departures in zip(self.priors, self.entries.departures.T, strict=True):
            per_row = np.zeros(len(observed.totals))
            per_row[self.entries.rows] = departures
            expected += mean_counts(observed, prior, kappa, per_row)
        return expected

    def update(self, gamma: Floats, kappa: float) -> None:
        """Replace the uncertain ones of all entries' probabilities by those given the targets."""
        for solver in self._solvers:
            gamma[solver.entries.places] = solver.posterior(*self._dirichlet(solver.entries, kappa))

    @cached_property
    def _solvers(self) -> list[ExactRows | SampledRows]:
        entries = self.entries
        if (exact := solvable(entries)).all():
            return [ExactRows(entries)]
        exact = np.repeat(exact, np.diff(entries.row_ends))
        solvers: list[ExactRows | SampledRows] = [
            ExactRows(entries.where(exact)),
            SampledRows(entries.where(~exact), self.seed, self.shared_work),
        ]
        return [solver for solver in solvers if len(solver.entries.counts)]

    @cached_property
    def _known_totals(self) -> Floats:
        return run_sums(self.known, self.certain.observed.ends)

    def _dirichlet(self, entries: Entries, kappa: float) -> tuple[Floats, Floats]:
        """alpha and A, with a column per group."""
        alpha = 1 + self.known[entries.cells]
        strength = self.certain.observed.n + self._known_totals[entries.rows]
        for g, prior in enumerate(self.priors):
            cells, rows = prior.pseudo_counts(kappa)
            alpha[:, g] += cells[entries.cells]
            strength[:, g] += rows[entries.rows]
        return alpha, strength
