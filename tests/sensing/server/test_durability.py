"""A 2xx means that the data is on disk, whatever happens to the server, the disk or the database."""

import itertools
import os
import resource
import signal
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest
from databases import Location, Postgres
from sensing_servers import START, Caller, Command, Platform, connect, in_process, packets, serving
from waiting import PATIENCE, eventually

from trailwise.sensing.database import connections
from trailwise.sensing.views import progress

BATCH = 20
SENDERS = 4


def batch(number):
    return packets(BATCH, start=START + number * BATCH * 1000, value=number * BATCH)


def batches_in(owner):
    """The numbers of the batches in the feed. Each must be whole, with every point once."""
    values = [int(point["channels"]["temperature"]) for point in owner.points("city")]
    counts = Counter(value // BATCH for value in values)
    assert len(set(values)) == len(values)
    assert set(counts.values()) <= {BATCH}
    assert sum(cell["count"] for cell in owner.get("/feeds/city/cells", level=5)["cells"]) == len(values)
    return set(counts)


def owner_and_token(platform):
    """The owner of the feeds `city` and `other`, and a token of theirs for `ways_in`."""
    owner = platform.user("owner")
    for feed in ("city", "other"):
        owner.post("/feeds", {"name": feed})
    return owner, owner.narrowed("send").token


def ways_in(owner, token):
    """The status of one request of each kind."""
    fix = {"lat": 1, "lon": 2, "timestamp": START}
    return [
        owner.offer("other", packets(500)).status_code,
        owner.status("POST", "/owntracks/other", {"_type": "location", "tst": START // 1000, **fix}),
        owner.status("GET", f"/t/{token}/osmand/other", params=fix),
    ]


def test_every_acknowledged_point_outlives_the_servers_death_once(platform, owner, location, tmp_path):
    numbers, acknowledged, in_doubt, choosing = itertools.count(), set(), [], threading.Lock()

    def send_until_it_dies(url):
        with connect(url) as client:
            while True:
                # As a sensor does, try again what got no answer. What got one is never sent again.
                with choosing:
                    number = in_doubt.pop() if in_doubt else next(numbers)
                try:
                    owner.via(client).send("city", batch(number))
                except httpx.TransportError:
                    return number
                acknowledged.add(number)

    def shown():
        return owner.get("/feeds/city/overview")["points"]

    def live_and_die(batches):
        goal, shown_before = len(acknowledged) + batches, shown()
        with ThreadPoolExecutor(SENDERS) as crowd, serving(tmp_path / "log", location) as server:
            senders = [crowd.submit(send_until_it_dies, server.url) for _ in range(SENDERS)]
            # The worker is at work too, and dies with the server.
            eventually(lambda: len(acknowledged) > goal and shown() > shown_before)
        in_doubt.extend(sender.result() for sender in senders)

    for batches in (10, 45, 23, 70):
        live_and_die(batches)
    platform.settle()
    assert acknowledged <= batches_in(owner) <= acknowledged | set(in_doubt)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process")
def test_a_full_disk_gives_503_and_then_all_goes_on(sqlite_location, tmp_path):
    with (
        sqlite_location.open() as db,
        serving(tmp_path / "log", sqlite_location, "--workers", 0) as server,
        connect(server.url) as client,
    ):
        platform = Platform(db, client)
        owner, token = owner_and_token(platform)
        # The kernel now refuses to let the server's files grow.
        _, hard = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        room = max(path.stat().st_size for path in sqlite_location.folder.iterdir()) + 500_000
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, hard))
        statuses = {number: owner.offer("city", batch(number)).status_code for number in range(40)}
        assert set(statuses.values()) == {200, 503}
        assert ways_in(owner, token) == [503] * 3
        assert owner.status("GET", "/feeds/city/cells") == 200

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
        assert ways_in(owner, token) == [200] * 3
        platform.settle()
        assert batches_in(owner) == {number for number, status in statuses.items() if status == 200}
    assert "Answering 503" in server.log.read_text()
    assert token not in server.log.read_text()


@pytest.mark.usefixtures("postgres")
def test_a_database_that_is_away_gives_503_even_before_anyone_is_known(tmp_path):
    with (
        Postgres() as own,
        Location(tmp_path, own.new_database()).open() as db,
        in_process(db, rate=2) as platform,
    ):
        owner, token = owner_and_token(platform)
        owner.send("city", batch(0))
        own.stop()
        assert ways_in(owner, token) == ways_in(Caller(platform.client, "wrong"), "wrong") == [503] * 3
        login = platform.stranger.ask("POST", "/login", {"name": "owner", "password": "anything"})
        for reply in (platform.client.get("/healthz"), owner.ask("GET", "/feeds/city/points"), login):
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
            assert str(own.port) not in reply.text
        own.start()
        assert ways_in(owner, token) == [200] * 3
        owner.send("city", batch(1))
        platform.settle()
        assert batches_in(owner) == {0, 1}


def refused_and_then_taken(platform, outage):
    owner, token = owner_and_token(platform)
    owner.send("city", batch(0))
    with outage:
        assert [owner.offer("city", batch(1)).status_code, *ways_in(owner, token)] == [503] * 4
    assert ways_in(owner, token) == [200] * 3
    owner.send("city", batch(2))
    platform.settle()
    assert batches_in(owner) == {0, 2}


def test_a_full_disk_under_postgresql_gives_503(postgres, tmp_path):
    """A test cannot fill a disk, so PostgreSQL is made to raise that error, and only at the commit."""

    @contextmanager
    def full_disk(db):
        with db.write() as connection:
            connection.exec_driver_sql("""
                CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON submissions INITIALLY DEFERRED
                    FOR EACH ROW EXECUTE FUNCTION no_room()""")
        yield
        with db.write() as connection:
            connection.exec_driver_sql("DROP FUNCTION no_room CASCADE")

    with Location(tmp_path, postgres.new_database()).open() as db, in_process(db) as platform:
        refused_and_then_taken(platform, full_disk(db))


def test_an_sqlite_file_that_another_program_holds_gives_503(sqlite_location, monkeypatch):
    @contextmanager
    def held(db):
        with closing(sqlite3.connect(db.url.database)) as other, monkeypatch.context() as hurry:
            hurry.setattr(connections, "PATIENCE", 0.05)
            other.execute("BEGIN EXCLUSIVE")
            yield

    with sqlite_location.open() as db, in_process(db) as platform:
        refused_and_then_taken(platform, held(db))


def test_several_servers_and_workers_share_one_database(platform, owner, location, tmp_path):
    with ExitStack() as running:
        twins = running.enter_context(serving(tmp_path / "twins", location, "--processes", 2))
        single = running.enter_context(serving(tmp_path / "single", location, "--workers", 0))
        worker = running.enter_context(Command(tmp_path / "worker", "worker", *location.arguments))
        callers = [
            owner.via(running.enter_context(connect(each.url, headers={"Connection": "close"})))
            for each in (twins, single)
        ]
        worker.said("Processing")
        with callers[1].stream("city") as (_, events):
            callers[0].send("city", batch(0))
            assert len(next(events)["points"]) == BATCH
        with ThreadPoolExecutor(SENDERS) as crowd:
            list(crowd.map(lambda at: callers[at % 2].send("city", batch(at // 2)), range(120)))
        eventually(lambda: not progress(platform.db)["waiting"])
        assert batches_in(callers[0]) == set(range(60))

        worker.process.terminate()
        single.process.terminate()
        assert (worker.process.wait(PATIENCE), single.process.wait(PATIENCE)) == (0, 0)
        with callers[0].stream("city") as (_, events):
            # The children of a killed parent end their streams in good order, and free the port.
            os.kill(twins.process.pid, signal.SIGKILL)
            assert list(events) == []
        eventually(lambda: is_gone(callers[0]))
    assert [each.log.name for each in (twins, single, worker) if "Traceback" in each.log.read_text()] == []


def is_gone(caller):
    try:
        caller.get("/me")
    except httpx.TransportError as fault:
        return isinstance(fault, httpx.ConnectError)
    return False
