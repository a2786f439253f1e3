"""Quantities as people write them: "200m", "1h 30min", "50km/h"."""

import math
import re
from contextlib import suppress
from datetime import timedelta
from numbers import Real
from typing import Any, cast

from trailwise.errors import InputError


def _spellings(units: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in units.items() for name in names.split()}


_METRES = _spellings(
    {
        "m metre metres meter meters": 1,
        "km kilometre kilometres kilometer kilometers": 1000,
        "ft foot feet": 0.3048,
        "mi mile miles": 1609.344,
    }
)
_SECONDS = _spellings(
    {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }
)
_SPEEDS = {"kmh": "km/h", "kph": "km/h", "mph": "mi/h"}
_PART = re.compile(r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?) *([a-z]*) *", re.ASCII)
_LONGEST = 100


def metres(length: str | float, keyword: str = "length") -> float:
    """A length in metres. A bare number is metres.

    >>> metres("1.5km")
    1500.0
    """
    return _quantity(length, _METRES, keyword, "a length above zero, such as '500m' or '1.5km'")


def seconds(duration: str | float | timedelta, keyword: str = "duration") -> float:
    """A duration in seconds. A bare number is seconds.

    >>> seconds("1h 30min")
    5400.0
    """
    if _is_numpy_duration(duration):
        duration = cast(Any, duration).astype("timedelta64[us]").item()
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    return _quantity(duration, _SECONDS, keyword, "a duration above zero, such as '30min', '8h' or '2d'")


def metres_per_second(speed: str | float, keyword: str = "speed") -> float:
    """A speed in metres per second. It needs its unit: a bare 50 could be km/h or m/s.

    >>> metres_per_second("36 km/h")
    10.0
    """
    text = speed.lower().strip() if isinstance(speed, str) and len(speed) <= _LONGEST else ""
    text = re.sub(f"({'|'.join(_SPEEDS)})$", lambda short: _SPEEDS[short[0]], text)
    length, _, per = (" ".join(part.split()) for part in text.partition("/"))
    amount = _parse(length, _METRES) / _SECONDS.get(per, math.nan) if length[-1:].isalpha() else math.nan
    if not 0 < amount < math.inf:
        raise InputError(
            f"{keyword} is {speed!r:.{_LONGEST}}, but must be a speed above zero with its unit, "
            "such as '50km/h', '30mph' or '2m/s'."
        )
    return amount


def _quantity(value: object, units: dict[str, float], keyword: str, expected: str) -> float:
    amount = math.nan
    if is_number(value):
        with suppress(OverflowError):
            amount = float(cast(float, value))
    elif isinstance(value, str) and len(value) <= _LONGEST:
        amount = _parse(" ".join(value.lower().split()), units)
    if not 0 < amount < math.inf:
        raise InputError(f"{keyword} is {value!r:.{_LONGEST}}, but must be {expected}.")
    return amount


def _parse(text: str, units: dict[str, float]) -> float:
    """The sum of a text's parts, or NaN if it is not a quantity."""
    parts = _PART.findall(text)
    if _PART.sub("", text):
        return math.nan
    if len(parts) == 1 and not parts[0][1]:
        return float(parts[0][0])
    return sum(float(number) * units.get(unit, math.nan) for number, unit in parts)


def is_number(value: object) -> bool:
    """Any real number, NumPy's too, but not True or False."""
    return isinstance(value, Real) and not isinstance(value, bool) and not _is_numpy_duration(value)


def _is_numpy_duration(value: object) -> bool:
    """It passes for a whole number, of whatever its unit is."""
    return type(value).__name__ == "timedelta64"
