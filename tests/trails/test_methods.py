import subprocess
import sys

import polars as pl
import pytest
from naive_trails import pairs

import trailwise as tw
from trailwise.errors import InputError, LimitError

STATES = {"poi": [1, 2, 3], "kind": ["park", "park", "bar"], "open": [True, True, False], "views": [5, 6, 7]}
EVENTS = {
    "user_id": [7, 7, 7, 8, 8, 9, 9],
    "event": [1, 2, 3, 3, 1, 2, 2],
    "timestamp": [f"2024-03-31T{hour}:30:00Z" for hour in (20, 21, 23, 10, 11, 22, 23)],
    "mood": ["up", None, "up", "down", "up", None, "up"],
}


@pytest.fixture
def trails():
    return tw.Trails.from_events(EVENTS, states=STATES, time_zone="Europe/Berlin")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("mood != 'up'", "3>1"),
        ("NOT (mood = 'up')", "3>1"),
        (pl.col("mood") == "up", "1>2"),
        ("hour >= 22", "1>2 2>3"),
        ("weekday = 1 AND month = 4 AND year = 2024", "2>2"),
        ("source_kind = 'park' AND Target_Views > 6", "2>3"),
        ("user = 7 AND step = 2", "2>3"),
        ("user_id IN (8, 9) AND source <> 2", "3>1"),
        ("previous = 1", "2>3"),
        ("duration > 3600", "2>3"),
        ("time >= '2024-04-01'", "2>2"),
        ("timestamp BETWEEN '2024-03-31 22:30' AND '2024-03-31T23:00:00' AND step = 1", "1>2"),
        ("date = '2024-04-01' OR time < DATE '2024-01-01'", "2>2"),
        ("hour > avg(hour)", "1>2 2>3"),
        ("source_open = false", "3>1"),
        ("hour / count(*) > 5.5", "2>3"),
    ],
)
def test_filter(trails, condition, expected):
    filtered = trails.filter(condition)
    assert " ".join(pairs(filtered)) == expected
    assert filtered.states.equals(trails.states)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda t: t.filter("moood = 'up'"), "Did you mean 'mood'"),
        (lambda t: t.filter('mood = "sad"'), "single quotes"),
        (lambda t: t.filter("mood >"), "not an SQL expression"),
        (lambda t: t.filter("mood > 1").counts(), "'mood' is text"),
        (lambda t: t.filter("step").counts(), "not true or false"),
        (lambda t: t.filter("step > 9").counts(), "4 transitions by the filter 'step > 9'"),
        (lambda t: t.with_columns(source="1"), "own columns"),
        (lambda t: t.with_columns(x="CAST(mood AS int)").transitions, "x=.* cannot be worked out"),
        (lambda t: t.with_columns(x=pl.col("step").head(2)).transitions, "cannot be worked out"),
        (lambda t: t.with_user_columns(x="hour"), "one value for each user"),
        (lambda t: t.with_user_columns(x="sum(mood)").transitions, "cannot be worked out"),
        (lambda t: t.coarsen("genre"), "no column 'genre'"),
        (lambda t: t.split(1), "between 0 and 1"),
        (lambda t: t.split(seed="a"), "whole number"),
        (lambda t: t.filter("user = 7").split()[0].counts(), "only one"),
        (lambda t: t.join({"user": [7, 7], "age": [1, 2]}), "row 2 is a second row for '7'"),
        (lambda t: t.join({"user": ["u7"], "age": [1]}).transitions, "matches no transition"),
        (lambda t: t.join({"x": [1]}, on="mood"), "no column 'mood'"),
        (lambda t: tw.Trails.from_matrix([[1]]).split(), "works by user"),
    ],
)
def test_faults_are_ours(trails, use, message):
    with pytest.raises(InputError, match=message):
        use(trails)


def test_columns_build_on_each_other_and_keep_their_values(trails):
    found = trails.with_columns(late="hour >= 22", x="CASE WHEN late THEN step * 1.5 END").filter("step = 2")
    found = found.with_columns(x="x + 1").with_user_columns(n="count(*)", mean="avg(x) * max(n)")
    assert found.transitions.select("step", "late", "x", "n", "mean").rows() == [(2, True, 4.0, 1, 4.0)]
    assert "late" not in trails.columns


@pytest.mark.parametrize(
    ("key", "on"), [("user", "user"), ("User_ID", "user"), ("id", "user"), ("user", "user_id")]
)
def test_a_join_keeps_every_transition_once(trails, key, on):
    users = {key: ["8", "7", "7", None, "6"], "age": [80, 70, 70, 0, 60], "mood": list("baacd")}
    found = trails.join(users, on=on).transitions
    assert found.select(trails.columns).equals(trails.transitions)
    assert found["age"].to_list() == [70, 70, 80, None]
    assert found[f"{on}_mood"].to_list() == ["a", "a", "b", None]


def test_a_join_on_two_columns(trails):
    roads = {"target": [2, 1], "source": [1, 2], "km": [4, 5]}
    assert pairs(trails.join(roads, on=["source", "target"]).filter("km > 0")) == {"1>2": 1}


def test_coarsen(trails):
    coarse = trails.with_columns(fine="source").coarsen("Kind")
    assert coarse.states.rows() == [("bar", False), ("park", True)]
    assert pairs(coarse) == {"bar>park": 1, "park>bar": 1, "park>park": 2}
    assert coarse.filter("source_open").transitions["fine"].to_list() == ["1", "2", "2"]
    assert pairs(coarse.coarsen("open")) == {"false>true": 1, "true>false": 1, "true>true": 2}
    with pytest.raises(InputError, match="no column 'source_views'"):
        coarse.filter("source_views > 1")


def test_moves_keep_their_steps():
    moves = tw.Trails.from_sequences([list("aab")]).moves()
    assert (moves.self_transitions, moves.transitions["step"].to_list()) == (False, [2])


@pytest.mark.parametrize(
    "use",
    [
        lambda t: t.with_user_columns(v="count(*)"),
        lambda t: t.with_user_columns(v="avg(x)"),
        lambda t: t.with_user_columns(v="median(x) + count(*) + count(distinct source)"),
        lambda t: t.with_user_columns(v=pl.col("x").std()),
        lambda t: t.with_columns(v="x - avg(x)"),
        lambda t: t.with_columns(v="count(*) OVER (PARTITION BY source)"),
        lambda t: t.filter("x > avg(x)").with_columns(v="x"),
        lambda t: t.split(0.5, seed=3)[1].with_columns(v="x"),
        lambda t: t.moves().join({"user": ["u"], "v": [1]}),
    ],
)
def test_a_count_of_three_is_three_rows(use):
    table = pl.DataFrame(
        {
            "who": list("uuvv"),
            "source": list("abaa"),
            "target": list("bbbc"),
            "x": [1, 9, 4, 2],
            "n": [3, 1, 2, 5],
        }
    )
    counted = use(tw.Trails.from_transitions(table, count="n", user="who"))
    listed = use(tw.Trails.from_transitions(table[[0] * 3 + [1] + [2] * 2 + [3] * 5], count="1", user="who"))
    assert counted.tally({"v": "v"}).equals(listed.tally({"v": "v"}))
    assert counted.summary == listed.summary


def test_huge_counts_are_not_spelled_out():
    table = {"source": ["a"], "target": ["b"], "n": [10**12], "who": ["u"], "x": [1]}
    trails = tw.Trails.from_transitions(table, count="n", user="who")
    assert trails.with_user_columns(v="count(*)").transitions["v"].item() == 10**12
    with pytest.raises(LimitError, match="past the limit"):
        trails.with_user_columns(v="avg(x)").tally({"v": "v"})


def test_split_depends_on_ids_and_seed_alone(monkeypatch):
    frame = pl.DataFrame(
        {"user_id": list(range(40)) * 2, "event": [0] * 40 + [1] * 40, "timestamp": range(80)}
    )

    def users(table, seed):
        return [set(half.transitions["user"]) for half in tw.Trails.from_events(table).split(0.25, seed)]

    first, second = users(frame, 0)
    assert (len(first), len(second), len(first | second)) == (10, 30, 40)
    assert users(frame, 1)[0] != first
    monkeypatch.setenv("TRAILWISE_THREADS", "1")
    assert users(frame.reverse().cast({"user_id": pl.String}), 0) == [first, second]


def test_overlaps(trails):
    first, second = trails.split()
    assert not first.overlaps(second.moves().coarsen("kind"))
    assert not trails.filter("step = 1").overlaps(trails.filter("step = 2"))
    assert not trails.overlaps(tw.Trails.from_sequences([[1, 2]]))
    assert first.overlaps(trails)
    assert trails.overlaps(tw.Trails.from_events(EVENTS, self_transitions=False))
    assert trails.overlaps(tw.Trails.from_events(pl.DataFrame(EVENTS)))


def test_foresight_follows_columns(trails):
    trails = trails.with_columns(home="target = 1", far="NOT home", late="hour > 9", here="source_kind")
    trails = trails.with_columns(soon=pl.col("here").shift(-1), next_mood=pl.col("mood").shift(-1))
    trails = trails.with_user_columns(n="count(*)", places="count(distinct source)", homes="sum(home)")
    trails = (
        trails.join({"target": [1], "rank": [1]}, on="target").join({"user": [7], "age": [1]}).coarsen("kind")
    )
    seeing = ["target", "target_open", "duration", "far", "soon", "next_mood", "places", "homes", "rank"]
    blind = ["source", "previous", "source_open", "late", "here", "n", "age", "mood", "step"]
    assert trails.foresight(pl.struct(*seeing, *blind)) == seeing
    assert trails.foresight("source IN (1, 2) AND step / 2 > 1") == []
    assert trails.foresight(pl.col("source").shift(-1)) == ["source"]


def test_tally_and_collect(trails):
    columns = {"late": trails.expression("hour >= 22", owner="when"), "one": pl.lit(1)}
    rows = trails.collect(columns)
    assert rows.rows() == [(0, 1, True, 1, 1), (1, 2, True, 1, 1), (2, 0, False, 1, 1), (1, 1, False, 1, 1)]
    assert (rows.schema["source_index"], rows.schema["count"]) == (pl.Int32, pl.Int64)
    assert trails.coarsen("kind").tally({}).rows() == [(0, 1, 1), (1, 0, 1), (1, 1, 2)]


def test_importing_stays_light():
    code = (
        "import sys, trailwise.trails; print({'pandas', 'pyarrow', 'numba', 'fastexcel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_trails_know_the_calls_that_made_them():
    trails = tw.Trails.from_events(EVENTS, max_gap="8h").filter("step > 1").with_ends().moves().split(0.5)[1]
    assert trails._calls == (
        ("from_events", {"table": ..., "max_gap": "8h"}),
        ("filter", {"condition": "step > 1"}),
        ("with_ends", {}),
        ("moves", {}),
        ("_half", {"which": 1, "fraction": 0.5, "seed": 0}),
    )
