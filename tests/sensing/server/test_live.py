"""The live stream, from one server while another takes the data in."""

import threading
from contextlib import ExitStack

import pytest
from sensing_servers import START, Caller, app_for, connect, packets
from waiting import eventually

from trailwise.sensing.api import following, live_routes, service
from trailwise.sensing.api.concurrency import Slots
from trailwise.web import running


@pytest.fixture
def stopping():
    return threading.Event()


@pytest.fixture
def second(platform, stopping, monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0.02)
    with running(app_for(platform.db, stopping), on_stop=stopping.set) as url, connect(url) as client:
        yield client


def values(event):
    return [point["channels"]["temperature"] for point in event["points"]]


def test_new_points_come_and_a_client_resumes_where_it_was(platform, owner, second, stopping):
    def send(value, source="box"):
        owner.send("city", packets(1, start=START + value, value=value), source=source)
        platform.settle()

    send(1)
    with owner.via(second).stream("city", source="box") as (opening, events):
        assert opening["points"] == []
        send(2, source="another")
        send(3)
        last = next(events)
        assert values(last) == [3]
    send(4)
    with owner.via(second).stream("city", headers={"Last-Event-ID": last["id"]}) as (missed, events):
        assert values(missed) == [4]
        stopping.set()
        assert list(events) == []


def test_a_stream_ends_with_the_right_to_it_and_shows_nothing_later(platform, owner, second):
    def revoke_token(user):
        user.do("DELETE", f"/tokens/{user.get('/tokens')['tokens'][0]['id']}")

    revocations = {
        "removed": lambda _: owner.do("DELETE", "/feeds/city/members/removed"),
        "demoted": lambda _: owner.do("PUT", "/feeds/city/members/demoted", {"role": "writer"}),
        "revoked": revoke_token,
        "erased": lambda user: user.post("/me/erase", {"name": "erased"}),
    }
    for at, (name, revoke) in enumerate(revocations.items()):
        user = platform.user(name)
        owner.do("PUT", f"/feeds/city/members/{name}")
        with user.via(second).stream("city") as (_, events):
            revoke(user)
            owner.send("city", packets(1, value=at))
            platform.settle()
            assert [event["event"] for event in events] == ["end"]


def test_a_quiet_stream_ends_too(owner, second, monkeypatch):
    monkeypatch.setattr(live_routes, "_QUIET_SECONDS", 0.05)
    with owner.via(second).stream("city") as (_, events):
        owner.do("DELETE", "/feeds/city")
        assert [event["event"] for event in events] == ["end"]


def test_strangers_follow_an_open_feed_under_pseudonyms_until_it_closes(platform, owner, second):
    owner.do("PATCH", "/feeds/city", {"read": "open"})
    with Caller(second).stream("city") as (_, events), owner.via(second).stream("city") as (_, named):
        owner.send("city", packets(1))
        platform.settle()
        [point] = next(events)["points"]
        assert (point["user"][:7], point["source"][:7]) == ("person ", "source ")
        assert next(named)["points"] == [point | {"user": "owner", "source": "box"}]
        owner.do("PATCH", "/feeds/city", {"read": "closed"})
        owner.send("city", packets(2))
        platform.settle()
        assert [event["event"] for event in events] == ["end"]


@pytest.fixture
def two_slots(monkeypatch):
    monkeypatch.setattr(service, "Slots", lambda what, **_: Slots(what, 10, 2))


def test_streams_are_limited_and_a_closed_one_makes_room(two_slots, owner, second):
    def status():
        with second.stream("GET", "/api/v1/feeds/city/live", headers=owner.headers) as reply:
            return reply.status_code

    with ExitStack() as streams:
        for _ in range(2):
            streams.enter_context(owner.via(second).stream("city"))
        assert status() == 429
    eventually(lambda: status() == 200)
