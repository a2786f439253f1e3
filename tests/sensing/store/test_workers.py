"""Workers that are killed, and rebuilds under readers."""

import signal
import subprocess
import sys
import threading
from unittest.mock import patch

import sqlalchemy as sa
from campaign_data import BOB, TOWN, everything, packet, points, send, store, submission

from trailwise.sensing.database import backup, open_database, restore
from trailwise.sensing.database.schema import chunks, contents, generations
from trailwise.sensing.ownership import erase
from trailwise.sensing.processors import Chain
from trailwise.sensing.processors.everyaware import Generic
from trailwise.sensing.views import Worker, catch_up, extend, extending, progress, rebuild, worker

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


def test_a_rebuild_that_is_killed_during_intake_shows_no_gap_and_is_finished_from_a_backup(
    db, location, tmp_path
):
    store(db, *(submission([packet(turn, noise=50)]) for turn in range(20)))
    catch_up(db)
    extend(db, TOWN, BOB, point=points(db)[0]["id"], offsets={"noise": 5}, tags=["late"])
    rebuild(db)
    command = [sys.executable, "-c", DYING, location.folder, *filter(None, [location.url])]
    for turn in (20, 21):
        store(db, submission([packet(turn, noise=50)]))
        assert subprocess.run(command).returncode == -signal.SIGKILL
        assert progress(db)["rebuilding"]
        assert [point["channels"]["noise"] for point in points(db)] == [55] + [50] * turn
    shown = everything(db)
    backup(db, tmp_path / "saved")
    restore(tmp_path / "saved", tmp_path / "restored")
    with open_database(tmp_path / "restored") as restored:
        for each in (db, restored):
            catch_up(each)
            assert (everything(each), progress(each)["rebuilding"]) == (shown, False)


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


def test_going_back_to_the_old_processors_leaves_nothing_of_the_new(db, monkeypatch):
    monkeypatch.setattr(worker, "MOST_SUBMISSIONS", 1)
    send(db, [packet(heat=1)])
    (new := Worker(db, Chain([Doubling()]))).adopt()
    store(db, submission([packet(1, heat=1)]))
    new.step()
    assert [point["channels"]["heat"] for point in points(db)] == [1, 2]
    catch_up(db)
    assert ([point["channels"]["heat"] for point in points(db)], progress(db)["rebuilding"]) == (
        [1, 1],
        False,
    )


def test_a_worker_with_other_processors_says_that_it_stands_by(db, caplog):
    catch_up(db, Chain([Doubling()]))
    store(db, submission([packet(heat=1)]))
    stop = threading.Event()
    stop.wait = lambda _: stop.set()
    Worker(db, adopts=False).run(stop)
    assert "lacks the campaign's processors" in caplog.text
    assert points(db) == []


def test_an_erasure_by_a_process_without_the_processors_loses_no_point(db):
    class Other(Generic):
        name = "other"

    chain = Chain([Other()])
    store(db, submission([packet(heat=1)], kind="other"))
    catch_up(db, chain)
    with patch.object(extending, "Worker", lambda db: Worker(db, chain)):
        extend(db, TOWN, BOB, point=points(db)[0]["id"], tags=["hot"])
    erase(db, BOB)
    catch_up(db, chain)
    assert [(point["channels"], point["tags"]) for point in points(db)] == [({"heat": 1}, [])]
