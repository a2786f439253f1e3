"""One walk, as each kind of device sends it or saves it."""

import io
import json
import zipfile
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
from _volunteers import CENTRE, START


class Fix(NamedTuple):
    time: int
    lat: float
    lon: float
    level: float

    @property
    def moment(self):
        return datetime.fromtimestamp(self.time / 1000, UTC).isoformat()

    @property
    def placed(self):
        return {"time": self.time, "lat": self.lat, "lon": self.lon}


def walk(rng, count):
    """A fix a second."""
    places = (CENTRE + rng.normal(0, 1e-5, (count, 2)).cumsum(axis=0)).round(6)
    levels = rng.uniform(35, 90, count).round(1)
    return [Fix(START + 1000 * at, *row) for at, row in enumerate(np.c_[places, levels].tolist())]


# Each of these gives the method, path, headers and body of the request for one fix.


def _posted(path, content, headers=""):
    return "POST", path, f"Content-Type: application/json\r\n{headers}", json.dumps(content).encode()


def packet(fix, feed, _):
    channels = {"noise": {"value": fix.level}, "geo": {"latitude": fix.lat, "longitude": fix.lon}}
    return _posted("/packets", [{"timestamp": fix.time, "channels": channels}], f"meta.feeds: {feed}\r\n")


def loudness(fix, feed, _):
    record = fix.placed | {"samples": [fix.level] * 20, "perceptions": {"feeling": 0.5}, "tags": ["bus"]}
    return _posted(f"/packets?feeds={feed}&type=noise", [record])


def air(fix, feed, _):
    return _posted(f"/packets?feeds={feed}&type=air", [fix.placed | {"no2": fix.level, "pm25": 9}])


def tags(fix, feed, _):
    return _posted(f"/packets?feeds={feed}&type=tags", [fix.placed | {"tags": [f"tag {fix.level:.0f}"]}])


def answers(fix, feed, _):
    return _posted(f"/feeds/{feed}/answers", fix.placed | {"answers": {"wish": f"{fix.level} dB"}})


def picture(fix, feed, _):
    headers = f"meta.timestamp: {fix.time}\r\ngeo.latitude: {fix.lat}\r\ngeo.longitude: {fix.lon}\r\n"
    return "POST", f"/packets?feeds={feed}&type=image", headers, b"\x89PNG" + bytes(10_000)


def owntracks(fix, feed, _):
    location = {"_type": "location", "tst": fix.time // 1000, "lat": fix.lat, "lon": fix.lon, "acc": 8}
    return _posted(f"/owntracks/{feed}", location)


def osmand(fix, feed, token):
    query = urlencode({"timestamp": fix.time, "lat": fix.lat, "lon": fix.lon, "speed": 1.4})
    return "GET", f"/t/{token}/osmand/{feed}?{query}", "", b""


def traccar(fix, feed, token):
    location = {"timestamp": fix.moment, "coords": {"latitude": fix.lat, "longitude": fix.lon}}
    return _posted(f"/t/{token}/osmand/{feed}", {"device_id": "phone", "location": location})


# Each of these gives a file's name and content.


def gpx(fixes):
    points = (f'<trkpt lat="{fix.lat}" lon="{fix.lon}"><time>{fix.moment}</time></trkpt>' for fix in fixes)
    return "walk.gpx", f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>".encode()


def noisecapture(fixes):
    bands = [f"leq_{round(100 * 2 ** (band / 3))}" for band in range(23)]
    features = [
        {
            "geometry": {"type": "Point", "coordinates": [fix.lon, fix.lat]},
            "properties": {"leq_utc": fix.time, "leq_mean": fix.level, **dict.fromkeys(bands, fix.level)},
        }
        for fix in fixes
    ]
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("track.geojson", json.dumps({"features": features}))
        archive.writestr("meta.properties", "uuid=phone\ntags=road")
    return "walk.zip", content.getvalue()
