from datetime import timedelta

import numpy as np
import pytest

from trailwise.errors import InputError
from trailwise.units import metres, metres_per_second, seconds


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        ("200m", 200),
        (" 1.5 KM ", 1500),
        (".5km", 500),
        ("1e3", 1000),
        ("10 ft", 3.048),
        ("1mi", 1609.344),
        (7, 7),
    ],
)
def test_metres(length, expected):
    assert metres(length) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("duration", "expected"),
    [
        ("8h", 28_800),
        ("30m", 1800),
        ("1h 30min", 5400),
        ("1d12h", 129_600),
        ("2 Weeks", 1_209_600),
        ("250ms", 0.25),
        ("90", 90),
        (np.int64(5), 5),
        (timedelta(minutes=2), 120),
    ],
)
def test_seconds(duration, expected):
    assert seconds(duration) == expected


@pytest.mark.parametrize("convert", [metres, seconds])
@pytest.mark.parametrize(
    "value",
    ["", "m", "-5m", "0", "1,5m", "5 parsecs", "1m 30", "1e999m", "1" * 200, 0, -1, float("nan"), True, None],
)
def test_what_is_no_quantity_names_its_keyword(convert, value):
    with pytest.raises(InputError, match=r"^size is .* such as"):
        convert(value, "size")


def test_a_unit_of_the_other_kind_is_refused():
    with pytest.raises(InputError, match="a length"):
        metres("8h")
    with pytest.raises(InputError, match="a duration"):
        seconds("5km")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("36km/h", 10), (" 36 KM / h ", 10), ("36kmh", 10), ("2m/s", 2), ("60 m/min", 1), ("10 mph", 4.4704)],
)
def test_speeds(text, expected):
    assert metres_per_second(text) == pytest.approx(expected)


@pytest.mark.parametrize("speed", [50, "50", "50km", "50/h", "km/h", "0km/h", "5km/h/h", None])
def test_a_speed_needs_its_unit(speed):
    with pytest.raises(InputError, match="'50km/h'"):
        metres_per_second(speed)


def test_numbers_of_other_kinds():
    assert seconds(np.timedelta64(5, "m")) == seconds(np.timedelta64(300 * 10**9, "ns")) == 300
    for value in (10**400, np.timedelta64(5, "ns")):
        with pytest.raises(InputError, match="must be a length"):
            metres(value)
