import pytest
from campaign_data import (
    ADA,
    BOB,
    MINUTE,
    START,
    TOWN,
    assert_rebuilds_alike,
    everything,
    packet,
    points,
    send,
)

from trailwise.errors import InputError, LimitError
from trailwise.sensing import queries as q
from trailwise.sensing.views import extend

NOISE = q.Selection(TOWN, channel="noise")


def test_a_correction_shows_everywhere_and_outlasts_rebuilds_and_resends(db):
    records = [packet(k, noise=60 if k != 5 else 140, note=f"n{k}") for k in range(300)]
    send(db, records)
    id = points(db)[5]["id"]
    extend(
        db, TOWN, BOB, point=id, values={"noise": 61, "note": None}, tags=["Dropped", "x"], note="It fell."
    )
    extend(db, TOWN, ADA, point=id, values={"noise": 60, "why": "wind"}, untag=["x"], lat=10, lon=20)
    send(db, records[:10])

    point = q.point(db, TOWN, id)
    assert (point["channels"], point["tags"], point["lat"]) == ({"noise": 60, "why": "wind"}, ["dropped"], 10)
    assert point["original"] == {
        "lat": 49.78,
        "lon": 9.97,
        "channels": {"noise": 140, "note": "n5"},
        "tags": [],
    }
    assert [(each["author"], each["note"]) for each in point["history"]] == [("bob", "It fell."), ("ada", "")]
    assert [(cell["count"], cell["max"]) for cell in q.cells(db, NOISE, 5)["cells"]] == [(299, 60), (1, 60)]
    shown = everything(db)
    assert shown["tags"] == {"tags": [{"tag": "dropped", "count": 1}]}
    assert ",10.0,20.0,dropped,60.0,,wind\n" in shown["csv"]
    assert_rebuilds_alike(db)
    assert q.point(db, TOWN, id) == point


def test_a_sessions_extension_reaches_late_points_within_it(db):
    send(db, [packet(k * MINUTE, noise=50) for k in (10, 20, 100)])
    send(db, [packet(15 * MINUTE, noise=50)], source="other")
    id = points(db)[2]["id"]
    extend(db, TOWN, ADA, session=id, tags=["work"], offsets={"noise": 3, "absent": 1})
    send(db, [packet(k * MINUTE, noise=50) for k in (0, 12)])

    session = q.session(db, TOWN, id)
    assert (session["start"], session["count"], session["tags"]) == (START, 4, ["work"])
    assert [point["channels"] for point in session["points"]] == [
        {"noise": each} for each in (50, 53, 53, 53)
    ]
    assert [each["target"] for each in session["history"]] == ["session"]
    assert [point["time"] for point in q.session(db, TOWN, id, most=2)["points"]] == [
        START,
        START + 20 * MINUTE,
    ]
    assert len(points(db, tag="Work")) == 3
    assert_rebuilds_alike(db)


def test_tagging_again_is_no_resend(db):
    send(db, [packet(noise=50)])
    (point,) = points(db)
    for change in ("tags", "untag", "tags"):
        extend(db, TOWN, ADA, point=point["id"], **{change: ["a"]})
    assert points(db)[0]["tags"] == ["a"]


@pytest.mark.parametrize(
    "name", ["می\u200cشود", "👩\u200d🚒", "\U0001fae8"], ids=["Persian", "joined", "new"]
)
def test_names_may_hold_what_keyboards_type(db, name):
    send(db, [packet(**{f"{name}\u3000x": 1}, tags=f"\u202b{name}\u202c")])
    extend(db, TOWN, ADA, point=points(db)[0]["id"], tags=[f"{name}!"], values={name: 2})
    (point,) = points(db)
    assert (point["tags"], point["channels"]) == ([name, f"{name}!"], {f"{name}\u3000x": 1, name: 2})


def test_an_extension_that_cannot_be_used_is_refused(db):
    send(db, [packet(noise=50)])
    id = points(db)[0]["id"]
    for change, message in [
        ({}, "changes nothing"),
        ({"lat": 1}, "both lat and lon"),
        ({"lat": 91, "lon": 0}, "lat cannot be used"),
        ({"values": {"noise": float("nan")}}, "values cannot be used"),
        ({"values": {"a\0": 1}}, "values cannot be used"),
        ({"note": "\ud800"}, "note cannot be used"),
        ({"tags": ["x" * 101]}, r"tags cannot be used: The name 'x+' must .*characters\.$"),
        ({"tags": ["a"], "session": id}, "either a point or a session"),
    ]:
        with pytest.raises(InputError, match=message):
            extend(db, TOWN, ADA, point=id, **change)
    with pytest.raises(LimitError, match="200 characters"):
        extend(db, TOWN, ADA, session=id, values={"story": "x" * 999})
    send(db, {"tags": ["forged"]}, kind="extension", attributes={"target": id})
    assert q.point(db, TOWN, id)["history"] == []
