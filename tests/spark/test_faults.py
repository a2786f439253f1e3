"""Failing tasks, interrupts, mistakes, limits, and what reaches the driver."""

import os
import signal
import threading
import time

import polars as pl
import pytest
from pyspark import TaskContext
from spark_results import assert_close, cached, on_spark
from waiting import eventually

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines import spark as engine
from trailwise.engines.spark import tasks
from trailwise.errors import BeliefError, InputError, LimitError, TrailwiseError
from trailwise.inference.distributed import dealing
from trailwise.mining import engines

STATES = pl.DataFrame({"id": ["a", "b", "c"], "views": [1, 5, 9]})
MOVES = pl.DataFrame(
    {"source": list("aabbcc"), "target": list("bcacab"), "share": [0.1, 0.2, 0.3, 0.4, 0.5, 7]}
)
TRAILS = tw.Trails.from_transitions(MOVES, states=STATES)


def test_a_task_that_dies_is_retried_and_nothing_changes(spark, tmp_path):
    def flaky(source, target):
        task = TaskContext.get()
        if task:
            (tmp_path / f"attempt {task.attemptNumber()}").touch()
            if task.attemptNumber() == 0 and task.partitionId() == 0:
                os._exit(1)
        return target["views"]

    found, expected = (
        tw.compare(TRAILS, {"flaky": b.function(flaky)}, engine=each) for each in ("spark", "local")
    )
    assert (tmp_path / "attempt 1").exists()
    assert_close(found.curves, expected.curves)


def test_ctrl_c_cancels_the_jobs_and_releases_the_caches(spark, tmp_path):
    def endless(source, target):
        assert TaskContext.get()
        (tmp_path / "running").touch()
        time.sleep(600)

    def interrupt():
        eventually((tmp_path / "running").exists)
        os.kill(os.getpid(), signal.SIGINT)

    # Python's own handler, as in a notebook: PySpark's would cancel every job of the session.
    handler, before = signal.signal(signal.SIGINT, signal.default_int_handler), cached(spark)
    links = b.links(on_spark(spark, MOVES, tmp_path))
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            tw.compare(TRAILS, links * b.function(endless))
    finally:
        signal.signal(signal.SIGINT, handler)
    eventually(lambda: not spark.sparkContext.statusTracker().getActiveJobsIds())
    assert cached(spark) <= before


def test_events_counts_and_links_never_reach_the_driver(spark, monkeypatch):
    """Spark reports the size of every task's result, whichever call asked for it."""
    monkeypatch.setattr(engines, "SAMPLE", 600)
    n, size = 600, 400_000
    events = spark.range(0, size, 1, 2).selectExpr(
        "id DIV 200 AS user_id",
        f"pmod(xxhash64(id), {n}) AS event",
        "id AS timestamp",
        "id DIV 200 % 3 AS kind",
    )
    links = spark.range(0, size, 1, 2).selectExpr(
        f"pmod(xxhash64(id, 1), {n}) AS source", f"pmod(xxhash64(id, 2), {n}) AS target"
    )
    trails, linked = tw.Trails.from_events(events), b.links(links)

    def largest_result(work):
        """Its bytes, and the job's description and number."""
        context, group = spark.sparkContext, work.__name__
        context.setJobGroup(group, group)
        work()
        context.setLocalProperty("spark.jobGroup.id", None)
        context._jsc.sc().listenerBus().waitUntilEmpty()
        tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
        return max(
            (store.lastStageAttempt(stage).resultSize(), store.job(job).description().get(), job)
            for job in tracker.getJobIdsForGroup(group)
            for stage in tracker.getJobInfo(job).stageIds
        )

    def analyse():
        result = tw.compare(
            trails, {"links": linked, "seen": b.observed(), "kinds": tw.split(linked, "kind")}, [10]
        )
        assert result.summary.cells > 200_000
        result.explain(top=100)
        tw.subgroups(trails, "kind", against=linked)

    def collect():
        links.toArrow()

    # A byte for each observed cell.
    assert largest_result(analyse) < (200_000,) < largest_result(collect)


def test_mistakes_in_links_read_as_on_one_machine(spark, tmp_path):
    strangers = MOVES.with_columns(target=pl.Series(list("bcaxyx")))
    for table, keywords in (
        (strangers, {}),
        (MOVES.with_columns(share=pl.col("share") - 0.15), {"weight": "share"}),
    ):
        messages = []
        for each in (table, on_spark(spark, table, tmp_path)):
            with pytest.raises(BeliefError) as caught:
                tw.compare(TRAILS, {"roads": b.links(each, **keywords)})
            messages.append(str(caught.value))
        assert messages[1] == messages[0].replace("6 x 3", "Spark")
    dropped = (
        b.links(each, unknown_states="drop") for each in (strangers, on_spark(spark, strangers, tmp_path))
    )
    assert_close(*(tw.compare(TRAILS, {"roads": each}, [5]).curves for each in dropped))
    with pytest.raises(InputError, match="A row of the links has no id in 'target'"):
        tw.compare(TRAILS, b.links(on_spark(spark, MOVES.with_columns(pl.col("target").shift()), tmp_path)))
    with pytest.raises(InputError, match="no column 'from'"):
        b.links(on_spark(spark, MOVES, tmp_path), "from")


def test_mistakes_in_groups_name_the_hypothesis_and_a_transition(spark):
    shares = tw.mixed(tw.group(b.uniform(), probability="share"), tw.group(b.stay()))
    with pytest.raises(BeliefError, match=r"'odd'.* at least 1 transition. For example, 'c' -> 'b' has 7"):
        tw.compare(TRAILS, {"odd": shares}, engine="spark")
    with pytest.raises(BeliefError, match="depends on the target"):
        tw.compare(TRAILS, tw.split(b.uniform(), "target"), engine="spark")


def test_what_stays_on_one_machine_says_so(spark, tmp_path):
    with pytest.raises(InputError, match="one machine only"):
        tw.compare(TRAILS, elicitation="roulette", engine="spark")
    with pytest.raises(BeliefError, match=r"only compare and subgroups.*toArrow"):
        b.links(on_spark(spark, MOVES, tmp_path)).to_dense(TRAILS)


def test_a_row_that_must_stay_whole_has_a_limit(spark, monkeypatch):
    monkeypatch.setattr(dealing, "SMALLEST_HUB", 1)
    monkeypatch.setattr(dealing, "LARGEST_WHOLE", 1)
    halves = tw.mixed(tw.group(b.uniform(), probability=0.5), tw.group(b.stay()))
    with pytest.raises(
        LimitError, match=r"For uncertain groups, all that leaves the state '.' goes to one task"
    ):
        tw.compare(TRAILS, halves, engine="spark")


def test_an_executor_without_the_package_is_named(spark, tmp_path, monkeypatch):
    (tmp_path / "trailwise.py").write_text("raise ModuleNotFoundError('No module named trailwise')")
    monkeypatch.setitem(spark.sparkContext.environment, "PYTHONPATH", str(tmp_path))
    with pytest.raises(TrailwiseError, match=r"An executor's Python, .* cannot import trailwise.*--archives"):
        tw.compare(TRAILS, engine="spark")


def test_an_executor_with_another_version_is_named(spark, monkeypatch):
    monkeypatch.setattr(tasks, "_version", lambda: "99.0")
    with pytest.raises(
        TrailwiseError, match=f"has trailwise {tw.__version__}, but the driver has 99.0.*--archives"
    ):
        engine.to_polars(
            engine.map_partitions(spark.range(0, 1, 1, 1), lambda block: block, "id long"), "Trying"
        )
