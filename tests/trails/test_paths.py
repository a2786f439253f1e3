import numpy as np
import pandas as pd
import polars as pl
import pytest
from dealt_logs import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st

import trailwise as tw
from trailwise.errors import InputError, LimitError

LISTS = [["home page", "b", "c"], ["b"], ["c", "home page"]]


def moves(trails, *columns):
    return trails.transitions.select("source", "target", *columns).rows()


@pytest.mark.parametrize("separator", [" > ", ">", "->", " => ", "\u2192", ";", " | ", ",", "\t"])
def test_an_evident_separator(separator):
    trails = tw.Trails.from_paths({"path": [separator.join(states) for states in LISTS]})
    assert trails.transitions.equals(tw.Trails.from_sequences(LISTS).transitions)


def test_lists_and_their_printed_forms(tmp_path):
    frame = pd.DataFrame({"path": LISTS, "age": [3, 4, 5]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "a.parquet")
    pd.read_parquet(tmp_path / "a.parquet").to_csv(tmp_path / "arrays.csv", index=False)
    expected = tw.Trails.from_sequences(LISTS, {"age": [3, 4, 5]}).transitions
    for table in (frame, pl.from_pandas(frame), *tmp_path.iterdir()):
        assert tw.Trails.from_paths(table, count="1").transitions.equals(expected), table


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 2  3"], [("1", "2"), ("2", "3")]),
        (["A-B"], [("A", "B")]),
        (["[a] > [b]"], [("[a]", "[b]")]),
        (["[1, 2]"], [("1", "2")]),
        ([";a;b;;c;d;", None], [("a", "b"), ("c", "d")]),
    ],
)
def test_other_spellings(cells, expected):
    assert moves(tw.Trails.from_paths({"path": cells})) == expected


@given(st.lists(st.lists(st.sampled_from("abc<"), max_size=9), max_size=5))
def test_back_clicks_against_a_stack(paths):
    paths, expected, backs = [["a", "b"], *paths], [], 0
    for path in paths:
        stack, step = [], 0
        for state in path:
            if state != "<":
                step += bool(stack)
                expected += [(stack[-1], state, step)] if stack else []
                stack.append(state)
            elif len(stack) > 1:
                stack.pop()
                step, backs = step + 1, backs + 1
    trails = tw.Trails.from_paths({"path": [";".join(path) for path in paths]}, back="<")
    assert moves(trails, "step") == expected
    assert trails.summary.left_out.get("back click", 0) == backs
    assert "<" not in trails.states["state"]


def test_a_trail_stays_whole_across_a_back_click():
    trails = tw.Trails.from_paths({"path": ["a;b;<;c;", "b;a;<"]}, back="<")
    assert "2 back clicks" in repr(trails)
    assert trails.summary.trails == 2
    ends = [pair for pair in moves(trails.with_ends()) if "(start)" in pair or "(end)" in pair]
    assert ends == [("(start)", "a"), ("c", "(end)"), ("(start)", "b"), ("b", "(end)")]


def test_users_times_and_attributes():
    table = {
        "who": ["u", "v", "u", None, "v"],
        "at": ["2024-01-02 09:00", "2024-01-01 10:00", "2024-01-01 08:00", "2024-01-01 08:00", None],
        "path": ["a>b", "b>c>a", "c>b", "a>c", "a>c"],
        "target": list("vwxyz"),
    }
    trails = tw.Trails.from_paths(table, user="who", time="at").with_columns(h="hour")
    assert moves(trails, "user", "trail", "h", "row_target") == [
        ("c", "b", "u", 1, 8, "x"),
        ("a", "b", "u", 2, 9, "v"),
        ("b", "c", "v", 1, 10, "w"),
        ("c", "a", "v", 1, 10, "w"),
    ]
    assert trails.summary.left_out == {"no user": 1, "no time": 1}
    assert trails.with_ends().summary.transitions == 4 + 2 * 3


def test_a_count_is_so_many_rows():
    counted = tw.Trails.from_paths({"path": ["a>b>c", "b>a", "c>a"], "count": [2, 1, 0]})
    assert counted.transitions.equals(tw.Trails.from_paths({"path": ["a>b>c", "a>b>c", "b>a"]}).transitions)


ROWS = st.tuples(
    st.lists(st.sampled_from([*"aabcx<", ""]), max_size=6).map(";".join),
    st.integers(1, 3),
    st.sampled_from(["u", "v", None]),
    st.sampled_from([1, 2, 9, None]),
)
USES = [
    lambda t: t,
    lambda t: t.with_ends(),
    lambda t: t.filter("step > 1 AND count = 1"),
    lambda t: t.moves().coarsen("kind").with_ends(5 if "time" in t.columns else None).filter("step > 1"),
    lambda t: t.filter("step < avg(step)"),
    lambda t: t.split(0.5)[0],
]


@settings(max_examples=20)
@given(st.lists(ROWS, max_size=6), st.sampled_from([None, "who"]), st.sampled_from([None, "at"]))
def test_counted_paths_are_as_the_listed_ones_in_every_method(rows, user, time):
    rows = [("a;b;c;a", 2, "u", 1), ("b;c;a;c", 1, "v", 1), *rows]
    counted = pl.DataFrame(rows, ["path", "count", "who", "at"], orient="row")
    listed = counted[np.repeat(range(len(rows)), counted["count"])].drop("count")
    options = {"states": {"id": list("abc"), "kind": list("kkl")}, "unknown_states": "drop", "back": "<"}
    options |= {"user": user, "time": time}
    pair = tw.Trails.from_paths(counted, **options), tw.Trails.from_paths(listed, count="1", **options)
    for use in USES:
        found, expected = map(use, pair)
        assert_same(found, expected, {"step": "step", "previous": "previous"})
        assert found.tally({"trail": "trail"}).equals(expected.tally({"trail": "trail"}))
        assert found.transitions.equals(expected.transitions)


def test_huge_counts_cost_nothing_until_single_trails_are_needed():
    trails = tw.Trails.from_paths({"path": ["a>b>c", "b>a"], "count": [10**12, 5], "device": ["pc", "phone"]})
    assert (trails.summary.transitions, trails.summary.users) == (2 * 10**12 + 5, 10**12 + 5)
    assert trails.filter("device = 'phone'").with_ends().summary.transitions == 15
    assert tw.compare(trails).summary == trails.summary
    assert len(tw.funnel(trails).table) > 0
    with pytest.raises(LimitError, match="each trail of the table on its own"):
        trails.split()[0].counts()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"path": ["a > b, c"]}, "holds '>', ','.*Pass separator='>'"),
        ({"path": ["a/b"]}, "Pass separator='/'"),
        ({"path": ["a;b", "a;b;<"]}, "row 2 has '<'.*pass back='<'"),
        ({"path": ["a>b", "b>a"], "conversions": [7, 3]}, "pass count='conversions'"),
        ({"journey": ["a>b"]}, "Pass path='journey'"),
    ],
)
def test_what_is_not_evident_is_asked(table, message):
    with pytest.raises(InputError, match=message):
        tw.Trails.from_paths(table).counts()


def test_other_layouts_point_here():
    for make in (
        lambda: tw.Trails.from_sequences(["a > b"]),
        lambda: tw.Trails.from_wide({"path": ["a > b"]}, "path"),
        lambda: tw.Trails.from_events({"user_id": [1], "event": [["a", "b"]]}, time=None).counts(),
    ):
        with pytest.raises(InputError, match="from_paths"):
            make()


@pytest.mark.parametrize(
    "cells",
    [
        ["[home page, b, c]", "[b]", "[c, home page]"],
        ['{"home page",b,c}', "{b}", '{c,"home page"}'],
        [str(tuple(states)) for states in LISTS],
        ["(home page > b > c)", "(b)", "(c > home page)"],
        ['"home page","b","c"', '"b"', '"c","home page"'],
        [" \u00bb ".join(states) for states in LISTS],
    ],
)
def test_brackets_and_quotes_around_a_list_are_in_no_state(cells):
    assert tw.Trails.from_paths({"path": cells}).transitions.equals(
        tw.Trails.from_sequences(LISTS).transitions
    )


def test_brackets_around_a_state_stay():
    assert moves(tw.Trails.from_paths({"path": ["(direct) > (none)"]})) == [("(direct)", "(none)")]
    assert moves(tw.Trails.from_paths({"path": ["[ 1 10]"]})) == [("1", "10")]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("a / b", "separator='/'"),
        ("/sign-up/thank-you", "separator='/'"),
        ('c("a", "b")', "R's lists"),
        ('[{"p": 1}, {"p": 2}]', "objects"),
    ],
)
def test_a_path_that_could_be_cut_wrongly_is_refused(cell, words):
    with pytest.raises(InputError, match=words):
        tw.Trails.from_paths({"path": [cell]}).counts()
