"""A long session keeps nothing of trails and comparisons that are gone."""

import gc
import threading
from pathlib import Path

from spark_results import cached
from waiting import eventually

import trailwise as tw
from trailwise.engines import spark as engine


def test_dropped_trails_leave_the_cache_but_not_by_the_collectors_thread(spark, monkeypatch):
    events = spark.range(0, 6, 1, 1).selectExpr("1 AS user_id", "id % 2 AS event", "id AS timestamp")
    before, trails = cached(spark), tw.Trails.from_events(events)
    assert trails.summary.transitions == 5
    own = cached(spark) - before
    assert own

    callers, unpersist = [], type(events).unpersist
    monkeypatch.setattr(
        type(events), "unpersist", lambda frame: callers.append(threading.get_ident()) or unpersist(frame)
    )
    del trails
    gc.collect()
    eventually(lambda: not own & cached(spark))
    assert callers
    assert threading.get_ident() not in callers


def test_a_broadcast_and_its_file_last_as_long_as_a_frame_needs_them(spark):
    def is_gone(file):
        gc.collect()
        spark.sparkContext._jvm.System.gc()
        return not file.exists()

    def adding(shared):
        return engine.map_partitions(spark.range(0, 2, 1, 1), lambda block: block + shared.value, "id long")

    used, unused = (engine.share(spark, 10, "Ten") for _ in range(2))
    kept, dropped = (Path(each._broadcast._path) for each in (used, unused))
    frame = adding(used)
    del used, unused
    eventually(lambda: is_gone(dropped))
    assert kept.exists()
    assert engine.to_polars(frame, "Adding")["id"].to_list() == [10, 11]
    del frame
    eventually(lambda: is_gone(kept))
