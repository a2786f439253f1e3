"""Scoring on Spark. Each block of source states has a `Scorer` of its own, and the figures add up."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats, Integers, Words, run_ends
from trailwise.beliefs.tables import files_read
from trailwise.engines.spark import Resident, Shared, task_slots, to_polars
from trailwise.engines.threads import even_blocks
from trailwise.inference.distributed.dealing import opened, summed
from trailwise.inference.distributed.inputs import SparkInputs
from trailwise.inference.distributed.outline import Outline
from trailwise.mining.differences import unweighted_distance
from trailwise.mining.question import Question
from trailwise.mining.scoring import Scorer, scores
from trailwise.mining.selectors import Selectors
from trailwise.mining.sorted_rows import SortedRows

_FIGURES_AT_ONCE = 1 << 22  # Of all blocks together.


class SparkScorer:
    """The blocks are cached until the inputs release their caches. The question's belief is portable."""

    def __init__(self, inputs: SparkInputs, question: Question, selectors: Selectors) -> None:
        self._inputs, self._sign, self._families = inputs, question.sign, selectors.families
        self.transitions = inputs.trails.summary.transitions
        # The selectors of a family exclude each other, so one column says which of them a row meets.
        parsed = [inputs.trails.expression(each, owner="selectors") for each in selectors.conditions]
        ends = run_ends(selectors.families)
        self._columns = {
            f"family_{family}": pl.coalesce(
                *(pl.when(parsed[at]).then(pl.lit(at, pl.Int32)) for at in range(*ends[family : family + 2])),
                pl.lit(-1, pl.Int32),
            )
            for family in range(len(ends) - 1)
        }
        beliefs = [question.against] if question.against else []
        dealing, tables = inputs.deal(self._columns, beliefs, 16 + len(ends) + len(parsed) // 64)
        setup = inputs.share(_Setup(question, selectors.families, tables, inputs.files))
        dealt = dealing.whole(inputs.outline, "subgroups").dealt()
        self._blocks = Resident(dealt, partial(_pack, inputs.shared_outline, setup), _unpack)
        self._batch = _FIGURES_AT_ONCE // dealing.blocks
        inputs.caches.enter_context(self._blocks.cached())
        self.work_of_one: float = sum(self._ask("work_of_one")) / task_slots(inputs.spark)

    def figures(self, covers: Words, candidates: Codes) -> Floats:
        """`covers` are the sample's, in place of which each block has its own."""
        batches = (candidates[start:stop] for start, stop in even_blocks(len(candidates), self._batch))
        return np.concatenate([np.sum(self._ask("figures", batch), axis=0) for batch in batches])

    def scores(self, figures: Floats) -> Floats:
        return scores(figures, self._sign)

    def details(self, candidates: Sequence[Codes]) -> tuple[Floats, Floats]:
        """Their figures, and their unweighted distances."""
        sums = np.sum(self._ask("details", candidates), axis=0).reshape(-1, 5)
        return sums[:, :4], sums[:, 4]

    def shares(self, data: SortedRows) -> Floats:
        """The reference's probability of each cell of a sample."""
        keys, shares = map(np.concatenate, zip(*self._ask("shares", _keys(data)), strict=True))
        return shares[keys.argsort()]

    def users(self, candidates: Sequence[Codes]) -> list[int]:
        """How many users have a transition in each."""
        from pyspark.sql.functions import expr

        if not candidates:
            return []
        tests = [" AND ".join(f"family_{self._families[at]} = {at}" for at in each) for each in candidates]
        used = {f"family_{self._families[at]}" for each in candidates for at in each}
        tally = self._inputs.tally(
            {name: self._columns[name] for name in sorted(used)} | {"user": pl.col("user")}
        )
        inside = tally.groupBy("user").agg(*(expr(f"any({test}) AS in_{k}") for k, test in enumerate(tests)))
        counts = inside.selectExpr(*(f"count_if(in_{k})" for k in range(len(tests))))
        return list(to_polars(counts, "Counting users").row(0))

    def _ask(self, method: str, *arguments: Any) -> list[Any]:
        return self._blocks.ask(methodcaller(method, *arguments), "Scoring")


class _Setup(NamedTuple):
    question: Question
    families: Codes
    tables: list[int]
    files: dict[Hashable, Any]


class _Block(NamedTuple):
    scorer: Scorer
    covers: Words

    def work_of_one(self) -> float:
        return self.scorer.work_of_one

    def figures(self, candidates: Codes) -> Floats:
        return self.scorer.figures(self.covers, candidates)

    def details(self, candidates: Sequence[Codes]) -> list[list[float]]:
        counts = (self.scorer.data.counts_of(np.bitwise_and.reduce(self.covers[each])) for each in candidates)
        return [
            [*self.scorer.by_source(each).sum(axis=0), unweighted_distance(self.scorer, each)]
            for each in counts
        ]

    def shares(self, wanted: Integers) -> tuple[Integers, Floats]:
        keys = _keys(self.scorer.data)
        found = np.isin(keys, wanted, assume_unique=True)
        return keys[found], self.scorer.null.shares[found]


def _keys(data: SortedRows) -> Integers:
    keys: Integers = data.by_cell(data.sources) << 32 | data.targets
    return keys


def _pack(outline: Shared[Outline], shared: Shared[_Setup], rows: pl.DataFrame) -> _Block | None:
    question, families, tables, files = shared.value
    if (block := opened(rows, outline.value, tables)) is None:
        return None
    tally, own = summed(block[0]), block[1]
    data = SortedRows.of_rows(own.trails, tally, None)
    columns = [data.sorted(tally[f"family_{family}"]) for family in range(families[-1] + 1)]
    covers = np.stack([data.cover(columns[family] == at) for at, family in enumerate(families)])
    with files_read(files):
        scorer = question.scorer(data)
    # Scoring needs no states, and the null's slots are still empty.
    data, null = replace(data, trails=None), scorer.null._replace(slots=np.empty((0, 3)))  # type: ignore[arg-type]
    return _Block(replace(scorer, data=data, null=null), covers)


def _unpack(block: _Block) -> _Block:
    null = block.scorer.null._replace(slots=np.zeros((block.scorer.null.slot_ends[-1], 3)))
    return block._replace(scorer=replace(block.scorer, null=null))
