"""Markers, totals, codes and stray columns that must not become data without a word."""

import pandas as pd
import pytest

import trailwise as tw
from trailwise.errors import InputError


def pairs(trails):
    return [f"{source}>{target}" for source, target in trails.transitions["source", "target"].rows()]


@pytest.fixture
def file(tmp_path):
    def write(*rows, name="table.csv"):
        (tmp_path / name).write_text("\n".join(rows) + "\n")
        return tmp_path / name

    return write


def visits(states, **options):
    events = {"user_id": [1] * 4, "poi": [1, 3, 2, 3]}
    return tw.Trails.from_events(events, state="poi", time=None, states=states, **options)


def test_the_ids_of_the_states_are_in_the_column_of_their_name(file):
    trails = visits(file("rank,POI,views", "1,3,900", "2,1,20", "3,2,10"))
    assert trails.states.columns == ["POI", "rank", "views"]
    assert trails.with_columns(v="target_views").transitions["v"].to_list() == [900, 10, 900]
    assert visits({"id": [1, 2, 3], "poi": ["x", "x", "y"]}).counts().sum() == 3


@pytest.mark.parametrize("poi", [[3, 1, 2, 2], ["a", "b", "c", "d"]])
def test_two_possible_columns_of_ids_are_a_question(poi):
    with pytest.raises(InputError, match="first column, 'id', or in 'poi'"):
        visits({"id": [1, 2, 3, 4], "poi": poi}, unknown_states="drop").counts()


@pytest.mark.parametrize("marker", ["NA", "NULL", "\\N", " null "])
def test_a_marker_is_no_user_but_can_be_a_state(log, marker):
    trails = log("u,NA,1", "u,null,2", f"{marker},a,3", f"{marker},b,4")
    assert pairs(trails) == ["NA>null"]
    assert trails.summary == log("u,NA,1", "u,null,2", ",a,3", ",b,4").summary
    wide = {"who": ["u", marker], "s1": ["a", "c"], "s2": ["b", "d"]}
    assert pairs(tw.Trails.from_wide(wide, "s1:s2", user="who")) == ["a>b"]


def test_markers_in_a_wide_table(file):
    def wide(*rows, **options):
        return pairs(tw.Trails.from_wide(file("id,s1,s2,s3,s4", *rows), "s1:s4", **options))

    assert wide("1,a,b,NA,NA", "2,b,a,b,NA") == ["a>b", "b>a", "a>b"]
    assert wide("1,a,NA,b,") == ["a>NA", "NA>b"]
    assert wide("1,a,b,NA,NA", states=["a", "b", "NA"]) == ["a>b", "b>NA", "NA>NA"]
    assert wide("1,a,NA,b,a", states=["a", "b"]) == ["b>a"]
    with pytest.raises(InputError, match="missing='NA'"):
        wide("1,a,NA,b,a")


@pytest.mark.parametrize(("name", "repeats"), [("All", 1), ("Gesamt", 10)])
def test_margins_are_no_state(name, repeats):
    ends = pd.Series(list("aabb") * repeats), pd.Series(list("bcac") * repeats)
    plain = tw.Trails.from_matrix(pd.crosstab(*ends))
    summed = tw.Trails.from_matrix(pd.crosstab(*ends, margins=True, margins_name=name))
    assert summed.states.equals(plain.states)
    assert summed.transitions.equals(plain.transitions)


def test_a_state_that_only_looks_like_a_margin_stays():
    for ids, counts in ((["a", "All"], [[1, 2], [3, 4]]), (["a", "b"], [[50, 50], [50, 50]])):
        assert len(tw.Trails.from_matrix(pd.DataFrame(counts, ids, ids)).states) == 2


@pytest.mark.parametrize(
    ("times", "gap", "pattern"),
    [
        ((202001, 202002, 202401), "40d", "%Y%m"),
        ((1990, 1991, 2024), "400d", "%Y"),
        ((1, 2, 90), "7d", "excel"),
    ],
)
def test_months_and_years_are_not_taken_for_seconds(log, times, gap, pattern):
    rows = [f"u,{state},{time}" for state, time in zip("abc", times, strict=True)]
    with pytest.raises(InputError, match=f"time_format='{pattern}'"):
        log(*rows, max_gap=gap).counts()
    assert pairs(log(*rows, max_gap=gap, time_format=pattern)) == ["a>b"]
    assert pairs(log(*rows, max_gap=gap, time_format="s")) == pairs(log(*rows)) == ["a>b", "b>c"]


@pytest.mark.parametrize(("pattern", "end"), [("%H:%M", ""), ("%H:%M:%S", ":00"), ("%I:%M %p", " AM")])
def test_clock_times_without_a_leading_zero(log, pattern, end):
    trails = log(f"u,b,10:05{end}", f"u,a,9:05{end}", time_format=pattern)
    assert trails.with_columns(h="hour").transitions["source", "h"].rows() == [("a", 9)]
