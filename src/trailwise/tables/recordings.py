"""GPX and GeoJSON files as tables, with a row for each point.

The columns `user_id`, `timestamp`, `lat` and `lon` have the names that `from_points` expects. A file that
names no user is one user. Where points come in lines, `segment` tells the lines apart.
"""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import polars as pl

from trailwise.errors import InputError, LimitError
from trailwise.tables.columns import matching
from trailwise.tables.faults import cause
from trailwise.tables.files import File, TableFile
from trailwise.tables.parts import Framed

Record = dict[str, Any]

SEGMENT = "segment"
_LINE = "\0line"
_MOST_COLUMNS = 500
# Where converters from GPX and KML, and libraries that animate tracks, put the times of a line's points.
_TIMES = ("coordTimes", "times", "timestamps")


class NoPointsError(InputError):
    """Among other files, such a one is passed over: apps export a ride indoors as an empty track."""


class Recording(Framed):
    """The points of one file, as text."""

    def __init__(self, file: File, told: TableFile, records: list[Record]) -> None:
        if not records:
            raise NoPointsError(f"{file.name} has no points. It needs a track, or at least one point.")
        names = dict.fromkeys(name for record in records for name in record)
        if len(names) > _MOST_COLUMNS:
            raise LimitError(
                f"The points of {file.name} have {len(names):,} different fields, past the limit of "
                f"{_MOST_COLUMNS}. Export it without its extensions."
            )
        frame = pl.DataFrame([_column(name, [record.get(name) for record in records]) for name in names])
        own = pl.lit(told.short_name(file))
        if not matching("user_id", names):
            frame = frame.with_columns(user_id=own)
        self.is_ordered = _LINE in names
        if self.is_ordered:
            frame = frame.with_columns(pl.format("{}#{}", own, _LINE).alias(SEGMENT)).drop(_LINE)
        super().__init__(file.name, frame, file=file, is_text=True)

    def place(self, row: int) -> str:
        return f"{self.name}, point {row + 1:,}"


def gpx(file: File, told: TableFile) -> Recording:
    """The points of the tracks, or else those of the routes, or else the waypoints."""
    found: dict[str, list[Record]] = {"trkpt": [], "rtept": [], "wpt": []}
    line = 1
    try:
        # XML names its own encoding, so the parser gets bytes.
        with file.binary() as stream:
            # Some apps write blanks before the declaration, which XML forbids.
            start = stream.read(1000)
            stream.seek(len(start) - len(start.lstrip()))
            for _, element in ElementTree.iterparse(stream):
                tag = _local(element)
                if tag in found:
                    record = {"timestamp": None, "lat": element.get("lat"), "lon": element.get("lon")}
                    record |= {_local(leaf): leaf.text for leaf in element.iter() if not len(leaf)}
                    record.pop(tag, None)
                    record["timestamp"] = record.pop("time", None)
                    # A waypoint's name comes first, as the id of a place.
                    found[tag].append(
                        {"name": None} | record if tag == "wpt" else record | {_LINE: str(line)}
                    )
                    element.clear()
                line += tag in ("trkseg", "rte")
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as fault:
        raise InputError(f"{file.name} is not GPX: {cause(fault)}. Is it complete?") from None
    return Recording(file, told, found["trkpt"] or found["rtept"] or found["wpt"])


def geojson(file: File, told: TableFile) -> Recording:
    """The points of the lines, or else the single points. Each has its feature's properties."""
    with file.text(told.encoding) as stream:
        text = stream.read()
    try:
        document = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        records = list(_vertices(features)) or [_point(each, file) for each in features]
    except InputError:
        raise
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{file.name} is not JSON: {cause(fault)}. Is it complete?") from None
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{file.name} is not GeoJSON. It must be a collection of features.") from None
    recording = Recording(file, told, records)
    recording.crs = _projection(document)
    return recording


def _projection(document: Record) -> str | None:
    """GeoJSON is in degrees, but GIS programs keep a layer's projection, and name it."""
    match document.get("crs"):
        case {"properties": {"name": str(name)}} if not name.endswith(("CRS84", ":4326")):
            return name
    return None


def _geometry(feature: Record) -> Record:
    return (feature.get("geometry") or {}) if feature["type"] == "Feature" else feature


def _properties(feature: Record) -> Record:
    own = {"id": feature["id"]} if "id" in feature else {}
    return own | (feature.get("properties") or {})


def _point(feature: Record, file: File) -> Record:
    geometry = _geometry(feature)
    if geometry.get("type", "Point") != "Point":
        raise InputError(
            f"{file.name} has the type {geometry['type']!r:.40}, but must hold points or lines. "
            "For polygons, use tw.geo.Regions."
        )
    lon, lat, *_ = geometry.get("coordinates") or (None, None)
    return _properties(feature) | {"lat": lat, "lon": lon}


def _vertices(features: list[Record]) -> Iterator[Record]:
    number = 0
    for feature in features:
        geometry = _geometry(feature)
        if geometry.get("type") not in ("LineString", "MultiLineString"):
            continue
        shared = _properties(feature)
        lists = [shared.pop(key) for key in _TIMES if isinstance(shared.get(key), list)]
        times = lists[0] if lists else (shared.pop("coordinateProperties", None) or {}).get("times")
        lines = geometry["coordinates"]
        if geometry["type"] == "LineString":
            lines, times = [lines], times and [times]
        for at, line in enumerate(lines):
            number += 1
            for k, (lon, lat, *_) in enumerate(line):
                time = times[at][k] if times else shared.get("timestamp")
                yield shared | {"timestamp": time, "lat": lat, "lon": lon, _LINE: str(number)}


def _local(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _column(name: str, values: list[Any]) -> pl.Series:
    if not set(map(type, values)) <= {str, type(None)}:
        values = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
    return pl.Series(name, values, pl.String)
