"""Filling a sensing database in tests, without a server."""

import json

from trailwise.sensing import queries as q
from trailwise.sensing.accounts.feeds import NewFeed, add_feed
from trailwise.sensing.accounts.users import insert_user
from trailwise.sensing.raw import Intake, Submission
from trailwise.sensing.views import catch_up, rebuild

START = 1_700_000_100_000  # On a quarter of an hour.
MINUTE = 60_000
ADA, BOB, CY = 1, 2, 3
TOWN, PARK = 1, 2


def add_people(db):
    with db.write() as connection:
        for name in ("ada", "bob", "cy"):
            insert_user(connection, name, None)
    for name in ("town", "park"):
        add_feed(db, ADA, NewFeed(name=name))


def packet(offset=0, lat=49.78, lon=9.97, **channels):
    """A record `offset` milliseconds after START."""
    geo = {} if lat is None else {"geo": {"latitude": lat, "longitude": lon}}
    return {"timestamp": START + offset, "channels": {k: {"value": v} for k, v in channels.items()} | geo}


def submission(content, user=ADA, feeds=(TOWN,), source="box", **described):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return Submission(content, feeds, user, source=source, **described)


def store(db, *submissions):
    with Intake(db) as intake:
        return [future.result() for future in [intake.submit(each) for each in submissions]]


def send(db, content, **described):
    """Store and process."""
    (receipt,) = store(db, submission(content, **described))
    catch_up(db)
    return receipt


def points(db, feed=TOWN, limit=10_000, newest_first=False, **filters):
    found, cursor = [], None
    while True:
        page = q.points(db, q.Selection(feed, **filters), limit, cursor, newest_first)
        found += page["points"]
        if (cursor := page["next"]) is None:
            return found


def everything(db, feed=TOWN):
    """All that a feed shows."""
    whole, noise = q.Selection(feed), q.Selection(feed, channel="noise")
    queries = q.overview, q.sessions, q.tags, q.channels, q.latest, q.statistics, q.coverage, q.failures
    shown = {query.__name__: query(db, whole) for query in queries}
    shown |= {"cells": q.cells(db, noise, 16), "series": q.series(db, noise), "points": points(db, feed)}
    return rounded(shown | {"csv": b"".join(q.export(db, whole, "csv")).decode()})


def assert_rebuilds_alike(db):
    shown = [everything(db, feed) for feed in (TOWN, PARK)]
    rebuild(db)
    catch_up(db)
    assert [everything(db, feed) for feed in (TOWN, PARK)] == shown


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return round(value, 5) if isinstance(value, float) else value
