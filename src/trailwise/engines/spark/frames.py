"""Spark DataFrames, and the way of small tables between them and Polars."""

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, TypeGuard

import polars as pl
from polars import selectors

from trailwise.engines.spark.sessions import session
from trailwise.engines.spark.tasks import jobs

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def is_spark_frame(table: object) -> "TypeGuard[DataFrame]":
    """Whether this is a Spark DataFrame. Whoever has one has imported PySpark already."""
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and isinstance(table, sql.DataFrame)


def to_polars(frame: "DataFrame", label: str) -> pl.DataFrame:
    """Run a frame's jobs, and bring its rows to the driver. For small results alone."""
    from pyspark import inheritable_thread_target

    spark, pool = session(frame), ThreadPoolExecutor(1, thread_name_prefix="trailwise-spark")
    # An interrupted `toArrow` waits for its jobs to end, so Ctrl-C must reach another thread.
    with pool, jobs(spark, label) as cancel:
        rows = pool.submit(inheritable_thread_target(spark)(frame.toArrow))
        try:
            return pl.DataFrame(rows.result())
        finally:
            while not rows.done():  # The interrupt may have come between two jobs.
                cancel()
                wait([rows], 0.2)


def from_polars(spark: "SparkSession", frame: pl.DataFrame) -> "DataFrame":
    """A table of the driver as a Spark DataFrame. Types that Spark lacks become whole numbers or text."""
    frame = frame.cast(
        {
            selectors.unsigned_integer(): pl.Int64,
            selectors.enum() | selectors.categorical() | selectors.time(): pl.String,
        }
    )
    return spark.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))
