import gzip
import io
import itertools
import json
import sys
import tracemalloc
import zipfile

import pytest
from campaign_data import START, packet, submission
from hypothesis import given
from hypothesis import strategies as st

from trailwise.errors import LimitError
from trailwise.sensing.processors import Chain, Point, Processor, preview
from trailwise.sensing.processors.everyaware import Generic
from trailwise.sensing.queries.paging import point_fields
from trailwise.sensing.raw import check_size

CHAIN = Chain()


def read(content, chain=CHAIN, **described):
    """The points by record, and the reasons by record."""
    outcome = chain.read(submission(content, **described))
    found = [
        point_fields(None, source, block, row)
        | {"units": dict(zip(block.shape.numbers, block.shape.units, strict=True))}
        for source, block in outcome.blocks
        for row in range(len(block))
    ]
    return sorted(found, key=lambda point: int(point["id"][2:])), dict(outcome.failures)


def one(content, **described):
    (point,), failures = read(content, **described)
    assert not failures
    return point


def test_a_weather_station_sends_numbers_as_texts():
    channels = {
        "out_temp": {"value": "21.5"},
        "wind": {"value": 2, "max": "7", "unit": "m/s"},
        "info": {"location": "Roof", "altitude": "180 meter", "serial": "12e999"},
        "geo": {"latitude": "49.78", "longitude": "9.97", "accuracy": 5},
        "tags": {"value": "Windy, cold"},
        "rain": {"value": None},
    }
    point = one([{"timestamp": str(START), "channels": channels, "unknown": [1]}])
    assert (point["time"], point["lat"], point["lon"], point["tags"]) == (
        START,
        49.78,
        9.97,
        ["cold", "windy"],
    )
    assert point["channels"] == {
        "out_temp": 21.5,
        "wind": 2,
        "wind.max": 7,
        "accuracy": 5,
        "info.location": "Roof",
        "info.altitude": "180 meter",
        "info.serial": "12e999",
    }
    assert point["units"]["wind.max"] == "m/s"


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (packet(heat=float("nan")), "heat is nan, but must be a finite number"),
        (packet(heat="NaN"), "heat is nan"),
        (packet(heat=float("inf")), "heat is inf"),
        (packet(heat=10**400), "must be a finite number"),
        (packet(lat=91, heat=1), "The latitude is 91, but must be a number from -90 to 90"),
        (packet(lon=None, heat=1), "The longitude is missing"),
        (packet(heat=1) | {"timestamp": START * 1000}, "must be milliseconds since 1970"),
        (packet(heat=1) | {"timestamp": "yesterday"}, "'yesterday'"),
        ({"channels": {"heat": 1}}, "The time is missing"),
        (packet(lat=None), "no place, no channel and no tag"),
        (packet(**{"a\0b": 1}), "printable"),
        (packet(**{"a\ud800": 1}), "printable"),
        (packet(**{f"c{k}": 1 for k in range(257)}), "more than 256 channels"),
        (packet(tags=7), "A tag is 7"),
        (None, "must be a JSON object"),
        ([1, 2], "must be a JSON object"),
    ],
)
def test_one_bad_record_in_a_hundred(bad, reason):
    records = [packet(k, heat=k) for k in range(100)]
    records[42] = bad
    found, failures = read(records)
    assert [point["channels"]["heat"] for point in found] == [k for k in range(100) if k != 42]
    assert list(failures) == [42]
    assert reason in failures[42]


VALUES = st.sampled_from(
    [1, 2.5, "3", " 4 ", "1_0", "n/a", "", "x", "y", "nan", "1e999", None, True, [1], {}, {"a": 1}, 1e200]
)


@given(
    st.sampled_from(["value", "unit", "latitude", "tags", "timestamp", "extra"]),
    VALUES,
    VALUES,
    st.integers(0, 9),
)
@pytest.mark.parametrize("kind", ["generic", "noise", "air"])
def test_a_batch_reads_like_its_records_alone(kind, field, usual, odd, place):
    def record(k):
        given = {field: odd if k == place else usual}
        channel = {"value": given.get("value", 40 + k), "unit": given.get("unit", "ppb")}
        channels = {"noise": channel, "NO2": channel, "tags": given.get("tags", "a")}
        channels["geo"] = {"latitude": given.get("latitude", k), "longitude": 2, "z": given.get("extra")}
        return {"timestamp": given.get("timestamp", START + k), "channels": channels}

    found, failures = read([record(k) for k in range(10)], kind=kind)
    alone = [read([record(k)], kind=kind) for k in range(10)]
    assert found == [each[0] | {"id": f"0-{k}"} for k, (each, _) in enumerate(alone) if each]
    assert failures == {k: reasons[0] for k, (_, reasons) in enumerate(alone) if reasons}


def test_a_code_among_numbers_stays_a_text():
    found, _ = read([packet(k, code="1_0" if k == 5 else str(k)) for k in range(10)])
    assert [point["channels"]["code"] for point in found[4:7]] == [4, "1_0", 6]


def test_a_uniform_batch_takes_one_call():
    calls = []

    class Counting(Generic):
        def point(self, record, submission):
            calls.append(record)
            return super().point(record, submission)

    found, _ = read([packet(k, heat=str(k), note="same") for k in range(100)], Chain([Counting()]))
    assert (len(calls), found[99]["channels"]) == (1, {"heat": 99, "note": "same"})


@pytest.mark.parametrize("count", [1, 20])
def test_a_receiver_without_a_fix_gives_readings_without_a_place(count):
    records = [packet(k, 0, 0, heat=1) for k in range(count)] + [packet(count, 0, 5, heat=1)]
    assert [point["lon"] for point in read(records)[0]] == [None] * count + [5]
    assert [point["lon"] for point in read(records[:-1])[0]] == [None] * count


@pytest.mark.parametrize("count", [1, 20])
def test_a_time_in_seconds_is_not_put_in_1970(count):
    found, _ = read([packet(heat=1) | {"timestamp": START / 1000 + k + 0.007} for k in range(count)])
    assert [point["time"] for point in found] == [START + 1000 * k + 7 for k in range(count)]


def test_content_that_cannot_be_read_has_a_reason():
    assert "not JSON" in read(b"[{")[1][-1]
    assert "No processor reads 'video'" in read(b"\xff", kind="video")[1][-1]
    assert "neither GPX nor" in preview(submission(b"a,b", kind="file"))["failures"][0]["reason"]
    assert "cannot be unpacked" in read(b"PK\x03\x04...", kind="file")[1][-1]
    assert read([None] * 1500)[1][-1] == "500 more records failed."
    assert one(b"\xef\xbb\xbf" + json.dumps(packet(note="\ud800")).encode())["channels"] == {"note": "?"}


def test_attributes_place_any_content():
    attributes = {"geo.latitude": "1", "geo.longitude": "2", "geo.accuracy": "9", "meta.timestamp": "5"}
    picture = one(b"\x89PNG", kind="image", format="image/png", attributes=attributes)
    assert (picture["time"], picture["lat"], picture["lon"]) == (5, 1, 2)
    assert picture["channels"]["content.format"] == "image/png"
    assert one([packet(lat=None, heat=1)], attributes=attributes)["channels"] == {"heat": 1, "accuracy": 9}
    assert one([packet(heat=1)], attributes=attributes)["lat"] == 49.78


def test_owntracks():
    fix = {"_type": "location", "tst": 1_700_000_000, "lat": 1.5, "lon": 2, "vel": 36, "acc": 8, "tid": "ab"}
    point = one(fix | {"batt": 80, "created_at": 1, "image": "A" * 50_000}, kind="owntracks", source="")
    assert (point["time"], point["source"]) == (1_700_000_000_000, "ab")
    assert point["channels"] == {"speed": 10, "accuracy": 8, "battery": 80}
    assert one(fix, kind="owntracks", source="pixel")["source"] == "pixel"
    assert read(b"", kind="owntracks") == read({"_type": "lwt", "tst": 1}, kind="owntracks") == ([], {})
    assert "encrypted" in read({"_type": "encrypted", "data": "x"}, kind="owntracks")[1][0]


NESTED = {
    "device_id": "007",
    "location": {
        "timestamp": "2023-11-14T22:13:20.000Z",
        "coords": {"latitude": 1.5, "longitude": 2.5, "speed": 5.144444, "heading": -1},
        "battery": {"level": 0.8, "is_charging": False},
        "mood": "fine",
        "_": "&id=007&lat=1.5&lon=2.5&timestamp=2023-11-14T22:13:20.000Z&",
    },
}
QUERY = "id=007&lat=1.5&lon=2.5&batt=80&mood=fine&bearing="


@pytest.mark.parametrize(
    ("method", "query", "body"),
    [
        ("GET", f"{QUERY}&timestamp=1700000000000&speed=5.144444", b""),
        ("POST", f"{QUERY}&timestamp=1700000000&speed=10", b""),
        ("POST", "", f"{QUERY}&timestamp=1700000000&speed=10".encode()),
        ("POST", "", NESTED),
        ("POST", "id=007&location=1.5,2.5&batt=80&mood=fine&timestamp=1700000000&speed=10", b""),
    ],
)
def test_the_four_shapes_of_osmand_and_traccar(method, query, body):
    point = one(body, kind="osmand", attributes={"method": method, "query": query})
    assert [point[name] for name in ("time", "lat", "lon", "source")] == [1_700_000_000_000, 1.5, 2.5, "007"]
    assert point["channels"] == {"speed": pytest.approx(5.144444), "battery": 80, "mood": "fine"}


def test_noise_with_guess_and_perceptions():
    record = {
        "id": "x",
        "time": START,
        "lat": 1,
        "lon": 2,
        "samples": [50, 70],
        "guess": 60,
        "calibrated": False,
    }
    point = one(record | {"perceptions": {"calm": 0.25}, "tags": ["Bus"]}, kind="noise")
    assert point["channels"] == {
        "noise": pytest.approx(67.032914),
        "noise.min": 50,
        "noise.max": 70,
        "noise.guess": 60,
        "perception.calm": 0.25,
        "calibrated": 0,
    }
    assert (point["units"]["noise"], point["tags"]) == ("dB", ["bus"])
    assert "The level is 900" in read(record | {"level": 900}, kind="noise")[1][0]


def test_pollutants_get_one_name_and_unit():
    channels = {
        "NO2": {"value": 10, "unit": "ppb"},
        "PM2.5": 7,
        "Black Carbon": {"value": 900, "unit": "ng/m³"},
    }
    point = one({"timestamp": START, "channels": channels | {"humidity": 40, "pm1": None}}, kind="air")
    assert point["channels"] == pytest.approx({"no2": 19.125, "pm25": 7, "bc": 0.9, "humidity": 40}, abs=1e-3)
    assert point["units"]["no2"] == "µg/m³"
    assert (
        "cannot be turned" in read({"timestamp": 1, "channels": {"pm10": channels["NO2"]}}, kind="air")[1][0]
    )


def test_tags_and_answers():
    assert one({"time": START, "tags": "Birds,  old  tree"}, kind="tags")["tags"] == ["birds", "old tree"]
    assert "no tags" in read({"time": START, "lat": 1, "lon": 1}, kind="tags")[1][0]
    answers = one({"time": START, "answers": {"age": 30, "zip": "01067"}}, kind="answers")
    assert answers["channels"] == {"answers.age": 30, "answers.zip": "01067"}


GPX = b"""<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="1" lon="2"><ele>30</ele><time>2023-11-14T23:13:20+01:00</time></trkpt>
<trkpt lat="1" lon="3"/></trkseg></trk></gpx>"""


@pytest.mark.parametrize("content", [GPX, gzip.compress(GPX, mtime=0)], ids=["plain", "gzipped"])
def test_gpx(content):
    (point,), failures = read(content, kind="file")
    assert (point["time"], point["lon"], point["channels"]) == (1_700_000_000_000, 2, {"altitude": 30})
    assert failures == {1: "The time is missing."}


def test_the_noisecapture_apps_own_export(shared):
    found, failures = read((shared / "data/noise/app-export.zip").read_bytes(), kind="file")
    assert (len(found), sum(point["lat"] is None for point in found), failures) == (438, 6, {})
    assert found[0]["channels"]["noise"] == 77.17805941161235
    assert found[0]["tags"] == ["footsteps", "human", "test"]
    assert found[0]["source"] == "4362e1c5-c25d-4938-882c-c3a9c86de8f3"


def test_noisecaptures_bands_may_be_texts():
    fields = {"leq_mean": "50", "leq_utc": START, "leq_100": "45.2", "leq_200": "-Infinity", "leq_400": "NaN"}
    point = one({"features": [{"properties": fields}]}, kind="file")
    assert point["channels"] == {"noise": 50, "noise.100hz": 45.2}


def test_an_archive_is_unpacked_only_up_to_the_limit():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("track.geojson", b" " * (2 << 20))
    assert "over 100 times its size" in read(content.getvalue(), kind="file")[1][-1]


def test_a_processor_that_exits_or_gives_endless_records_fails_one_submission():
    class Endless(Generic):
        def records(self, submission):
            return itertools.count() if submission.content else sys.exit(3)

    assert "more than 1,000,000 records" in read(b"x", Chain([Endless()]))[1][-1]
    assert read(b"", Chain([Endless()]))[1] == {-1: "SystemExit: 3"}


def test_the_highest_priority_wins_and_a_broken_processor_is_passed_over():
    class Eager(Processor):
        name, priority = "eager", 5

        def accepts(self, submission):
            return submission.attributes["mine"]

        def point(self, record, submission):
            return Point(1, {"ratio": 1 / record})

    chain = Chain([Generic(), Eager()])
    found, failures = read([4, 0], chain, attributes={"mine": "yes"})
    assert (found[0]["channels"], failures) == ({"ratio": 0.25}, {1: "ZeroDivisionError: division by zero"})
    assert one([packet(heat=1)], chain=chain)["channels"] == {"heat": 1}


def test_limits_of_nesting_and_records():
    for fine in (b"[" * 16 + b"]" * 16, [{"a": '\\"[{' * 99}] * 10_000, b"\x89PNG" + b"[" * 99, b""):
        check_size(submission(fine))
    with pytest.raises(LimitError, match="16 levels"):
        check_size(submission(b'{"a":' * 17))
    with pytest.raises(LimitError, match="16 levels"):
        check_size(submission(b'["\\\\",' * 17))
    for start in (b"", b"\xef\xbb\xbf", b" " * 2000):
        with pytest.raises(LimitError, match="10,000 records"):
            check_size(submission(start + json.dumps([{"a": ""}] * 10_001).encode()))


@pytest.mark.parametrize("nothing", ["", " ", "n/a", "None", "null", "--"])
def test_a_word_for_no_reading_does_not_turn_a_channel_into_text(nothing):
    assert one(packet(heat=nothing, wind=2, code="1_2"))["channels"] == {"wind": 2, "code": "1_2"}


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (GPX.replace(b">30<", b">NaN<").replace(b'<trkpt lat="1" lon="3"/>', b""), "file"),
        (b"lat=1&lon=2&timestamp=1700000000&altitude=NaN&speed=Infinity", "osmand"),
        (b"lat=1&lon=2&timestamp=2023-11-14T23:13:20+01:00", "osmand"),
        (b'\xef\xbb\xbf{"lat": 1, "lon": 2, "timestamp": 1700000000}', "osmand"),
        ({"_type": "location", "tst": 1_700_000_000, "lat": 1, "lon": 2, "vel": 10**400}, "owntracks"),
        ({"_type": "location", "tst": 1_700_000_000_000, "lat": 1, "lon": 2}, "owntracks"),
    ],
)
def test_a_fix_outlasts_its_oddities(content, kind):
    point = one(content, kind=kind)
    assert (point["time"], point["lon"], point["channels"]) == (1_700_000_000_000, 2, {})


def test_gpx_in_utf_16_goes_by_its_name():
    found, _ = read(GPX.decode().encode("utf-16"), kind="file", attributes={"filename": "Walk.GPX"})
    assert found == read(GPX, kind="file")[0]


def test_noisecaptures_details_may_be_texts_or_nonsense():
    fields = {"leq_mean": 50, "leq_utc": START, "leq_100": "Infinity", "speed": "NaN"}
    track = {"features": [{"properties": fields, "geometry": {"coordinates": ["2", "1", "30"]}}]}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("TRACK.GEOJSON", json.dumps(track))
        archive.writestr("meta.properties", b"uuid = phone\npleasantness=\xb2")
    point = one(content.getvalue(), kind="file")
    assert (point["source"], point["channels"]) == ("phone", {"noise": 50, "altitude": 30})


def test_memory_does_not_grow_with_the_square_of_the_content():
    many = dict.fromkeys(map(str, range(3000)), 1)
    long_name = {"timestamp": START, "channels": {"n" * 30_000: many}}
    tracemalloc.start()
    try:
        assert "1 to 100 printable" in read(long_name)[1][0]
        assert len(read(many | {"location": [None] * 3000}, kind="osmand")[1]) == 1001
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_gpx_that_cannot_be_a_table_has_a_plain_reason():
    assert "is not GPX" in read(GPX.replace(b'"1.0"', b'"1.0" encoding="GBK"'), kind="file")[1][-1]
    own_tags = b"".join(b'<trkpt lat="1" lon="2"><x%d>1</x%d></trkpt>' % (k, k) for k in range(2000))
    assert "without its extensions" in read(b"<gpx>%b</gpx>" % own_tags, kind="file")[1][-1]
