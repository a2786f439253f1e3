"""The results of a plan on Spark: DataFrames that stay on the executors, and the few figures that do not."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl
from scipy import sparse

from trailwise.engines import spark as engine
from trailwise.errors import LimitError
from trailwise.tables import frames
from trailwise.tables.spill import packed, unpacked
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.collecting import total, with_keys
from trailwise.trails.counting import Figures, figure_columns, require_some, summary_of
from trailwise.trails.origin import SOURCE, TARGET
from trailwise.trails.plan import Plan
from trailwise.trails.summary import Summary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

Task = Callable[[pl.DataFrame], pl.DataFrame]
Columns = Mapping[str, str | pl.Expr]


def blocks(
    plan: Plan, wanted: Collection[str], task: Task, schema: "StructType | str", *, by_user: bool = False
) -> "DataFrame":
    """`task` on the executors, for the wanted columns of each block that has a transition."""
    spark, program = plan.origin.spark, plan.program(wanted, by_user=by_user)
    assert spark is not None

    def on_some(frame: pl.DataFrame) -> pl.DataFrame:
        return task(frame) if len(frame) else frame

    if dealt := plan.origin.dealt:
        return dealt.stream(
            program.needs, lambda share: on_some(program.on_share(share)[0]), schema, by_user=program.by_user
        )
    sent = pl.DataFrame({"rows": plan.run(wanted, packed).results})
    shared = engine.share(spark, on_some, "The task")
    return engine.map_batches(
        engine.from_polars(spark, sent).repartition(len(sent)),
        lambda batches: (shared.value(unpacked(rows)) for batch in batches for rows in batch["rows"]),
        schema,
    )


def mapped(
    plan: Plan, columns: Columns, task: Task, schema: "StructType | str", *, by_user: bool
) -> "DataFrame":
    """`blocks`, for `source_index`, `target_index`, those columns and `count`."""
    plan, keys = with_keys(plan, columns)
    wanted = [*keys, "count"]
    return blocks(
        plan, wanted, lambda frame: task(frame.select(wanted).rename(keys)), schema, by_user=by_user
    )


def tally(plan: Plan, columns: Columns) -> "DataFrame":
    """Each block sums its own rows first, so a hub state sends one row for each of its targets."""
    from pyspark.sql import functions
    from pyspark.sql.pandas.types import from_arrow_schema

    plan, keys = with_keys(plan, columns)
    wanted, names = [*keys, "count"], [f"_{at}" for at in range(len(keys))]
    plain = dict(zip(keys, names, strict=True))
    empty = pl.DataFrame(schema={"_0": pl.Int32, "_1": pl.Int32, "count": pl.Int64})
    if columns:
        # An expression's type shows only once it has run.
        seen = plan.run(wanted, lambda frame: frame.select(wanted).clear().rename(plain)).results
        empty = (
            pl.concat(seen, how="vertical_relaxed").cast(_SPARK_TYPES).cast({"_0": pl.Int32, "_1": pl.Int32})
        )
    schema = from_arrow_schema(empty.to_arrow(compat_level=pl.CompatLevel.oldest()).schema, True)
    types = dict(empty.schema)
    sums = blocks(plan, wanted, lambda frame: total(frame, keys).rename(plain).cast(types), schema)  # type: ignore[arg-type]
    return sums.groupBy(names).agg(functions.sum("count")).toDF(*keys.values(), "count")


_SPARK_TYPES: dict[Any, Any] = {
    **dict.fromkeys((pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64), pl.Int64),
    **dict.fromkeys((pl.Categorical, pl.Enum), pl.String),
    pl.Null: pl.Boolean,
}


def summary(plan: Plan, states: int) -> Summary:
    """The size of the trails, from a few numbers for each share."""
    run = plan.run(figure_columns(plan), Figures.of)
    require_some(plan, sum(figures.rows for figures in run.results), run.left_out)
    return summary_of(plan, run, states, _distinct_cells(plan, len(run.results)))


def _distinct_cells(plan: Plan, shares: int) -> int:
    """Cells cross the shuffle packed, which is several times faster than a grouping of Spark's rows."""

    def dealt(frame: pl.DataFrame) -> pl.DataFrame:
        cells = (frame[SOURCE].cast(pl.Int64) * 2**32 + frame[TARGET]).unique().alias("cell")
        groups = cells.to_frame().group_by((cells.hash() % shares).alias("share"))
        return pl.DataFrame(
            [{"share": share, "cells": packed(own.select("cell"))} for (share,), own in groups]
        )

    def counted(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        accumulator = Accumulator[pl.Series](
            lambda cells: pl.concat([pl.Series(dtype=pl.Int64), *cells]).unique(), len
        )
        for batch in batches:
            for cells in batch["cells"]:
                accumulator.add(unpacked(cells).to_series())
        yield pl.DataFrame({"cells": [len(accumulator.merged())]})

    cells = blocks(plan, [SOURCE, TARGET], dealt, "share int, cells binary").repartitionById(shares, "share")
    return int(
        engine.to_polars(engine.map_batches(cells, counted, "cells long"), "Counting transitions")[
            "cells"
        ].sum()
    )


def counts(plan: Plan, size: Summary) -> Any:
    """The CSR array of counts, on the driver."""
    require_collectable(size.cells, "distinct pairs")
    sources, targets, values = collected_tally(tally(plan, {}))
    cells = (values.to_numpy(), (sources.to_numpy(), targets.to_numpy()))
    return sparse.csr_array(cells, shape=(size.states, size.states))


def collected_tally(rows: "DataFrame") -> pl.DataFrame:
    """A tally on the driver, sorted."""
    frame = engine.to_polars(rows.limit(frames.MOST_COLLECTED + 1), "Collecting the counts")
    require_collectable(len(frame), "distinct rows")
    return frame.sort(frame.columns[:-1])


def require_collectable(rows: int, what: str) -> None:
    """Refuse to bring too much to the driver."""
    if rows > frames.MOST_COLLECTED:
        raise LimitError(
            f"This needs the trails' {what} on the driver, and they are more than the limit of "
            f"{frames.MOST_COLLECTED:,}. Use trails.sample(1_000_000) or a filter. compare, subgroups and "
            "trails.tally_on_spark({}) leave all of them on the cluster."
        )


def are_equal(cells: "DataFrame", others: "DataFrame") -> bool:
    """Whether two tallies of one length are the same."""
    with engine.jobs(cells.sparkSession, "Matching two sets of trails"):
        return cells.subtract(others).isEmpty()
