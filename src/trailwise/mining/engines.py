"""Where a search runs: on one machine, or on Spark with a sample of the users at hand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from trailwise.inference.distributed.engines import needs_spark, placed
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.mining.confirmation import Judge, Verdict
from trailwise.mining.distributed import SparkScorer
from trailwise.mining.question import Question
from trailwise.mining.scoring import DISTANCE, SIZE, Candidate, Scoring
from trailwise.mining.selectors import Selectors
from trailwise.mining.sorted_rows import SortedRows
from trailwise.trails import Trails
from trailwise.wording import counted

SAMPLE = 1_000_000
"""About how many transitions of trails on Spark come to the driver, at most."""


class LocalEngine:
    def __init__(self, trails: Trails, question: Question, at_hand: Trails) -> None:
        self.trails, self.question, self.data = trails, question, SortedRows.of(at_hand)
        self.share = self.data.transitions / trails.summary.transitions
        """Of the transitions, in the sorted rows."""

    def scoring(self, selectors: Selectors) -> Scoring:
        """Call this once, and before `judge`."""
        self._scorer = self.question.scorer(self.data)
        return self._scorer

    def judge(self, tried: float) -> Judge:
        return Judge(self._scorer, tried, self.question.seed)

    def on_all(self, verdicts: Sequence[Verdict]) -> pl.DataFrame | None:
        """The columns of the table that differ from the sorted rows', if those are a sample."""
        return None


class SparkEngine(LocalEngine):
    def __init__(self, inputs: SparkInputs, question: Question) -> None:
        trails, self._inputs = inputs.trails, inputs
        self._against = None if question.against is None else inputs.portable(question.against)
        super().__init__(
            trails, question, trails.sample(SAMPLE, question.seed) if trails.is_on_spark else trails
        )

    def scoring(self, selectors: Selectors) -> Scoring:
        self._whole = SparkScorer(self._inputs, replace(self.question, against=self._against), selectors)
        shares = None if self._against is None else self._whole.shares(self.data)
        self._scorer, self._selectors = self.question.scorer(self.data, shares), selectors
        return self._whole

    def judge(self, tried: float) -> Judge:
        return _SampleJudge(self._scorer, tried, self.question.seed, self._selectors)

    def on_all(self, verdicts: Sequence[Verdict]) -> pl.DataFrame | None:
        if self.share == 1:
            return None
        chosen = [each.candidate.selectors for each in verdicts]
        figures, unweighted = self._whole.details(chosen)
        users = self._whole.users(chosen) if self.data.unit else [None] * len(chosen)
        columns = {
            "transitions": figures[:, SIZE].astype(np.int64),
            "users": pl.Series(users, dtype=pl.Int64),
            "score": self._scorer.scores(figures),
            "distance": figures[:, DISTANCE],
            "unweighted_distance": unweighted,
        }
        return pl.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class _SampleJudge(Judge):
    """Takes candidates that were scored on all the data. Its verdicts have them as they are in the sample."""

    selectors: Selectors

    def verdicts(self, candidates: Sequence[Candidate]) -> list[Verdict]:
        sampled = []
        for each in candidates:
            figures = self.scorer.figures(self.selectors.covers, each.selectors[None])
            sampled.append(replace(each, figures=figures[0], score=float(self.scorer.scores(figures)[0])))
        # Without users to shuffle, a verdict rests on the figures alone.
        found = super().verdicts(sampled if self.scorer.data.unit else candidates)
        return [replace(verdict, candidate=each) for verdict, each in zip(found, sampled, strict=True)]


@contextmanager
def engine_for(trails: Trails, question: Question, engine: str) -> Iterator[LocalEngine]:
    if not needs_spark(engine, trails, [question.against] if question.against else []):
        yield LocalEngine(trails, question, trails)
        return
    with SparkInputs(placed(engine, trails)) as inputs:
        yield SparkEngine(inputs, question)


def sample_of(data: SortedRows) -> str:
    """For a sentence."""
    users = f" by {counted(data.unit_count, data.unit)}" if data.unit else ""
    return f"a random sample of {counted(data.transitions, 'transition')}{users}"
