"""Reading the fields of records. A number may come as a text, or as an array for a whole batch."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from trailwise.errors import InputError
from trailwise.wording import is_plain

LARGEST = 1e100  # Sums of numbers up to this stay finite.
LAST_TIME = 7_258_118_400_000  # The year 2200.
LONGEST_NAME = 100

_NO_READING = {"", "-", "--", "n/a", "N/A", "null", "None"}
_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d(:?\d\d)?$)")  # A URL turns an offset's plus into a space.
_DIRECTION = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")  # Phones put these around Arabic.
_PLACE_KEYS = {"latitude": "lat", "lat": "lat", "longitude": "lon", "lon": "lon", "lng": "lon"}


def number(value: Any, name: str, low: float = -LARGEST, high: float = LARGEST) -> Any:
    """A finite number within its bounds.

    >>> number(" 21.5", "temperature")
    21.5
    """
    if type(value) is np.ndarray:
        # For short arrays, these are faster than `min` and `max`. They too find a NaN.
        if low <= value[value.argmin()] and value[value.argmax()] <= high:
            return value
    else:
        try:
            if low <= (found := float(value)) <= high:
                return found
        except (TypeError, ValueError, OverflowError):
            pass
    if value is None:
        raise InputError(f"{name} is missing.")
    wanted = "a finite number" if high == LARGEST else f"a number from {low:g} to {high:g}"
    raise InputError(f"{name:.100} is {value!r:.60}, but must be {wanted}.")


def milliseconds(value: Any, name: str = "The time", low: float = 0, high: float = LAST_TIME) -> Any:
    """From milliseconds since 1970, or from ISO 8601, which is in UTC unless it has an offset.

    Nobody measured in early 1970, so a number of ten digits is seconds.

    >>> milliseconds("1970-01-01T01:00:02+01:00"), milliseconds(1_700_000_000.5)
    (2000.0, 1700000000500.0)
    """
    try:
        if isinstance(value, str) and "-" in value[1:]:
            value = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+", value.strip()))
        if isinstance(value, datetime):
            time = round(value.replace(tzinfo=value.tzinfo or UTC).timestamp() * 1000)
            return number(time, name, low, high)
        time = number(value, name, low, high)
        in_seconds = (time >= 1e9) & (time < LAST_TIME / 1000)
        return (time + in_seconds * (time * 999 + 0.5)) // 1
    except (ValueError, OverflowError):
        if value is None:
            raise InputError(f"{name} is missing.") from None
        shown = value.isoformat() if isinstance(value, datetime) else value
        raise InputError(
            f"{name} is {shown!r:.60}, but must be milliseconds since 1970 or like 2024-05-01T12:00:00Z, "
            "and lie between 1970 and 2200."
        ) from None


def reading(value: Any) -> Any:
    """A number where the value spells one, None where it says that there is none, and else a text."""
    if isinstance(value, str):
        try:
            found = float(value)
        except ValueError:
            return None if value.strip() in _NO_READING else value
        # Codes such as "12e999" and "1_2" are no numbers, whereas "NaN" is a reading that failed.
        return value if "_" in value or (math.isinf(found) and value[-1].isdigit()) else found
    return json.dumps(value) if isinstance(value, list) else value


def fields_of(record: Any, name: str = "The record") -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(f"{name} is {record!r:.60}, but must be a JSON object.")
    return record


def flattened(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested fields as channels.

    >>> flattened({"battery": {"level": "0.5", "note": None}})
    {'battery.level': 0.5}
    """
    if len(prefix) > LONGEST_NAME + 1:  # Before each of its fields gets a copy.
        checked_name(prefix)
    channels: dict[str, Any] = {}
    for key, value in fields.items():
        if isinstance(value, dict):
            channels |= flattened(value, f"{prefix}{key}.")
        elif (found := reading(value)) is not None:
            channels[prefix + key] = found
    return channels


def side_channels(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What comes along with a fix, such as its altitude. One that failed must not cost the fix.

    >>> side_channels({"altitude": "NaN", "speed": "2"})
    {'speed': 2.0}
    """
    channels = flattened(fields).items()
    return {name: value for name, value in channels if isinstance(value, str) or abs(value) <= LARGEST}


def split_place(fields: Mapping[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """The latitude, the longitude, and the other fields."""
    place, others = {}, {}
    for key, value in fields.items():
        if (side := _PLACE_KEYS.get(key.lower())) is None:
            others[key] = value
        elif not isinstance(value, str) or value.strip():
            place[side] = value
    return place.get("lat"), place.get("lon"), others


def checked_name(name: str) -> str:
    """Of a channel, a unit or a tag."""
    if not 0 < len(name) <= LONGEST_NAME or not is_plain(name):
        raise InputError(f"The name {name[:60]!r} must be 1 to {LONGEST_NAME} printable characters.")
    return name


def tag_list(value: Any) -> list[str]:
    """Tags from a list, a text with commas or an object of these. They are trimmed, and in lower case.

    >>> tag_list({"value": "Traffic, birds,"})
    ['birds', 'traffic']
    """
    if value is None:
        return []
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return sorted({tag for part in parts for tag in tag_list(part)})
    if not isinstance(value, str):
        raise InputError(f"A tag is {value!r:.60}, but must be a text.")
    return sorted({" ".join(tag.lower().split()) for tag in _DIRECTION.sub("", value).split(",")} - {""})
