"""DataFrames as people have them: odd names and types, gaps, views, and a session that is not in UTC."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from spark_results import assert_close, both_trails, on_spark

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError

TOWN = tw.datasets.town(users=40)
VISITS = TOWN.visits


@pytest.fixture
def new_york(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    yield "America/New_York"
    spark.conf.set("spark.sql.session.timeZone", "UTC")


@pytest.mark.parametrize("zone", ["UTC", None])
def test_the_sessions_zone_does_not_move_stored_times(spark, tmp_path, new_york, zone):
    visits = VISITS.with_columns(pl.col("timestamp").dt.replace_time_zone(zone))
    local, remote = both_trails(spark, visits, tmp_path, state="poi")
    assert_frame_equal(remote.collect({"hour": "hour"}), local.collect({"hour": "hour"}))


def test_hours_that_spark_read_in_its_own_zone_need_that_zone(spark, tmp_path, new_york):
    VISITS.write_csv(path := tmp_path / "visits.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    frame, local = (
        spark.read.csv(str(path), header=True, inferSchema=True),
        tw.Trails.from_events(path, state="poi"),
    )
    untold = tw.Trails.from_events(frame, state="poi")
    assert untold.summary == local.summary
    with pytest.raises(InputError, match=f"Pass time_zone='{new_york}'"):
        untold.filter("hour > 20").counts()
    told = tw.Trails.from_events(frame, state="poi", time_zone=new_york)
    assert_frame_equal(told.collect({"hour": "hour"}), local.collect({"hour": "hour"}))


def test_a_view_of_files_keeps_their_order_with_nulls_ties_and_odd_columns(spark, tmp_path):
    def holed(name, every):
        return pl.when(pl.int_range(pl.len()) % every > 0).then(name)

    days = holed("timestamp", 13).dt.date()
    visits = VISITS.select(**{"user.id": holed("user_id", 11), "the `poi`": holed("poi", 7), "day": days})
    on_spark(spark, visits, tmp_path).createOrReplaceTempView("visits")
    odd = "INTERVAL 1 MONTH AS span, parse_json('[1]') AS json, map('a', 1) AS tags, 1.5 AS price"
    frame = spark.sql(f"SELECT *, {odd} FROM visits").repartition(4)
    found, expected = (
        tw.Trails.from_events(each, "user.id", "the `poi`", "day", ties="file").transitions
        for each in (frame, visits)
    )
    assert_frame_equal(found.select(expected.columns), expected)
    assert found["json"][0] == "[1]"


def test_links_with_odd_names_and_types(spark, tmp_path):
    trails = tw.Trails.from_sequences([[1, 2, 3, 1, 3]])
    links = pl.DataFrame({"a.b": [1.0, 1, 2], "to ": [2, 3, 3], "w `x": [0.5, 2, 1]})
    frame = on_spark(spark, links.rename({"w `x": "w"}), tmp_path)
    frame = frame.withColumn("w", frame["w"].cast("decimal(9,3)")).toDF(*links.columns)
    beliefs = (b.links(each, "a.b", "to", "w `x") for each in (frame, links))
    assert_close(*(tw.compare(trails, {"it": each}, [10]).curves for each in beliefs))


def test_a_stream_is_refused(spark):
    stream = spark.readStream.format("rate").load()
    with pytest.raises(InputError, match="is a stream"):
        tw.Trails.from_events(stream, user=None, state="value")
    with pytest.raises(InputError, match="is a stream"):
        b.links(stream, "value", "value")


def test_the_verbs_of_the_driver_take_trails_on_spark(spark, tmp_path):
    pair, near = both_trails(spark, VISITS, tmp_path, state="poi", states=TOWN.pois), b.near("500m")
    assert_close(*(tw.order(each, 2).ranking for each in pair))
    assert_close(*(tw.held_out(each, near).ranking for each in pair))
    assert_close(*(tw.funnel(each).table for each in pair))
    assert_close(*(tw.simulate(near, each).transitions for each in pair))


@pytest.mark.parametrize(
    ("text", "counts", "belief"),
    [
        (
            'other-search\tA\texternal\t900\nA\t"B\tlink\t120\n"B\tA\tlink\t45\nA\tNaN\tother\t12\n',
            tw.datasets.clickstream,
            tw.datasets.clickstream_links,
        ),
        ("0\t0;1,1;6\n1\t0;2\n2\t\n\n", tw.datasets.sparktrails_counts, tw.datasets.sparktrails_belief),
    ],
)
def test_the_executors_read_the_published_formats(spark, tmp_path, monkeypatch, text, counts, belief):
    (path := tmp_path / "part-0").write_text(text)
    expected = tw.compare(counts(path), {"it": belief(path)}, [10])
    monkeypatch.setattr("trailwise.inference.distributed.links.LARGE_FILE", 0)
    monkeypatch.delattr(b.links, "_sparse")
    monkeypatch.delattr("trailwise.trails.trails.count_transitions")
    found = tw.compare(counts(path), {"it": belief(path)}, [10], engine="spark")
    assert_close(found.curves, expected.curves)
    assert found.summary == expected.summary
