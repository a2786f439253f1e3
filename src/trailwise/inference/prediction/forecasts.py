"""The probability of each held-out transition, from the other folds alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices, run_sums
from trailwise.beliefs import Belief
from trailwise.errors import BeliefError
from trailwise.inference.dirichlet.kappas import Curve, Kappas
from trailwise.inference.dirichlet.priors import Priors
from trailwise.inference.fitting.family import Family, beliefs_of
from trailwise.inference.fitting.tuning import fitting
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.groups.membership import Labels
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.prediction.folds import Part
from trailwise.inference.uncertain.model import Uncertain
from trailwise.trails import Trails

_KAPPAS = 5  # Quantiles of kappa's posterior, over which a prediction is averaged.

Forecast = tuple[Floats, Floats]
"""Per held-out entry: its probability, and that under the belief alone, without the other folds' counts."""


def popularity(train: Part, test: Part) -> Floats:
    """(1 + arrivals at the target) over the same for all the states that it could have been."""
    observed, cells = train.deal.observed, train.deal.cells[test.entries]
    weights = 1 + np.bincount(observed.targets, train.cell_counts, observed.n)
    possible = over_possible_targets(train.deal.trails, weights)
    return weights[observed.targets[cells]] / possible[observed.sources[cells]]


def markov_chain(train: Part, test: Part) -> Floats:
    """(1 + count) over the same for the whole row."""
    observed, cells = train.deal.observed, train.deal.cells[test.entries]
    totals = run_sums(train.cell_counts, observed.ends)[observed.rows[cells]]
    return (1 + train.cell_counts[cells]) / (choices(train.deal.trails)[observed.sources[cells]] + totals)


def choices(trails: Trails) -> Floats:
    return over_possible_targets(trails, np.ones(trails.summary.states))


def over_possible_targets(trails: Trails, weights: Any) -> Floats:
    """For each state, the sum of the weights of those that can follow it."""
    sums: Floats = weights.sum() - weights * (not trails.self_transitions)
    if trails.has_ends:
        # Nothing leads to (start), and it does not lead to (end).
        sums -= weights[-2]
        sums[-2] = weights[:-2].sum()
    return sums


def refuse_leaks(hypothesis: Hypothesis, trails: Trails) -> None:
    """Only a belief without trails of its own can be kept from seeing a fold."""
    for leaf in (part for belief in beliefs_of(hypothesis) for part in belief.walk() if not part.parts):
        inner = [each for each in vars(leaf).values() if isinstance(each, Belief)]
        for belief in inner:
            refuse_leaks(belief, trails)
        if not inner and getattr(leaf, "trails", trails) is not None and leaf.is_made_from(trails):
            raise BeliefError(
                f"{leaf!r:.100} holds the counts of these very trails, or of some, so it has seen what it "
                "should predict. Use observed(), which learns from the other folds alone."
            )


@dataclass(frozen=True)
class Forecaster:
    """`whole` has the priors of beliefs that learn nothing, and `labels` the deal's rows."""

    hypothesis: Hypothesis
    whole: Priors
    labels: pl.DataFrame
    kappas: Kappas
    seed: int

    def __call__(self, train: Part, test: Part) -> Forecast:
        known, learns = self.whole.knowing({}), self.hypothesis.is_made_from(self.whole.trails)
        if learns:
            # Judged on what it has learned, a belief would seem flawless. So half teach, and half judge.
            teachers, judges = train.halves
            fitted, curve = self._tuned(self._priors(teachers.trails, judges), judges)
            known = Priors(train.trails, self.whole.observed, self.whole.elicitation)
        else:
            if isinstance(self.hypothesis, Belief) and not self.hypothesis.parameters:
                known = self.whole
            fitted, curve = self._tuned(known.within(train.observed), train)
        order = np.argsort(curve.kappas)
        places = np.searchsorted(np.cumsum(curve.weights[order]), (np.arange(_KAPPAS) + 0.5) / _KAPPAS)
        kappas = curve.kappas[order][places]

        deal, forecast = train.deal, np.zeros((2, len(test.entries)))
        cells, rows = deal.cells[test.entries], deal.observed.rows[deal.cells[test.entries]]
        flat = choices(deal.trails)[deal.observed.sources[cells]]
        for belief, chances, (counts, totals) in self._groups(fitted, known, train, test, curve.best_kappa):
            for kappa, times in zip(*np.unique(kappas, return_counts=True), strict=True):
                per_cell, per_row = known.of(belief).pseudo_counts(kappa)
                alpha, strength = 1 + per_cell[cells], flat + per_row[rows]
                forecast[0] += (alpha + counts) / (strength + totals) * (chances * times / _KAPPAS)
                forecast[1] += alpha / strength * (chances * times / _KAPPAS)
        return forecast[0], forecast[1]

    def _priors(self, trails: Trails, part: Part) -> Priors:
        return Priors(trails, part.observed, self.whole.elicitation)

    def _tuned(self, priors: Priors, part: Part) -> tuple[Hypothesis, Curve]:
        tallied = None if isinstance(self.hypothesis, Belief) else self.labels[part.entries]
        family = Family(self.hypothesis, priors, tallied, self.seed)
        if not self.hypothesis.parameters:
            return self.hypothesis, self.kappas.curve(family.at({}).evidence)
        fit = fitting(family, self.kappas)
        return fit.hypothesis, fit.curve

    def _groups(
        self, fitted: Hypothesis, known: Priors, train: Part, test: Part, kappa: float
    ) -> list[tuple[Belief, Floats | float, tuple[Floats, Floats]]]:
        """For each chain: its belief, each held-out entry's chance of being in it, and what it saw there."""
        deal = train.deal
        cells, counts = deal.cells, deal.counts[train.entries]
        rows = deal.observed.rows[cells]

        def seen(weights: Floats, keys: tuple[Indices, Indices] = (cells, rows)) -> tuple[Floats, Floats]:
            sums = (
                np.bincount(key[train.entries], weights, key.max() + 1)[key[test.entries]] for key in keys
            )
            in_cell, in_row = (each.astype(np.float64) for each in sums)
            return in_cell, in_row

        if isinstance(fitted, Belief):
            return [(fitted, 1.0, seen(counts))]
        if isinstance(fitted, Split):
            labels = self.labels["label"].rank("dense").fill_null(0).to_numpy().astype(np.int64)
            first, second = (
                pl.Series(labels * len(cells) + key).rank("dense").to_numpy() for key in (cells, rows)
            )
            return [(fitted.belief, 1.0, seen(counts, (first, second)))]
        assert isinstance(fitted, Mixed)
        gamma = Labels(fitted, deal.trails, self.labels).probabilities()
        grouping = Grouping(fitted, known.within(train.observed), self.labels[train.entries], self.seed)
        # An uncertain transition counts in each chain by its posterior chance of being there.
        posterior = gamma[train.entries]
        if isinstance(grouping.model, Uncertain):
            grouping.model.update(posterior, kappa)
        return [
            (belief, gamma[test.entries, g], seen(counts * posterior[:, g]))
            for g, belief in enumerate(grouping.beliefs(fitted))
        ]
