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
from trailwise.inference.benches import Bench, LocalBench, Terms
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
    bench: LocalBench


class Judge:
    """Judges hypotheses on one view's trails, with the keywords of `compare`."""

    def __init__(self, trails: Trails, sources: Indices, options: Mapping[str, Any]) -> None:
        elicitation, n = options.get("elicitation", "rows"), trails.summary.states
        require_choice("elicitation", elicitation, ELICITATIONS)
        kappas = Kappas.of(options.get("kappas"), n, kappa_scale(elicitation, n))
        self._terms = Terms(kappas, elicitation, require_whole("seed", options.get("seed", 0), 0))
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
        comparison = Contest(fit, self._terms, cast("type[Bench]", self._bench)).on(self._trails)
        self._ruling = ruling = Ruling(definitions, comparison, problems)
        return ruling

    def expectation(self, definitions: Definitions, name: str) -> Believed:
        hypotheses = definitions.hypotheses | self._baselines
        require_named(name, hypotheses)
        judged = self._one(self._trails, name, hypotheses[name])
        if (believed := self._believed.get(judged)) is None:
            with stage(name), about(name):
                outcome = judged.bench.outcomes[name]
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
            bench = LocalBench(trails, {name: hypothesis, "uniform": uniform()}, self._terms)
            self._judged[key] = judged = _Judged(hypothesis, bench)
        return judged

    def _bench(self, trails: Trails, hypotheses: Mapping[str, Hypothesis], _: Terms) -> LocalBench:
        """What a bench of all the hypotheses would hold, from a bench for each."""
        benches = {name: self._one(trails, name, each).bench for name, each in hypotheses.items()}
        whole = copy(benches["uniform"])
        whole.outcomes = {name: bench.outcomes[name] for name, bench in benches.items()}
        whole.seen = {name for bench in benches.values() for name in bench.seen}
        return whole
