"""The columns of a Spark DataFrame, and the order of its rows.

Ties, and logs without times, go by "file order". A DataFrame has one if it is read from files (by name,
and then by row), is made from local rows, or is sorted by a column that tells ties apart. Filters, new
columns and repartitioning keep it. A join, a grouping or `distinct` leaves none.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from trailwise.engines import spark as engine
from trailwise.tables import Table
from trailwise.tables.columns import header_names
from trailwise.tables.ids import natural_order
from trailwise.tables.parts import Remote

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

NUMBER = "number"

_DEALING = ("Repartition", "RepartitionByExpression", "RebalancePartitions")
_KEEPING = ("Project", "Filter", "SubqueryAlias", "View", "ResolvedHint", "Generate", "Sample")
_LISTS = ("LocalRelation", "LogicalRDD", "Range")
_ROW_BITS = 33  # Of Spark's rising ids, these count the rows of a partition.


def header(frame: "DataFrame") -> Remote:
    """A part with the frame's columns, and none of its rows."""
    engine.session(frame)
    return Remote("the Spark DataFrame", header_names(frame.columns), id(frame))


def numbered(frame: "DataFrame", table: Table) -> tuple["DataFrame", bool]:
    """The columns as `_0`, `_1`, ... with a `NUMBER` that orders the rows, and whether they have an order."""
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions

    spark: Any = frame.sparkSession
    names = [f"_{at}" for at in range(len(frame.columns))]
    plan, kind = _undealt(frame._jdf.queryExecution().analyzed(), table.found, spark)
    if kind is not None:
        rows = _frame_of(plan, spark)
        if kind == "listed":
            return rows.toDF(*names).withColumn(NUMBER, functions.monotonically_increasing_id()), True
        try:
            return _in_file_order(rows, names), True
        except AnalysisException:
            pass  # A view, or another kind of source, does not say which file a row is from.
    # A number that follows from the row's content is the same in every run.
    rows = frame.toDF(*names)
    hashable = [name for name, kind in rows.dtypes if "map<" not in kind and "variant" not in kind]
    return rows.withColumn(NUMBER, functions.shiftrightunsigned(functions.xxhash64(*hashable), 1)), False


def _undealt(plan: Any, found: Mapping[str, str], spark: Any) -> tuple[Any, str | None]:
    """A logical plan without the steps that only move rows, and its order: "listed", "files" or None."""
    name = plan.nodeName()
    if name in _LISTS:
        return plan, "listed"
    if name == "LogicalRelation":
        return plan, "files"
    if name == "Sort":
        # A sort by user and time changes nothing that matters, if equal rows keep their order.
        grouping = [found[keyword] for keyword in ("user", "trail", "time") if keyword in found]
        keys = [each.child() for each in _listed(plan.order())]
        if not all(key.nodeName() == "AttributeReference" and key.name() in grouping for key in keys):
            is_whole = getattr(plan, "global")() and _settles_ties(
                plan, keys, grouping, found.get("state"), spark
            )
            return plan, "listed" if is_whole else None
    if name in (*_DEALING, "Sort"):
        return _undealt(plan.child(), found, spark)
    if name in (*_KEEPING, "Union"):
        children, kinds = zip(
            *(_undealt(each, found, spark) for each in _listed(plan.children())), strict=True
        )
        unchanged = all(new.equals(old) for new, old in zip(children, _listed(plan.children()), strict=True))
        # What is random depends on the partitions, so those must stay as they are.
        is_random = name == "Sample" or not all(each.deterministic() for each in _listed(plan.expressions()))
        if (len(kinds) == 1 or set(kinds) == {"listed"}) and (unchanged or not is_random):
            return plan.withNewChildren(spark._jvm.PythonUtils.toSeq(list(children))), kinds[0]
    return plan, None


def _settles_ties(sort: Any, keys: list[Any], grouping: list[str], state: str | None, spark: Any) -> bool:
    """Whether a sort's keys tell apart any two events of one user, at one time, in different states."""
    from pyspark.sql import Column, functions

    if state is None:
        return True
    rows = _frame_of(sort.child(), spark)
    own = {name: rows[at] for at, name in enumerate(rows.columns)}
    same = [Column(spark._jvm.org.apache.spark.sql.classic.ExpressionUtils.column(key)) for key in keys]
    same += [own[name] for name in grouping if name in own]
    states = functions.count_distinct(own[state]) if state in own else functions.count("*")
    with engine.jobs(spark, "Checking the order of the rows"):
        return rows.groupBy(same).agg(states.alias("\0states")).where(functions.col("\0states") > 1).isEmpty()


def _frame_of(plan: Any, spark: Any) -> "DataFrame":
    from pyspark.sql import DataFrame

    return DataFrame(
        spark._jvm.org.apache.spark.sql.classic.Dataset.ofRows(spark._jsparkSession, plan), spark
    )


def _listed(sequence: Any) -> list[Any]:
    return [sequence.apply(at) for at in range(sequence.size())]


def _in_file_order(rows: "DataFrame", names: list[str]) -> "DataFrame":
    """Spark packs the pieces of files into partitions by their size, so its own order is not the files'."""
    from pyspark.sql import functions

    where = rows.metadataColumn("_metadata")
    rows = rows.select("*", where["file_path"], where["file_block_start"]).toDF(*names, "file", "start")
    pieces = engine.to_polars(rows.select("file", "start").distinct(), "Listing the files")
    if pieces.is_empty():
        return rows.withColumn(NUMBER, functions.monotonically_increasing_id())
    files = pieces["file"].unique()
    pieces = pieces.sort(pl.col("file").cast(pl.Enum(files.gather(natural_order(files)))), "start")
    ranks = engine.from_polars(rows.sparkSession, pieces.with_columns(rank=pl.int_range(pl.len())))
    rows = rows.withColumn(NUMBER, functions.monotonically_increasing_id() % (1 << _ROW_BITS))
    rows = rows.join(functions.broadcast(ranks), ["file", "start"])
    return rows.withColumn(NUMBER, functions.shiftleft("rank", _ROW_BITS) + rows[NUMBER])
