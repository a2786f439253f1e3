"""EveryAware's generic format: a source has channels, and a channel has components."""

from typing import Any

from trailwise.errors import InputError
from trailwise.sensing.processors.contract import Point, Processor
from trailwise.sensing.processors.fields import fields_of, flattened, reading, split_place, tag_list
from trailwise.sensing.raw.submissions import Submission


class Generic(Processor):
    """A channel's component `value` goes by the channel's name, and any other as `channel.component`."""

    name = "generic"
    takes_arrays = True

    def point(self, record: Any, submission: Submission) -> Point:
        return packet_point(record)


class Tags(Processor):
    """Words about a time and a place, without a measurement."""

    name = "tags"

    def point(self, record: Any, submission: Submission) -> Point:
        point = any_point(record)
        if not point.tags:
            raise InputError('The record has no tags. Add some, as in "tags": ["birds"].')
        return point


class Answers(Processor):
    """A filled-in questionnaire. A typed answer stays a text even if it looks like a number."""

    name = "answers"

    def point(self, record: Any, submission: Submission) -> Point:
        lat, lon, fields = split_place(fields_of(record))
        answers = fields_of(fields.get("answers"), "answers")
        return Point(fields.get("time"), {f"answers.{key}": each for key, each in answers.items()}, lat, lon)


def packet_point(record: Any) -> Point:
    channels: dict[str, Any] = {}
    units: dict[str, str] = {}
    point = Point(fields_of(record).get("timestamp"), channels, units=units, session=record.get("session"))
    for name, components in fields_of(record.get("channels"), "channels").items():
        if name == "tags":
            point.tags = tag_list(components)
        elif not isinstance(components, dict):
            channels[name] = reading(components)
        elif name == "geo":
            point.lat, point.lon, others = split_place(components)
            channels |= flattened(others)
        else:
            unit: Any = components.get("unit", "")
            own = flattened({key: each for key, each in components.items() if key != "unit"}, f"{name}.")
            if f"{name}.value" in own:
                own[name] = own.pop(f"{name}.value")
            channels |= own
            if unit:
                units |= dict.fromkeys(own, unit)
    return point


def any_point(record: Any) -> Point:
    """From a packet, or from a flat record such as `{"time": 0, "lat": 1, "lon": 2, "no2": 40}`."""
    if "channels" in fields_of(record):
        return packet_point(record)
    lat, lon, fields = split_place(record)
    time = fields.pop("time", fields.pop("timestamp", None))
    tags = tag_list(fields.pop("tags", None))
    session = fields.pop("session", None)
    fields.pop("id", None)  # A client's own number for the record.
    return Point(time, flattened(fields), lat, lon, tags=tags, session=session)
