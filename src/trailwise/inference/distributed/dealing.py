"""Deal the tally of some trails, and the tables of beliefs, into blocks of source states.

Rows travel in parcels of up to millions, which Spark sees as one value each. Row by row, its shuffle would
take many times as long as the evidence.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.engines.spark import map_batches, task_slots, to_polars
from trailwise.errors import LimitError
from trailwise.inference.distributed.outline import Cells, Outline
from trailwise.tables.spill import packed, unpacked

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

BLOCK_ROWS = 2_000_000
SMALLEST_HUB = 50_000
"""A state with no more rows than this is never worth splitting."""
LARGEST_WHOLE = 30_000_000
"""The most rows of a state that must stay in one block."""
CELL = ["source_index", "target_index"]
PARCELS = "rows long, busiest binary, content binary"

_TALLY = -1  # In place of a table's number.
_BUSIEST = 256
_HUBS = {"source_index": pl.Int32, "rows": pl.Int64, "pieces": pl.Int64}


def tally_parcel(rows: pl.DataFrame, *, by_count: bool = False) -> pl.DataFrame:
    """One row of `PARCELS`, from rows of `Trails.collect`. With `by_count`, each will be spelled out."""
    rows = summed(rows.cast(dict.fromkeys(CELL, pl.Int32)))
    size = (pl.col("count").sum() if by_count else pl.len()).cast(pl.Int64)
    busiest = rows.group_by("source_index").agg(rows=size).top_k(_BUSIEST, by=["rows", "source_index"])
    return pl.DataFrame(
        {"rows": [rows.select(size).item()], "busiest": [packed(busiest)], "content": [packed(rows)]}
    )


def table_parcel(cells: Cells) -> pl.DataFrame:
    rows = pl.DataFrame(
        dict(zip([*CELL, "weight"], cells, strict=True)),
        dict.fromkeys(CELL, pl.Int32) | {"weight": pl.Float64},
    )
    return pl.DataFrame({"rows": [len(rows)], "busiest": [b""], "content": [packed(rows)]})


def summed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(pl.exclude("count")).agg(pl.col("count").sum())


def with_tables(tally: "DataFrame", tables: Mapping[int, "DataFrame"]) -> "DataFrame":
    """The parcels of all, each with its table's `number`."""
    numbered = {_TALLY: tally, **tables}.items()
    frames = (
        each.selectExpr(f"{number} AS number", "rows", "busiest", "content") for number, each in numbered
    )
    return reduce(lambda parcels, more: parcels.union(more), frames)


@dataclass(frozen=True)
class Dealing:
    parcels: "DataFrame"
    blocks: int
    hubs: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_HUBS))
    """The states that have too large a share of the tally for one task."""

    @classmethod
    def counted(cls, parcels: "DataFrame", per_block: int) -> "Dealing":
        """By one job. A hub is among the busiest sources of the parcels that it fills."""
        slots, found = (
            task_slots(parcels.sparkSession),
            to_polars(parcels.drop("content"), "Looking for hubs"),
        )
        blocks, tally = (
            slots * math.ceil(int(found["rows"].sum()) / per_block / slots),
            found.filter(number=_TALLY),
        )
        piece = max(min(int(tally["rows"].sum()) // (2 * slots), per_block // 2), SMALLEST_HUB)
        sizes = pl.concat(map(unpacked, tally["busiest"])).group_by("source_index").sum().sort("source_index")
        pieces = (pl.col("rows") / piece).ceil().clip(upper_bound=blocks).cast(pl.Int64)
        return cls(parcels, blocks, sizes.filter(pl.col("rows") > piece).with_columns(pieces=pieces))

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
        """A partition for each block, which `opened` reads."""
        task = partial(_dealt, self.blocks, self.hubs.drop("rows"))
        parts = map_batches(
            self.parcels.select("number", "content"), task, "block int, number int, content binary"
        )
        return parts.repartitionById(self.blocks, "block")


def _dealt(blocks: int, hubs: pl.DataFrame, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A hub's cells go to several blocks, and its rows of the tables to each of those."""
    for number, content in (parcel for batch in batches for parcel in batch.iter_rows()):
        rows, piece = unpacked(content), pl.lit(0)
        columns = rows.columns
        if len(hubs):
            rows = rows.join(hubs, on="source_index", how="left").with_columns(pl.col("pieces").fill_null(1))
            if number == _TALLY:
                # Fibonacci hashing, since ids that are all even, say, must spread too.
                piece = (
                    (pl.col("target_index").cast(pl.Int64) * 0x9E3779B1 % 2**32) * pl.col("pieces") // 2**32
                )
            else:
                rows, piece = (
                    rows.with_columns(pl.int_ranges("pieces").alias("pieces")).explode("pieces"),
                    pl.col("pieces"),
                )
        rows = rows.select(*columns, ((pl.col("source_index") + piece) % blocks).alias("\0block"))
        parts = rows.partition_by("\0block", as_dict=True, include_key=False)
        contents = pl.Series([packed(part) for part in parts.values()], dtype=pl.Binary)
        yield pl.DataFrame({"block": [block for (block,) in parts], "content": contents}).with_columns(
            number=number
        )


def opened(
    parts: pl.DataFrame, outline: Outline, tables: Sequence[int]
) -> tuple[pl.DataFrame, Outline] | None:
    """A block's tally, whose rows may repeat, and the outline with its counts and its tables."""
    found = {
        number: pl.concat(map(unpacked, own["content"]), how="vertical_relaxed", rechunk=True)
        for (number,), own in parts.group_by("number")
    }
    if (tally := found.get(_TALLY)) is None:
        return None
    n, ends = len(outline.states), tuple(tally[end].to_numpy() for end in CELL)
    counts = sparse.csr_array((tally["count"].to_numpy(), ends), (n, n))
    none = tally.select(*CELL, weight=0.0).clear()
    cells = {number: Cells(*map(np.array, found.get(number, none))) for number in tables}
    return tally, replace(outline, block_counts=counts, tables=cells)
