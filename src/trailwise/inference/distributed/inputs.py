"""What the executors need of some trails and hypotheses, and the frames that hold the rest."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import polars as pl

from trailwise.beliefs import Belief, States
from trailwise.beliefs.catalogue.degree import MOST_LINKS, Degree
from trailwise.beliefs.catalogue.links import Links
from trailwise.beliefs.catalogue.observed import Observed, matched
from trailwise.beliefs.catalogue.reach import Reach
from trailwise.beliefs.parameters import Tunable, nested, substituted, with_values
from trailwise.beliefs.shapes import RankOne
from trailwise.beliefs.tables import files_read
from trailwise.engines.spark import Shared, from_polars, map_partitions, session, share, task_slots, to_polars
from trailwise.engines.spark.tasks import Task
from trailwise.inference.distributed import dealing
from trailwise.inference.distributed.dealing import PARCELS, Dealing, opened, tally_parcel, with_tables
from trailwise.inference.distributed.links import checked, count_parcel, link_parcels
from trailwise.inference.distributed.outline import Bound, Dealt, Outline
from trailwise.inference.fitting.space import Space
from trailwise.trails import Trails

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Holder = TypeVar("Holder", bound=Tunable)

_NOT_FITTED = "a graph on Spark cannot have numbers to be fitted. Put numbers in their place."
_LARGE_TABLE = "Give large links as a Spark DataFrame, and leave out the states' columns that no belief uses."


class SparkInputs:
    """Use it as a context. What it has cached by the end is released, and made anew if it is needed again."""

    def __init__(self, trails: Trails) -> None:
        self.trails, self.outline = trails, Outline.of(trails)
        self.spark = trails.spark or session()
        self.shared_outline = share(self.spark, self.outline, "The states", _LARGE_TABLE)
        self.files: dict[Hashable, Any] = {}
        """What beliefs have read from files, which the executors may not have."""
        self.caches = ExitStack()
        self._tables: list[DataFrame] = []
        self._stand_ins: dict[Belief, Belief] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.caches.close()

    def share(self, value: Any) -> Shared[Any]:
        return share(self.spark, value, "The hypotheses", _LARGE_TABLE)

    def portable(self, holder: Holder) -> Holder:
        """A hypothesis that an executor can bind to its block. Most mistakes in it show here already."""
        made: Holder = substituted(holder, self._stand_in)
        middle = Space(made.parameters).middle
        with files_read(self.files):
            for part in nested(with_values(made, middle)):
                if isinstance(part, Belief) and not (part.parts or isinstance(part, Dealt | Bound)):
                    part.bind(self.outline.trails)
        return made

    def tally(self, columns: Mapping[str, pl.Expr]) -> "DataFrame":
        """`Trails.tally`, on Spark. Spark is particular about names, so give plain ones."""
        if self.trails.is_on_spark:
            return self.trails.tally_on_spark(columns)
        return from_polars(self.spark, self.trails.tally(columns))

    def deal(
        self,
        columns: Mapping[str, pl.Expr],
        holders: Iterable[Tunable],
        width: int = 1,
        *,
        by_count: bool = False,
    ) -> tuple[Dealing, list[int]]:
        """The tally, with the tables of these portable hypotheses, and those tables' numbers.

        A block will hold `width` numbers for each of its rows or, with `by_count`, its transitions.
        """
        # A block's arrays are as long as the states, so many small ones would take quadratic time.
        rows = max(dealing.BLOCK_ROWS, len(self.outline.states) // 8)
        tables, per_block = self._tables_of(holders), rows * 16 // max(width, 16)
        parcels = with_tables(
            self._parcels(self.trails, columns, partial(tally_parcel, by_count=by_count)), tables
        )
        if self.trails.summary.transitions <= min(dealing.SMALLEST_HUB, per_block) and not tables:
            return Dealing(parcels, task_slots(self.spark)), []
        return Dealing.counted(self._cached(parcels), per_block), list(tables)

    def _parcels(self, trails: Trails, columns: Mapping[str, pl.Expr], parcel: Task) -> "DataFrame":
        if trails.is_on_spark:
            return trails.map_on_spark(columns, parcel, PARCELS)
        return from_polars(
            self.spark, pl.concat(map(parcel, trails.tally(columns).iter_slices(dealing.BLOCK_ROWS)))
        )

    def _tables_of(self, holders: Iterable[Tunable]) -> dict[int, "DataFrame"]:
        parts = (part for each in holders for part in nested(each))
        return {part.table: self._tables[part.table] for part in parts if isinstance(part, Dealt)}

    def _cached(self, frame: "DataFrame") -> "DataFrame":
        self.caches.callback(frame.unpersist)
        return frame.persist()

    def _stand_in(self, part: Tunable) -> Belief | None:
        if not isinstance(part, Links | Observed | Degree | Reach):
            return None
        if part not in self._stand_ins:
            if isinstance(part, Degree):
                self._stand_ins[part] = self._degree(part)
            else:
                self._stand_ins[part] = self._reach(part) if isinstance(part, Reach) else self._table(part)
        return self._stand_ins[part]

    def _reach(self, belief: Reach) -> Belief:
        """It follows links through the sources of all blocks, so the driver binds it where it can."""
        states = States(self.trails.without_ends(), belief)
        if any(isinstance(part, Links) and part.is_on_spark for part in nested(belief)):
            raise states.fault("reach follows its links on one machine. Pass the DataFrame's .toArrow().")
        if not belief.parameters:
            return Bound(repr(belief), False, belief.shape(states))
        made = replace(belief, graph=self.portable(belief.graph))
        if self._tables_of([made]):
            raise states.fault(_NOT_FITTED)
        return made

    def _table(self, belief: Links | Observed) -> Belief:
        states = States(self.trails, belief)
        if isinstance(belief, Links) and (parcels := link_parcels(belief, self.trails, self.shared_outline)):
            table = self._cached(parcels)
            names_ends = checked(belief, table, states) >= len(states) - 2
        elif isinstance(belief, Observed) and (belief.trails is None or belief.trails.is_on_spark):
            seen = belief.trails or self.trails
            moved = matched(seen, states)
            table = self._parcels(
                seen, {}, partial(count_parcel, None if moved is None else self.share(moved))
            )
            names_ends = belief.weighs_ends(states)
        else:
            names_ends = self.outline.has_ends and belief.weighs_ends(states)
            outline = self.outline if names_ends else self.outline.without_ends()
            return Bound(repr(belief), names_ends, belief.shape(States(outline.trails, belief)))
        self._tables.append(table)
        return Dealt(repr(belief), names_ends, len(self._tables) - 1)

    def _degree(self, belief: Degree) -> Belief:
        """A degree needs the links of all sources, observed or not, so it gets a dealing of its own."""
        made = Degree(self.portable(belief.graph), belief.direction, belief.weighted)
        if not (tables := self._tables_of([made])):
            return made
        outline = self.outline.without_ends()
        states = States(outline.trails, belief)
        if made.parameters:
            raise states.fault(_NOT_FITTED)
        # A row of the tally for each block, so that even one without links is visited.
        blocks = Dealing.counted(with_tables(self._marks(1), tables), dealing.BLOCK_ROWS).blocks
        dealt = Dealing(with_tables(self._marks(min(blocks, len(states))), tables), blocks).dealt()
        task = partial(_degrees, self.shared_outline, self.share((made, self.files)), list(tables), blocks)
        sums = map_partitions(dealt, task, "state int, degree double").groupBy("state").sum("degree")
        state, degree = to_polars(sums, "Counting links")
        degrees = np.bincount(state.to_numpy(), degree.to_numpy(), len(states)).astype(np.float64)
        return Bound(repr(belief), False, RankOne(States(outline.trails, repr(belief)), degrees))

    def _marks(self, states: int) -> "DataFrame":
        rows = pl.DataFrame({"source_index": np.arange(states), "target_index": 0, "count": 1})
        return from_polars(self.spark, tally_parcel(rows))


def _degrees(
    outline: Shared[Outline], shared: Shared[Any], tables: list[int], blocks: int, rows: pl.DataFrame
) -> pl.DataFrame:
    block = opened(rows, outline.value, tables)
    assert block is not None
    (belief, files), own = shared.value, block[1].without_ends()
    with files_read(files):
        links = belief.graph.bind(own.trails).nonzero(MOST_LINKS)
    is_own = np.arange(len(own.states)) % blocks == rows["block"][0]
    degrees = belief.degrees(links * is_own[:, None])
    return pl.DataFrame({"state": (states := np.flatnonzero(degrees)), "degree": degrees[states]})
