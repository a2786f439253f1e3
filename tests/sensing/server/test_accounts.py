import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from sensing_servers import PASSWORD, in_process, packets

from trailwise.sensing.accounts import attempts, clock, signing_in
from trailwise.sensing.accounts.credentials import hash_password, password_matches
from trailwise.sensing.database import metadata


def everything_stored(db):
    with db.read() as connection:
        return repr([connection.execute(sa.select(table)).all() for table in metadata.sorted_tables])


def guess(browser, password="not the password", name="owner"):
    return browser.status("POST", "/login", {"name": name, "password": password})


def travel(monkeypatch, milliseconds):
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + milliseconds)


def test_passwords_are_hashed_by_argon2id_however_they_are_typed():
    stored = hash_password("caf\u00e9 au lait, please")
    assert stored.startswith("$argon2id$")
    assert password_matches("cafe\u0301 au lait, please", stored)
    assert not password_matches("cafe au lait, please", stored)
    assert not password_matches("", None)


def test_strangers_sign_up_only_where_the_operator_allows_it(platform):
    form = {"name": "Walker", "password": PASSWORD}
    assert platform.stranger.get("/me") == {"user": None, "scope": None, "sign_up": False}
    assert platform.stranger.status("POST", "/users", form) == 403
    with in_process(platform.db, sign_up=True) as welcoming:
        browser = welcoming.browser()
        for bad in ({"password": "short"}, {"name": "two words"}, {"name": "a\0"}, {"name": ".."}):
            assert browser.status("POST", "/users", form | bad) == 400
        browser.post("/users", form)
        assert browser.get("/me")["user"] == {"name": "Walker", "anonymous": False, "has_password": True}
        assert welcoming.browser().status("POST", "/users", form | {"name": "WALKER"}) == 409
        assert guess(welcoming.browser(), PASSWORD, " walker") == 200


def test_a_user_from_the_command_line_gets_into_the_pages_and_sets_a_password(platform, owner):
    first, second = platform.browser(), platform.browser()
    assert guess(first, "") == 401
    for browser in (first, second):
        assert browser.post("/login", {"token": f"{owner.token}\n"})["user"]["name"] == "owner"
    first.do("PUT", "/me/password", {"password": PASSWORD})
    assert (first.get("/me")["scope"], second.get("/me")["user"]) == ("full", None)
    assert not second.client.cookies
    assert first.status("PUT", "/me/password", {"password": "some other words"}) == 403
    first.do("PUT", "/me/password", {"password": "some other words", "current": PASSWORD})
    assert (guess(second, PASSWORD), guess(second, "some other words")) == (401, 200)

    stored = everything_stored(platform.db)
    assert "owner" in stored
    assert not any(
        secret in stored for secret in (owner.token, "other words", *first.client.cookies.values())
    )


def test_a_sign_in_ends_by_signing_out_by_age_and_with_its_token(platform, owner, monkeypatch):
    leaving, staying, borrowed = (platform.browser() for _ in range(3))
    token = owner.post("/tokens", {"scope": "full"})
    for browser, secret in ((leaving, owner.token), (staying, owner.token), (borrowed, token["token"])):
        browser.post("/login", {"token": secret})
    copy = dict(leaving.client.cookies)
    leaving.post("/logout")
    leaving.client.cookies.update(copy)
    owner.do("DELETE", f"/tokens/{token['id']}")
    assert [each.status("GET", "/tokens") for each in (leaving, staying, borrowed)] == [401, 200, 401]
    travel(monkeypatch, signing_in.STAY + 1)
    assert (staying.status("GET", "/tokens"), owner.status("GET", "/tokens")) == (401, 200)


def test_a_lapsed_browser_does_not_send_as_nobody(platform, owner, monkeypatch):
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    browser = platform.browser()
    browser.post("/login", {"token": owner.token})
    travel(monkeypatch, signing_in.STAY + 1)
    assert browser.offer("city", packets(1)).status_code == 401


def test_other_sites_can_neither_read_nor_use_the_cookie(platform, owner):
    browser = platform.browser(base_url="https://127.0.0.1")
    cookie = browser.ask("POST", "/login", {"token": owner.token}).headers["set-cookie"].lower()
    assert all(part in cookie for part in ("__host-", "httponly", "samesite=strict", "secure"))
    for foreign in ({"Origin": "https://other.example"}, {"Sec-Fetch-Site": "same-site"}):
        assert browser.status("POST", "/me/erase", {"name": "owner"}, headers=foreign) == 403
        assert browser.status("POST", "/login", {"token": owner.token}, headers=foreign) == 403
    assert browser.status("GET", "/tokens", headers={"Origin": "https://127.0.0.1"}) == 200


def test_a_token_does_only_what_its_scope_says_until_it_is_revoked(platform, owner):
    sends, reads = owner.narrowed("send"), owner.narrowed("read")
    assert [each.offer("city", packets(1)).status_code for each in (sends, reads)] == [200, 403]
    assert [each.status("GET", "/feeds/city/points") for each in (sends, reads)] == [403, 200]
    for narrow in (sends, reads):
        assert narrow.status("POST", "/me/erase", {"name": "owner"}) == 403
        assert narrow.status("POST", "/tokens", {"scope": "full"}) == 403
        assert narrow.status("PUT", "/me/password", {"password": PASSWORD}) == 403
        assert narrow.status("PATCH", "/feeds/city", {"read": "open"}) == 403
        assert narrow.status("GET", "/me/export") == 403
        assert platform.browser().status("POST", "/login", {"token": narrow.token}) == 403

    listed = {token["scope"]: token for token in owner.get("/tokens")["tokens"]}
    assert set(listed["send"]) == {"id", "label", "scope", "created"}
    assert platform.user("other").status("DELETE", f"/tokens/{listed['send']['id']}") == 404
    with in_process(platform.db) as second:
        assert sends.via(second.client).offer("city", packets(2)).status_code == 200
        owner.do("DELETE", f"/tokens/{listed['send']['id']}")
        assert sends.via(second.client).offer("city", packets(3)).status_code == 401


def test_guesses_are_limited_across_processes_and_only_for_a_while(platform, owner, monkeypatch):
    owner.do("PUT", "/me/password", {"password": PASSWORD})
    most = signing_in.GUESSES_AT_A_NAME_FROM_AN_ADDRESS
    with in_process(platform.db) as second, ThreadPoolExecutor(6) as crowd:
        browsers = [each.browser("192.0.2.7") for each in (platform, second)]
        statuses = list(crowd.map(guess, browsers * most))
    assert sorted(statuses) == [401] * most + [429] * most
    refused = browsers[0].ask("POST", "/login", {"name": "OWNER", "password": PASSWORD})
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 15 * 60
    elsewhere = platform.browser("192.0.2.8")
    assert [guess(elsewhere, PASSWORD) for _ in range(most + 1)] == [200] * (most + 1)
    travel(monkeypatch, attempts.WINDOW)
    assert guess(browsers[0], PASSWORD) == 200


def test_guessing_from_many_addresses_does_not_lock_the_user_out(platform, owner, monkeypatch):
    monkeypatch.setattr(signing_in, "GUESSES_AT_A_NAME", 4)
    owner.via(platform.browser("198.51.100.1").client).do("PUT", "/me/password", {"password": PASSWORD})
    for name in ("owner", "nobody"):
        statuses = [guess(platform.browser(f"192.0.2.{at}"), name=name) for at in range(6)]
        assert statuses == [401] * 4 + [429] * 2
    assert guess(platform.browser("198.51.100.1"), PASSWORD) == 200
    assert platform.browser("192.0.2.1").status("POST", "/login", {"token": owner.token}) == 200


def test_one_network_cannot_try_all_names_or_make_endless_keys(platform, owner, monkeypatch):
    monkeypatch.setattr(signing_in, "GUESSES_FROM_AN_ADDRESS", 3)
    monkeypatch.setattr(signing_in, "NEWCOMERS_FROM_AN_ADDRESS", 3)
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    browsers = [platform.browser(f"2001:db8::{at}") for at in range(4)]
    assert [guess(each, name=f"name{at}") for at, each in enumerate(browsers)] == [401, 401, 401, 429]
    assert [each.status("POST", "/keys") for each in browsers] == [201, 201, 201, 429]


def test_anonymous_points_are_claimed_with_their_key_alone(platform, owner):
    assert platform.stranger.status("POST", "/keys") == 403
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    phone, walker = platform.anonymous(), platform.user("walker")
    phone.send("city", packets(3), source="device-1")
    platform.stranger.send("city", packets(2, value=50), source="device-1")
    platform.settle()
    assert phone.status("POST", "/feeds", {"name": "mine"}) == 403
    for no_key in ("device-1", phone.get("/me")["user"]["name"], owner.token, ""):
        assert walker.status("POST", "/me/claims", {"key": no_key}) == 404

    assert walker.post("/me/claims", {"key": phone.token}) == {"points": 3}
    assert owner.status("POST", "/me/claims", {"key": phone.token}) == 404
    phone.send("city", packets(4), source="device-1")
    platform.settle()
    assert len(owner.points("city", user="walker")) == 4
    assert len(owner.points("city")) == 6
    assert phone.status("POST", "/me/erase", {"name": "walker"}) == 403


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_a_user_takes_their_data_along_and_erases_it(platform, owner, is_anonymous):
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    walker = platform.anonymous() if is_anonymous else platform.user("walker", PASSWORD)
    name, sent = walker.get("/me")["user"]["name"], json.dumps(packets(3, channel="heartbeat")).encode()
    walker.send("city", sent, source="wristband")
    owner.send("city", packets(2))
    platform.settle()

    with zipfile.ZipFile(io.BytesIO(walker.ask("GET", "/me/export").content)) as archive:
        files = {each: archive.read(each) for each in archive.namelist()}
    assert json.loads(files["account.json"])["name"] == name
    assert sent in files.values()
    assert not any(b"temperature" in content for content in files.values())

    assert walker.status("POST", "/me/erase", {"name": "owner", "password": PASSWORD}) == 400
    if not is_anonymous:
        assert walker.status("POST", "/me/erase", {"name": name}) == 403
    walker.post("/me/erase", {"name": name, "password": PASSWORD})
    assert walker.status("GET", "/me") == 401
    assert [point["user"] for point in owner.points("city")] == ["owner"] * 2
    stored = everything_stored(platform.db)
    assert not any(trace in stored for trace in (name, "wristband", "heartbeat"))


def test_credentials_of_any_shape_are_refused_plainly(platform, owner):
    for header in ("", "Bearer", "Bearer x y", "Basic !!!", "Basic /w==", "Digest x", owner.token):
        assert platform.stranger.status("GET", "/me", headers={"Authorization": header}) == 401
    assert platform.stranger.status("GET", "/tokens", auth=("anything", owner.token)) == 200
