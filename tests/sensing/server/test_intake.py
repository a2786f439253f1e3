"""Requests as the real clients make them."""

import json
import math
import random

import pytest
from sensing_servers import START, packets

FIX = {"_type": "location", "tst": START // 1000, "lat": 49.78, "lon": 9.97, "vel": 36, "tid": "ph"}
GPX = """<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="49.78" lon="9.97"><time>2023-11-14T22:13:20Z</time></trkpt>
<trkpt lat="49.79" lon="9.97"><time>2023-11-14T22:13:30Z</time></trkpt></trkseg></trk></gpx>"""


def test_weewx_works_with_only_its_url_changed(platform, owner):
    """It sends no token, capitalises headers, has numbers as text, and prints several feeds as a list."""
    owner.post("/feeds", {"name": "weather", "write": "open"})
    channels = {
        "out_temp": {"value": "21.5"},
        "info": {"location": "Roof", "altitude": "177 meter", "station_type": "Simulator"},
        "geo": {"latitude": "49.78", "longitude": "9.97"},
    }
    in_address = f"/t/{owner.narrowed('send').token}/packets"
    for path, feeds in (("/packets", "weather"), (in_address, "[u'weather', u'city']")):
        headers = {
            "Meta.feeds": feeds,
            "Meta.sourceid": "202481586980",
            "Data.contentdetails.type": "generic",
        }
        platform.stranger.post(path, [{"timestamp": START, "channels": channels}], headers=headers)
    platform.settle()
    assert {point["user"] for point in owner.points("weather")} == {None, "owner"}
    [point] = owner.points("city")
    assert (point["source"], point["time"], point["lat"]) == ("202481586980", START, 49.78)
    assert (point["channels"]["out_temp"], point["channels"]["info.location"]) == (21.5, "Roof")


def test_an_early_weewx_client_gives_its_place_in_headers(platform, owner):
    headers = {"Meta.feeds": "city", "Geo.latitude": "49.78", "Geo.longitude": "9.97"}
    record = {"timestamp": START, "channels": {"out_temp": {"value": "21.5"}}}
    platform.stranger.post(f"/t/{owner.narrowed('send').token}/packets", [record], headers=headers)
    platform.settle()
    assert [(point["lat"], point["lon"]) for point in owner.points("city")] == [(49.78, 9.97)]


def test_a_session_is_named_in_a_header_or_in_the_query(platform, owner):
    owner.post("/packets?feeds=city", packets(2), headers={"meta.sessionId": "way to work"})
    owner.post("/packets", packets(3, start=START + 5000), params={"feeds": "city", "session": "stroll"})
    platform.settle()
    sessions = owner.get("/feeds/city/sessions")["sessions"]
    assert [(each["name"], each["count"]) for each in sessions] == [("stroll", 3), ("way to work", 2)]


def test_owntracks_gets_200_and_an_empty_list_for_all_that_it_sends(platform, owner):
    phone = {
        "auth": ("walker", owner.narrowed("send").token),
        "headers": {"X-Limit-U": "walker", "X-Limit-D": "pixel"},
    }
    unusable = [json.dumps(FIX | {"lat": 144.9}), "{not json", "[" * 5000]
    for body in (json.dumps(FIX), json.dumps(FIX), "", '{"_type": "lwt"}', *unusable):
        reply = platform.stranger.ask("POST", "/owntracks/city", content=body, **phone)
        assert (reply.status_code, reply.text) == (200, "[]")
    platform.settle()
    [point] = owner.points("city")
    assert (point["user"], point["source"], point["time"]) == ("owner", "pixel", START)
    assert point["channels"]["speed"] == pytest.approx(10)
    failures = owner.get("/feeds/city/failures")["failures"]
    kept = {owner.ask("GET", f"/feeds/city/submissions/{each['submission']}").text for each in failures}
    assert kept == set(unusable)

    refused = platform.stranger.ask("POST", "/owntracks/city", FIX)
    assert (refused.status_code, refused.headers["www-authenticate"][:5]) == (401, "Basic")


def test_the_four_shapes_of_osmand_and_traccar_give_the_same_fix(platform, owner):
    path = f"/t/{owner.narrowed('send').token}/osmand/city"
    fix = {"lat": 49.78, "lon": 9.97, "mood": "fine"}
    in_knots = fix | {"timestamp": START // 1000, "speed": 10 * 3600 / 1852}
    coords = {"latitude": 49.78, "longitude": 9.97, "speed": 10, "heading": -1}
    nested = {"timestamp": "2023-11-14T22:13:20.000Z", "coords": coords, "mood": "fine"}
    platform.stranger.get(path, **fix, id="get", timestamp=START, speed=10)
    platform.stranger.post(path, params=in_knots | {"id": "query"})
    platform.stranger.post(path, data=in_knots | {"id": "form"})
    platform.stranger.post(f"{path}/", {"device_id": "json", "location": nested}, follow_redirects=False)
    platform.settle()
    points = owner.points("city")
    assert {point["source"] for point in points} == {"get", "query", "form", "json"}
    for point in points:
        assert (point["time"], point["lat"], point["lon"]) == (START, 49.78, 9.97)
        assert point["channels"] == {"speed": pytest.approx(10), "mood": "fine"}


def test_an_address_takes_only_a_token_that_sends_and_never_gives_it_away(platform, owner):
    token, fix = owner.narrowed("send").token, {"lat": 1, "lon": 2, "timestamp": START}
    for secret, rest, params, status in [
        (owner.token, "osmand/city", fix, 403),
        (f"{token}0", "osmand/city", fix, 401),
        (token, "osmand/other", fix, 404),
        (token, "osmand/city", None, 400),
        (token, "nothing", fix, 404),
        (token, "packets", None, 405),
        (token, "osmand/city", fix | {"id": token}, 200),
    ]:
        reply = platform.stranger.ask("GET", f"/t/{secret}/{rest}", params=params)
        assert reply.status_code == status
        assert secret not in f"{reply.text} {reply.headers}"
    platform.settle()
    assert len(owner.points("city")) == 1
    assert token not in str([owner.points("city"), owner.get("/feeds/city/submissions")])


def test_any_content_is_kept_byte_for_byte_with_its_attributes(platform, owner):
    picture, writer = bytes(range(256)) * 40, platform.user("writer")
    owner.do("PUT", "/feeds/city/members/writer", {"role": "writer"})
    headers = {
        "meta.feeds": "city",
        "meta.sourceId": "Kamera Süd".encode(),
        "geo.latitude": "49.78",
        "data.contentDetails.type": "photo",
        "Content-Type": "text/html",
    }
    receipt = writer.post("/packets", content=picture, headers=headers)["id"]
    own = owner.send("city", b"another", kind="unheard-of")
    for caller in (owner, writer):
        reply = caller.ask("GET", f"/feeds/city/submissions/{receipt}")
        assert (reply.content, reply.headers["content-type"]) == (picture, "application/octet-stream")
    assert writer.status("GET", f"/feeds/city/submissions/{own}") == 404
    [kept] = writer.get("/feeds/city/submissions")["submissions"]
    assert (kept["source"], kept["kind"], kept["format"], kept["size"]) == (
        "Kamera Süd",
        "photo",
        "text/html",
        10_240,
    )
    assert kept["attributes"]["geo.latitude"] == "49.78"
    first = owner.get("/feeds/city/submissions", limit=1)
    assert owner.get("/feeds/city/submissions", cursor=first["next"]) == {"submissions": [kept], "next": None}
    platform.settle()
    assert [len(each.get("/feeds/city/failures")["failures"]) for each in (owner, writer)] == [2, 1]


def test_what_cannot_be_stored_as_meant_is_refused(owner):
    assert "meta.feeds" in owner.ask("POST", "/packets", packets(1)).json()["detail"]
    assert owner.offer("city", b"").status_code == 400
    packed = {"Content-Encoding": "gzip", "meta.feeds": "city"}
    assert owner.status("POST", "/packets", content=b"\x1f\x8b", headers=packed) == 415
    assert owner.get("/feeds/city/submissions")["submissions"] == []


def test_a_fix_or_a_batch_that_is_sent_again_is_stored_once(platform, owner):
    assert owner.send("city", packets(100)) == owner.send("city", packets(100))
    platform.settle()
    owner.send("city", packets(101)[50:])
    platform.settle()
    assert [point["channels"]["temperature"] for point in owner.points("city")] == list(range(101))
    assert sum(cell["count"] for cell in owner.get("/feeds/city/cells")["cells"]) == 101


@pytest.mark.parametrize("bad", [packets(1, value=math.nan)[0], {"timestamp": "soon"}], ids=["NaN", "record"])
def test_one_bad_record_costs_one_point_and_is_kept_with_its_reason(platform, owner, bad):
    batch = packets(100)
    batch[17] = bad
    owner.send("city", batch)
    platform.settle()
    assert len(owner.points("city")) == 99
    [failure] = owner.get("/feeds/city/failures")["failures"]
    assert failure["record"] == 17
    assert failure["reason"]
    assert owner.ask("GET", f"/feeds/city/submissions/{failure['submission']}").text == json.dumps(batch)


def test_late_points_give_the_same_sessions_and_aggregates(platform, owner):
    owner.post("/feeds", {"name": "late"})
    records = packets(12, step=60_000) + packets(6, start=START + 86_400_000, value=40)
    owner.send("city", records)
    random.Random(0).shuffle(records)
    for at in range(0, len(records), 3):
        owner.send("late", records[at : at + 3])
        platform.settle()

    def views(feed):
        sessions = [
            (each["start"], each["end"], each["count"])
            for each in owner.get(f"/feeds/{feed}/sessions")["sessions"]
        ]
        cells = owner.get(f"/feeds/{feed}/cells", channel="temperature", level=19)["cells"]
        return (
            sessions,
            [(each["x"], each["y"], each["count"], each["mean"]) for each in cells],
            owner.get(f"/feeds/{feed}/statistics"),
        )

    assert views("late") == views("city")
    assert [count for *_, count in views("late")[0]] == [6, 12]


def test_an_upload_tells_at_once_what_it_gave(platform, owner):
    for _ in range(2):
        report = owner.post("/imports/city", content=GPX, params={"filename": "walk.gpx", "source": "watch"})
        assert (report["points"], report["failures"]) == (2, [])
    refused = owner.ask("POST", "/imports/city", content=GPX[:-30], params={"filename": "cut.gpx"})
    assert refused.status_code == 400
    assert refused.json()["detail"].startswith("cut.gpx was not imported.")
    platform.settle()
    assert [(point["source"], point["lat"]) for point in owner.points("city")] == [
        ("watch", 49.78),
        ("watch", 49.79),
    ]


def test_noisecaptures_own_export_is_uploaded(platform, owner, shared):
    content = (shared / "data/noise/app-export.zip").read_bytes()
    assert owner.post("/imports/city", content=content)["points"] == 438
    platform.settle()
    assert sum(cell["count"] for cell in owner.get("/feeds/city/cells", channel="noise")["cells"]) == 432
