import polars as pl
import pytest

from trailwise.engines import spark as engine
from trailwise.errors import BeliefError


def test_a_task_gets_polars_blocks_one_thread_and_shared_values(spark):
    offset = engine.share(spark, {"by": 100}, "The offset")

    def task(block):
        from trailwise.engines.threads import thread_count

        total = block["id"].sum() + offset.value["by"]
        return pl.DataFrame({"threads": max(thread_count(), pl.thread_pool_size()), "total": total})

    found = engine.map_partitions(spark.range(0, 10, 1, 2), task, "total long, threads int")
    assert engine.to_polars(found, "Adding").rows() == [(110, 1), (135, 1)]


def test_our_errors_reach_the_driver_as_themselves(spark):
    def task(block):
        raise BeliefError('The weight of "é"\nis negative.')

    with pytest.raises(BeliefError) as caught:
        engine.to_polars(engine.map_partitions(spark.range(0, 1, 1, 1), task, "id long"), "Failing")
    assert str(caught.value) == 'The weight of "é"\nis negative.'
