"""Every feature of the sensing platform through Python, the command line and HTTP, at three sizes.

    python benchmarks/sensing_features.py [SEED] [--only WORD,WORD] [--postgresql]

The first row fills a feed from 20 volunteers, and the others use that campaign in turn, while its server
runs. Sending counts until the last point can be read. A route is asked once, so the server's memory holds
only what earlier rows have read. The target: ten times the data takes at most 15 times as long.
"""

import argparse
import asyncio
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path

import _devices as devices
import numpy as np
from _growth import finish, too_steep
from _timing import timed
from _volunteers import CENTRE, Client, batches, send_all

from trailwise.sensing import read_feed
from trailwise.sensing.accounts.users import add_user

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from databases import Location, Postgres
from sensing_servers import PASSWORD, Caller, connect, serving

SIZES = {"small": 2_000, "usual": 200_000, "ten times": 2_000_000}  # Points in the feed.
VOLUNTEERS, BATCH, PHONES = 20, 100, 16
POINTS_PER_REQUEST, POINTS_PER_RECORDED = 1000, 50
TOO_SHORT_TO_JUDGE = 0.25
INTERFACES = ("python", "command", "http")
CITY = "/feeds/city"
NEAR_THE_CENTRE = ",".join(map(str, np.r_[CENTRE - 0.02, CENTRE + 0.02][[1, 0, 3, 2]]))


class Campaign:
    """A running server. Its first volunteer owns the feeds."""

    def __init__(self, location, url, client, points, seed):
        self.location, self.url, self.points, self.seed = location, url, points, seed
        self.rng, self._numbers, self.stranger = np.random.default_rng(seed), count(), Caller(client)
        with location.open() as db:
            self.volunteers = [Caller(client, add_user(db, f"volunteer-{at}")) for at in range(VOLUNTEERS)]
        self.owner = self.volunteers[0]
        self.owner.post("/feeds", {"name": "city", "read": "open", "write": "open"})

    def new_name(self):
        return f"new-{next(self._numbers)}"

    def new_feed(self):
        self.owner.post("/feeds", {"name": (name := self.new_name()), "write": "open"})
        self.owner.do("PUT", f"/feeds/{name}/questionnaire", {"questions": [{"name": "wish", "text": "?"}]})
        return name

    def first(self, kind):
        return self.owner.get(f"{CITY}/{kind}", limit=1)[kind][0]["id"]

    def until_shown(self, feed, points):
        while self.owner.get(f"/feeds/{feed}/overview")["points"] < points:
            if failures := self.owner.get(f"/feeds/{feed}/failures")["failures"]:
                sys.exit(failures[0]["reason"])
            time.sleep(0.02)

    def run(self, *words, where=None):
        command = [sys.executable, "-m", "trailwise", "sensing", *words, *(where or self.location.arguments)]
        subprocess.run(
            command,
            cwd=self.location.folder.parent,
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


@contextmanager
def started(location, points, seed):
    log = location.folder.parent / "server.log"
    with serving(log, location, "--sign-up") as server, connect(server.url) as client:
        campaign = Campaign(location, server.url, client, points, seed)
        # Numba compiles once for each installation, and a process imports once.
        feed, (name, content) = campaign.new_feed(), devices.gpx(devices.walk(campaign.rng, 100))
        campaign.owner.post(f"/imports/{feed}?filename={name}", content=content)
        for route in ("coverage", "cells", "export"):
            campaign.owner.ask("GET", f"/feeds/{feed}/{route}").raise_for_status()
        read_feed(feed, location.folder, database=location.url)
        yield campaign


# A feature takes a campaign, prepares what it needs, and gives the call to time.


def fill(campaign):
    work = list(islice(batches(VOLUNTEERS, BATCH, seed=campaign.seed), campaign.points // BATCH))

    def send():
        asyncio.run(send_all(campaign.url, "city", [each.token for each in campaign.volunteers], work))
        campaign.until_shown("city", campaign.points)

    return send


def one_by_one(device):
    def prepare(campaign):
        feed, token = campaign.new_feed(), campaign.owner.narrowed("send").token
        fixes = devices.walk(campaign.rng, campaign.points // POINTS_PER_REQUEST)
        requests = iter([device(fix, feed, token) for fix in fixes])

        async def phone():
            async with Client(campaign.url) as client:
                for method, path, headers, body in requests:
                    await client.request(method, path, token, headers, body)

        async def phones():
            await asyncio.gather(*(phone() for _ in range(PHONES)))

        return lambda: (asyncio.run(phones()), campaign.until_shown(feed, len(fixes)))

    return {"http": prepare}


def importing(recorder):
    def recorded(campaign):
        fixes = devices.walk(campaign.rng, campaign.points // POINTS_PER_RECORDED)
        return campaign.new_feed(), len(fixes), *recorder(fixes)

    def by_command(campaign):
        feed, _, name, content = recorded(campaign)
        (campaign.location.folder.parent / name).write_bytes(content)
        return partial(campaign.run, "import", feed, name, "--user", "volunteer-0")

    def by_upload(campaign):
        feed, points, name, content = recorded(campaign)
        upload = partial(campaign.owner.post, f"/imports/{feed}?filename={name}", content=content)
        return lambda: (upload(), campaign.until_shown(feed, points))

    return {"command": by_command, "http": by_upload}


def route(line, form=None, volunteer=0):
    """`{points}`, `{sessions}` and `{submissions}` stand for an id of that kind."""

    def prepare(campaign):
        method, path = line.split()
        ids = {
            kind: campaign.first(kind)
            for kind in ("points", "sessions", "submissions")
            if f"{{{kind}}}" in path
        }
        caller = campaign.stranger if volunteer is None else campaign.volunteers[volunteer]
        return lambda: caller.ask(method, path.format(**ids), form).raise_for_status()

    return {"http": prepare}


def reading(path):
    return route(f"GET {CITY}/{path}")


def command(line):
    return {"command": lambda campaign: partial(campaign.run, *line.split())}


def table(**filters):
    def from_the_database(campaign):
        return partial(read_feed, "city", campaign.location.folder, database=campaign.location.url, **filters)

    return {"python": from_the_database}


def table_from_the_server(campaign):
    return partial(read_feed, "city", server=campaign.url, token=campaign.owner.token)


def export(ending):
    return command(f"export city city.{ending}") | reading(f"export?format={ending}")


def live_point(campaign):
    def follow():
        with campaign.owner.stream("city") as (_, events):
            campaign.owner.send(
                "city", [devices.walk(campaign.rng, 1)[0].placed | {"level": 50}], kind="noise"
            )
            next(events)

    return follow


def dashboard(campaign):
    layout = {"name": "Now", "widgets": [{"id": "w", "kind": "live", "feed": "city", "channel": "noise"}]}
    return lambda: campaign.owner.get(f"/dashboards/{campaign.owner.post('/dashboards', layout)['id']}")


def signing(path):
    def prepare(campaign):
        form = {"name": campaign.new_name(), "password": PASSWORD}
        if path == "/login":
            with campaign.location.open() as db:
                add_user(db, form["name"], PASSWORD)
        return lambda: (campaign.stranger.post(path, form), campaign.stranger.client.cookies.clear())

    return {"http": prepare}


def claim(campaign):
    """Of as many points as a volunteer has, from a source that the volunteer has too."""
    key, points = campaign.stranger.post("/keys")["key"], campaign.points // VOLUNTEERS
    shown = campaign.owner.get(f"{CITY}/overview")["points"]
    work = islice(batches(1, BATCH, seed=campaign.seed + 1), points // BATCH)
    asyncio.run(send_all(campaign.url, "city", [key], work))
    campaign.until_shown("city", shown + points)
    return partial(campaign.owner.post, "/me/claims", {"key": key})


def restore(campaign):
    if not (campaign.location.folder.parent / "saved").exists():
        campaign.run("backup", "saved")
    return partial(campaign.run, "restore", "saved", where=["--data", "restored"])


FILLING = {f"Packets in batches of {BATCH}": {"http": fill}}
FEATURES = {
    "Packets, one by one": one_by_one(devices.packet),
    "Loudness, one by one": one_by_one(devices.loudness),
    "Air quality, one by one": one_by_one(devices.air),
    "Tags, one by one": one_by_one(devices.tags),
    "Answers, one by one": one_by_one(devices.answers),
    "Pictures of 10 kB, one by one": one_by_one(devices.picture),
    "OwnTracks, one by one": one_by_one(devices.owntracks),
    "OsmAnd, one by one": one_by_one(devices.osmand),
    "Traccar Client, one by one": one_by_one(devices.traccar),
    "Importing a GPX file": importing(devices.gpx),
    "Importing a NoiseCapture file": importing(devices.noisecapture),
    "The map's cells": reading("cells?channel=noise"),
    "The map's finest cells, in a box": reading(f"cells?channel=noise&level=22&box={NEAR_THE_CENTRE}"),
    "The map's tags": reading("tags"),
    "A channel's overview": reading("overview?channel=noise"),
    "Channels": reading("channels"),
    "A series": reading("series?channel=noise"),
    "A tally": reading("tally?channel=noise"),
    "Latest values": reading("latest"),
    "Statistics": reading("statistics"),
    "Coverage": reading("coverage"),
    "A page of 10,000 points": reading("points?limit=10000"),
    "The newest points with a tag": reading("points?tag=traffic&newest_first=true"),
    "One point": reading("points/{points}"),
    "Sessions with a channel": reading("sessions?channel=noise"),
    "One session": reading("sessions/{sessions}"),
    "Submissions": reading("submissions"),
    "One submission": reading("submissions/{submissions}"),
    "Failures": reading("failures"),
    "A new point on the live stream": {"http": live_point},
    "`read_feed`": table(),
    "`read_feed` of one user in a box": table(user="volunteer-1", box=NEAR_THE_CENTRE),
    "`read_feed` from the server": {"python": table_from_the_server},
    "Exporting CSV": export("csv"),
    "Exporting GeoJSON": export("geojson"),
    "Exporting Parquet": export("parquet"),
    "Exporting Parquet under pseudonyms": route(f"GET {CITY}/export?format=parquet", volunteer=None),
    "Exporting a user's data": route("GET /me/export", volunteer=1),
    "Correcting a point": route(f"POST {CITY}/points/{{points}}/extensions", {"values": {"noise": 50}}),
    "Shifting a session": route(f"POST {CITY}/sessions/{{sessions}}/extensions", {"offsets": {"noise": 3}}),
    "Adding a user": command("user add newcomer") | signing("/users"),
    "Signing in": signing("/login"),
    "Making a token": command("user token volunteer-1") | route("POST /tokens", {}),
    "Adding a feed": command("feed add park --owner volunteer-0") | route("POST /feeds", {"name": "zoo"}),
    "Adding a member": command("feed member city volunteer-1") | route(f"PUT {CITY}/members/volunteer-2"),
    "Listing feeds": command("feed list") | route("GET /feeds"),
    "Saving and opening a dashboard": {"http": dashboard},
    "Claiming a key's points": {"http": claim},
    "The status": command("status"),
    "A backup": command("backup saved"),
    "Restoring it to SQLite": {"command": restore},
    "A rebuild": command("rebuild"),
    "Erasing a user": command("user erase volunteer-2 --yes")
    | route("POST /me/erase", {"name": "volunteer-3"}, 3),
    "Deleting the feed": route(f"DELETE {CITY}"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--only", default="", help="words in the features' names")
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    options, missed = parser.parse_args(), []
    words = options.only.lower().split(",")
    chosen = {name: each for name, each in FEATURES.items() if any(word in name.lower() for word in words)}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        postgres, campaigns = options.postgresql and servers.enter_context(Postgres(durable=True)), []
        for name, points in SIZES.items():
            (folder := Path(scratch, name)).mkdir()
            location = Location(folder / "campaign", postgres.new_database() if postgres else None)
            campaigns.append(servers.enter_context(started(location, points, options.seed)))
        sizes = " / ".join(f"{each:,}" for each in SIZES.values())
        print(f"Milliseconds for a feed of {sizes} points; seed {options.seed}")
        print(f"1/{POINTS_PER_REQUEST} as many are sent one by one, and 1/{POINTS_PER_RECORDED} in a file.\n")
        print(f"| Feature | {' | '.join(INTERFACES)} |\n|---|{'--:|' * len(INTERFACES)}")
        for name, feature in (FILLING | chosen).items():
            cells = dict.fromkeys(INTERFACES, "")
            for through, prepare in feature.items():
                times = [timed(prepare(campaign))[0] for campaign in campaigns]
                cells[through] = " / ".join(f"{each * 1000:,.0f}" for each in times)
                missed += too_steep(f"{name} through {through}", times, TOO_SHORT_TO_JUDGE)
            print(f"| {name} | {' | '.join(cells.values())} |", flush=True)
    finish(missed)


if __name__ == "__main__":
    main()
