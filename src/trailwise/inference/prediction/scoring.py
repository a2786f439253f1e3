"""`held_out`: how good is each hypothesis at predicting other users?"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.engines.progress import stage
from trailwise.errors import BeliefError, require_choice, require_whole
from trailwise.inference.backends import Settings
from trailwise.inference.dirichlet.kappas import Kappas
from trailwise.inference.dirichlet.priors import ELICITATIONS, Priors, kappa_scale
from trailwise.inference.fitting.family import Family
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.hypotheses import Hypotheses, Hypothesis, about, named
from trailwise.inference.prediction.folds import Folds
from trailwise.inference.prediction.forecasts import (
    Forecaster,
    choices,
    markov_chain,
    popularity,
    refuse_leaks,
)
from trailwise.inference.result import Result
from trailwise.trails import Trails, require_trails
from trailwise.trails.summary import Summary

MOST_FOLDS = 100
BASELINES = {"(popularity)": popularity, "(Markov chain)": markov_chain}
_ROUNDING = 1e-9
_SCHEMA = {
    "hypothesis": pl.String,
    **dict.fromkeys(["bits", "error", "behind", "behind_error", "belief_bits"], pl.Float64),
    "verdict": pl.String,
}


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    """How well each hypothesis predicts transitions that it has not seen."""

    ranking: pl.DataFrame
    """hypothesis, bits, error, behind, behind_error, belief_bits, verdict; fewest bits per transition first.

    `behind` is the distance from the best. Its error is the smaller, as both predict the same transitions.
    `belief_bits` is for the belief alone, without the other folds' counts.
    """
    hypotheses: pl.DataFrame
    """hypothesis, formula, role ('hypothesis' or 'baseline'), in the order given."""
    finding: str
    notes: tuple[str, ...]
    guess_bits: float
    """What a blind guess takes: log2 of the number of possible targets."""
    folds: int
    summary: Summary

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"ranking": self.ranking}


def held_out(
    trails: Trails,
    hypotheses: Hypotheses = None,
    folds: int = 5,
    *,
    kappas: Any = None,
    elicitation: str = "rows",
    seed: int = 0,
) -> Scores:
    """Score hypotheses by the bits per transition that it takes them to predict other users.

    The users are dealt into folds. Each fold is predicted by the posterior given the others,
    (1 + kappa * phi[i,j] + c[i,j]) / (n + kappa + c[i]). Kappa, any parameters and `observed()` are learned
    from those others too. The baselines `(popularity)` and `(Markov chain)` are added.

    >>> trails = Trails.from_sequences([["a", "b", "c", "a"]] * 20)
    >>> held_out(trails).ranking["hypothesis"].to_list()
    ['(Markov chain)', '(popularity)']
    """
    require_trails("held_out", trails)
    require_whole("folds", folds, 2, MOST_FOLDS)
    require_choice("elicitation", elicitation, ELICITATIONS)
    require_whole("seed", seed, 0)
    field = named(hypotheses)
    for name in field.keys() & BASELINES.keys():
        raise BeliefError(f"{name!r} is the name of a baseline. Give {field[name]!r:.80} another.")
    with stage("Scoring", folds) as progress:
        n = trails.summary.states
        grid = Kappas.of(kappas, n, kappa_scale(elicitation, n))
        deal = Folds.of(trails, _labels(field, trails), int(folds), int(seed))
        forecasters = _forecasters(field, deal, Settings(grid, elicitation, int(seed)))
        # Users are what is independent. Without them, it is each transition.
        units = np.arange(len(deal.units)) if deal.users is None else deal.units
        sizes = np.bincount(units, deal.counts).astype(np.float64)
        bits = {name: np.zeros(len(sizes)) for name in (*field, *BASELINES)}
        alone = dict.fromkeys(field, 0.0)
        for fold in range(folds):
            train, test = deal.split(fold)
            counts = deal.counts[test.entries]
            for name, total in bits.items():
                if name in BASELINES:
                    chances = BASELINES[name](train, test)
                else:
                    with stage(name), about(name):
                        chances, unaided = forecasters[name](train, test)
                    alone[name] -= float((counts * np.log2(unaided)).sum() / sizes.sum())
                total -= np.bincount(units[test.entries], counts * np.log2(chances), len(sizes))
            progress.done += 1
    guess = float(np.average(np.log2(choices(trails)[deal.observed.sources]), weights=deal.observed.counts))
    ranking = _ranking(bits, alone, sizes, guess, by_user=deal.users is not None)
    formulas = [(name, repr(each), "hypothesis") for name, each in field.items()]
    formulas += [(name, "", "baseline") for name in BASELINES]
    return Scores(
        ranking,
        pl.DataFrame(formulas, schema=["hypothesis", "formula", "role"], orient="row"),
        _finding(ranking, guess),
        tuple(_notes(deal, sizes)),
        guess,
        int(folds),
        trails.summary,
    )


def _labels(hypotheses: dict[str, Hypothesis], trails: Trails) -> dict[str, pl.Expr]:
    """The label columns of all, each with its hypothesis's place before its name."""
    labels: dict[str, pl.Expr] = {}
    for place, (name, hypothesis) in enumerate(hypotheses.items()):
        with about(name):
            refuse_leaks(hypothesis, trails)
            if not isinstance(hypothesis, Belief):
                labels |= {f"{place} {key}": each for key, each in label_columns(hypothesis, trails).items()}
    return labels


def _forecasters(hypotheses: dict[str, Hypothesis], deal: Folds, settings: Settings) -> dict[str, Forecaster]:
    whole, forecasters = Priors(deal.trails, deal.observed, settings.elicitation), {}
    for place, (name, hypothesis) in enumerate(hypotheses.items()):
        own = pl.selectors.starts_with(f"{place} ").name.map(lambda key: key.partition(" ")[2])
        rows = deal.rows.select("source_index", "target_index", own, "count")
        forecasters[name] = Forecaster(hypothesis, whole, rows, settings.kappas, settings.seed)
        if hypothesis.parameters:
            with about(name):
                Family.of(hypothesis, whole, settings.seed)  # A mistake shows before any fold is fitted.
    return forecasters


def _mean(bits: Floats, sizes: Floats, by_user: bool) -> tuple[float, float]:
    """Bits per transition, and their standard error, from the bits and the transitions of each unit."""
    mean = float(bits.sum() / sizes.sum())
    squares, units = np.square(bits - mean * sizes), len(sizes)
    if not by_user:
        squares, units = squares / sizes, int(sizes.sum())
    return mean, float(math.sqrt(squares.sum() * units / (units - 1)) / sizes.sum())


def _ranking(
    bits: dict[str, Floats], alone: dict[str, float], sizes: Floats, guess: float, by_user: bool
) -> pl.DataFrame:
    def is_ahead(first: str, second: str) -> bool:
        lead, error = _mean(bits[second] - bits[first], sizes, by_user)
        return lead > 2 * error + _ROUNDING

    ranked = sorted(bits, key=lambda name: bits[name].sum() / sizes.sum() - 1e-10 * (name in BASELINES))
    best, floor, rows = ranked[0], next(name for name in ranked if name in BASELINES), []
    for name in ranked:
        if name in BASELINES:
            verdict = "baseline, and not beaten" if name == best else "baseline"
        elif bits[name].sum() / sizes.sum() > guess + _ROUNDING and bits[name].sum() < bits[floor].sum():
            verdict = "worse than a blind guess"
        elif not is_ahead(name, floor):
            verdict = (
                f"not clearly better than {_called(floor)}"
                if bits[name].sum() < bits[floor].sum()
                else f"no better than {_called(floor)}"
            )
        elif name == best:
            verdict = (
                "clearly best"
                if all(is_ahead(best, other) for other in ranked[1:])
                else "best, but not clearly"
            )
        else:
            verdict = (
                "beats the baselines, but clearly behind" if is_ahead(best, name) else "close to the best"
            )
        behind = _mean(bits[name] - bits[best], sizes, by_user)
        rows.append((name, *_mean(bits[name], sizes, by_user), *behind, alone.get(name), verdict))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _called(baseline: str) -> str:
    return f"the {baseline.strip('()')} baseline"


def _finding(ranking: pl.DataFrame, guess: float) -> str:
    best, bits, verdict = ranking.select("hypothesis", "bits", "verdict").row(0)
    floor, floor_bits = ranking.filter(pl.col("hypothesis").is_in(list(BASELINES))).row(0)[:2]
    subject = _called(floor)
    if bits > guess + _ROUNDING:
        return (
            f"Nothing predicts other users better than a blind guess, which takes {guess:.2f} bits per "
            f"transition. The best score is {bits:.2f}."
        )
    if best == floor:
        start = (
            f"No hypothesis beats {subject}, which" if len(ranking) > len(BASELINES) else f"T{subject[1:]}"
        )
        return f"{start} takes {bits:.2f} bits per transition, against {guess:.2f} for a blind guess."
    lead = "predicts best" if verdict == "clearly best" else "predicts best, but not clearly"
    return (
        f"'{best}' {lead}: {bits:.2f} bits per transition, against {floor_bits:.2f} for {subject} and "
        f"{guess:.2f} for a blind guess."
    )


def _notes(deal: Folds, sizes: Floats) -> list[str]:
    if deal.users is None:
        return [
            "These trails have no users, so single transitions were dealt to the folds. If one person made "
            "many of them, the scores are too good and their errors too small."
        ]
    if sizes.sum() ** 2 < 10 * np.square(sizes).sum():
        return ["A few users make most of the transitions, so the errors are rough, and may be too small."]
    return []
