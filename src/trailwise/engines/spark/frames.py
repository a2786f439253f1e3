"""Spark DataFrames, and the way of small tables between them and Polars."""

import sys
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
    with jobs(session(frame), label):
        return pl.DataFrame(frame.toArrow())


def from_polars(spark: "SparkSession", frame: pl.DataFrame) -> "DataFrame":
    """A table of the driver as a Spark DataFrame. Types that Spark lacks become whole numbers or text."""
    frame = frame.cast(
        {
            selectors.unsigned_integer(): pl.Int64,
            selectors.enum() | selectors.categorical() | selectors.time(): pl.String,
        }
    )
    return spark.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))
