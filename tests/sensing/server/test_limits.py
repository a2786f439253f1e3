import json

import pytest
from sensing_servers import in_process, packets

from trailwise.sensing.accounts import dashboards, feeds, tokens
from trailwise.sensing.accounts.access import MOST_FEEDS_OF_A_POINT
from trailwise.sensing.api import rates
from trailwise.sensing.api.application import MOST_FORM_BYTES, MOST_PACKET_BYTES
from trailwise.sensing.importing import MOST_FILE_BYTES
from trailwise.sensing.raw import MOST_NESTING, MOST_RECORDS


def nested(depth):
    return b"[" * depth + b"]" * depth


def test_a_body_past_its_limit_is_refused_by_its_stated_length(owner):
    token = owner.narrowed("send").token
    for path, limit in [
        ("/packets", MOST_PACKET_BYTES),
        (f"/t/{token}/packets", MOST_PACKET_BYTES),
        ("/imports/city", MOST_FILE_BYTES),
        ("/feeds", MOST_FORM_BYTES),
    ]:
        reply = owner.ask("POST", path, content=b"x", headers={"Content-Length": str(limit + 1)})
        assert reply.status_code == 413
        assert f"{limit:,} bytes" in reply.json()["detail"]


def test_a_packet_may_reach_each_limit_but_not_pass_it(owner):
    for content_of, limit in [
        (bytes, MOST_PACKET_BYTES),
        (lambda count: json.dumps([{}] * count).encode(), MOST_RECORDS),
        (nested, MOST_NESTING),
    ]:
        assert [owner.offer("city", content_of(size)).status_code for size in (limit, limit + 1)] == [
            200,
            413,
        ]
    unstated = iter([bytes(MOST_PACKET_BYTES), b"x"])
    assert owner.status("POST", "/packets?feeds=city", content=unstated) == 413
    assert owner.offer("city", b"x", source="s" * 201).status_code == 413
    assert owner.offer(",".join(["city"] * (MOST_FEEDS_OF_A_POINT + 1)), b"x").status_code == 413
    assert (
        owner.status("POST", "/packets?feeds=city", content=b"x", headers={"meta.note": "n" * 20_000}) == 413
    )
    assert len(owner.get("/feeds/city/submissions")["submissions"]) == 3


def test_forms_are_limited_too(owner, monkeypatch):
    def dashboard(options):
        widget = b'{"kind": "live", "feed": "city", "channel": "c", "options": {"a": %b}}' % options
        content = b'{"name": "n", "widgets": [%b]}' % widget
        return owner.status(
            "POST", "/dashboards", content=content, headers={"Content-Type": "application/json"}
        )

    assert [dashboard(nested(depth)) for depth in (2, MOST_NESTING, 100_000)] == [201, 413, 400]
    assert [dashboard(each) for each in (b"NaN", b'"\\ud800"', b'"%b"' % (b"x" * 2000))] == [422] * 3
    monkeypatch.setattr(dashboards, "MOST_DASHBOARDS", 1)
    monkeypatch.setattr(feeds, "MOST_FEEDS", 1)
    monkeypatch.setattr(tokens, "MOST_TOKENS", 1)
    assert [
        dashboard(b"1"),
        owner.status("POST", "/feeds", {"name": "b"}),
        owner.status("POST", "/tokens", {}),
    ] == [413] * 3


def test_too_many_requests_are_refused_for_that_sender_and_phones_are_told_to_keep_theirs(platform, owner):
    token, other, now = owner.narrowed("send").token, platform.user("other"), [0.0]
    with in_process(platform.db, rate=1) as slow:
        service = slow.client.app_state["service"]
        service.user_rate._clock = service.stranger_rate._clock = lambda: now[0]
        hasty = owner.via(slow.client)
        replies = [hasty.offer("city", packets(1, value=at)) for at in range(rates.BURST_SECONDS + 1)]
        assert [reply.status_code for reply in replies] == [200] * rates.BURST_SECONDS + [429]
        assert replies[-1].headers["retry-after"] == "1"
        assert hasty.status("POST", "/owntracks/city", {"_type": "location"}) == 503
        assert hasty.status("GET", f"/t/{token}/osmand/city?lat=1&lon=1") == 503
        assert other.via(slow.client).status("GET", "/me") == 200
        wrong = {"Authorization": "Bearer wrong"}
        assert [slow.stranger.status("GET", "/me", headers=wrong) for _ in range(3)] == [401, 401, 429]
        assert slow.browser("192.0.2.9").status("GET", "/me") == 200
        now[0] += 1
        assert [hasty.status("GET", "/me") for _ in range(2)] == [200, 429]
    assert len(owner.get("/feeds/city/submissions")["submissions"]) == rates.BURST_SECONDS


@pytest.mark.parametrize("per_second", [0.5, 3, 500])
def test_a_rate_lets_its_burst_through_and_then_its_average(per_second):
    ticks = iter(range(60_000))
    rate = rates.Rate(per_second, clock=lambda: next(ticks) / 1000)
    allowed = sum(not rate.wait("phone") for _ in range(60_000))
    assert allowed == pytest.approx(per_second * (60 + rates.BURST_SECONDS), abs=2)
