"""Hypotheses at work on some trails: what an engine must do for a comparison, and how one machine does it."""

from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Protocol

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.engines.progress import stage
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.kappas import Curve, Kappas
from trailwise.inference.dirichlet.models import Certain
from trailwise.inference.dirichlet.priors import Priors
from trailwise.inference.fitting.family import Family
from trailwise.inference.fitting.tuning import Fit, Fittable, Model, fitting
from trailwise.inference.groups import shuffles, tables
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.hypotheses import Hypothesis, about
from trailwise.inference.uncertain.model import Uncertain
from trailwise.inference.unsummed import Differences, differences, surprises
from trailwise.trails import Trails


class Settings(NamedTuple):
    """On which hypotheses are compared."""

    kappas: Kappas
    elicitation: str
    seed: int


class Outcome(NamedTuple, Generic[Model]):
    """A hypothesis, judged. If it has parameters, `model` is at their estimates."""

    model: Model
    curve: Curve
    fit: Fit[Model] | None


def judged(family: Fittable[Model], kappas: Kappas, model: Model | None = None) -> Outcome[Model]:
    """`model` is that of a family without parameters, if it is at hand."""
    if family.hypothesis.parameters:
        fit = fitting(family, kappas)
        return Outcome(fit.model, fit.curve, fit)
    model = model or family.at({})
    return Outcome(model, kappas.curve(model.evidence), None)


class Backend(Protocol):
    """Making one judges the hypotheses, among which is `uniform`."""

    trails: Trails
    settings: Settings
    seen: set[str]
    """The hypotheses that were made from the trails."""
    flat: float
    """The log evidence of the ungrouped flat prior."""

    def __init__(self, trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> None: ...

    @staticmethod
    def made_from(trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> set[str]: ...

    @property
    def outcomes(self) -> Mapping[str, Outcome[Any]]: ...

    def differences(
        self, names: tuple[str, str], kappas: tuple[float, float], top: int | None
    ) -> Differences: ...

    def surprises(self, name: str, kappa: float, top: int | None) -> pl.DataFrame: ...

    # The rest is for grouped hypotheses.

    def sizes(self, name: str) -> pl.DataFrame: ...

    def is_uncertain(self, name: str) -> bool: ...

    def users_per_label(self, name: str) -> pl.Series | None: ...

    def shifts(self, name: str, kappa: float) -> Floats: ...

    def posterior(self, name: str, kappa: float) -> pl.DataFrame: ...

    def shuffled(self, name: str, count: int) -> shuffles.Shuffles: ...


class LocalBackend:
    def __init__(self, trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> None:
        self.trails, self.settings, self._observed = trails, settings, Observed.of(trails.counts(copy=False))
        self.seen = self.made_from(trails, hypotheses, settings)
        priors = Priors(trails, self._observed, settings.elicitation)
        families: dict[str, Family] = {}
        models: dict[str, Certain | Grouping] = {}
        # All are bound before any is judged, so that a mistake in the last does not wait for the others.
        for name, hypothesis in hypotheses.items():
            with stage(name), about(name):
                families[name] = Family.of(hypothesis, priors, settings.seed)
                if not hypothesis.parameters:
                    models[name] = families[name].at({})
                    model_of(models[name])
        self.outcomes: dict[str, Outcome[Certain | Grouping]] = {}
        for name in hypotheses:
            with stage(name), about(name):
                self.outcomes[name] = judged(families.pop(name), settings.kappas, models.get(name))
        self.flat = float(models["uniform"].evidence(np.zeros(1))[0][0])

    @staticmethod
    def made_from(trails: Trails, hypotheses: Mapping[str, Hypothesis], settings: Settings) -> set[str]:
        return {name for name, each in hypotheses.items() if each.is_made_from(trails)}

    def differences(
        self, names: tuple[str, str], kappas: tuple[float, float], top: int | None
    ) -> Differences:
        first, second = (model_of(self.outcomes[name].model) for name in names)
        return differences(self._observed, (first, second), kappas, top)

    def surprises(self, name: str, kappa: float, top: int | None) -> pl.DataFrame:
        return surprises(self._observed, model_of(self.outcomes[name].model), kappa, top)

    def sizes(self, name: str) -> pl.DataFrame:
        return self._grouping(name).sizes()

    def is_uncertain(self, name: str) -> bool:
        return isinstance(self._grouping(name).model, Uncertain)

    def users_per_label(self, name: str) -> pl.Series | None:
        return tables.users_per_label(self._grouping(name))

    def shifts(self, name: str, kappa: float) -> Floats:
        return tables.shifts(self._grouping(name), kappa)

    def posterior(self, name: str, kappa: float) -> pl.DataFrame:
        return self._grouping(name).posterior(kappa)

    def shuffled(self, name: str, count: int) -> shuffles.Shuffles:
        return shuffles.shuffled(name, self._grouping(name), self.settings.kappas, count)

    def _grouping(self, name: str) -> Grouping:
        grouping = self.outcomes[name].model
        assert isinstance(grouping, Grouping)
        return grouping


def model_of(made: Certain | Grouping) -> Certain | Uncertain:
    return made.model if isinstance(made, Grouping) else made
