"""Workers that are killed, plug-ins, and rebuilds under readers."""

import os
import signal
import subprocess
import sys
import time

import pytest
import sqlalchemy as sa
from campaign_data import TOWN, everything, packet, points, send, store, submission

from trailwise.errors import InputError
from trailwise.sensing import queries as q
from trailwise.sensing.database.schema import chunks, contents, generations
from trailwise.sensing.processors import Chain
from trailwise.sensing.processors.everyaware import Generic
from trailwise.sensing.views import Worker, catch_up, progress, worker, worker_process

PLUG_IN = """
import os, pathlib
from trailwise.sensing import Point, Processor

class Pulse(Processor):
    name = "pulse"

    def records(self, submission):
        if os.path.exists(mine := submission.attributes.get("mine", "")):
            os.remove(mine)
            os._exit(9)
        return submission.content.decode().splitlines()

    def point(self, record, submission):
        time, beats = record.split()
        return Point(time, {"pulse": float(beats)}, units={"pulse": "1/min"})
"""

DYING = """
import os, signal, sys
from trailwise.sensing.database import open_database
from trailwise.sensing.views import catch_up, updates, worker

worker.MOST_SUBMISSIONS, save, steps = 4, updates.Update.save, []

def save_and_die(update, connection):
    save(update, connection)
    steps.append(update)
    if len(steps) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

updates.Update.save = save_and_die
catch_up(open_database(*sys.argv[1:]))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with an entry point on the path, here and in child processes."""

    def install(target="pulse_plug_in:Pulse"):
        info = tmp_path / "site" / "pulse-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: pulse\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[trailwise.processors]\npulse = {target}\n")
        (info.parent / "pulse_plug_in.py").write_text(PLUG_IN)
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)

    return install


def test_a_plug_in_reads_what_came_before_it_and_a_dead_worker_is_restarted(db, location, install, tmp_path):
    (mine := tmp_path / "mine").touch()
    send(db, b"1000 61\noops\n2000 64", kind="pulse", attributes={"mine": str(mine)})
    assert "No processor reads 'pulse'" in q.failures(db, q.Selection(TOWN))["failures"][0]["reason"]
    install()
    deadline = time.monotonic() + 120
    with worker_process(location.folder, location.url):
        while not points(db) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert [point["channels"] for point in points(db)] == [{"pulse": 61}, {"pulse": 64}]
    assert not mine.exists()
    (failure,) = q.failures(db, q.Selection(TOWN))["failures"]
    assert (failure["processor"], failure["record"], failure["reason"][:10]) == ("pulse", 1, "ValueError")


def test_a_plug_in_that_cannot_be_loaded_is_named(install):
    install("pulse_plug_in:Absent")
    with pytest.raises(InputError, match="pulse_plug_in:Absent cannot be loaded"):
        Chain()


def test_a_worker_that_is_killed_before_its_commit_loses_and_doubles_nothing(db, location):
    store(
        db, *(submission([*(packet(50 * turn + k, noise=k) for k in range(50)), None]) for turn in range(22))
    )
    command = [sys.executable, "-c", DYING, location.folder, *filter(None, [location.url])]
    for done in (8, 16):
        assert subprocess.run(command).returncode == -signal.SIGKILL
        assert (len(points(db)), progress(db)["waiting"]) == (50 * done, 22 - done)
    catch_up(db)
    shown = everything(db)
    assert len(shown["points"]) == shown["sessions"]["sessions"][0]["count"] == 1100
    assert len(shown["failures"]["failures"]) == 22


class Doubling(Generic):
    version = 2

    def point(self, record, submission):
        point = super().point(record, submission)
        point.channels = {"heat": point.channels["heat"] * 2}
        return point


def test_readers_see_the_old_views_whole_until_the_new_are(db, monkeypatch):
    monkeypatch.setattr(worker, "MOST_SUBMISSIONS", 3)
    store(db, *(submission([packet(k, heat=1)]) for k in range(10)))
    old, new = Worker(db), Worker(db, Chain([Doubling()]))
    catch_up(db)
    ids = [point["id"] for point in points(db)]
    new.adopt()
    assert progress(db)["rebuilding"]

    seen = []
    for turn in range(8):
        store(db, submission([packet(100 + turn, heat=1)]))
        assert not old.step()
        assert new.step()
        found = points(db)
        assert len(found) == 11 + turn
        assert [point["id"] for point in found[:10]] == ids
        seen.append(sum(point["channels"]["heat"] for point in found[:10]))
    assert seen == [10] * 4 + [20] * 4

    assert progress(db) == {"waiting": 0, "rebuilding": False, "processors": {"generic": 2}}
    with db.read() as connection:
        assert len(connection.execute(generations.select()).all()) == 1
        assert set(connection.scalars(sa.select(contents.c.id))) == set(
            connection.scalars(sa.select(chunks.c.id))
        )


def test_going_back_to_the_old_processors_ends_a_rebuild(db):
    send(db, [packet(heat=1)])
    Worker(db, Chain([Doubling()])).adopt()
    catch_up(db)
    assert (points(db)[0]["channels"], progress(db)["rebuilding"]) == ({"heat": 1}, False)
