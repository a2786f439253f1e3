"""A hypothesis at work on some trails."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trailwise.arrays import Floats, run_sums
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.chains import Chain
from trailwise.inference.dirichlet.priors import Prior


class Model(Protocol):
    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        """The log evidence at each kappa, and its standard error."""

    def terms(self, kappa: float) -> tuple[Floats, Floats]:
        """The log evidence per observed cell, and the variance of its estimate per observed row."""

    def expected(self, kappa: float) -> Floats:
        """The prior's mean count per observed cell, given how often each state was left."""


@dataclass(frozen=True)
class Certain:
    """Each transition belongs to one known chain. The evidence is exact."""

    observed: Observed
    chains: tuple[Chain, ...]

    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        values = np.zeros(len(kappas))
        for chain in self.chains:
            values += chain.evidence(kappas)
        return values, np.zeros(len(kappas))

    def terms(self, kappa: float) -> tuple[Floats, Floats]:
        cells = sum((chain.terms(kappa) for chain in self.chains), np.zeros(len(self.observed.counts)))
        return cells, np.zeros(len(self.observed.totals))

    def expected(self, kappa: float) -> Floats:
        expected = np.zeros(len(self.observed.counts))
        for chain in self.chains:
            departures = run_sums(chain.per_cell(chain.counts), self.observed.ends)
            expected += mean_counts(self.observed, chain.prior, kappa, departures)
        return expected


def mean_counts(observed: Observed, prior: Prior, kappa: float, departures: Floats) -> Floats:
    """Per observed cell, its row's departures times alpha / A."""
    cells, rows = prior.pseudo_counts(kappa)
    return (1 + cells) * (departures / (observed.n + rows))[observed.rows]
