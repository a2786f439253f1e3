from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trailwise as tw
from trailwise.errors import InputError
from trailwise.tables import Table
from trailwise.tables.times import Clock, TimeReader


def read(*values, pattern=None, zone="UTC"):
    """Times as UTC's clock shows them, read two at a time."""
    column = pl.Series("t", values)
    reader = TimeReader(Table(column.to_frame()), "t", Clock(pattern, zone))
    for start in range(0, len(values), 2):
        reader.add(column.slice(start, 2))
    times = reader.finish().at(np.flatnonzero(column.is_not_null()))
    if times.dtype == pl.Datetime:
        return [str(time) for time in times.dt.convert_time_zone("UTC").dt.replace_time_zone(None)]
    return times.to_list()


@pytest.mark.parametrize(
    "value",
    [
        *("2024-04-13 15:05:00", "2024-04-13T15:05:00Z", "2024-04-13T15:05:00.000Z", " 2024-04-13 15:05 "),
        *(
            "2024-04-13T17:05:00+02:00",
            "2024-04-13 09:35:00-0530",
            "2024-04-13 16:05:00+01",
            "2024/4/13 15:05",
        ),
        *(
            "2024-04-13 15:05:00 UTC",
            "2024-04-13 17:05:00 +0200",
            "2024-04-13t15:05:00,0z",
            "20240413T150500Z",
        ),
        *(
            "13/04/2024 15:05",
            "4/13/2024 3:05 PM",
            "4/13/24, 3:05:00\u202fp.m.",
            "13.04.2024 15:05",
            "13-04-2024 15:05",
        ),
        *(
            "13 Apr 2024 15:05",
            "13-APR-24 15:05",
            "April 13th, 2024 at 3:05pm",
            "Sat, 13 Apr 2024 15:05:00 GMT",
        ),
        *("13/Apr/2024:17:05:00 +0200", "Sat Apr 13 15:05:00 +0000 2024", "20240413150500", 202404131505),
        *("20240413150500000", 202404131505.0, "20240413150500.0"),
        *(
            "1713020700",
            "1713020700000",
            "1713020700.0",
            "1.7130207E+9",
            1713020700 * 10**6,
            1713020700 * 10**9,
        ),
        *("Sat Apr 13 2024 17:05:00 GMT+0200 (Central European Summer Time)", "13APR2024:15:05:00"),
        *("2024-04-13 17:05:00 +0200 CEST", "2024:04:13 15:05:00"),
        *(1713020700.0, datetime(2024, 4, 13, 15, 5), datetime(2024, 4, 13, 15, 5, tzinfo=UTC)),
    ],
)
def test_spellings_of_one_instant(value):
    assert read(None, None, value) == ["2024-04-13 15:05:00"]


@pytest.mark.parametrize("value", ["2024-04-03", "03.04.2024", "3 April 2024", 20240403, date(2024, 4, 3)])
def test_dates_start_at_local_midnight(value):
    assert read(value, zone="Europe/Berlin") == ["2024-04-02 22:00:00"]


@given(
    st.lists(
        st.tuples(
            st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)),
            st.sampled_from([0, 60, -210, 345, 17]),
            st.sampled_from(["auto", "seconds", "milliseconds"]),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_mixed_layouts_and_offsets_agree_with_python(times):
    texts = [t.replace(tzinfo=timezone(timedelta(minutes=m))).isoformat(timespec=s) for t, m, s in times]
    expected = [str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)) for text in texts]
    assert read(*texts) == expected


def test_digits_that_end_with_the_hour_are_no_seconds_since_1970():
    assert read("2024041315", "2024041400") == ["2024-04-13 15:00:00", "2024-04-14 00:00:00"]
    assert read("2024041315", "2024041399")[0].startswith("2034")


def test_small_numbers_are_numbers():
    assert read("9", "10", "-1") == [9, 10, -1]
    assert read("9", "10", "10.25") == [9, 10, 10.25]
    assert read("9", pattern="s") == ["1970-01-01 00:00:09"]
    with pytest.raises(InputError, match="no hour"):
        tw.Trails.from_events({"user_id": [1, 1], "event": [1, 2], "timestamp": [9, 10]}).filter(
            "hour = 0"
        ).counts()


def test_one_row_settles_day_and_month_for_all():
    assert read("03/04/2024", "03/04/2024", "13/04/2024")[0] == "2024-04-03 00:00:00"
    assert read("03/04/2024", "03/04/2024", "04/13/2024")[0] == "2024-03-04 00:00:00"


@pytest.mark.parametrize(
    ("value", "pattern", "expected"),
    [
        ("03/04/2024", "%m/%d/%Y", "2024-03-04 00:00:00"),
        ("03/04/2024 10:00:00.5", "%d/%m/%Y %H:%M:%S.%f", "2024-04-03 10:00:00.500000"),
        ("2024-04-03 10:00 +0200", "%Y-%m-%d %H:%M %z", "2024-04-03 08:00:00"),
        ("03/04/24 10", "%d/%m/%y %H", "2024-04-03 10:00:00"),
        (240403, "%y%m%d", "2024-04-03 00:00:00"),
        ("45395.5", "excel", "2024-04-13 12:00:00"),
        ("5000", "ms", "1970-01-01 00:00:05"),
    ],
)
def test_time_format(value, pattern, expected):
    assert read(value, pattern=pattern) == [expected]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["03/04/2024", "05/04/2024"], {}, "row 1: 't' is '03/04/2024'.*time_format"),
        (["13/04/2024", "04/14/2024"], {}, "row 2.*other way round"),
        (["2024-01-01 10:00:00"] * 2 + ["soon"], {}, "row 3: 't' is 'soon', which is not a time"),
        (["2024-02-30 10:00:00"], {}, "not a time"),
        (["2024-02-03 25:00"], {}, "not a time"),
        (["2024-02-03 10:00:00 CEST"], {}, "not a time"),
        (["1/2/99999999999999"], {}, "not a time"),
        (["1", "2", "x"], {}, "row 3: 't' is 'x'"),
        ([1.0, float("inf")], {}, "row 2"),
        ([1713020700000, 1713020700, 1713020700000], {}, "row 2.*another unit"),
        ([1713020700000], {"pattern": "s"}, "past the year 9999"),
        (["2024-01-01"], {"pattern": "%d.%m.%Y"}, "does not fit"),
        (["2024-01-01"], {"pattern": "%Q"}, "time_format"),
        (["2024-03-31 02:30:00"], {"zone": "Europe/Berlin"}, "skipped"),
    ],
)
def test_what_is_no_time_is_named(values, options, message):
    with pytest.raises(InputError, match=message):
        read(*values, **options)


def durations(*times, **options):
    events = {"user_id": [1] * len(times), "event": range(len(times)), "timestamp": times}
    trails = tw.Trails.from_events(events, time_zone="Europe/Berlin", **options)
    return trails.with_columns(took="duration / 60").transitions.select("source", "target", "took").rows()


def test_clock_changes():
    assert durations("2024-03-31 01:50:00", "2024-03-31 03:10:00", max_gap="30min") == [("0", "1", 20)]
    assert durations("2024-10-27T02:10:00+01:00", "2024-10-27T02:50:00+02:00") == [("1", "0", 20)]
    autumn = [f"2024-10-27 {clock}:00" for clock in ("01:50", "02:50", "02:10", "03:10")]
    assert durations(*autumn) == [("0", "1", 60), ("1", "2", 20), ("2", "3", 60)]


@pytest.mark.parametrize("per_second", [1, 1000])
def test_gaps_are_cut_in_any_unit(per_second):
    times = [str((1713020700 + seconds) * per_second) for seconds in (60, 0, 121)]
    assert durations(*times, max_gap="1min") == [("1", "0", 1)]


def test_day_numbers_are_not_taken_for_seconds():
    with pytest.raises(InputError, match="time_format='excel'"):
        durations("45395.5", "45396.25", max_gap="8h")


@pytest.mark.parametrize("sign", ".,:")
def test_a_fraction_after_any_sign(sign):
    found = read(f"2024-04-13 15:05:00{sign}25", pattern=f"%Y-%m-%d %H:%M:%S{sign}%f")
    assert found == ["2024-04-13 15:05:00.250000"]
    with pytest.raises(InputError, match="must follow a point"):
        Clock("%H%M%S%f")


@pytest.mark.parametrize("value", [1713020700, -1.0, 8.9e18])
def test_a_number_that_is_no_day_of_a_spreadsheet(value):
    with pytest.raises(InputError, match="no day from the year 1900"):
        read(value, pattern="excel", zone="Europe/Berlin")


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        (["24/04/13", "24/04/14"], "%y/%m/%d"),
        (["24/04/13"], "%y/%m/%d"),
        (["24-04-13", "24-04-14"], "%y-%m-%d"),
        (["24.04.13", "24.04.14"], "%y.%m.%d"),
        (["24/04/13", "23/04/01", "99/04/01"], "%y/%m/%d"),
        (["13/04/24", "13/05/24"], "%d/%m/%y"),
    ],
)
def test_a_short_year_that_could_come_first_is_asked_for(values, pattern):
    with pytest.raises(InputError, match=f"the day or the year comes first.*'{pattern}'"):
        read(*values)
    assert read(*values, pattern=pattern)[0] == "2024-04-13 00:00:00"


def test_a_monthly_table_is_not_read_as_days_of_2001():
    with pytest.raises(InputError, match="the day or the year"):
        read("23/12/01", "24/01/01")


@pytest.mark.parametrize(
    "values", [["13/04/24", "14/04/24"], ["13-04-24", "1-5-24"], ["13.04.24"], ["4/13/24"]]
)
def test_a_short_year_that_comes_last(values):
    assert read(*values)[0] == "2024-04-13 00:00:00"


@pytest.mark.parametrize("start", [13_924_692_000, 13_924_692_000.5, 2 * 10**13, 13_350_000_000_000_000])
def test_numbers_that_are_centuries_away_give_an_order_and_no_gaps(start):
    log = {"user_id": [1] * 3, "event": list("cab"), "timestamp": [start + 9 * 10**7, start, start + 1]}
    moves = tw.Trails.from_events(log).transitions
    assert (moves["source"].to_list(), moves["time"].to_list()) == (["a", "b"], [start, start + 1])
    with pytest.raises(InputError, match=r"centuries away.*time_format='us'"):
        tw.Trails.from_events(log, max_gap="1min").counts()
    assert tw.Trails.from_events(log, max_gap="1min", time_format="us").summary.transitions == 1
