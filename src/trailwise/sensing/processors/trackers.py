"""What location apps send: OwnTracks, OsmAnd and Traccar Client. Speeds come out in metres a second."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from trailwise.errors import InputError
from trailwise.sensing.processors.contract import Point, Processor, parse_json
from trailwise.sensing.processors.fields import fields_of, number, side_channels, split_place
from trailwise.sensing.raw.submissions import Submission, first_character

KNOT = 1852 / 3600

_OWNTRACKS_NAMES = {"acc": "accuracy", "alt": "altitude", "batt": "battery", "cog": "bearing", "vel": "speed"}
# These tell of the message, and differ when the app sends one fix again.
_OWNTRACKS_ENVELOPE = ("_type", "_id", "_http", "created_at", "t", "topic", "conn", "SSID", "BSSID")
_OWNTRACKS_PICTURE = ("image", "imagename")
_DEVICE_KEYS = ("id", "deviceid", "device_id")
_OSMAND_NAMES = {"batt": "battery", "heading": "bearing"}
# These name a device, a network or a person's places. An open feed shows all channels, so they stay raw.
_IDENTIFYING = ("wifi", "cell", "driverUniqueId", "notificationToken", "inregions", "inrids")
_UNKNOWN_IF_NEGATIVE = ("speed", "bearing", "accuracy")


class OwnTracks(Processor):
    name = "owntracks"

    def records(self, submission: Submission) -> Iterable[Any]:
        return super().records(submission) if submission.content.strip() else []

    def point(self, record: Any, submission: Submission) -> Point | None:
        kind = fields_of(record).get("_type")
        if kind == "encrypted":
            raise InputError("The message is encrypted. Clear the encryption key in the app's settings.")
        if kind != "location":
            return None
        left_out = (*_OWNTRACKS_ENVELOPE, *_OWNTRACKS_PICTURE)
        fields = {key: value for key, value in record.items() if key not in left_out}
        time, tracker = number(fields.pop("tst", None), "tst"), fields.pop("tid", None)
        return _fix(time, fields, _OWNTRACKS_NAMES, 1 / 3.6, submission.source or tracker)


class OsmAnd(Processor):
    """OsmAnd sends a GET, with speeds in m/s. Traccar Client posts a query or a form, in knots, or JSON."""

    name = "osmand"

    def records(self, submission: Submission) -> Iterable[Any]:
        query = dict(parse_qsl(submission.attributes.get("query", "")))
        if first_character(submission.content) != b"{":
            return [query | dict(parse_qsl(submission.content.decode(errors="replace").strip()))]
        document = query | parse_json(submission.content)
        locations = document.get("location")
        if isinstance(locations, list):
            device = {key: document[key] for key in _DEVICE_KEYS if key in document}
            return [device | {"location": location} for location in locations]
        return [document]

    def point(self, record: Any, submission: Submission) -> Point:
        fields = dict(record)
        devices = [fields.pop(key) for key in _DEVICE_KEYS if key in fields]
        is_in_knots = submission.attributes.get("method", "GET").upper() != "GET"
        if isinstance(fields.get("location"), dict):
            fields, is_in_knots = _unnested(fields["location"]), False
        elif isinstance(fields.get("location"), str):
            fields["lat"], _, fields["lon"] = fields.pop("location").partition(",")
        time = fields.pop("timestamp", None)
        source = next(iter(devices), None) or submission.source
        return _fix(time, fields, _OSMAND_NAMES, KNOT if is_in_knots else 1, source)


def _unnested(location: dict[str, Any]) -> dict[str, Any]:
    fields = location | fields_of(location.get("coords"), "coords")
    match fields.pop("battery", None):
        case {"level": int(level) | float(level)} if level >= 0:
            fields["battery"] = round(level * 100, 6)
    # Traccar Client repeats the fix and the device's identifier under "_", as a query for older servers.
    return {key: each for key, each in fields.items() if key not in ("coords", "uuid", "age", "event", "_")}


def _fix(time: Any, fields: dict[str, Any], names: dict[str, str], speed_unit: float, source: Any) -> Point:
    lat, lon, others = split_place({key: each for key, each in fields.items() if key not in _IDENTIFYING})
    session = others.pop("session", None)
    channels = {names.get(name, name): value for name, value in side_channels(others).items()}
    for name in _UNKNOWN_IF_NEGATIVE:
        if name in channels and (isinstance(channels[name], str) or channels[name] < 0):
            del channels[name]
    if "speed" in channels:
        channels["speed"] *= speed_unit
    place = number(lat, "The latitude"), number(lon, "The longitude")
    source = str(source) if isinstance(source, str | int | float) else None
    return Point(time, channels, *place, {"battery": "%"}, source=source, session=session)
