"""Imported files: GPX tracks, NoiseCapture's recordings, and content that only its attributes describe."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from trailwise.errors import InputError, LimitError
from trailwise.sensing.processors.contract import Point, Processor, parse_json
from trailwise.sensing.processors.fields import (
    fields_of,
    flattened,
    milliseconds,
    number,
    reading,
    split_place,
    tag_list,
)
from trailwise.sensing.processors.noise import LEVELS
from trailwise.sensing.raw.submissions import Submission

MOST_UNPACKED_BYTES = 64 << 20
MOST_GROWTH = 100  # Times the packed size. Real tracks grow about tenfold.

_BAND = re.compile(r"leq_[0-9]+")
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"


class Gpx(Processor):
    """Each segment of a track is a session."""

    name = "gpx"
    priority = 10

    def accepts(self, submission: Submission) -> bool:
        return super().accepts(submission) or (submission.kind == "file" and b"<gpx" in _start(submission))

    def records(self, submission: Submission) -> Iterable[Any]:
        # These bring in Polars, which a worker has no other use for.
        from trailwise.tables.files import File, TableFile
        from trailwise.tables.recordings import SEGMENT, gpx

        with TemporaryDirectory(prefix="trailwise-") as folder:
            path = Path(folder) / "track.gpx"
            path.write_bytes(_unpacked(submission.content))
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
        return Point(time, flattened(fields), lat, lon, source=_source(submission), session=session)


class NoiseCapture(Processor):
    """The app's zip archive, or its track alone. The installation is the source, and the track a session."""

    name = "noisecapture"
    priority = 10

    def accepts(self, submission: Submission) -> bool:
        if submission.kind == "file":
            return submission.content.startswith(_ZIP) or b'"leq_' in _start(submission)
        return super().accepts(submission)

    def records(self, submission: Submission) -> Iterable[Any]:
        track, properties = _members(submission.content)
        meta = dict(line.strip().partition("=")[::2] for line in properties.splitlines())
        features = fields_of(parse_json(track), "The track").get("features")
        if not isinstance(features, list):
            raise InputError("The track is not GeoJSON. It must be a collection of features.")
        session = _session_name(_properties(each).get("leq_utc") for each in features)
        return ((feature, meta, session) for feature in features)

    def point(self, record: Any, submission: Submission) -> Point:
        feature, meta, session = record
        fields = _properties(fields_of(feature))
        coordinates = (feature.get("geometry") or {}).get("coordinates") or []
        lon, lat, altitude = (dict(enumerate(coordinates)).get(axis) for axis in range(3))
        channels = {"noise": number(fields.get("leq_mean"), "leq_mean", *LEVELS)}
        # The app writes a band that it could not measure as NaN, or as a text.
        bands = {key[4:]: reading(each) for key, each in fields.items() if _BAND.fullmatch(key)}
        channels |= {
            f"noise.{band}hz": level
            for band, level in bands.items()
            if isinstance(level, int | float) and level > LEVELS[0]
        }
        units = dict.fromkeys(channels, "dB")
        if lat is not None:
            channels |= flattened({key: fields.get(key) for key in ("accuracy", "speed", "bearing")})
            channels["altitude"] = altitude
        if meta.get("pleasantness", "").isdigit():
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


def _start(submission: Submission) -> bytes:
    if submission.content.startswith(_GZIP):
        with gzip.GzipFile(fileobj=io.BytesIO(submission.content)) as stream:
            return stream.read(1 << 14)
    return submission.content[: 1 << 14]


def _unpacked(content: bytes) -> bytes:
    return (
        _limited(gzip.GzipFile(fileobj=io.BytesIO(content)), content)
        if content.startswith(_GZIP)
        else content
    )


def _limited(stream: IO[bytes] | gzip.GzipFile, packed: bytes) -> bytes:
    most = min(MOST_UNPACKED_BYTES, MOST_GROWTH * len(packed))
    with stream:
        content = stream.read(most + 1)
    if len(content) > most:
        limits = f"{MOST_UNPACKED_BYTES >> 20} MB, or over {MOST_GROWTH} times its size"
        raise LimitError(f"The file unpacks to over {limits}. Import it unpacked, or in parts.")
    return content


def _members(content: bytes) -> tuple[bytes, str]:
    """The track, and the text of its properties."""
    if not content.startswith(_ZIP):
        return _unpacked(content), ""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile:
        raise InputError("The archive cannot be unpacked. Is it complete?") from None
    with archive:
        names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
        tracks = [name for name in names if name.endswith(".geojson")]
        metas = [name for name in names if name.endswith(".properties")]
        if len(tracks) != 1:
            raise InputError(f"The archive has {len(tracks)} .geojson files, but NoiseCapture's have one.")
        properties = _limited(archive.open(metas[0]), content) if metas else b""
        return _limited(archive.open(tracks[0]), content), properties.decode("latin-1")
