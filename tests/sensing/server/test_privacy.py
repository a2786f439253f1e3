"""Every route in the OpenAPI document, walked by those who must learn nothing of a closed feed.

The same requests are made before the feed exists, and when it is full. The answers must be the same.
"""

import io
import re
import zipfile

import polars as pl
import pytest
from sensing_servers import GPX, PASSWORD, START, packets

from trailwise.sensing.accounts import signing_in

WIDGET = {"id": "w", "kind": "live", "feed": "hidden", "channel": "temperature"}
LAYOUT = {"name": "Board", "shared": True, "widgets": [WIDGET]}
QUESTIONS = {"questions": [{"name": "wish", "text": "Classified question?"}]}
TO_HIDDEN = {"params": {"feeds": "hidden"}, "json": packets(1)}
FIX = {"params": {"lat": 1, "lon": 2, "timestamp": START}}
BY_CHANNEL = {"params": {"channel": "temperature"}}
UNUSED_IDS = dict.fromkeys(("points", "sessions", "submissions", "tokens", "dashboards"), f"{START}000-0")

# What to send to each route. A route that is missing here fails the walk.
REQUESTS = {
    "GET /healthz": {},
    "GET /me": {},
    "GET /me/export": {},
    "POST /me/erase": {"json": {"name": "insider"}},
    "POST /me/claims": {"json": {"key": "classified-box"}},
    "PUT /me/password": {"json": {"password": "short"}},
    "POST /users": {"json": {"name": "insider", "password": PASSWORD}},
    "POST /login": {"json": {"name": "insider", "password": "not the password"}},
    "POST /logout": {},
    "POST /keys": {},
    "GET /tokens": {},
    "POST /tokens": {"json": {"scope": "hidden"}},
    "DELETE /tokens/{id}": {},
    "POST /packets": TO_HIDDEN,
    "POST /t/{token}/packets": TO_HIDDEN,
    "POST /owntracks/{feeds}": {"json": {"_type": "location", "lat": 1, "lon": 2, "tst": 1}},
    "GET /t/{token}/osmand/{feeds}": FIX,
    "POST /t/{token}/osmand/{feeds}": FIX,
    "POST /imports/{feeds}": {"content": GPX},
    "GET /feeds": {},
    # A feed's name is taken for everybody, so this asks for a name that is always taken.
    "POST /feeds": {"json": {"name": "public"}},
    "GET /feeds/{name}": {},
    "PATCH /feeds/{name}": {"json": {"read": "open"}},
    "DELETE /feeds/{name}": {},
    "GET /feeds/{name}/members": {},
    "PUT /feeds/{name}/members/{user}": {"json": {"role": "owner"}},
    "DELETE /feeds/{name}/members/{user}": {},
    "GET /feeds/{name}/questionnaire": {},
    "PUT /feeds/{name}/questionnaire": {"json": QUESTIONS},
    "POST /feeds/{name}/answers": {"json": {"answers": {"wish": "none"}}},
    "GET /feeds/{name}/points": {"params": {"limit": 2}},
    "GET /feeds/{name}/points/{id}": {},
    "POST /feeds/{name}/points/{id}/extensions": {"json": {"tags": ["seen"]}},
    "GET /feeds/{name}/sessions": {},
    "GET /feeds/{name}/sessions/{id}": {},
    "POST /feeds/{name}/sessions/{id}/extensions": {"json": {"tags": ["seen"]}},
    "GET /feeds/{name}/cells": BY_CHANNEL,
    "GET /feeds/{name}/series": BY_CHANNEL,
    "GET /feeds/{name}/tally": BY_CHANNEL,
    "GET /feeds/{name}/tags": {},
    "GET /feeds/{name}/channels": {},
    "GET /feeds/{name}/overview": {},
    "GET /feeds/{name}/latest": {},
    "GET /feeds/{name}/statistics": {},
    "GET /feeds/{name}/coverage": {},
    "GET /feeds/{name}/export": {},
    "GET /feeds/{name}/live": {},
    "GET /feeds/{name}/failures": {},
    "GET /feeds/{name}/submissions": {},
    "GET /feeds/{name}/submissions/{id}": {},
    "GET /dashboards": {},
    "POST /dashboards": {"json": LAYOUT},
    "GET /dashboards/{id}": {},
    "PUT /dashboards/{id}": {"json": LAYOUT},
    "DELETE /dashboards/{id}": {},
    "GET /dashboards/{id}/widgets/{widget}": {},
}


@pytest.fixture
def routes(platform):
    """The document's routes, by their names in `REQUESTS`. Live streams end after their first event."""
    platform.client.app_state["service"].stopping.set()
    paths = platform.client.get("/openapi.json").json()["paths"]
    found = {
        f"{method.upper()} {path.removeprefix('/api/v1')}": path for path in paths for method in paths[path]
    }
    assert set(found) == set(REQUESTS)
    return found


def walk(routes, caller, feed, ids, token="none"):
    """Each route's status, headers and content. `ids` has a value for `{id}` by the word before it."""
    answers = {}
    for name, path in routes.items():
        kind = re.search(r"(\w+)/\{id\}", path)
        filled = path.format(
            name=feed, feeds=feed, token=token, user="outsider", widget="w", id=kind and ids[kind[1]]
        )
        reply = caller.client.request(name.split()[0], filled, headers=caller.headers, **REQUESTS[name])
        assert reply.status_code < 500, (name, reply.text)
        answers[name] = reply.status_code, dict(reply.headers), readable(reply)
    return answers


def readable(reply):
    if reply.headers.get("content-type") != "application/zip":
        return reply.text
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return str({name: archive.read(name) for name in archive.namelist()})


def changed(before, after):
    return [key for key in before if before[key] != after[key]]


def ids_in(owner, feed, dashboard):
    lists = {kind: owner.get(f"/feeds/{feed}/{kind}")[kind] for kind in ("points", "sessions", "submissions")}
    tokens = owner.get("/tokens")["tokens"]
    return {kind: each[-1]["id"] for kind, each in (lists | {"tokens": tokens}).items()} | {
        "dashboards": dashboard
    }


def test_nothing_of_a_closed_feed_shows(platform, routes, monkeypatch):
    monkeypatch.setattr(signing_in, "GUESSES_AT_A_NAME_FROM_AN_ADDRESS", 100)
    insider, outsider, former = (platform.user(name) for name in ("insider", "outsider", "former"))
    insider.post("/feeds", {"name": "public", "read": "open"})
    insider.send("public", packets(5))
    platform.settle()
    callers = [
        (platform.stranger, "none"),
        *((each, each.narrowed("send").token) for each in (outsider, former)),
    ]

    def walks(ids):
        return {
            (at, feed, name): answer
            for at, (caller, token) in enumerate(callers)
            for feed in ("hidden", "public")
            for name, answer in walk(routes, caller, feed, ids, token).items()
        }

    before = walks(UNUSED_IDS)

    insider.post("/feeds", {"name": "hidden", "description": "Classified"})
    insider.do("PUT", "/feeds/hidden/members/former")
    insider.do("PUT", "/feeds/hidden/questionnaire", QUESTIONS)
    # The same user, source, places and times as in the open feed, so any mixing changes its figures.
    insider.send("hidden", [*packets(9, value=900), {"bad": "classified"}])
    insider.send("hidden", packets(3, channel="classified"), source="classified-box")
    insider.post("/feeds/hidden/answers", {"answers": {"wish": "classified"}})
    platform.settle()
    ids = ids_in(insider, "hidden", insider.post("/dashboards", LAYOUT)["id"])
    for kind in ("points", "sessions"):
        insider.post(f"/feeds/hidden/{kind}/{ids[kind]}/extensions", {"tags": ["classified"]})
    reading = {name: path for name, path in routes.items() if name.startswith("GET /feeds/")}
    as_member = walk(reading, former, "hidden", ids)
    assert sum("classified" in text.lower() for *_, text in as_member.values()) >= 10
    insider.do("DELETE", "/feeds/hidden/members/former")

    assert changed(before, walks(ids)) == []
    assert insider.get("/feeds/hidden")["read"] == "closed"
    assert len(insider.points("hidden")) == 13


def test_those_who_may_only_send_learn_nothing_of_what_others_sent(platform, owner, routes):
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    writer = platform.user("writer")
    owner.do("PUT", "/feeds/city/members/writer", {"role": "writer"})
    callers = (platform.stranger, platform.anonymous(), writer, owner.narrowed("send"))
    reading = {
        name: path
        for name, path in routes.items()
        if name.startswith(("GET /feeds", "GET /dash")) or name.endswith("extensions")
    }
    before = [walk(reading, caller, "city", UNUSED_IDS) for caller in callers]
    owner.send("city", [*packets(3), {"bad": "record"}])
    platform.settle()
    ids = ids_in(
        owner, "city", owner.post("/dashboards", LAYOUT | {"widgets": [WIDGET | {"feed": "city"}]})["id"]
    )
    after = [walk(reading, caller, "city", ids) for caller in callers]
    assert list(map(changed, before, after)) == [[]] * len(callers)


def test_a_tag_in_a_closed_feed_stays_there_though_the_point_is_also_in_an_open_one(platform, owner, routes):
    owner.post("/feeds", {"name": "public", "read": "open"})
    former = platform.user("former")
    for feed in ("city", "public"):
        owner.do("PUT", f"/feeds/{feed}/members/former")
    former.send("city,public", packets(3))
    platform.settle()
    owner.do("DELETE", "/feeds/city/members/former")
    ids = ids_in(owner, "city", "0")
    reading = {name: path for name, path in routes.items() if name.startswith("GET")}
    before = [walk(reading, caller, "public", ids) for caller in (platform.stranger, former)]
    for kind in ("points", "sessions"):
        change = {"tags": ["classified"], "offsets": {"temperature": 5}}
        owner.post(f"/feeds/city/{kind}/{ids[kind]}/extensions", change)
    after = [walk(reading, caller, "public", ids) for caller in (platform.stranger, former)]
    assert list(map(changed, before, after)) == [[], []]


def test_an_open_feed_names_no_person_device_or_network(platform, owner, routes):
    owner.do("PATCH", "/feeds/city", {"read": "open"})
    sender = platform.user("private-name")
    owner.do("PUT", "/feeds/city/members/private-name")
    sender.send("city", [*packets(3), {"bad": "private-record"}], source="private-box")
    fix = {"lat": 1, "lon": 2, "timestamp": START}
    hints = {key: f"private-{key}" for key in ("tid", "topic", "SSID", "BSSID")}
    sender.post("/owntracks/city", {"_type": "location", "lat": 1, "lon": 2, "tst": START // 1000, **hints})
    hints = {key: f"private-{key}" for key in ("id", "wifi", "cell", "driverUniqueId", "notificationToken")}
    sender.get(f"/t/{sender.narrowed('send').token}/osmand/city", **fix, **hints)
    platform.settle()
    layout = LAYOUT | {"widgets": [WIDGET | {"feed": "city", "source": "private-box"}]}
    ids = ids_in(owner, "city", sender.post("/dashboards", layout)["id"])
    for kind in ("points", "sessions"):
        sender.post(f"/feeds/city/{kind}/{ids[kind]}/extensions", {"tags": ["birds"]})

    reading = {name: path for name, path in routes.items() if name.startswith("GET")}
    assert sum("private" in text for *_, text in walk(reading, owner, "city", ids).values()) >= 10
    for caller in (platform.stranger, platform.user("outsider"), owner.narrowed("send")):
        answers = walk(reading, caller, "city", ids)
        assert [name for name, (*_, text) in answers.items() if "private" in text] == []
        assert caller.points("city", user="private-name") == caller.points("city", source="private-box") == []
        table = pl.read_parquet(caller.ask("GET", "/feeds/city/export?format=parquet").content)
        assert [table[name].n_unique() for name in ("id", "account", "source", "user_id")] == [5, 1, 3, 3]
        assert (
            "private" not in table.write_json() + caller.ask("GET", "/feeds/city/export?format=geojson").text
        )


def test_pseudonyms_work_as_filters_differ_between_feeds_and_spare_ones_own_name(platform, owner):
    for feed in ("one", "two"):
        owner.post("/feeds", {"name": feed, "read": "open", "write": "open"})
    walker = platform.user("walker")
    owner.send("one,two", packets(3), source="phone")
    walker.send("one,two", packets(2), source="phone")
    platform.settle()

    def people(caller, feed):
        return {each["user"]: each["points"] for each in caller.get(f"/feeds/{feed}/statistics")["per_user"]}

    one, two = people(platform.stranger, "one"), people(platform.stranger, "two")
    assert not one.keys() & two.keys()
    assert {name: len(platform.stranger.points("one", user=name)) for name in one} == one
    assert people(walker, "one") == {max(one, key=one.get): 3, "walker": 2}
    assert len(walker.points("one", user="walker")) == len(walker.points("one", source="phone")) == 2
