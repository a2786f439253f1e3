"""Deal the tally of some trails, and the tables of beliefs, into blocks of source states."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.engines.spark import from_polars, task_slots, to_polars
from trailwise.errors import LimitError
from trailwise.inference.distributed.outline import Cells, Outline

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

BLOCK_ROWS = 2_000_000
SMALLEST_HUB = 50_000
"""A state with no more rows than this is never worth splitting."""
LARGEST_WHOLE = 30_000_000
"""The most rows of a state that must stay in one block."""
CELL = ["source_index", "target_index"]


@dataclass(frozen=True)
class Dealing:
    """`rows` has the tally's rows, and those of the tables, which have a `table` and a `weight`."""

    rows: "DataFrame"
    blocks: int
    hubs: pl.DataFrame
    """source_index, rows, pieces: the states that have too large a share of the tally for one task."""

    @classmethod
    def few(cls, rows: "DataFrame") -> "Dealing":
        """Without a look at the rows."""
        hubs = pl.DataFrame(schema={"source_index": pl.Int32, "rows": pl.Int64, "pieces": pl.Int32})
        return cls(rows, task_slots(rows.sparkSession), hubs)

    @classmethod
    def counted(cls, rows: "DataFrame", cells: int, per_block: int, size: str = "1") -> "Dealing":
        """By one job. The tally has at least `cells` rows. The SQL `size` says for how many each counts."""
        from pyspark.sql.functions import expr

        slots = task_slots(rows.sparkSession)
        piece = max(min(cells // (2 * slots), per_block // 2), SMALLEST_HUB)
        own = f"sum(if(`table` IS NULL, {size}, 0)) AS rows"
        sizes = rows.rollup("source_index").agg(expr(own), expr("count(`table`) AS others"))
        found = to_polars(sizes.where(f"source_index IS NULL OR rows > {piece}"), "Looking for hubs")
        _, tallied, others = found.filter(pl.col("source_index").is_null()).row(0)
        blocks = slots * math.ceil((tallied + others) / per_block / slots)
        pieces = (pl.col("rows") / piece).ceil().clip(upper_bound=blocks).cast(pl.Int32)
        return cls(rows, blocks, found.drop_nulls().select("source_index", "rows", pieces=pieces))

    def whole(self, outline: Outline, purpose: str) -> "Dealing":
        """With every state in one block, as work that is no sum over cells needs it."""
        for state, rows, _ in self.hubs.filter(pl.col("rows") > LARGEST_WHOLE).iter_rows():
            raise LimitError(
                f"For {purpose}, all that leaves the state {outline.states[state, 0]!r:.100} goes to one "
                f"task. That is {rows:,} rows, and the limit is {LARGEST_WHOLE:,}. Filter that state out, or "
                "work on a part of the users, from trails.split()."
            )
        return replace(self, hubs=self.hubs.clear())

    def dealt(self) -> "DataFrame":
        """A partition for each block. A hub's cells go to several, and its tables' rows to all of those."""
        from pyspark.sql.functions import broadcast, expr

        rows, block = self.rows, "source_index"
        if len(self.hubs):
            hubs = broadcast(from_polars(rows.sparkSession, self.hubs.drop("rows")))
            pieces = "if(`table` IS NULL, array(pmod(hash(target_index), pieces)), sequence(0, pieces - 1))"
            rows = rows.join(hubs, "source_index", "left").fillna({"pieces": 1})
            rows, block = rows.withColumn("piece", expr(f"explode({pieces})")), "source_index + piece"
        return rows.repartitionById(self.blocks, expr(f"pmod({block}, {self.blocks})")).select(
            self.rows.columns
        )


def with_tables(tally: "DataFrame", tables: Mapping[int, "DataFrame"]) -> "DataFrame":
    """The `rows` of a `Dealing`."""
    own = tally.selectExpr("*", "CAST(NULL AS int) AS `table`", "CAST(NULL AS double) AS weight")
    others = (table.selectExpr("*", f"{number} AS `table`") for number, table in tables.items())
    return reduce(lambda rows, more: rows.unionByName(more, allowMissingColumns=True), others, own)


def unpacked(rows: pl.DataFrame, outline: Outline, tables: Sequence[int]) -> tuple[pl.DataFrame, Outline]:
    """A block's tally, and the outline with its counts and its rows of the tables."""
    tally, n = rows.filter(pl.col("table").is_null()).drop("table", "weight"), len(outline.states)
    counts = sparse.csr_array(
        (tally["count"].to_numpy(), tuple(tally[end].to_numpy() for end in CELL)), (n, n)
    )
    cells = {
        table: Cells(*map(np.array, rows.select(*CELL, "weight", "table").filter(table=table).drop("table")))
        for table in tables
    }
    return tally, replace(outline, block_counts=counts, tables=cells)
