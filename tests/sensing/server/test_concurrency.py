"""One sender can use up only their own share of the disk, the threads and the slots."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sensing_servers import in_process, packets
from waiting import PATIENCE, eventually

from trailwise.sensing import queries
from trailwise.sensing.accounts import signing_in
from trailwise.sensing.api.concurrency import QueryQueue, Slots
from trailwise.web import Refusal


@pytest.mark.parametrize("sign_up", [False, True])
def test_an_address_has_a_quota_unless_the_operator_made_its_account(platform, owner, sign_up):
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    key, large = platform.anonymous(), bytes(500_000)
    with in_process(platform.db, quota=1, sign_up=sign_up) as small:
        senders = [small.stranger, key.via(small.client)] * 2
        replies = [each.offer("city", large, source=str(at)) for at, each in enumerate(senders)]
        assert [reply.status_code for reply in replies] == [200, 200, 429, 429]
        assert "--quota" in replies[-1].json()["detail"]
        assert senders[1].status("POST", "/imports/city", content=large) == 429
        for path in ("/owntracks/city", f"/t/{key.token}/osmand/city"):
            assert senders[1].status("POST", path, content=large) == 503
        form = {"questions": [{"name": "q", "text": "Why?"}]}
        padded = {"content": json.dumps(form) + " " * 250_000}
        saved = owner.via(small.client).status("PUT", "/feeds/city/questionnaire", **padded)
        assert saved == (429 if sign_up else 200)
        assert small.browser("192.0.2.9").offer("city", large).status_code == 200
        assert owner.via(small.client).offer("city", large).status_code == (429 if sign_up else 200)
    assert len(owner.get("/feeds/city/submissions")["submissions"]) == (3 if sign_up else 4)


def test_a_flood_of_slow_queries_holds_up_nobody_else(platform, owner, monkeypatch):
    owner.do("PATCH", "/feeds/city", {"read": "open"})
    share = platform.client.app_state["service"].queries.most_of_one
    started, released = [], threading.Event()

    def slow(db, *_):
        with db.read():
            started.append(True)
            released.wait(PATIENCE)
        return {}

    monkeypatch.setattr(queries, "coverage", slow)
    with ThreadPoolExecutor(50) as crowd, ExitStack() as stack:
        stack.callback(released.set)
        flood = [crowd.submit(platform.stranger.status, "GET", "/feeds/city/coverage") for _ in range(50)]
        eventually(lambda: len(started) >= share)
        owner.send("city", packets(3))
        platform.settle()
        assert len(owner.points("city")) == 3
        assert len(started) == share
    assert {each.result() for each in flood} == {200}


def test_a_query_that_gets_no_turn_is_told_to_come_back():
    async def queue():
        turns = QueryQueue(most=1, most_of_one=1, patience=0.01)
        async with turns.take("first"):
            with pytest.raises(Refusal, match="Too many queries"):
                await turns.take("second").__aenter__()
        async with turns.take("second"):
            pass

    asyncio.run(queue())


def test_downloads_that_are_not_fetched_are_limited(platform, owner, monkeypatch):
    share = platform.client.app_state["service"].downloads.most_of_one
    started, released = [], threading.Event()

    def stalled(*_, **__):
        started.append(True)
        released.wait(PATIENCE)
        yield b""

    monkeypatch.setattr(queries, "export", stalled)
    paths = ("/feeds/city/export", "/me/export", f"/feeds/city/submissions/{owner.send('city', b'raw')}")
    platform.settle()
    with ThreadPoolExecutor(share) as crowd, ExitStack() as stack:
        stack.callback(released.set)
        for _ in range(share):
            crowd.submit(owner.status, "GET", paths[0])
        eventually(lambda: len(started) == share)
        assert [owner.status("GET", path) for path in paths] == [429] * 3
        assert owner.points("city") == []
    assert [owner.status("GET", path) for path in paths] == [200] * 3


def test_strangers_leave_half_of_the_slots_to_users():
    slots = Slots("streams", most=4, most_of_one=4)
    with slots.take("192.0.2.1"), slots.take("192.0.2.2"), ExitStack() as more:
        with pytest.raises(Refusal):
            more.enter_context(slots.take("192.0.2.3"))
        with slots.take(1), slots.take(2), pytest.raises(Refusal):
            more.enter_context(slots.take(3))


def test_signing_in_again_and_again_ends_the_oldest_sign_ins(platform, owner, monkeypatch):
    monkeypatch.setattr(signing_in, "MOST_BROWSERS", 2)
    browsers = [platform.browser() for _ in range(4)]
    for each in browsers:
        each.post("/login", {"token": owner.token})
    assert [each.get("/me")["user"] is not None for each in browsers] == [False, False, True, True]
    assert owner.get("/me")["user"]["name"] == "owner"
