"""What a reader gets, and when."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sensing_servers import START, packets
from waiting import PATIENCE, eventually

from trailwise.sensing.api import pacing


@pytest.fixture
def waiting(monkeypatch):
    """An event that is set once a request has begun to wait for the worker."""
    event, first_waiting = threading.Event(), pacing.first_waiting

    def watched(*arguments):
        if found := first_waiting(*arguments):
            event.set()
        return found

    monkeypatch.setattr(pacing, "MOST_LAG", PATIENCE)
    monkeypatch.setattr(pacing, "first_waiting", watched)
    return event


def test_an_acknowledged_point_is_in_the_very_next_reply(platform, owner, waiting):
    owner.post("/feeds", {"name": "other"})
    owner.send("city", packets(3))
    assert owner.points("other") == []
    assert not waiting.is_set()
    with ThreadPoolExecutor() as reader:
        points = reader.submit(owner.points, "city")
        eventually(waiting.is_set)
        platform.settle()
    assert len(points.result()) == 3


def test_a_worker_that_is_away_is_not_waited_for(owner, monkeypatch):
    monkeypatch.setattr(pacing, "MOST_LAG", 0.05)
    owner.send("city", packets(3))
    assert owner.points("city") == []


def test_a_member_who_is_removed_while_their_request_waits_gets_nothing(platform, owner, waiting):
    member = platform.user("member")
    owner.do("PUT", "/feeds/city/members/member")
    owner.send("city", packets(3))
    with ThreadPoolExecutor() as reader:
        status = reader.submit(member.status, "GET", "/feeds/city/points")
        eventually(waiting.is_set)
        owner.do("DELETE", "/feeds/city/members/member")
        platform.settle()
    assert status.result() == 404


def test_a_tally_counts_every_answer(platform, owner):
    answers = [at % 5 if at % 7 else f"word {at % 3}" for at in range(2500)]
    records = [{"time": START + at, "answers": {"q": each, "a": "x"}} for at, each in enumerate(answers)]
    owner.send("city", records, kind="answers")
    platform.settle()
    for start in (0, 1234):
        found = owner.get("/feeds/city/tally", channel="answers.q", start=START + start)
        assert {each["value"]: each["count"] for each in found["values"]} == Counter(answers[start:])
    numbers = [each for each in answers if isinstance(each, int)]
    found = owner.get("/feeds/city/tally", channel="answers.q", limit=1)
    assert (found["count"], found["min"], found["max"], len(found["values"])) == (2500, 0, 4, 1)
    assert found["mean"] == pytest.approx(sum(numbers) / len(numbers))
    found = owner.get("/feeds/city/tally", channel="answers.q", start=START + 3, end=START + 7)
    assert [each["value"] for each in found["values"]] == [0, 1, 3, 4]  # Equal counts go by value.


def test_a_time_with_an_offset_may_be_typed_into_an_address(platform, owner):
    owner.send("city", packets(5))
    platform.settle()
    for start in ("2023-11-15T00:13:22+02:00", "2023-11-15 00:13:22.0+0200", "2023-11-14 22:13:22"):
        assert len(owner.do("GET", f"/feeds/city/points?start={start}")["points"]) == 3
