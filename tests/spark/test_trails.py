"""Trails on Spark are those of one machine, however the rows are partitioned."""

import polars as pl
import pytest
from dealt_logs import STATES, USERS, assert_same, deal_small, event_log
from polars.testing import assert_frame_equal
from pyspark import TaskContext
from pyspark.sql import functions

from trailwise import Trails, compare
from trailwise import beliefs as b
from trailwise.engines.spark import from_polars, to_polars
from trailwise.errors import InputError, LimitError
from trailwise.tables import frames

LOG = event_log(7)
OPTIONS = {"max_gap": "1h", "states": STATES, "unknown_states": "drop"}


@pytest.fixture(scope="module")
def pair(spark):
    """A busy user spans shares here, and the times are tied."""
    with pytest.MonkeyPatch.context() as patch:
        deal_small(patch, share_rows=100)
        trails = Trails.from_events(from_polars(spark, LOG).repartition(3), **OPTIONS)
        assert trails.summary.tied_moves > 0
    return trails, Trails.from_events(LOG, **OPTIONS)


def test_a_repartitioned_frame_gives_the_same_trails(pair):
    assert pair[0].is_on_spark
    assert_same(*pair)


def test_the_methods_give_the_same(spark, pair):
    def prepared(trails, users):
        trails = trails.join(users).with_user_columns(n="count(*)").coarsen("kind")
        return trails.filter("n > 4 AND (age > 1 OR price / 2 > 1) AND step < 30").with_ends()

    on_spark, local = prepared(pair[0], from_polars(spark, USERS)), prepared(pair[1], USERS)
    assert_frame_equal(on_spark.transitions, local.transitions)


def test_a_sample_is_the_same_and_local(pair):
    sample, expected = (each.sample(80, seed=1) for each in pair)
    assert not sample.is_on_spark
    assert sample.overlaps(pair[0])
    assert_frame_equal(sample.transitions, expected.transitions)


def test_a_retried_task_changes_nothing(spark, tmp_path):
    def failing_once(batches):
        yield from batches
        context = TaskContext.get()
        if context.attemptNumber() == 0 and context.partitionId() == 0:
            (tmp_path / "failed").touch()
            raise OSError("A disk broke.")

    frame = from_polars(spark, LOG).coalesce(2)
    trails = Trails.from_events(frame.mapInArrow(failing_once, frame.schema), ties="shuffle")
    expected = Trails.from_events(LOG, ties="shuffle")
    assert (trails.counts() != expected.counts()).nnz == 0
    assert (tmp_path / "failed").exists()


def test_files_keep_their_order_although_spark_reads_the_largest_first(spark, tmp_path):
    LOG[:50].write_parquet(tmp_path / "9.parquet")
    LOG[50:].write_parquet(tmp_path / "10.parquet")
    frame = spark.read.parquet(str(tmp_path)).select("event").repartition(2).where("event != 's1'")
    trails = Trails.from_events(frame, user=None, time=None)
    expected = Trails.from_events(LOG.filter(pl.col("event") != "s1"), user=None, time=None)
    assert_frame_equal(trails.collect({}), expected.collect({}))


def test_ties_are_refused_where_the_rows_have_no_order(spark):
    frame = from_polars(spark, LOG.with_row_index("id").cast({"id": pl.Int64})).distinct()
    with pytest.raises(
        InputError, match=r"^In the Spark DataFrame, the user '\d+' is in two states.*orderBy"
    ):
        Trails.from_events(frame.orderBy("timestamp", "visit")).counts()
    trails = Trails.from_events(frame.orderBy("id"))
    assert_frame_equal(trails.collect({}), Trails.from_events(LOG).collect({}))


def test_executors_read_files_and_name_the_line_of_a_fault(spark, tmp_path):
    rows = LOG.select(
        "price", source="event", target=pl.col("event").shift(), count=pl.col("price").fill_null(1)
    )
    rows[:300].write_csv(tmp_path / "1.csv", separator=";")
    rows[300:].write_csv(tmp_path / "2.csv")
    local = Trails.from_transitions(tmp_path / "*.csv").filter("price != 2")
    assert local.on_spark(spark)._plan.origin.dealt.spark is spark
    assert_same(local.on_spark(spark), local)
    (tmp_path / "3.csv").write_text("source,target,count\na,b,1\nb,a,many\n")
    with pytest.raises(InputError, match=r"^\S+3\.csv, line 3: 'count' is 'many'"):
        Trails.from_transitions(tmp_path / "*.csv").on_spark(spark).counts()


def test_trails_of_the_driver_are_sent(spark):
    trails = Trails.from_sequences([["a", "b", "a", "b"], ["b", "b"]])
    tally = to_polars(trails.on_spark(spark).with_ends().tally_on_spark({"late": "step > 1"}), "Test")
    assert_frame_equal(tally, trails.with_ends().tally({"late": "step > 1"}), check_row_order=False)


def test_what_would_come_to_the_driver_is_refused_past_the_limit(spark, pair, monkeypatch):
    monkeypatch.setattr(frames, "MOST_COLLECTED", 10)
    for collect in (Trails.counts, lambda trails: trails.transitions):
        with pytest.raises(LimitError, match=r"limit of 10\. Use trails\.sample"):
            collect(pair[0])
    with pytest.raises(LimitError, match="The joined table is a Spark DataFrame"):
        pair[0].join(spark.range(11).select(functions.col("id").alias("user")))
    with pytest.raises(LimitError, match="looks across the transitions of all users"):
        pair[0].filter("price > avg(price)").counts()
    with pytest.raises(InputError, match="from_points works on one machine"):
        Trails.from_points(spark.range(1))


def test_unnamed_counts_and_letter_case_are_questions_there_too(spark):
    moves = pl.DataFrame(
        {"source": ["Home", "home", "cart"], "target": ["cart", "cart", "home"], "x": [30, 4, 7]}
    )
    links = from_polars(spark, pl.DataFrame({"source": ["HOME", "cart"], "target": ["cart", "Home"]}))
    frame = from_polars(spark, moves)
    with pytest.raises(InputError, match="pass count='x'"):
        Trails.from_transitions(frame).counts()
    with pytest.raises(InputError, match="letter_case='ignore'"):
        Trails.from_transitions(frame, count="x").counts()
    trails = Trails.from_transitions(frame, count="x", letter_case="ignore")
    assert trails.counts().toarray().tolist() == [[0, 7], [34, 0]]
    tidy = b.links({"source": ["home", "cart"], "target": ["cart", "home"]})
    curves = compare(trails, {"as typed": b.links(links), "tidy": tidy}, [10]).curves
    as_typed, expected = (curves.filter(hypothesis=name)["log_evidence"][0] for name in ("as typed", "tidy"))
    assert as_typed == pytest.approx(expected)
