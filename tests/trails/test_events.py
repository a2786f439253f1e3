import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from naive_trails import pairs

import trailwise as tw
from trailwise.errors import InputError

ROWS = ("u1,A,1", "u1,B,2", "u2,C,3", "u2,A,4")


def test_no_transition_crosses_users(log):
    assert pairs(log(*ROWS)) == pairs(log(*ROWS[::-1])) == {"A>B": 1, "C>A": 1}


def test_equal_times_keep_file_order(log):
    assert pairs(log("u1,B,5", "u1,A,5", "u1,C,5")) == {"B>A": 1, "A>C": 1}


def test_many_ties_need_a_choice():
    frame = pl.DataFrame({"user_id": 1, "event": [0, 1] * 1001, "timestamp": [n // 2 for n in range(2002)]})
    with pytest.raises(InputError, match=r"1,001 moves \(50%\).*ties='file'"):
        tw.Trails.from_events(frame).counts()
    assert tw.Trails.from_events(frame[:-2]).summary.transitions == 1999
    assert pairs(tw.Trails.from_events(frame, ties="file")) == {"0>1": 1001, "1>0": 1000}
    broken = tw.Trails.from_events(frame, ties="break")
    assert (pairs(broken), broken.summary.left_out) == ({"1>0": 1000}, {"tie": 1001})
    shuffled = [pairs(tw.Trails.from_events(frame, ties="shuffle", seed=seed)) for seed in (0, 0, 1)]
    assert shuffled[0] == shuffled[1] != shuffled[2]
    assert shuffled[0]["0>1"] == pytest.approx(750, abs=60)


def test_an_empty_state_breaks_the_trail(log):
    trails = log("u1,A,1", "u1,,2", "u1,B,3", "u1,C,4")
    assert (pairs(trails), trails.summary.left_out) == ({"B>C": 1}, {"empty state": 1})
    with pytest.raises(InputError, match=r"no transitions.*1 row with an empty state"):
        log("u1,A,1", "u1,,2", "u1,B,3").counts()


def test_rows_without_user_or_time_are_counted_and_blank_ones_are_not(log):
    trails = log(",X,1", " ,Y,2", "", ",,", "u,A,1", "u,Z,", "u,Z,NA", "u,B,2")
    assert (pairs(trails), trails.summary.left_out) == ({"A>B": 1}, {"no user": 2, "no time": 2})
    assert trails.states["state"].to_list() == ["A", "B"]


def test_ids_stay_as_typed(log):
    ids = ["007", "7", "NA", "null", "9007199254740993", "9007199254740992", "12345678901234567890"]
    assert sorted(log(*(f"u,{state},{at}" for at, state in enumerate(ids))).states["state"]) == sorted(ids)


@pytest.mark.parametrize(
    "ids", [["2", "10"], ["-1", "0.5", "007", "10"], ["a2", "a10", "a10b3", "a10b20", "b"]]
)
def test_states_are_in_natural_order(ids):
    assert tw.Trails.from_sequences([ids[::-1]]).states.to_series().to_list() == ids


@pytest.mark.parametrize("events", [[10, 2], [10.0, 2.0], ["10", " 2 "]])
def test_ids_in_a_frame_match_those_in_a_file(tmp_path, events):
    (tmp_path / "states.csv").write_text("poi,views\n10,5\n2,NA\n007,1\n")
    trails = tw.Trails.from_events(
        {"user_id": [1, 1], "event": events}, time=None, states=tmp_path / "states.csv"
    )
    assert pairs(trails) == {"10>2": 1}
    assert trails.states.rows() == [("10", 5), ("2", None), ("007", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\nA\nB\nC\nB\n", "line 5 has the state 'B' a second time"),
        ("id\nA\nB\n", r"log.csv, line 4: the state 'C' is not in .*states.csv.*unknown_states='drop'"),
        ("A\nB\nC\n", "seems to have no header"),
        ("id,x\nA,1\n,2\n", "line 3 has no id"),
        ("id,x\n", "has no states"),
    ],
)
def test_faults_in_the_states(log, tmp_path, content, message):
    (tmp_path / "states.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        log(*ROWS, states=tmp_path / "states.csv").counts()


def test_a_saved_index_is_not_the_id(log, tmp_path):
    pd.DataFrame({"id": list("CBA"), "views": [1, 2, 3]}).to_csv(tmp_path / "states.csv")
    assert log(*ROWS, states=tmp_path / "states.csv").states.rows() == [("C", 1), ("B", 2), ("A", 3)]


def test_a_state_that_is_only_a_target_and_a_trail_of_one_event(log):
    assert log("u,A,1", "u,B,2", "v,C,1").counts().toarray().tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("rows", "options", "why"),
    [
        ((), {}, "no data"),
        (("u,A,1", "v,B,2"), {}, "No trail has two events"),
        (("u,A,1", "u,A,2"), {"self_transitions": False}, "1 self-transition"),
        (("u,A,1", "u,B,200"), {"max_gap": "1min"}, "max_gap"),
    ],
)
def test_no_transition_at_all_says_why(log, rows, options, why):
    trails = log(*rows, **options)
    with pytest.raises(InputError, match=f"no transitions.*{why}"):
        trails.counts()
    assert why in repr(trails)


def test_the_columns_of_the_transitions(log):
    rows = ("u,A,1,x,007", "u,A,2,y,1", "u,B,3,z,2", "u,C,4,z,2", "u,A,99,w,3", "u,B,100,w,3")
    trails = log(*rows, header="user_id,event,timestamp,source,zip", max_gap=10, self_transitions=False)
    assert trails.columns == [
        *["user", "trail", "step", "source", "target", "count", "time", "previous"],
        "event_source",
        "zip",
    ]
    assert trails.transitions.rows() == [
        ("u", 1, 1, "A", "B", 1, 2, None, "y", "1"),
        ("u", 1, 2, "B", "C", 1, 3, "A", "z", "2"),
        ("u", 2, 1, "A", "B", 1, 99, None, "w", "3"),
    ]


def test_without_users_each_trail_is_one(log):
    assert log(*ROWS, user=None, trail="user_id").summary.users == 2
    assert pairs(log(*ROWS[::-1], user=None, time=None)) == {"A>C": 1, "C>B": 1, "B>A": 1}


PLAIN = {"user_id": [1, 1, None, 2, 2], "event": list("ABXCA"), "timestamp": [10**9 + n for n in range(5)]}


def awkward_pandas():
    frame = pd.DataFrame(PLAIN).astype({"user_id": "Int64", "event": "category"})
    frame["timestamp"] = pd.to_datetime(frame["timestamp"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    return frame


@pytest.mark.parametrize(
    "make",
    [
        lambda: pl.LazyFrame(PLAIN),
        lambda: pl.DataFrame(PLAIN).cast({"event": pl.Categorical, "user_id": pl.UInt8}),
        lambda: pa.table(PLAIN),
        lambda: pd.DataFrame(PLAIN),
        lambda: pd.DataFrame(PLAIN).set_index("timestamp"),
        lambda: pd.DataFrame(PLAIN | {"user_id": [1, "1", pd.NA, 2.0, "2"]}),
        awkward_pandas,
    ],
)
def test_every_kind_of_frame_is_as_the_plain_one(make):
    trails, plain = tw.Trails.from_events(make()), tw.Trails.from_events(pl.DataFrame(PLAIN))
    assert trails.transitions.equals(plain.transitions)
    assert trails.summary == plain.summary


def test_later_changes_to_the_input_or_the_counts_do_not_reach_the_trails():
    frame = pd.DataFrame({"user_id": [1, 1], "event": [1, 2], "timestamp": [1, 2]})
    trails = tw.Trails.from_events(frame)
    frame.loc[0, "timestamp"] = 3
    trails.counts().data[:] = 9
    assert pairs(trails) == {"1>2": 1}


def test_two_versions_of_a_file_never_meet(log, tmp_path):
    trails = log("u,A,1,x", "u,B,2,y", header="user_id,event,timestamp,tag")
    assert pairs(trails) == {"A>B": 1}
    (tmp_path / "log.csv").write_text("user_id,event,timestamp,tag\nu,B,1,other\nu,A,2,y\n")
    assert pairs(trails.filter("step = 1")) == {"A>B": 1}
    with pytest.raises(InputError, match="has changed"):
        trails.filter("tag = 'x'").counts()


def test_a_query_runs_once():
    runs = []
    query = pl.LazyFrame(PLAIN | {"tag": list("vwxyz")}).map_batches(lambda frame: runs.append(1) or frame)
    trails = tw.Trails.from_events(query)
    assert not runs
    assert (trails.summary.transitions, trails.transitions["tag"].to_list(), runs) == (2, ["v", "y"], [1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"user": "userid"},
            "has no column 'userid'. It has 'user_id', 'event', 'timestamp'. Pass user='user_id'",
        ),
        ({"state": "user_id"}, "both name the column"),
        ({"state": None}, "must be the name of a column"),
        ({"ties": "brake"}, "Did you mean 'break'"),
        ({"max_gap": "soon"}, "max_gap"),
        ({"max_gap": "1h", "time": None}, "needs times"),
        ({"time_zone": "Europe/Berlim"}, "Did you mean 'Europe/Berlin'"),
        ({"time_format": "DD/MM/YYYY"}, "must be a pattern"),
        ({"unknown_states": "skip"}, "must be one of"),
        ({"self_transitions": "false"}, "True or False"),
        ({"states": 5}, "must be a path"),
    ],
)
def test_bad_options_are_refused_at_once(log, options, message):
    with pytest.raises(InputError, match=message):
        log(*ROWS, **options)


def test_printing(log):
    trails = log("u,A,1", "u,A,2", "u,<b>,2", ",B,3", "u,B,4").filter("target != '<b>'")
    assert repr(trails).splitlines()[1:] == [
        "Transitions       2",
        "States            3",
        "Distinct pairs    2",
        "Users             1",
        "Trails            1",
        "Self-transitions  1 (50.0%)",
        "Ties              50.0% of the moves have equal times",
        "Left out          1 row without a user",
        "                  1 transition by the filter \"target != '<b>'\"",
    ]
    assert "&lt;b&gt;" in trails._repr_html_()
    assert "<b>" not in trails._repr_html_()


def test_a_duration_is_as_exact_as_its_times(log):
    trails = log("u,a,2024-01-01 10:00:00.000", "u,b,2024-01-01 10:00:00.600")
    assert pairs(trails.filter("duration = 0.6")) == {"a>b": 1}
