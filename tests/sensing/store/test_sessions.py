"""Sessions that clients name, beside those that pauses make."""

import csv
import random
from collections import defaultdict

from campaign_data import ADA, MINUTE, START, TOWN, assert_rebuilds_alike, everything, packet, points, send

from trailwise.sensing import queries as q
from trailwise.sensing.views import extend

SEGMENT = "<trkseg>" + '<trkpt lat="1" lon="2"><time>2023-11-14T{}Z</time></trkpt>' * 2 + "</trkseg>"


def sessions(db):
    return q.sessions(db, q.Selection(TOWN), 1000)["sessions"][::-1]


def test_a_named_session_outlasts_pauses_and_ends_without_one(db):
    send(db, [packet(0, noise=1), packet(90 * MINUTE, noise=2)], attributes={"meta.sessionid": "to work"})
    send(db, [packet(91 * MINUTE + k, noise=3) | {"session": 7} for k in range(10)])
    send(db, [packet(45 * MINUTE, noise=4, tags="alone"), packet(0, noise=1)])
    assert [(each["name"], each["count"], each["tags"]) for each in sessions(db)] == [
        ("to work", 2, []),
        (None, 1, ["alone"]),
        ("7", 10, []),
    ]
    for filters, names in [({"tag": "alone"}, [None]), ({"channel": "noise"}, ["7", None, "to work"])]:
        assert [each["name"] for each in q.sessions(db, q.Selection(TOWN, **filters))["sessions"]] == names
    to_work, between, _ = (each["id"] for each in sessions(db))
    extend(db, TOWN, ADA, session=to_work, offsets={"noise": 10})
    assert [point["channels"]["noise"] for point in q.session(db, TOWN, to_work)["points"]] == [11, 12]
    other = q.session(db, TOWN, between)
    assert ([point["channels"]["noise"] for point in other["points"]], other["history"]) == ([4], [])


def test_sessions_that_overlap_and_come_late_equal_their_twin(db):
    rng = random.Random(0)
    fixes = [
        (minute * MINUTE, rng.choice([None, None, "a", "b", "c"])) for minute in rng.sample(range(2000), 150)
    ]
    for start in range(0, len(fixes), 10):
        send(db, [packet(time, noise=50) | {"session": name} for time, name in fixes[start : start + 12]])

    expected, first, last = defaultdict(list), None, None
    for time, name in sorted(fixes):
        if name is None:
            first = first if last is not None and time - last <= 30 * MINUTE else time
            last = time
        expected[name or first].append(START + time)
    found = [[point["time"] for point in q.session(db, TOWN, each["id"])["points"]] for each in sessions(db)]
    assert found == sorted(expected.values())

    shown = everything(db)
    exported = defaultdict(list)
    for row, point in zip(csv.DictReader(shown["csv"].splitlines()), points(db), strict=True):
        exported[row["session"]].append(point["time"])
    assert exported == dict(zip((each["id"] for each in sessions(db)), found, strict=True))
    assert_rebuilds_alike(db)


def test_each_recorded_track_is_a_session(db):
    gpx = SEGMENT.format("08:00:00", "10:00:00") + SEGMENT.format("10:01:00", "10:02:00")
    send(db, f"<gpx><trk>{gpx}</trk></gpx>".encode(), kind="file")
    for start in (START, START + MINUTE):
        track = [{"properties": {"leq_mean": 50, "leq_utc": start + k}} for k in range(3)]
        send(db, {"features": track}, kind="file")
    assert [each["count"] for each in sessions(db)] == [2, 2, 3, 3]
    assert sessions(db)[0]["name"] == "Recording of 2023-11-14 08:00:00 UTC"
