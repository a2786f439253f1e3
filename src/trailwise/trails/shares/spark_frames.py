"""The columns of a Spark DataFrame, and the order of its rows.

Ties, and logs without times, go by "file order". A DataFrame has one if it is read from files (by name,
and then by row), is made from local rows, or is sorted by a column that tells ties apart. Filters, new
columns and repartitioning keep it. A join, a grouping or `distinct` leaves none.
"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from trailwise.engines import spark as engine
from trailwise.errors import InputError
from trailwise.tables import Table
from trailwise.tables.columns import header_names
from trailwise.tables.ids import natural_order
from trailwise.tables.parts import Remote

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

NUMBER = "number"

_DEALING = ("Repartition", "RepartitionByExpression", "RebalancePartitions")
_KEEPING = ("Project", "Filter", "ResolvedHint", "Generate", "Sample")
_NAMING = ("SubqueryAlias", "View")  # These would hide which file a row is from.
_LISTS = ("LocalRelation", "LogicalRDD", "Range")
_INSTANTS = ("parquet", "orc")
_FOREIGN = re.compile(r"(^|[<:,])(interval( year| month|$|[>,])|variant)")
_ROW_BITS = 33  # Of Spark's rising ids, these count the rows of a partition.


def header(frame: "DataFrame", name: str = "the Spark DataFrame") -> Remote:
    """A part with the frame's columns, and none of its rows."""
    engine.session(frame)
    if frame.isStreaming:
        raise InputError(
            "This DataFrame is a stream, which has no end. Read what has arrived, with spark.read in place "
            "of spark.readStream."
        )
    return Remote(name, header_names(frame.columns), id(frame))


def plain(frame: "DataFrame") -> "DataFrame":
    """The columns as `_0`, `_1`, ..., as Spark is fussy about names. Types that Polars lacks are text."""
    rows = frame.toDF(*(f"_{at}" for at in range(len(frame.columns))))
    return rows.withColumns(
        {name: rows[name].cast("string") for name, kind in rows.dtypes if _FOREIGN.search(kind)}
    )


def doubt_of_times(frame: "DataFrame", table: Table) -> str:
    """Why hours in UTC may not be the hours that were logged, if Spark has read them in another zone."""
    if "time" not in table.found:
        return ""
    spark: Any = frame.sparkSession
    at, zone = table.columns.index(table.found["time"]), spark.conf.get("spark.sql.session.timeZone")
    rules = spark._jvm.org.apache.spark.sql.catalyst.util.DateTimeUtils.getZoneId(zone)
    if frame.dtypes[at][1] != "timestamp" or rules.normalized().getId() == "Z":
        return ""
    plan = frame._jdf.queryExecution().analyzed()
    for leaf in _listed(plan.collectLeaves()):
        is_binary = leaf.nodeName() == "LogicalRelation" and leaf.relation().toString().lower() in _INSTANTS
        if is_binary and leaf.outputSet().contains(plan.output().apply(at)):
            return ""
    return (
        f"Spark reads and shows the times of {table.found['time']!r} in its session's zone, {zone}, but "
        f"hours and dates would be those of UTC. Pass time_zone={zone!r} for the hours that Spark shows, or "
        "time_zone='Etc/UTC'."
    )


def numbered(frame: "DataFrame", table: Table) -> tuple["DataFrame", bool]:
    """The `plain` columns, with a `NUMBER` that orders the rows, and whether they have an order."""
    from pyspark.sql import functions

    spark: Any = frame.sparkSession
    plan, kind = _undealt(frame._jdf.queryExecution().analyzed(), table.found, spark)
    if kind == "listed":
        return plain(_frame_of(plan, spark)).withColumn(NUMBER, functions.monotonically_increasing_id()), True
    # A database, say, has no files.
    if kind == "files" and plan.getMetadataAttributeByNameOpt("_metadata").isDefined():
        return _in_file_order(_frame_of(plan, spark)), True
    # A number that follows from the row's content is the same in every run.
    rows = plain(frame)
    hashable = [name for name, kind in rows.dtypes if "map<" not in kind]
    return rows.withColumn(NUMBER, functions.shiftrightunsigned(functions.xxhash64(*hashable), 1)), False


def _undealt(plan: Any, found: Mapping[str, str], spark: Any) -> tuple[Any, str | None]:
    """A logical plan without the steps that only move rows, and its order: "listed", "files" or None."""
    name = plan.nodeName()
    if name in _LISTS:
        return plan, "listed"
    if name == "LogicalRelation":
        return plan, "files"
    if name in _NAMING:
        return _undealt(plan.child(), found, spark)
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


def _in_file_order(rows: "DataFrame") -> "DataFrame":
    """Spark packs the pieces of files into partitions by their size, so its own order is not the files'."""
    from pyspark.sql import functions

    where = rows.metadataColumn("_metadata")
    file, start = (f"_{len(rows.columns) + at}" for at in range(2))
    rows = plain(rows.select("*", where["file_path"], where["file_block_start"]))
    rows = rows.withColumnsRenamed({file: "file", start: "start"})
    pieces = engine.to_polars(rows.select("file", "start").distinct(), "Listing the files")
    if pieces.is_empty():
        return rows.withColumn(NUMBER, functions.monotonically_increasing_id())
    files = pieces["file"].unique()
    pieces = pieces.sort(pl.col("file").cast(pl.Enum(files.gather(natural_order(files)))), "start")
    ranks = engine.from_polars(rows.sparkSession, pieces.with_columns(rank=pl.int_range(pl.len())))
    rows = rows.withColumn(NUMBER, functions.monotonically_increasing_id() % (1 << _ROW_BITS))
    rows = rows.join(functions.broadcast(ranks), ["file", "start"])
    return rows.withColumn(NUMBER, functions.shiftleft("rank", _ROW_BITS) + rows[NUMBER])
