"""`compare` for a page, where hypotheses change one at a time: each is judged once, and may fail alone."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from trailwise.arrays import Indices
from trailwise.beliefs import uniform
from trailwise.engines.progress import stage
from trailwise.errors import TrailwiseError, require_choice, require_whole
from trailwise.explorer.expectations import Believed
from trailwise.explorer.hypotheses import Definitions, require_named
from trailwise.inference.backends import Backend, LocalBackend, Settings
from trailwise.inference.comparison import Contest
from trailwise.inference.dirichlet.kappas import Kappas
from trailwise.inference.dirichlet.priors import ELICITATIONS, kappa_scale
from trailwise.inference.hypotheses import Hypothesis, about, with_baselines
from trailwise.inference.rankings import Comparison, Explanation
from trailwise.trails import Trails


@dataclass(frozen=True, eq=False)
class Ruling:
    """The comparison of the hypotheses that fit these trails, and what is wrong with the others."""

    definitions: Definitions
    comparison: Comparison
    problems: Mapping[str, str]
    _explained: dict[tuple[str | None, str | None], Explanation] = field(default_factory=dict)

    def explain(self, first: str | None, second: str | None) -> Explanation:
        if (found := self._explained.get((first, second))) is None:
            found = self.comparison.explain(first, second)
            self._explained.clear()
            self._explained[first, second] = found
        return found


class _Judged(NamedTuple):
    hypothesis: Hypothesis
    backend: LocalBackend


class Judge:
    """Judges hypotheses on one view's trails, with the keywords of `compare`."""

    def __init__(self, trails: Trails, sources: Indices, options: Mapping[str, Any]) -> None:
        elicitation, n = options.get("elicitation", "rows"), trails.summary.states
        require_choice("elicitation", elicitation, ELICITATIONS)
        kappas = Kappas.of(options.get("kappas"), n, kappa_scale(elicitation, n))
        self._settings = Settings(kappas, elicitation, require_whole("seed", options.get("seed", 0), 0))
        self._trails, self._sources = trails, sources
        self._baselines = with_baselines(trails, {})
        self._judged: dict[tuple[Trails, str, int], _Judged] = {}
        self._believed: dict[_Judged, Believed] = {}
        self._ruling: Ruling | None = None

    def ruling(self, definitions: Definitions) -> Ruling:
        if (known := self._ruling) and known.definitions is definitions:
            return known
        fit, problems = {}, {}
        for name, hypothesis in definitions.hypotheses.items():
            try:
                self.expectation(definitions, name)
                fit[name] = hypothesis
            except TrailwiseError as fault:
                problems[name] = str(fault)
        comparison = Contest(fit, self._settings, cast("type[Backend]", self._backend)).on(self._trails)
        self._ruling = ruling = Ruling(definitions, comparison, problems)
        return ruling

    def expectation(self, definitions: Definitions, name: str) -> Believed:
        hypotheses = definitions.hypotheses | self._baselines
        require_named(name, hypotheses)
        judged = self._one(self._trails, name, hypotheses[name])
        if (believed := self._believed.get(judged)) is None:
            with stage(name), about(name):
                outcome = judged.backend.outcomes[name]
                believed = Believed(self._trails, judged.hypothesis, outcome, self._sources)
            self._believed[judged] = believed
        return believed

    def keep_only(self, definitions: Definitions) -> None:
        """Forget the hypotheses that are gone."""
        kept = {id(each) for each in (definitions.hypotheses | self._baselines).values()}
        for key, judged in list(self._judged.items()):
            if id(judged.hypothesis) not in kept:
                self._judged.pop(key, None)
                self._believed.pop(judged, None)

    def _one(self, trails: Trails, name: str, hypothesis: Hypothesis) -> _Judged:
        hypothesis = self._baselines.get(name, hypothesis)
        if (judged := self._judged.get(key := (trails, name, id(hypothesis)))) is None:
            backend = LocalBackend(trails, {name: hypothesis, "uniform": uniform()}, self._settings)
            self._judged[key] = judged = _Judged(hypothesis, backend)
        return judged

    def _backend(self, trails: Trails, hypotheses: Mapping[str, Hypothesis], _: Settings) -> LocalBackend:
        """What a backend of all the hypotheses would hold, from a backend for each."""
        backends = {name: self._one(trails, name, each).backend for name, each in hypotheses.items()}
        whole = copy(backends["uniform"])
        whole.outcomes = {name: backend.outcomes[name] for name, backend in backends.items()}
        whole.seen = {name for backend in backends.values() for name in backend.seen}
        return whole
