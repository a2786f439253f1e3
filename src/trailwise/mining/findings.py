"""From verdicts to a result, and what that result works out later."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import polars as pl

from trailwise.engines.progress import stage
from trailwise.errors import InputError, require_whole
from trailwise.mining import differences
from trailwise.mining.confirmation import Judge, Verdict
from trailwise.mining.engines import LocalEngine, engine_for, sample_of
from trailwise.mining.question import Question
from trailwise.mining.result import SampledNull, Subgroup, Subgroups
from trailwise.mining.sampling import sampled_distances, sampled_figures
from trailwise.mining.scoring import DISTANCE, MEAN, SIZE, VARIANCE, Candidate
from trailwise.mining.selectors import Selectors, covers_of
from trailwise.trails import Trails, require_trails
from trailwise.wording import counted

_SCHEMA = {
    "description": pl.String,
    "transitions": pl.Int64,
    "users": pl.Int64,
    **dict.fromkeys(["score", "distance", "unweighted_distance", "p_value"], pl.Float64),
    "significant": pl.Boolean,
}


@dataclass(frozen=True, eq=False)
class Findings:
    question: Question
    trails: Trails
    judge: Judge
    """Its data may be a sample of the trails, and then so are the verdicts' figures."""
    verdicts: Sequence[Verdict]
    engine: str
    search: "Findings | None" = None
    """If these subgroups were found on other trails, that search."""

    @cached_property
    def _table(self) -> pl.DataFrame:
        scorer, data = self.judge.scorer, self.judge.scorer.data
        rows = [
            (
                each.candidate.description,
                int(each.candidate.figures[SIZE]),
                each.users,
                each.candidate.score,
                each.candidate.figures[DISTANCE],
                differences.unweighted_distance(scorer, data.counts_of(each.candidate.cover)),
                each.p_value,
                each.is_significant,
            )
            for each in self.verdicts
        ]
        return pl.DataFrame(rows, schema=_SCHEMA, orient="row")

    def result(self, runner: LocalEngine, attributes: Sequence[str], notes: Sequence[str]) -> Subgroups:
        data, question, on_all = (self.judge.scorer.data, self.question, runner.on_all(self.verdicts))
        if on_all is not None:
            made = "The selectors and the p-values" if data.unit else "The selectors"
            notes = [
                f"{made} come from {sample_of(data)}. All other figures are those of all the data.",
                *notes,
            ]
        return Subgroups(
            table=self._table if on_all is None else self._table.with_columns(on_all),
            finding=self._finding(),
            notes=(*self._caveats(), *notes),
            candidates=int(self.judge.tried),
            attributes=tuple(attributes),
            against=None if question.against is None else repr(question.against),
            direction=question.direction,
            distance=question.distance,
            unit=data.unit,
            summary=self.trails.summary,
            states=data.trails.states,
            _details=self,
        )

    @stage("Explaining")
    def explain(self, search: Subgroups, index: int | str) -> Subgroup:
        verdict, scorer = self.verdicts[row := self._row(index)], self.judge.scorer
        candidate, counts = verdict.candidate, scorer.data.counts_of(verdict.candidate.cover)
        figures = self._table[row].with_columns(
            share=candidate.figures[SIZE] / scorer.data.transitions,
            null_mean=candidate.figures[MEAN],
            null_deviation=math.sqrt(candidate.figures[VARIANCE]),
        )
        claim = self.question.claim if verdict.is_significant else "is not significant"
        cells = differences.cell_table(scorer, counts)
        return Subgroup(
            description=candidate.description,
            figures=figures,
            states=differences.state_table(scorer, counts),
            cells=cells,
            targets=differences.target_table(cells),
            examples=differences.example_table(scorer.data, candidate.cover, counts),
            finding=f"The subgroup {candidate.description} {claim}.{self._sample_note}",
            search=search,
        )

    @stage("Checking the subgroup")
    def check(self, index: int | str, samples: int) -> SampledNull:
        candidate, scorer, seed = (
            self.verdicts[self._row(index)].candidate,
            self.judge.scorer,
            self.question.seed,
        )
        samples, distance = require_whole("samples", samples, 10), float(candidate.figures[DISTANCE])
        distances = sampled_distances(scorer, scorer.data.counts_of(candidate.cover), samples, seed)
        sampled = sampled_figures(distances, distance, scorer.sign, seed)
        figures = {"description": candidate.description, "distance": distance, "exact_score": candidate.score}
        return SampledNull(
            pl.DataFrame([figures | sampled], schema_overrides=dict.fromkeys(sampled, pl.Float64)),
            pl.DataFrame({"distance": distances}),
            f"By {samples:,} samples, {candidate.description} scores {sampled['score']:.2f} ± "
            f"{sampled['score_error']:.2f}. Its exact score is {candidate.score:.2f}.{self._sample_note}",
        )

    def confirm(self, search: Subgroups, trails: Trails) -> Subgroups:
        require_trails("confirm", trails)
        texts, first = [each.candidate.description for each in self.verdicts], self.search or self
        for text in texts:
            trails.expression(text, owner="confirm")
        with stage("Confirming subgroups"), engine_for(trails, self.question, self.engine) as runner:
            notes = _staleness(runner.trails, first.trails, first.judge.scorer.data.unit)
            notes += _unlikeness(trails, first.trails)
            covers, each = (
                np.stack(list(covers_of(runner.data, texts))),
                np.arange(len(texts), dtype=np.int32),
            )
            scoring = runner.scoring(Selectors(texts, each, covers, (), ()))
            figures = scoring.figures(covers, each[:, None])
            candidates = list(
                map(Candidate, texts, covers, figures, scoring.scores(figures).tolist(), each[:, None])
            )
            judge = runner.judge(first.judge.tried if notes else len(texts))
            findings = Findings(
                self.question, runner.trails, judge, judge.verdicts(candidates), self.engine, first
            )
            return findings.result(runner, search.attributes, notes)

    @property
    def _sample_note(self) -> str:
        data = self.judge.scorer.data
        is_sample = data.transitions < self.trails.summary.transitions
        return f" These figures are those of {sample_of(data)}." if is_sample else ""

    def _row(self, index: int | str) -> int:
        descriptions, size = [each.candidate.description for each in self.verdicts], len(self.verdicts)
        if isinstance(index, str) and index in descriptions:
            return descriptions.index(index)
        if not isinstance(index, Integral) or isinstance(index, bool) or not -size <= int(index) < size:
            raise InputError(
                f"index is {index!r:.80}, but must be a row of the table, from 0 to {size - 1}, or its "
                "description."
            )
        return int(index)

    def _finding(self) -> str:
        passed, claim = [each.candidate for each in self.verdicts if each.is_significant], self.question.claim
        if not self.judge.has_enough_units:
            return f"No subgroup can be confirmed, as there are too few {self.judge.scorer.data.unit}s."
        if self.search:
            verb = "holds" if len(passed) == 1 else "hold"
            tested = counted(len(self.verdicts), "subgroup")
            return f"Of {tested}, {len(passed) or 'none'} {verb} on these trails."
        if not passed:
            return f"No subgroup {claim} beyond what chance explains."
        others = len(passed) - 1
        more = " So does one more in the table." if others == 1 else f" So do {others:,} more in the table."
        return f"The subgroup {passed[0].description} {claim}.{more if others else ''}"

    def _caveats(self) -> list[str]:
        data, notes = self.judge.scorer.data, []
        if data.unit is None:
            notes.append(
                "These trails have no users, so each transition counts as independent. If one person made "
                "many, the p-values are too small: name the column of users when you read them."
            )
        elif not self.judge.has_enough_units:
            notes.append(
                f"Shuffles of {counted(data.unit_count, data.unit)} cannot single out one of "
                f"{counted(int(self.judge.tried), 'candidate')}. The scores describe these trails alone."
            )
        elif data.unit == "trail":
            notes.append("All transitions are one user's, so the trails were shuffled in place of users.")
        if (stays := self.trails.summary.self_transitions / self.trails.summary.transitions) > 0.5:
            notes.append(
                f"{stays:.0%} of the transitions stay put, so subgroups may differ just in how long they "
                "stay. Leave self-transitions out to study the moves alone."
            )
        return notes


def _unlikeness(trails: Trails, searched: Trails) -> list[str]:
    """Notes on the kinds of transitions that only one of the two can have."""
    kinds = {
        "self-transitions": (trails.self_transitions, searched.self_transitions),
        "entries and drop-outs": (trails.has_ends, searched.has_ends),
    }
    return [
        f"These trails {'keep' if here else 'leave out'} {kind}, unlike those that were searched, so this "
        "tests another question. Make both in the same way."
        for kind, (here, there) in kinds.items()
        if here != there
    ]


def _staleness(trails: Trails, searched: Trails, unit: str | None) -> list[str]:
    """A note, if these are no fresh test. Users keep the habits for which a search may have picked them."""
    if trails.overlaps(searched):
        shared = "transitions"
    elif unit == "user" and (users := trails.shared_users(searched)):
        shared = counted(users, "user")
    else:
        return []
    remedy = "Use the halves of trails.split()." if unit == "user" else "Use other transitions."
    return [
        f"These trails share {shared} with those that were searched, so this is no fresh test, and the "
        f"p-values stay corrected for the whole search. {remedy}"
    ]
