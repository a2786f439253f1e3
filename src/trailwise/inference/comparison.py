"""`compare`: trails and hypotheses in, a ranking out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, overload

import polars as pl

from trailwise.engines.progress import stage
from trailwise.errors import InputError, require_choice, require_whole
from trailwise.inference.backends import Backend, LocalBackend, Settings
from trailwise.inference.dirichlet.kappas import Kappas
from trailwise.inference.dirichlet.priors import ELICITATIONS, kappa_scale
from trailwise.inference.distributed.backend import SparkBackend
from trailwise.inference.distributed.engines import needs_spark, placed
from trailwise.inference.hypotheses import Hypotheses, Hypothesis, named, with_baselines
from trailwise.inference.rankings import Comparison, SideBySide
from trailwise.inference.standings import Standings
from trailwise.inference.subsets import side_by_side
from trailwise.trails import Trails, require_trails

_MANY_STAYS = 0.25


@overload
def compare(
    trails: Trails,
    hypotheses: Hypotheses = None,
    kappas: Any = None,
    elicitation: str = "rows",
    by: None = None,
    engine: str = "local",
    seed: int = 0,
) -> Comparison: ...
@overload
def compare(
    trails: Trails,
    hypotheses: Hypotheses = None,
    kappas: Any = None,
    elicitation: str = "rows",
    *,
    by: str | pl.Expr,
    engine: str = "local",
    seed: int = 0,
) -> SideBySide: ...
def compare(
    trails: Trails,
    hypotheses: Hypotheses = None,
    kappas: Any = None,
    elicitation: str = "rows",
    by: str | pl.Expr | None = None,
    engine: str = "local",
    seed: int = 0,
) -> Comparison | SideBySide:
    """Rank hypotheses about trails by their evidence.

    A hypothesis gives row i of a Markov chain the prior Dirichlet(1 + kappa * phi[i]), where phi is its
    belief with the rows normalised. Its evidence is the probability of the transitions under that prior.

    - `hypotheses` maps names to beliefs, or to `mixed` and `split` hypotheses about groups. The baselines are
      added: `uniform`, and `stay` where self-transitions are kept. Any `between`, and the weights of a `mix`
      without them, are fitted and integrated out.
    - `kappas`: by default kappa is integrated out, with log kappa uniform from 1 to 1e6 * states. Given
      values are averaged over.
    - `elicitation`: "rows" as above, "scaled" with kappa * states for kappa, or "roulette" with whole chips.
    - `by`: a column of the transitions. Each of its values gets a ranking of its own.
    - `engine`: "local", or "spark" for a cluster. Trails and links on Spark are always compared there.
    - `seed`: for what is drawn at random: more than two uncertain groups, fits, and shuffled labels.

    >>> from trailwise import Trails, beliefs as b
    >>> trails = Trails.from_sequences([["a", "b", "c", "a"]] * 20, self_transitions=False)
    >>> ring = b.matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    >>> compare(trails, {"ring": ring}).ranking["hypothesis"].to_list()
    ['ring', 'uniform']
    """
    require_trails("compare", trails)
    require_choice("elicitation", elicitation, ELICITATIONS)
    require_whole("seed", seed, 0)
    if isinstance(kappas, Hypothesis):
        raise InputError(
            "compare takes all hypotheses as one dict or list: compare(trails, {'a': x, 'b': y})."
        )
    hypotheses = named(hypotheses)
    backend: type[Backend] = (
        SparkBackend if needs_spark(engine, trails, hypotheses.values()) else LocalBackend
    )
    if backend is SparkBackend and elicitation == "roulette":
        raise InputError(
            "Roulette deals its chips over the whole matrix, so it runs on one machine only, with trails "
            "and links that are not on Spark. Use elicitation='scaled' or 'rows'."
        )
    with stage("Comparing"):
        trails = placed(engine, trails)
        n = trails.summary.states
        settings = Settings(Kappas.of(kappas, n, kappa_scale(elicitation, n)), elicitation, int(seed))
        contest = Contest(hypotheses, settings, backend)
        if by is None:
            return contest.on(trails)
        return side_by_side(
            trails, by, replace(contest, seen=backend.made_from(trails, hypotheses, settings)).on
        )


@dataclass(frozen=True)
class Contest:
    """Hypotheses, and the settings with which they are compared."""

    hypotheses: Mapping[str, Hypothesis]
    settings: Settings
    backend: type[Backend]
    seen: Collection[str] = ()
    """The hypotheses that were made from the trails of which those compared on are a subset."""

    def on(self, trails: Trails) -> Comparison:
        """The comparison, and the one on the moves alone where staying put would swamp all else."""
        standings = self._standings(trails)
        result = standings.comparison()
        share = trails.summary.self_transitions / trails.summary.transitions
        if not _MANY_STAYS < share < 1 or not standings.judgement.has_hypotheses():
            return result
        # Without self-transitions, a hypothesis that merely restates this baseline is empty.
        others = {name: each for name, each in self.hypotheses.items() if name != "stay"}
        standings = replace(self, hypotheses=others)._standings(trails.moves())
        moves, on_moves = standings.comparison(), standings.judgement
        verdicts = {entry.name: on_moves.short_verdict(entry) for entry in on_moves.ranked if entry.is_own}
        addition = pl.col("hypothesis").replace_strict(verdicts, default=None, return_dtype=pl.String)
        verdict = pl.concat_str("verdict", addition, separator="; on the moves alone: ", ignore_nulls=True)
        note = f"{share:.0%} of the transitions stay put, and predicting that can swamp all else."
        return replace(
            result,
            ranking=result.ranking.with_columns(verdict),
            finding=f"{result.finding} On the moves alone: {moves.finding[0].lower()}{moves.finding[1:]}",
            notes=(f"{note} Leave self-transitions out to study the moves alone.", *result.notes),
            moves=moves,
        )

    def _standings(self, trails: Trails) -> Standings:
        backend = self.backend(trails, with_baselines(trails, self.hypotheses), self.settings)
        return Standings(backend, self.hypotheses, {*self.seen, *backend.seen})
