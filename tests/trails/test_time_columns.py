"""Times that need more than their own column's text: a unit, a pattern or further columns."""

import polars as pl
import pytest
from naive_trails import pairs

import trailwise as tw
from trailwise.errors import InputError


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
    assert pairs(log(*rows, max_gap=gap, time_format=pattern)) == {"a>b": 1}
    assert pairs(log(*rows, max_gap=gap, time_format="s")) == pairs(log(*rows)) == {"a>b": 1, "b>c": 1}


@pytest.mark.parametrize(("pattern", "end"), [("%H:%M", ""), ("%H:%M:%S", ":00"), ("%I:%M %p", " AM")])
def test_clock_times_without_a_leading_zero(log, pattern, end):
    trails = log(f"u,b,10:05{end}", f"u,a,9:05{end}", time_format=pattern)
    assert trails.with_columns(h="hour").transitions["source", "h"].rows() == [("a", 9)]


@pytest.mark.parametrize(
    "parts",
    [
        {"date": ["14.04.2024", "13.04.2024", "13.04.2024"], "time": ["9:05", "23:00", ""]},
        {
            "day": pl.Series(["2024-04-14", "2024-04-13", None]).str.to_datetime(),
            "at": ["9:05 AM", "11:00 PM", "1:00"],
        },
        {"y": [2024] * 3, "m": [4, 4, 4], "d": [14, 13, None], "h": [9, 23, 1], "min": [5, 0, 0]},
        {"date": [20240414, 20240413, None], "h": [9, 23, 1], "min": [5, 0, 0]},
        {
            "date": ["4/14/2024 0:00", "4/13/2024 0:00", ""],
            "at": ["9:05", "11:00", ""],
            "half": ["AM", "PM", ""],
        },
    ],
)
@pytest.mark.parametrize("held", [1, 100])
def test_a_time_in_several_columns(tmp_path, monkeypatch, parts, held):
    monkeypatch.setattr("trailwise.trails.shares.dealt.HELD_ROWS", held)
    frame = pl.DataFrame({"user_id": [1] * 3, "event": list("bac"), **parts})
    frame.write_csv(tmp_path / "log.csv")
    for table in (frame, tmp_path / "log.csv"):
        trails = tw.Trails.from_events(table, time=list(parts)).with_columns(h="hour", lasts="duration")
        assert trails.transitions["source", "target", "h", "lasts"].rows() == [("a", "b", 23, 36_300)]
        assert trails.summary.left_out == {"no time": 1}


def test_a_clock_alone_asks_for_its_date():
    with pytest.raises(InputError, match=r"has no date.*time=\['date', 'clock'\]"):
        tw.Trails.from_events({"user_id": [1], "event": ["a"], "timestamp": ["9:05"]}).counts()
