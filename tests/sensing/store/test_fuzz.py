"""Damaged content of each type gives sound points or a plain reason, and never stalls the worker."""

import gzip
import io
import json
import random
import re
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from campaign_data import START, everything, packet, store, submission

from trailwise.errors import LimitError
from trailwise.sensing.processors import Chain
from trailwise.sensing.processors.blocks import LAT, LON, RECORD, TIME
from trailwise.sensing.processors.fields import LAST_TIME
from trailwise.sensing.raw import check_size
from trailwise.sensing.views import catch_up, progress

CHAIN = Chain()
ODD = [
    *(None, True, 0, -1, 0.5, 91, 181, 1e9, 1e101, 10**400, float("nan"), float("-inf"), [], {}, [[1]]),
    *(
        "",
        " ",
        "7",
        "1_0",
        "٣",
        "²",
        "NaN",
        "1e999",
        "\0",
        "\ud800",
        "x" * 300,
        "1,2",
        ["a", None],
        {"a": {}},
    ),
    *("2023-11-14", "2023-11-14T22:13:20 01:00", "0001-01-01T00:00+23:00", "9999-12-31T23:59:59-23:00"),
]
FLAT = {"time": START, "lat": 1, "lon": 2, "tags": ["a"], "session": "s"}
COORDS = {"timestamp": START, "coords": {"latitude": 1, "longitude": 2, "speed": 3}, "battery": {"level": 1}}
FEATURE = {
    "geometry": {"coordinates": [2, 1, 3]},
    "properties": {"leq_mean": 50, "leq_utc": START, "leq_100": 40, "speed": 1},
}
TRACK = {"features": [FEATURE] * 2}
META = b"#note\nuuid=phone\npleasantness=50\ntags=road,chatting\n"
GPX = (
    b'<?xml version="1.0" encoding="UTF-8"?><gpx><trk><trkseg><trkpt lat="1" lon="2"><ele>3</ele>'
    b"<time>2023-11-14T22:13:20Z</time><extensions><hr>90</hr></extensions></trkpt></trkseg></trk></gpx>"
)


def zipped(track, meta=META):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in (("track.geojson", track), ("meta.properties", meta)):
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


# The type, the content, and what packs it after the damage.
SAMPLES = {
    "generic": ("generic", [packet(k, heat=k, tags="a", note="b") for k in range(9)], bytes),
    "noise": ("noise", [FLAT | {"samples": [50, 70], "guess": 9, "perceptions": {"calm": 1}}] * 9, bytes),
    "air": ("air", [{"timestamp": START, "channels": {"NO2": {"value": 1, "unit": "ppb"}}}] * 9, bytes),
    "tags": ("tags", FLAT, bytes),
    "answers": ("answers", FLAT | {"answers": {"age": 3, "wish": "none"}}, bytes),
    "owntracks": (
        "owntracks",
        {"_type": "location", "tst": 17e8, "lat": 1, "lon": 2, "vel": 3, "tid": "a"},
        bytes,
    ),
    "traccar": ("osmand", {"device_id": "a", "location": [COORDS] * 2}, bytes),
    "form": ("osmand", b"id=a&lat=1&lon=2&timestamp=1700000000&speed=3&batt=4&session=s", bytes),
    "gpx": ("file", GPX, bytes),
    "gzip": ("file", gzip.compress(GPX, mtime=0), bytes),
    "track": ("file", TRACK, zipped),
    "meta": ("file", META, lambda meta: zipped(json.dumps(TRACK), meta)),
    "zip": ("file", zipped(json.dumps(TRACK)), bytes),
}


def damaged(value, rng):
    """With one part replaced, dropped or added."""
    if isinstance(value, bytes):
        at, odd = rng.randrange(len(value) + 1), str(rng.choice(ODD)).encode("latin-1", "replace")
        return (
            value[:at] + rng.choice([odd, rng.randbytes(1), b""]) + value[at + rng.choice([0, 1, 2, 999]) :]
        )
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(ODD)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.1:
        del value[key]
    elif chance < 0.2 and isinstance(value, dict):
        value[rng.choice(["unit", "value", "tags", "session", "id", "location", "", "\0"])] = rng.choice(ODD)
    else:
        value[key] = damaged(value[key], rng)
    return value


def check(sent):
    with suppress(LimitError):
        check_size(sent)
    outcome = CHAIN.read(sent)
    texts = [*outcome.sessions.values()]
    for _, reason in outcome.failures:
        assert not re.search(r"(^|failed\. )(\w*[Ee]rror|Bad\w+): ", reason), f"a Python exception: {reason}"
        texts.append(reason)
    records = [record for record, _ in outcome.failures]
    for source, block in outcome.blocks:
        rows, shape = block.rows, block.shape
        assert np.isfinite(rows).all()
        assert (abs(rows[:, [LAT, LON]]) <= [90, 180]).all()
        assert ((rows[:, TIME] >= 0) & (rows[:, TIME] <= LAST_TIME) & (rows[:, TIME] % 1 == 0)).all()
        texts += [source, *shape.numbers, *shape.units, *shape.texts, *shape.tags, *map("".join, block.texts)]
        records += rows[:, RECORD].tolist()
    assert b"\0" not in "".join(texts).encode()
    assert len(set(records)) == len(records)
    return outcome


def damaged_submissions(name, count):
    rng, (kind, sample, pack) = random.Random(name), SAMPLES[name]
    for _ in range(count):
        content = sample
        for _ in range(rng.randint(1, 3)):
            content = damaged(content, rng)
        yield submission(
            pack(content if isinstance(content, bytes) else json.dumps(content).encode()), kind=kind
        )


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_content_gives_sound_points_or_a_plain_reason(name):
    outcomes = [check(each) for each in damaged_submissions(name, 200)]
    assert any(each.blocks for each in outcomes)


def test_the_worker_and_all_queries_get_through_it(db):
    store(db, *(each for name in SAMPLES for each in damaged_submissions(name, 25)))
    catch_up(db)
    assert progress(db)["waiting"] == 0
    shown = everything(db)
    assert len(shown["points"]) == shown["overview"]["points"] == shown["statistics"]["points"] > 20
