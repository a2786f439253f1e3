"""A point from a wrong clock is kept as it was sent, but is on no time axis."""

import pytest
from campaign_data import BOB, MINUTE, START, TOWN, packet, points, send

from trailwise.sensing import queries as q
from trailwise.sensing.accounts.clock import DAY, now

WHOLE, NOISE = q.Selection(TOWN), q.Selection(TOWN, channel="noise")
IN_2100 = 4_102_444_800_000


def on_time_axes(db):
    statistics = q.statistics(db, WHOLE)
    return (
        q.series(db, NOISE),
        q.latest(db, WHOLE),
        q.coverage(db, WHOLE)["growth"],
        [q.overview(db, each)[name] for each in (WHOLE, NOISE) for name in ("first", "last")],
        [statistics[name] for name in ("first", "last", "days", "per_day", "per_hour")],
    )


@pytest.mark.parametrize("wrong", [IN_2100, 5000], ids=["ahead", "never set"])
def test_a_wrong_clock_loses_no_point_and_stretches_no_axis(db, wrong):
    walk = [packet(k * 1000, noise=50) for k in range(300)]
    send(db, walk)
    expected = on_time_axes(db)
    # Strays of a device that is otherwise right, and a device that is always wrong.
    send(db, [packet(wrong - START + k, noise=90) for k in range(9)])
    send(db, [packet(wrong - START + k, lat=50, noise=90) for k in range(200)], user=BOB)
    assert on_time_axes(db) == expected

    assert sum(point["time"] == wrong for point in points(db)) == 2
    assert sum(cell["count"] for cell in q.cells(db, NOISE, 10)["cells"]) == 509
    assert q.overview(db, WHOLE)["points"] == q.statistics(db, WHOLE)["points"] == 509
    assert q.coverage(db, WHOLE)["covered"] == 2
    bob = {"user": "bob", "points": 200, "days": 0, "first": None, "last": None, "sessions": 1}
    assert q.statistics(db, WHOLE)["per_user"][1] == bob
    asked_for = q.Selection(TOWN, channel="noise", start=0, end=IN_2100 + DAY)
    assert sum(step["count"] for step in q.series(db, asked_for)["series"]) == 509


def test_a_stray_in_one_chunk_with_good_points(db):
    send(db, [*(packet(k * 1000, noise=50) for k in range(300)), packet(IN_2100 - START, noise=90)])
    assert q.series(db, NOISE)["step"] == 2000
    assert q.overview(db, WHOLE)["last"] == q.statistics(db, WHOLE)["last"] == START + 299_000


def test_of_readings_at_one_time_the_latest_is_the_last_to_arrive(db):
    for level in range(50, 62):
        send(db, [packet(noise=0), packet(noise=level, tags=f"t{level % 3}")])
        send(db, [packet(noise=level + 100, tags=f"t{level % 2}"), packet(noise=level + 200)], user=BOB)
        assert [each["value"] for each in q.latest(db, NOISE)["latest"]] == [level + 200, level]


def test_a_clock_in_another_time_zone_still_gives_the_latest_value(db):
    send(db, [packet(now() + 14 * 60 * MINUTE - START, noise=61)])
    assert [each["value"] for each in q.latest(db, WHOLE)["latest"]] == [61]
