"""The sensing platform through its real HTTP server, with the load generator on the same machine.

    python benchmarks/sensing.py [sqlite] [postgresql] [--points 10000000] [--scattered]

200 volunteers send batches of 100 points. A rate counts until the last point can be read, so it is that of
points which are durable and processed. Both databases wait for the disk at each commit. The platform and the
plain handler take turns, so that a change in the machine's speed hits both.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from _volunteers import CENTRE, CITY, START, WALK, Client, batches, send_all

from trailwise.sensing import read_feed
from trailwise.sensing.accounts.feeds import NewFeed, add_feed
from trailwise.sensing.accounts.users import add_user, find_user

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from databases import Location, Postgres  # noqa: E402

VOLUNTEERS, BATCH = 200, 100
RATE, FACTOR, VISIBLE, MAP = 20_000, 10, 1.0, 0.2
ROUNDS, PLAIN_POINTS, SINGLE_FIXES, PACED_SECONDS, QUERIES = 5, 100_000, 20_000, 10, 300


@contextmanager
def serving(*arguments):
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            server.terminate()


def prepare(location):
    """Gives the volunteers' tokens. The first owns the feeds."""
    with location.open() as db:
        tokens = [add_user(db, f"volunteer-{number}") for number in range(VOLUNTEERS)]
        for name in ("city", "paced", "single", "probe"):
            add_feed(db, find_user(db, "volunteer-0"), NewFeed(name=name, write="open"))
    return tokens


async def until_shown(url, feed, token, points, pause):
    async with Client(url) as client:
        while (await client.get(f"/feeds/{feed}/overview", token))["points"] < points:
            await asyncio.sleep(pause)


async def seconds_for(url, feed, tokens, work, points):
    """Until the feed shows so many points in all."""
    started = time.perf_counter()
    await send_all(url, feed, tokens, work)
    await until_shown(url, feed, tokens[0], points, 0.05)
    return time.perf_counter() - started


async def rates(url, plain_url, tokens, points, scattered):
    """For each round, the points a second of the platform and of the plain handler."""
    work, plain_work = (batches(VOLUNTEERS, BATCH, scattered) for _ in range(2))

    async def plain_rate(count):
        started = time.perf_counter()
        # More connections than this only slow it down.
        await send_all(plain_url, "city", tokens, islice(plain_work, count // BATCH), connections=2)
        return count / (time.perf_counter() - started)

    await plain_rate(2000)
    found, share = [], points // ROUNDS
    for turn in range(1, ROUNDS + 1):
        seconds = await seconds_for(url, "city", tokens, islice(work, share // BATCH), turn * share)
        found.append((share / seconds, await plain_rate(PLAIN_POINTS // ROUNDS)))
    return np.array(found)


async def probe(url, token, number):
    """The seconds from sending a point to reading it."""
    started = time.perf_counter()
    async with Client(url) as client:
        await client.send(
            "probe", "probe", token, json.dumps([{"timestamp": number, "channels": {"n": 1}}]).encode()
        )
    await until_shown(url, "probe", token, number, 0.02)
    return time.perf_counter() - started


async def delays(url, tokens):
    """While the volunteers send the target rate."""
    work = islice(batches(VOLUNTEERS, BATCH), PACED_SECONDS * RATE // BATCH)
    load, seconds = asyncio.create_task(send_all(url, "paced", tokens, work, RATE / BATCH)), []
    while not load.done():
        seconds.append(await probe(url, tokens[0], len(seconds) + 2))
    await load
    return seconds


def random_view(rng, days):
    """A window of 1280 by 800 pixels on the city, at any zoom, with or without each filter."""
    zoom = int(rng.integers(8, 19))
    lat, lon = CENTRE + rng.normal(0, 0.33, 2) * CITY
    across = 360 / 2**zoom * 640 / 512
    up = across * 800 / 1280 * np.cos(np.radians(lat))
    query = {"box": f"{lon - across},{lat - up},{lon + across},{lat + up}", "level": zoom + 4}
    start, end = np.sort(rng.integers(START, START + days * 86_400_000, 2))
    for chance, more in (
        (0.8, {"channel": rng.choice(["noise", "temperature"])}),
        (0.5, {"start": start, "end": end}),
        (0.15, {"user": f"volunteer-{rng.integers(VOLUNTEERS)}"}),
        (0.15, {"tag": "traffic"}),
    ):
        query |= more if rng.random() < chance else {}
    return urlencode(query)


async def query_seconds(url, token, points):
    """By route. Nothing was asked before, so the server's caches start empty."""
    rng, days = np.random.default_rng(1), -(-points // VOLUNTEERS // WALK)
    views = [random_view(rng, days) for _ in range(QUERIES)]
    paths = {route: [f"{route}?{view}" for view in views] for route in ("cells", "tags")}
    others = ("points?limit=100", "sessions", "channels", "series?channel=noise", "statistics", "coverage")
    others += ("overview", "latest")
    paths |= {path.partition("?")[0]: [path] * 3 for path in others}
    seconds = {route: [] for route in paths}
    async with Client(url) as client:
        for route, each in paths.items():
            for path in each:
                started = time.perf_counter()
                await client.request("GET", f"/feeds/city/{path}", token)
                seconds[route].append(time.perf_counter() - started)
        whole = await client.get("/feeds/city/cells?level=10&channel=noise", token)
    assert sum(cell["count"] for cell in whole["cells"]) == points
    return seconds


def reader_seconds(location, url, token):
    """For the points that `delays` sent."""
    places = {
        "its database": {"data": location.folder, "database": location.url},
        "the server": {"server": url, "token": token},
    }
    for name, place in places.items():
        started = time.perf_counter()
        assert len(read_feed("paced", **place)) == PACED_SECONDS * RATE
        yield name, time.perf_counter() - started


def report(name, figure, target=None, is_met=True):
    print(
        f"  {name:<48}{figure:>16}"
        + (f"   target {target}{'' if is_met else '   MISSED'}" if target else ""),
        flush=True,
    )
    return is_met


async def measure(location, plain_url, points, scattered):
    tokens, met = prepare(location), []
    with serving("-m", "trailwise", "sensing", "serve", *location.arguments, "--port", 0) as url:
        await probe(url, tokens[0], 1)
        with serving(HERE / "_orm_handler.py", plain_url) as plain_server:
            rounds = await rates(url, plain_server, tokens, points, scattered)
        ours, plain = ROUNDS / (1 / rounds).sum(axis=0)
        met.append(
            report(f"{points:,} points in batches of {BATCH}", f"{ours:,.0f}/s", f"{RATE:,}", ours >= RATE)
        )
        report("the plain ORM handler", f"{plain:,.0f}/s")
        met.append(report("against that", f"{ours / plain:.1f}x", f"{FACTOR}x", ours >= FACTOR * plain))
        report("in each round", " ".join(f"{each:.1f}" for each in rounds[:, 0] / rounds[:, 1]))
        work = islice(batches(VOLUNTEERS, 1), SINGLE_FIXES)
        report(
            "single fixes",
            f"{SINGLE_FIXES / await seconds_for(url, 'single', tokens, work, SINGLE_FIXES):,.0f}/s",
        )
        slowest = max(seconds := await delays(url, tokens))
        name = f"visible at {RATE:,}/s, slowest of {len(seconds)}"
        met.append(report(name, f"{slowest:.2f} s", f"{VISIBLE:g} s", slowest <= VISIBLE))
        for route, seconds in (await query_seconds(url, tokens[0], points)).items():
            if len(seconds) == QUERIES:
                high = np.percentile(seconds, 95)
                met.append(
                    report(
                        f"{route}, 95th percentile",
                        f"{high * 1000:.0f} ms",
                        f"{MAP * 1000:g} ms",
                        high <= MAP,
                    )
                )
                report(
                    f"{route}, median and slowest",
                    f"{np.median(seconds) * 1000:.0f}, {max(seconds) * 1000:.0f} ms",
                )
            else:
                report(f"{route} of the whole feed, median", f"{np.median(seconds) * 1000:.0f} ms")
        for name, seconds in reader_seconds(location, url, tokens[0]):
            report(f"read_feed of {PACED_SECONDS * RATE:,} points from {name}", f"{seconds * 1000:.0f} ms")
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("databases", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--points", type=int, default=10_000_000)
    parser.add_argument(
        "--scattered", action="store_true", help="random places, which no aggregate can shrink"
    )
    options, met = parser.parse_args(), []
    if options.points % (ROUNDS * BATCH):
        parser.error(f"--points must be a multiple of {ROUNDS * BATCH}")
    for database in options.databases:
        print(database, flush=True)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            location, plain_url = Location(folder), f"sqlite:///{folder}/plain.sqlite"
            if database != "sqlite":
                server = stack.enter_context(Postgres(durable=True))
                location = Location(folder, server.new_database())
                plain_url = server.new_database(migrated=False).replace("postgresql:", "postgresql+psycopg:")
            met.append(asyncio.run(measure(location, plain_url, options.points, options.scattered)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
