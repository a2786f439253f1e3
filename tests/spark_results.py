"""Tables on Spark, and the check that Spark's results are one machine's."""

import os
import tempfile
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise.engines.spark.sessions import require_java


def need_java():
    """Skip the test where Java is missing, except in CI."""
    try:
        require_java()
    except tw.TrailwiseError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Java")


def on_spark(spark, table, folder, partitions=3):
    """The table from Parquet files, each of which becomes a partition or a part of one."""
    files = Path(tempfile.mkdtemp(dir=folder))
    for number, part in enumerate(table.iter_slices(-(-len(table) // partitions))):
        part.write_parquet(files / f"{number:03}.parquet")
    return spark.read.parquet(str(files))


def both_trails(spark, events, folder, partitions=3, **keywords):
    """On one machine, and on Spark."""
    return [
        tw.Trails.from_events(each, **keywords)
        for each in (events, on_spark(spark, events, folder, partitions))
    ]


def assert_close(found, expected):
    assert_frame_equal(found, expected, rel_tol=1e-9, abs_tol=1e-7)


def assert_same(found, expected):
    """Rounding decides the best kappa of a flat curve, and the order of equal hypotheses."""
    assert_close(found.curves, expected.curves)
    for table in ("ranking", "references"):
        assert_close(
            *(
                getattr(each, table).drop("best_kappa", "verdict").sort("hypothesis")
                for each in (found, expected)
            )
        )
    assert_close(found.groups.drop("belief"), expected.groups.drop("belief"))
    assert_close(found.parameters.drop("parameter"), expected.parameters.drop("parameter"))
    assert found.hypotheses["role"].equals(expected.hypotheses["role"])
    assert (found.winner, found.notes, found.summary) == (expected.winner, expected.notes, expected.summary)
    assert (found.moves is None) == (expected.moves is None)
    if expected.moves:
        assert_same(found.moves, expected.moves)


def cached(spark):
    """The ids of the data sets that Spark holds. Those of earlier tests' trails may go at any moment."""
    return set(spark.sparkContext._jsc.getPersistentRDDs().keySet().toArray())
