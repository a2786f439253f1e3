"""Imported files: GPX tracks, NoiseCapture's recordings, and content that only its attributes describe."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trailwise.errors import InputError, LimitError
from trailwise.sensing.processors.archives import ZIP, gunzipped, member, start_of
from trailwise.sensing.processors.contract import Point, Processor, parse_json
from trailwise.sensing.processors.fields import (
    fields_of,
    milliseconds,
    number,
    reading,
    side_channels,
    split_place,
    tag_list,
)
from trailwise.sensing.processors.noise import LEVELS
from trailwise.sensing.raw.submissions import Submission

_BAND = re.compile(r"leq_[0-9]+")
_MOST_META_BYTES = 4096


class Gpx(Processor):
    """Each segment of a track is a session."""

    name = "gpx"
    priority = 10

    def accepts(self, submission: Submission) -> bool:
        if submission.kind == "file":
            is_named_so = submission.attributes.get("filename", "").lower().endswith(".gpx")
            return is_named_so or b"<gpx" in start_of(submission.content)
        return super().accepts(submission)

    def records(self, submission: Submission) -> Iterable[Any]:
        # These bring in Polars, which a worker has no other use for.
        from trailwise.tables.files import File, TableFile
        from trailwise.tables.recordings import SEGMENT, gpx

        with TemporaryDirectory(prefix="trailwise-") as folder:
            path = Path(folder) / "track.gpx"
            path.write_bytes(gunzipped(submission.content))
            recording = gpx(File(path, "The file"), TableFile(path))
            frames = list(recording.batches([name for name in recording.columns if name != "user_id"]))
        rows = [row for frame in frames for row in frame.rename({"ele": "altitude"}, strict=False).to_dicts()]
        records = []
        for segment, group in groupby(rows, lambda row: row.pop(SEGMENT, None)):
            own = list(group)
            session = segment and _session_name(row["timestamp"] for row in own)
            records += [(row, session) for row in own]
        return records

    def point(self, record: Any, submission: Submission) -> Point:
        row, session = record
        lat, lon, fields = split_place(row)
        time = fields.pop("timestamp")
        return Point(time, side_channels(fields), lat, lon, source=_source(submission), session=session)


class NoiseCapture(Processor):
    """The app's zip archive, or its track alone. The installation is the source, and the track a session."""

    name = "noisecapture"
    priority = 10

    def accepts(self, submission: Submission) -> bool:
        if submission.kind == "file":
            return submission.content.startswith(ZIP) or b'"leq_' in start_of(submission.content)
        return super().accepts(submission)

    def records(self, submission: Submission) -> Iterable[Any]:
        track, meta = _track_and_meta(submission.content)
        features = fields_of(parse_json(track), "The track").get("features")
        if not isinstance(features, list):
            raise InputError("The track is not GeoJSON. It must be a collection of features.")
        session = _session_name(_properties(each).get("leq_utc") for each in features)
        return ((feature, meta, session) for feature in features)

    def point(self, record: Any, submission: Submission) -> Point:
        feature, meta, session = record
        fields = _properties(fields_of(feature))
        lon, lat, altitude = _coordinates(feature)
        channels = {"noise": number(fields.get("leq_mean"), "leq_mean", *LEVELS)}
        # The app writes a band that it could not measure as NaN, or as a text.
        bands = {key[4:]: reading(each) for key, each in fields.items() if _BAND.fullmatch(key)}
        channels |= {
            f"noise.{band}hz": level
            for band, level in bands.items()
            if isinstance(level, int | float) and LEVELS[0] < level <= LEVELS[1]
        }
        units = dict.fromkeys(channels, "dB")
        if lat is not None:
            details = {key: fields.get(key) for key in ("accuracy", "speed", "bearing")}
            channels |= side_channels(details | {"altitude": altitude})
        if re.fullmatch("[0-9]{1,3}", meta.get("pleasantness", "")):
            channels["perception.pleasantness"] = int(meta["pleasantness"]) / 100
        source = meta.get("uuid") or _source(submission)
        tags = tag_list(meta.get("tags"))
        return Point(fields.get("leq_utc"), channels, lat, lon, units, tags, source, session)


class Attachment(Processor):
    """A picture or any other content that says where it was taken is at least a point on the map."""

    name = "attachment"
    priority = -100

    def accepts(self, submission: Submission) -> bool:
        return "geo.latitude" in submission.attributes and "meta.timestamp" in submission.attributes

    def records(self, submission: Submission) -> Iterable[Any]:
        return [None]

    def point(self, record: Any, submission: Submission) -> Point:
        described = {"type": submission.kind, "format": submission.format, "bytes": len(submission.content)}
        return Point(None, {f"content.{key}": value for key, value in described.items()})


def _session_name(times: Iterable[Any]) -> str | None:
    """By its start, so that a longer export of the same recording joins it."""
    for time in times:
        with suppress(InputError):
            start = datetime.fromtimestamp(milliseconds(time) / 1000, UTC)
            return f"Recording of {start:%Y-%m-%d %H:%M:%S} UTC"
    return None


def _properties(feature: Any) -> dict[str, Any]:
    match feature:
        case {"properties": dict(properties)}:
            return properties
    return {}


def _source(submission: Submission) -> str:
    return submission.source or "import"


def _track_and_meta(content: bytes) -> tuple[bytes, dict[str, str]]:
    if not content.startswith(ZIP):
        return gunzipped(content), {}
    if (track := member(content, ".geojson")) is None:
        raise InputError("The archive has no track of NoiseCapture. Unpack it, and import its files.")
    properties = member(content, ".properties") or b""
    if len(properties) > _MOST_META_BYTES:  # Each point gets its tags.
        raise LimitError(f"NoiseCapture's meta.properties may have {_MOST_META_BYTES:,} bytes.")
    pairs = (line.partition("=") for line in properties.decode("latin-1").splitlines())
    return track, {key.strip(): value.strip() for key, _, value in pairs}


def _coordinates(feature: Any) -> list[Any]:
    """Longitude, latitude and altitude, with None for those that it lacks."""
    match feature.get("geometry"):
        case None | {"coordinates": None}:
            return [None] * 3
        case {"coordinates": list(coordinates)}:
            return [*coordinates, None, None, None][:3]
    raise InputError("The feature's geometry has no list of coordinates.")
