import pytest
from sensing_servers import START, packets

QUESTIONS = {
    "title": "At home",
    "questions": [
        {"name": "bothered", "text": "How much?", "kind": "scale", "required": True},
        {"name": "street", "text": "Which street?", "kind": "choice", "choices": ["main", "side"]},
        {"name": "floor", "text": "Which floor?", "kind": "number", "low": 0},
        {"name": "wish", "text": "Any wish?"},
    ],
}


def member(platform, owner, role, name=None):
    user = platform.user(name or role)
    owner.do("PUT", f"/feeds/city/members/{name or role}", {"role": role})
    return user


def test_a_feed_is_closed_until_its_owner_opens_it(platform, owner):
    stranger = platform.stranger
    assert (owner.get("/feeds/CITY")["read"], owner.get("/feeds/city")["write"]) == ("closed", "closed")
    assert stranger.get("/feeds") == {"feeds": []}
    assert stranger.status("POST", "/feeds", {"name": "other"}) == 401
    assert owner.status("POST", "/feeds", {"name": "City"}) == 409
    assert owner.status("PATCH", "/feeds/city", {"raed": "open"}) == 422
    assert owner.status("PATCH", "/feeds/city", {"description": "\0"}) == 422

    def rights():
        return stranger.status("GET", "/feeds/city/points"), stranger.offer("city", packets(1)).status_code

    assert rights() == (404, 401)
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    assert rights() == (403, 200)
    owner.do("PATCH", "/feeds/city", {"read": "open"})
    assert rights() == (200, 200)
    owner.do("PATCH", "/feeds/city", {"write": "closed"})
    assert rights() == (200, 401)


def test_a_form_without_its_content_type_is_read_or_explained(owner):
    form = b'{"name": "park", "read": "open", "write": "closed"}'
    as_curl_does = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "application/json" in owner.ask("POST", "/feeds", content=form, headers=as_curl_does).text
    assert owner.post("/feeds", content=form)["read"] == "open"


def test_each_role_has_its_rights(platform, owner):
    expected = {
        "writer": (403, 200, 403),
        "reader": (200, 403, 403),
        "member": (200, 200, 403),
        "owner": (200,) * 3,
    }
    for role, rights in expected.items():
        user = member(platform, owner, role, f"a-{role}")
        sending = user.offer("city", packets(1)).status_code
        assert (
            user.status("GET", "/feeds/city/points"),
            sending,
            user.status("GET", "/feeds/city/members"),
        ) == rights


def test_members_leave_but_a_feed_keeps_an_owner(platform, owner):
    walker = member(platform, owner, "member")
    assert walker.status("PUT", "/feeds/city/members/member", {"role": "owner"}) == 403
    assert walker.status("DELETE", "/feeds/city/members/owner") == 403
    assert owner.status("DELETE", "/feeds/city/members/owner") == 409
    assert owner.status("PUT", "/feeds/city/members/owner", {"role": "reader"}) == 409
    assert owner.status("PUT", "/feeds/city/members/nobody") == 404
    walker.do("DELETE", "/feeds/city/members/member")
    assert owner.get("/feeds/city/members") == {"members": [{"user": "owner", "role": "owner"}]}


def test_a_point_goes_to_all_its_feeds_or_to_none(platform, owner):
    other = platform.user("other")
    other.post("/feeds", {"name": "foreign"})
    owner.post("/feeds", {"name": "park"})
    owner.send("city, Park", packets(2))
    assert owner.offer("city,foreign", packets(5)).status_code == 404
    platform.settle()
    assert [len(owner.points("city")), len(owner.points("park")), len(other.points("foreign"))] == [2, 2, 0]

    owner.do("DELETE", "/feeds/park")
    other.post("/feeds", {"name": "park"})
    assert (other.points("park"), other.get("/feeds/park/submissions")["submissions"]) == ([], [])
    assert len(owner.points("city")) == 2


def test_extensions_keep_their_history_and_corrections_are_the_senders_or_an_owners(platform, owner):
    walker, friend = member(platform, owner, "member", "walker"), member(platform, owner, "member", "friend")
    reader = member(platform, owner, "reader")
    walker.send("city", packets(3, value=20))
    platform.settle()
    point = f"/feeds/city/points/{walker.points('city')[0]['id']}"
    session = f"/feeds/city/sessions/{walker.get('/feeds/city/sessions')['sessions'][0]['id']}"
    owner.do("PATCH", "/feeds/city", {"read": "open"})
    for target in (point, session):
        for correction in ({"values": {"temperature": 0}}, {"untag": ["x"]}, {"lat": 0, "lon": 0}):
            assert friend.status("POST", f"{target}/extensions", correction) == 403
        for caller in (reader, walker.narrowed("send"), platform.stranger):
            assert caller.status("POST", f"{target}/extensions", {"tags": ["x"]}) == 403
    owner.do("PATCH", "/feeds/city", {"write": "open"})
    assert platform.anonymous().status("POST", f"{point}/extensions", {"tags": ["x"]}) == 403
    assert walker.status("POST", f"{point}/extensions", {}) == 400

    friend.post(f"{point}/extensions", {"tags": ["sunny"]})
    walker.post(f"{point}/extensions", {"values": {"temperature": 18}, "note": "in the sun"})
    owner.post(f"{session}/extensions", {"offsets": {"temperature": 100}})
    now = reader.get(point)
    assert (now["channels"], now["tags"]) == ({"temperature": 118}, ["sunny"])
    assert now["original"]["channels"] == {"temperature": 20}
    assert [change["author"] for change in now["history"]] == ["friend", "walker", "owner"]
    assert [each["channels"]["temperature"] for each in reader.get(session)["points"]] == [118, 121, 122]


def test_answers_that_fit_the_questions_become_a_point(platform, owner):
    writer = member(platform, owner, "writer")
    assert writer.status("PUT", "/feeds/city/questionnaire", QUESTIONS) == 403
    for bad, reason in [
        ([{"name": "a", "text": "?", "kind": "choice"}], "questions.0: a choice needs two or more choices."),
        (QUESTIONS["questions"][:1] * 2, "body: each question needs a name of its own."),
    ]:
        reply = owner.ask("PUT", "/feeds/city/questionnaire", {"questions": bad})
        assert (reply.status_code, reply.json()["detail"]) == (422, reason)
    owner.do("PUT", "/feeds/city/questionnaire", QUESTIONS)
    assert writer.get("/feeds/city/questionnaire")["questions"][1]["choices"] == ["main", "side"]
    for answers, reason in [
        ({"wish": "less"}, "needed to 'bothered'"),
        ({"bothered": 6}, "from 1 to 5"),
        ({"bothered": 2.5}, "whole number"),
        ({"bothered": 1, "street": "back"}, "one of 'main', 'side'"),
        ({"bothered": 1, "floor": -1}, "a number from 0"),
        ({"bothered": 1, "flor": 1}, "Did you mean 'floor'?"),
    ]:
        assert reason in writer.ask("POST", "/feeds/city/answers", {"answers": answers}).json()["detail"]
    for _ in range(2):
        answers = {"bothered": 4, "street": "side", "floor": None, "wish": "007"}
        writer.post("/feeds/city/answers", {"answers": answers, "time": START, "lat": 1, "lon": 2})
    platform.settle()
    [point] = owner.points("city")
    assert (point["user"], point["time"], point["lat"]) == ("writer", START, 1)
    assert point["channels"] == {"answers.bothered": 4, "answers.street": "side", "answers.wish": "007"}


def test_a_dashboard_shows_each_viewer_only_the_feeds_they_may_read(platform, owner):
    owner.post("/feeds", {"name": "park", "read": "open"})
    owner.send("park", packets(2), source="box-1")
    owner.send("park", packets(1), source="box-2")
    platform.settle()
    widgets = [
        {"id": feed, "kind": "live", "feed": feed, "channel": "temperature", "source": "box-1"}
        for feed in ("city", "park")
    ]
    layout = {"name": "Now", "widgets": widgets}
    other, stranger = platform.user("other"), platform.stranger
    assert other.status("POST", "/dashboards", layout) == 404
    path = f"/dashboards/{owner.post('/dashboards', layout)['id']}"
    assert (other.status("GET", path), other.get("/dashboards")) == (404, {"dashboards": []})

    owner.do("PUT", path, layout | {"shared": True})
    assert [widget["source"] for widget in owner.get(path)["widgets"]] == ["box-1", "box-1"]
    [widget] = stranger.get(path)["widgets"]
    assert widget == stranger.get(f"{path}/widgets/park")
    assert widget["source"] != "box-1"
    assert len(stranger.points("park", source=widget["source"])) == 2
    assert stranger.status("GET", f"{path}/widgets/city") == 404
    assert (other.status("PUT", path, {"name": "Mine"}), other.status("DELETE", path)) == (404, 404)
    owner.do("DELETE", path)
    assert owner.get("/dashboards") == {"dashboards": []}


def test_filters_narrow_and_mistakes_in_them_are_named(platform, owner):
    owner.send("city", packets(5))
    owner.send("city", packets(2, lat=10, channel="noise"), source="phone")
    platform.settle()
    for filters, count in [
        ({"source": "phone"}, 2),
        ({"channel": "temperature"}, 5),
        ({"user": "OWNER"}, 7),
        ({"user": "nobody"}, 0),
        ({"box": "9,49,10,50"}, 5),
        ({"start": START + 2000, "end": "2023-11-14T23:13:24+01:00"}, 2),
        ({"end": "2023-11-14"}, 0),
    ]:
        assert len(owner.points("city", **filters)) == count, filters
    for key, value in [
        ("box", "1,2,3"),
        ("box", "nan,0,0,0"),
        ("start", "today"),
        ("end", "9" * 30),
        ("limit", 0),
        ("tag", "\0"),
        ("cursor", "x"),
    ]:
        reply = owner.ask("GET", "/feeds/city/points", params={key: value})
        assert reply.status_code in (400, 422)
        assert key in reply.json()["detail"]


@pytest.mark.parametrize(
    ("form", "start"), [("csv", b"timestamp"), ("geojson", b'"FeatureCollection"'), ("parquet", b"PAR1")]
)
def test_a_feed_is_exported(platform, owner, form, start):
    owner.send("city", packets(5))
    platform.settle()
    reply = owner.ask("GET", "/feeds/city/export", params={"format": form})
    assert reply.headers["content-disposition"] == f'attachment; filename="city.{form}"'
    assert start in reply.content[:100]
