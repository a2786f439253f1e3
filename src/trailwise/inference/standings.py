"""From judged hypotheses to their order, and to the tables of a comparison."""

from collections.abc import Collection, Mapping

import polars as pl

from trailwise.beliefs import Belief
from trailwise.inference.backends import Backend
from trailwise.inference.details import ComparisonDetails
from trailwise.inference.fitting.estimates import Estimates, profiles_of
from trailwise.inference.fitting.space import parameter_names
from trailwise.inference.hypotheses import Hypothesis, contenders
from trailwise.inference.rankings import GROUPS, Comparison
from trailwise.inference.verdicts import Entry, Judgement


class Standings:
    """The order of the user's `hypotheses` and the baselines. Those in `seen` are only references."""

    def __init__(self, backend: Backend, hypotheses: Mapping[str, Hypothesis], seen: Collection[str]) -> None:
        self.backend, self.field = backend, contenders(backend.trails, hypotheses, seen)
        self.estimates = {
            name: Estimates(name, fit, parameter_names(hypothesis, hypotheses))
            for name, hypothesis, _ in self.field
            if (fit := backend.outcomes[name].fit)
        }
        self.entries = [self._entry(name, role) for name, _, role in self.field]
        self.ranked = _best_first([entry for entry in self.entries if entry.role != "reference"])
        self.references = _best_first([entry for entry in self.entries if entry.role == "reference"])
        kappas = backend.settings.kappas
        self.judgement = Judgement(self.ranked, backend.flat, kappas.shared, kappas.integrated)

    def comparison(self) -> Comparison:
        backend, judgement, estimates = self.backend, self.judgement, self.estimates
        kappas = backend.settings.kappas
        formulas = pl.DataFrame(
            [(each.name, repr(each.hypothesis), each.role) for each in self.field],
            schema=["hypothesis", "formula", "role"],
            orient="row",
        )
        found = [estimates[each.name] for each in (*self.ranked, *self.references) if each.name in estimates]
        profiles = profiles_of(found, formulas) if found else None
        grouped = [each.name for each in self.field if not isinstance(each.hypothesis, Belief)]
        groups = _sizes(backend, grouped)
        fitted = {each.name: each.hypothesis for each in self.field}
        fitted |= {name: each.fit.hypothesis for name, each in estimates.items()}
        return Comparison(
            ranking=_table(self.ranked, judgement),
            curves=pl.concat(map(_points, self.entries)),
            references=_table(self.references, judgement),
            hypotheses=formulas,
            finding=judgement.finding(),
            notes=(*judgement.notes(), *_empty(groups), *(profiles.notes if profiles else ())),
            flat_log_evidence=backend.flat,
            elicitation=backend.settings.elicitation,
            kappas=None if kappas.integrated else tuple(kappas.shared.tolist()),
            summary=backend.trails.summary,
            states=backend.trails.states,
            moves=None,
            _details=ComparisonDetails(backend, [entry.name for entry in self.ranked], grouped, fitted),
            winner=judgement.winner(),
            groups=groups,
            _profiles=profiles,
            trails=backend.trails,
        )

    def _entry(self, name: str, role: str) -> Entry:
        _, curve, fit = self.backend.outcomes[name]
        if fit is None:
            return Entry(name, role, curve)
        return Entry(name, role, curve, tuple(self.estimates[name].caveats()), fit.cost)


def _empty(groups: pl.DataFrame) -> list[str]:
    """An empty group does no harm, but it is often a mistyped value."""
    return [
        f"No transition is in group {group} of '{name}'. Check its condition, if you expected some."
        for name, group, _, transitions in groups.iter_rows()
        if not transitions
    ]


def _sizes(backend: Backend, grouped: list[str]) -> pl.DataFrame:
    sizes = (backend.sizes(name).select(pl.lit(name).alias("hypothesis"), pl.all()) for name in grouped)
    return pl.concat([pl.DataFrame(schema=GROUPS), *sizes])


def _best_first(entries: list[Entry]) -> list[Entry]:
    """A tie, to within rounding, goes to the baseline."""

    def standing(entry: Entry) -> float:
        return entry.curve.log_evidence * (1 - 1e-11 * (entry.role == "baseline"))

    return sorted(entries, key=standing, reverse=True)


def _table(entries: list[Entry], judgement: Judgement) -> pl.DataFrame:
    best = judgement.best.curve.log_evidence
    rows = [
        (
            entry.name,
            entry.curve.log_evidence,
            entry.curve.error,
            entry.curve.log_evidence - best,
            entry.curve.best_kappa,
            judgement.verdict(entry),
        )
        for entry in entries
    ]
    numbers = dict.fromkeys(["log_evidence", "error", "log_bayes_factor", "best_kappa"], pl.Float64)
    return pl.DataFrame(rows, schema={"hypothesis": pl.String, **numbers, "verdict": pl.String}, orient="row")


def _points(entry: Entry) -> pl.DataFrame:
    curve = entry.curve
    names = [entry.name] * len(curve.kappas)
    return pl.DataFrame(
        {
            "hypothesis": names,
            "kappa": curve.kappas,
            "log_evidence": curve.log_evidences,
            "error": curve.errors,
        }
    )
