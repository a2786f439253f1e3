"""The sum of a comparison, left unsummed: where a hypothesis wins, and where it fails."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.engines.progress import stage
from trailwise.errors import InputError, did_you_mean, listing, require_choice, require_whole
from trailwise.inference.backends import Backend
from trailwise.inference.dirichlet.kappas import checked_kappas
from trailwise.inference.dirichlet.priors import kappa_scale
from trailwise.inference.groups import shuffles
from trailwise.inference.groups.tables import beside_transitions, group_sizes, per_user
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.rankings import Explanation
from trailwise.inference.unsummed import both_ends
from trailwise.inference.verdicts import amount


@dataclass(frozen=True)
class ComparisonDetails:
    """What a comparison keeps, so that it can answer further questions."""

    backend: Backend
    ranked: list[str]
    grouped: list[str]
    hypotheses: dict[str, Hypothesis]
    """With their estimates in place."""
    _gains: dict[tuple[str, int | None], pl.DataFrame] = field(default_factory=dict)

    @stage("Explaining")
    def explain(
        self, first: str | None, second: str | None, kappa: float | None, top: int | None, among: pl.DataFrame
    ) -> Explanation:
        top = None if top is None else require_whole("top", top, 1)
        first = self._named(first, besides=second)
        second = self._named(second, besides=first)
        if first == second:
            raise InputError(f"explain compares two hypotheses, and both are {first!r}. Name another.")
        names, kappas = (first, second), (self._kappa(first, kappa), self._kappa(second, kappa))
        states, cells = self.backend.differences(names, kappas, top)
        per_state, table = states["log_bayes_factor"].to_numpy(), self.backend.trails.states
        states = states[both_ends(per_state, top)].with_columns(error=pl.col("variance").sqrt())
        states, cells = (
            self._with_ids(states.drop("variance"), "state"),
            self._with_ids(cells, "source", "target"),
        )
        total = float(per_state.sum())
        finding = _finding(names, total, per_state)
        return Explanation(first, second, kappas, total, states, cells, finding, len(per_state), table, among)

    @stage("Finding misses")
    def misses(self, hypothesis: str | None, top: int | None) -> pl.DataFrame:
        top = None if top is None else require_whole("top", top, 1)
        name = self._named(hypothesis)
        return self._with_ids(self.backend.surprises(name, self._kappa(name), top), "source", "target")

    def fitted(self, hypothesis: str) -> Hypothesis:
        return self.hypotheses[self._named(hypothesis)]

    @stage("Working out membership")
    def group_sizes(self, hypothesis: str | None) -> pl.DataFrame:
        backend, name = self.backend, self._grouped(hypothesis)
        shifts = backend.shifts(name, self._kappa(name)) if backend.is_uncertain(name) else None
        return group_sizes(backend.sizes(name), backend.users_per_label(name), shifts)

    @stage("Working out membership")
    def membership(self, hypothesis: str | None, per: str, kappa: float | None) -> pl.DataFrame:
        require_choice("per", per, ["transition", "user"])
        name, trails = self._grouped(hypothesis), self.backend.trails
        if per == "user" and trails.summary.users is None:
            raise InputError(
                "per='user' needs users, and these trails have none. Name their column with user=."
            )
        posterior = self.backend.posterior(name, self._kappa(name, kappa))
        rows = beside_transitions(trails, posterior)
        return rows if per == "transition" else per_user(rows, posterior.columns[1:])

    def shuffled(self, hypothesis: str | None, count: int | None) -> pl.DataFrame:
        if count is not None:
            require_whole("shuffles", count, shuffles.FEWEST_SHUFFLES, shuffles.MOST_SHUFFLES)
        names = self.grouped if hypothesis is None else [self._grouped(hypothesis)]
        for name in names:
            if (name, count) not in self._gains:
                self._gains[name, count] = self._gain(name, count)
        return pl.concat(
            [pl.DataFrame(schema=shuffles.SCHEMA), *(self._gains[name, count] for name in names)]
        )

    def _gain(self, name: str, count: int | None) -> pl.DataFrame:
        curve, summary = self.backend.outcomes[name].curve, self.backend.trails.summary
        count = count or shuffles.usual_count(summary.transitions, curve, self.backend.is_uncertain(name))
        return shuffles.gain(
            name, curve, self.backend.shuffled(name, count), summary.users or summary.transitions
        )

    def _grouped(self, name: str | None) -> str:
        """The name, checked, or else the best grouped hypothesis."""
        grouped = [
            each for each in dict.fromkeys([*self.ranked, *self.backend.outcomes]) if each in self.grouped
        ]
        if not grouped:
            raise InputError("No hypothesis has groups. Make one with mixed() or split().")
        if name is not None and self._named(name) not in grouped:
            raise InputError(f"{name!r} has no groups. These have: {listing(grouped)}.")
        return name or grouped[0]

    def _with_ids(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        ids = self.backend.trails.states.to_series(0)
        return table.with_columns(ids.gather(table[name]).alias(name) for name in columns)

    def _named(self, name: str | None, besides: str | None = None) -> str:
        """The name, checked, or else the best one in the ranking."""
        if name is None:
            others = [each for each in (*self.ranked, *self.backend.outcomes) if each != besides]
            if not others:
                raise InputError(f"There is only {besides!r} to explain. Compare a hypothesis with it.")
            return others[0]
        if not isinstance(name, str) or name not in self.backend.outcomes:
            hint = did_you_mean(str(name), self.backend.outcomes)
            raise InputError(
                f"No hypothesis is named {name!r:.80}. There are {listing(self.backend.outcomes)}.{hint}"
            )
        return name

    def _kappa(self, name: str, kappa: float | None = None) -> float:
        if kappa is None:
            return self.backend.outcomes[name].curve.best_kappa
        kappas = checked_kappas(
            kappa, kappa_scale(self.backend.settings.elicitation, self.backend.trails.summary.states)
        )
        if len(kappas) > 1:
            raise InputError("kappa is a list. Pass one number, or leave it out for each hypothesis's best.")
        return float(kappas[0])


def _finding(names: tuple[str, str], total: float, per_state: Floats) -> str:
    leads = per_state * (1 if total >= 0 else -1)
    ahead, behind = names if total >= 0 else names[::-1]
    gains = np.sort(leads[leads > 1e-9])[::-1]
    if not len(gains):
        return f"'{ahead}' and '{behind}' do equally well from every source state."
    few = 1 + int(np.searchsorted(np.cumsum(gains), gains.sum() / 2))
    verb = "gives" if few == 1 else "give"
    return (
        f"'{ahead}' leads '{behind}' by {amount(abs(total))}. It does better from {len(gains):,} of "
        f"{len(leads):,} source states, and {few:,} of them {verb} half of its gains."
    )
