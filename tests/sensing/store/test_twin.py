"""Every query against a slow, obvious twin, on walks that arrive late, twice and out of order."""

import math
import random
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest
from campaign_data import (
    MINUTE,
    PARK,
    START,
    TOWN,
    assert_rebuilds_alike,
    everything,
    packet,
    points,
    store,
    submission,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trailwise.sensing import queries as q
from trailwise.sensing.database.schema import aggregates
from trailwise.sensing.queries import frames
from trailwise.sensing.views import catch_up

NAMES = {1: "ada", 2: "bob", None: None}
ZONE = "Asia/Kathmandu"


class Fix(NamedTuple):
    user: int | None
    source: str
    time: int
    lat: float | None
    lon: float | None
    values: dict
    tags: tuple


def walk(rng, user, source, lat, lon, count):
    time, tags, has_place = rng.randrange(60 * MINUTE), (), True
    for _ in range(count):
        time += rng.choices([0, 1000, 30 * MINUTE, 30 * MINUTE + 1, 700 * MINUTE], [20, 3000, 1, 1, 1])[0]
        lat, lon = lat + rng.gauss(1e-5, 1e-5), (lon + rng.gauss(1e-5, 1e-5) + 180) % 360 - 180
        if rng.random() < 0.002:
            tags, has_place = rng.choice([(), ("birds",), ("birds", "cars")]), rng.random() < 0.8
        values = {"noise": rng.uniform(30, 90)} | ({"heat": rng.gauss(0, 9)} if rng.random() < 0.97 else {})
        yield Fix(user, source, START + time, *((lat, lon) if has_place else (None, None)), values, tags)


def fill(db, seed):
    rng = random.Random(seed)
    walks = [
        list(walk(rng, 1, "phone", 49.78, 9.97, 3000)),
        list(walk(rng, 1, "box", 49.781, 9.971, 300)),
        list(walk(rng, 2, "phone", 49.782, 9.97, 1200)),
        list(walk(rng, None, "ship", -16.8, 179.995, 900)),
    ]
    batches = []
    for fixes in walks:
        cuts = [0, *sorted(rng.sample(range(1, len(fixes)), 12)), len(fixes)]
        # Batches overlap, so some fixes come twice.
        batches += [fixes[max(start - rng.choice([0, 5]), 0) : end] for start, end in pairwise(cuts)]
    rng.shuffle(batches)
    for turn in range(0, len(batches), 3):
        store(db, *(sent(batch, rng) for batch in batches[turn : turn + 3]))
        catch_up(db)
    store(db, submission([packet(noise=150, secret=1, tags="secret")], feeds=[PARK]))
    catch_up(db)
    return [fix for fixes in walks for fix in fixes]


def sent(batch, rng):
    records = [packet(f.time - START, f.lat, f.lon, tags=list(f.tags), **f.values) for f in batch]
    return submission(rng.sample(records, len(records)), batch[0].user, source=batch[0].source)


def tile(lat, lon, level):
    y = (1 - math.log(math.tan(math.radians(lat)) + 1 / math.cos(math.radians(lat))) / math.pi) / 2
    return int((lon + 180) / 360 * 2**level), int(y * 2**level)


def between(low, value, high):
    return low <= value <= high if low <= high else value >= low or value <= high


def chosen(fixes, s, with_box=True):
    return [
        fix
        for fix in fixes
        if s.user in (None, fix.user)
        and s.source in (None, fix.source)
        and s.channel in (None, *fix.values)
        and s.tag in (None, *fix.tags)
        and (s.start or 0) <= fix.time < (s.end or math.inf)
        and (
            not (s.box and with_box)
            or (
                fix.lat is not None
                and s.box[1] <= fix.lat <= s.box[3]
                and between(s.box[0], fix.lon, s.box[2])
            )
        )
    ]


def grouped(fixes, key):
    groups = defaultdict(list)
    for fix in fixes:
        groups[key(fix)].append(fix)
    return groups


def summary(group, channel):
    if channel is None:
        return [len(group), None, None, None]
    values = [fix.values[channel] for fix in group]
    energetic = 10 * math.log10(sum(10 ** (value / 10) for value in values) / len(values))
    return [
        len(group),
        energetic if channel == "noise" else sum(values) / len(values),
        min(values),
        max(values),
    ]


def assert_summaries(found, expected, channel):
    assert found.keys() == expected.keys()
    for key, row in found.items():
        got = [row[name] for name in ("count", "mean", "min", "max")]
        assert got == pytest.approx(summary(expected[key], channel), abs=1e-9)


def check_cells(db, fixes, s, level):
    result = q.cells(db, s, level)
    level = result["level"]
    placed = [fix for fix in chosen(fixes, s, with_box=False) if fix.lat is not None]
    expected = grouped(placed, lambda fix: tile(fix.lat, fix.lon, level))
    if s.box:
        (left, top), (right, bottom) = tile(s.box[3], s.box[0], level), tile(s.box[1], s.box[2], level)
        expected = {
            (x, y): g for (x, y), g in expected.items() if top <= y <= bottom and between(left, x, right)
        }
    found = {(cell["x"], cell["y"]): cell for cell in result["cells"]}
    assert_summaries(found, expected, s.channel)
    for key, cell in found.items() if level > 8 else ():
        middle = [sum(getattr(fix, side) for fix in expected[key]) / cell["count"] for side in ("lat", "lon")]
        assert [cell["lat"], cell["lon"]] == pytest.approx(middle, abs=2e-6)
        west, south, east, north = cell["bounds"]
        assert tile((south + north) / 2, (west + east) / 2, level) == key


def check_participation(db, fixes, s, level):
    local = {fix.time: datetime.fromtimestamp(fix.time / 1000, ZoneInfo(ZONE)) for fix in fixes}
    day = {time: str(moment.date()) for time, moment in local.items()}
    found = q.statistics(db, s, ZONE)
    hours = Counter(local[fix.time].hour for fix in fixes)
    assert found["per_hour"] == [hours[hour] for hour in range(24)]
    assert found["per_day"] == [
        {"day": key, "points": len(group), "users": len({fix.user for fix in group})}
        for key, group in sorted(grouped(fixes, lambda fix: day[fix.time]).items())
    ]
    assert {
        row["user"]: (row["points"], row["days"], row["first"], row["last"]) for row in found["per_user"]
    } == {
        NAMES[user]: (len(times), len({day[time] for time in times}), min(times), max(times))
        for user, group in grouped(fixes, lambda fix: fix.user).items()
        for times in [[fix.time for fix in group]]
    }
    assert (found["points"], found["sources"]) == (len(fixes), len({fix[:2] for fix in fixes}))

    tiles = grouped([fix for fix in fixes if fix.lat is not None], lambda fix: tile(fix.lat, fix.lon, level))
    found = q.coverage(db, s, level, ZONE)
    assert {(c["x"], c["y"]): [c["count"], c["hours"], c["days"], c["users"]] for c in found["cells"]} == {
        key: [
            len(g),
            *map(len, ({local[f.time].hour for f in g}, {day[f.time] for f in g}, {f.user for f in g})),
        ]
        for key, g in tiles.items()
    }
    since = [min(day[fix.time] for fix in group) for group in tiles.values()]
    assert found["growth"] == [
        {"day": d, "cells": sum(each <= d for each in since)} for d in sorted(set(since))
    ]


def check_readings(db, fixes, s):
    assert {c["name"]: [c["count"], c["min"], c["max"]] for c in q.channels(db, s)["channels"]} == {
        name: [len(values), min(values), max(values)]
        for name in ("heat", "noise")
        if (values := [fix.values[name] for fix in fixes if name in fix.values])
    }
    last = {}
    for fix in sorted(fixes, key=lambda fix: fix.time):
        last |= {
            (NAMES[fix.user], fix.source, name): fix.time for name in fix.values if s.channel in (None, name)
        }
    assert {(r["user"], r["source"], r["channel"]): r["time"] for r in q.latest(db, s)["latest"]} == last
    for buckets in (5, 300) if s.channel else ():
        result = q.series(db, s, buckets)
        expected = grouped(fixes, lambda fix, step=result["step"]: fix.time // step * step)
        assert len(expected) <= buckets
        assert_summaries({row["time"]: row for row in result["series"]}, expected, s.channel)


def check_overview(db, fixes, s):
    times = [fix.time for fix in fixes]
    lats, lons = ([getattr(fix, side) for fix in fixes if fix.lat is not None] for side in ("lat", "lon"))
    assert q.overview(db, s) == {
        "points": len(fixes),
        "first": min(times, default=None),
        "last": max(times, default=None),
        "bounds": [min(lons), min(lats), max(lons), max(lats)] if lats else None,
    }


def check_sessions(db, fixes, s):
    assert q.sessions(db, s)["sessions"] == [
        each
        for each in q.sessions(db, q.Selection(TOWN))["sessions"]
        if any(
            (NAMES[fix.user], fix.source) == (each["user"], each["source"])
            and each["start"] <= fix.time <= each["end"]
            for fix in fixes
        )
    ]


@st.composite
def selections(draw, fixes):
    def maybe(values):
        return draw(st.none() | st.none() | st.sampled_from(values))

    times = sorted(fix.time for fix in fixes[::97])
    times = [time - cut for time in times for cut in (0, time % (15 * MINUTE))]
    start, end, box = maybe(times), maybe(times[::-1]), None
    if middle := maybe([fix for fix in fixes[::53] if fix.lat]):
        reach = draw(st.sampled_from([3e-4, 4e-3, 2e-2, 9]))
        box = middle.lon - reach, middle.lat - reach, middle.lon + reach, middle.lat + reach
    channel = draw(st.sampled_from(["noise", "heat", None]))
    return q.Selection(TOWN, maybe([1, 2]), maybe(["phone"]), channel, maybe(["birds"]), start, end, box)


def test_queries_equal_their_twins(db):
    fixes = fill(db, seed=1 if db.is_sqlite else 2)
    with db.read() as connection:
        assert len(connection.execute(aggregates.select()).all()) > 3

    @given(selections(fixes), st.integers(3, 22))
    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    def check(s, level):
        expected = chosen(fixes, s)
        check_cells(db, fixes, s, level)
        check_participation(db, expected, s, level)
        check_readings(db, expected, s)
        tags = Counter(tag for fix in expected for tag in fix.tags)
        assert {row["tag"]: row["count"] for row in q.tags(db, s)["tags"]} == tags
        times = sorted(fix.time for fix in expected)
        check_overview(db, expected, s)
        if s.is_by_content:
            check_sessions(db, expected, s)
        assert [point["time"] for point in q.points(db, s, 50)["points"]] == times[:50]
        newest = q.points(db, s, 50, newest_first=True)["points"]
        assert [point["time"] for point in newest] == times[::-1][:50]

    check()


def test_late_points_give_the_same_as_a_batch_in_order(db, monkeypatch):
    monkeypatch.setattr(frames, "_CELLS_AT_ONCE", 3000)
    fixes = fill(db, seed=3)
    paged = points(db, limit=777)
    assert sorted((p["time"], p["channels"]["noise"]) for p in paged) == sorted(
        (f.time, f.values["noise"]) for f in fixes
    )
    assert points(db, limit=999, newest_first=True) == paged[::-1]

    expected = []
    for (user, source), track in grouped(fixes, lambda fix: fix[:2]).items():
        cuts = [0, *(k for k in range(1, len(track)) if track[k].time - track[k - 1].time > 30 * MINUTE)]
        for start, end in pairwise([*cuts, len(track)]):
            tags = sorted({tag for fix in track[start:end] for tag in fix.tags})
            expected.append([track[start].time, track[end - 1].time, end - start, NAMES[user], source, tags])
    first = q.sessions(db, q.Selection(TOWN), limit=3)
    found = first["sessions"] + q.sessions(db, q.Selection(TOWN), cursor=first["next"])["sessions"]
    names = ("start", "end", "count", "user", "source", "tags")
    assert [[each[name] for name in names] for each in found] == sorted(expected, reverse=True)

    rows = [line.split(",")[1:6] for line in everything(db)["csv"].splitlines()[1:]]
    assert rows == sorted(rows, key=lambda row: (row[1], row[2], row[4]))
    assert Counter(row[3] for row in rows) == {each["id"]: each["count"] for each in found}
    assert_rebuilds_alike(db)
