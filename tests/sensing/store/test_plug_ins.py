"""Other packages' processors, and those that hang or crash."""

import os
import sys

import pytest
from campaign_data import ADA, BOB, TOWN, packet, points, send, store, submission
from waiting import eventually

from trailwise.errors import InputError
from trailwise.sensing import queries as q
from trailwise.sensing.processors import Chain, plug_ins
from trailwise.sensing.views import catch_up, progress, worker_process

PLUG_IN = """
import os, re
from trailwise.sensing import Point, Processor

def misbehave(submission):
    print("This is no answer.")
    if submission.content == b"crash":
        os._exit(9)
    if submission.content == b"hang":
        re.match("(a+)+$", "a" * 99 + "b")  # No other thread of the interpreter gets a turn.

class Pulse(Processor):
    name = "pulse"

    def records(self, submission):
        misbehave(submission)
        return submission.content.decode().splitlines()

    def point(self, record, submission):
        time, beats = record.split()
        return Point(time, {"pulse": float(beats)}, units={"pulse": "1/min"})

class Nosy(Pulse):
    priority = 99

    def accepts(self, submission):
        return os._exit(9) if submission.kind == "generic" else submission.attributes["pulse"]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with an entry point on the path, here and in child processes."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    def install(target="pulse_plug_in:Pulse"):
        info = tmp_path / "site" / "pulse-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: pulse\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[trailwise.processors]\npulse = {target}\n")
        (info.parent / "pulse_plug_in.py").write_text(PLUG_IN)
        monkeypatch.syspath_prepend(info.parent)

    yield install
    plug_ins._plug_in.cache_clear()
    sys.modules.pop("pulse_plug_in", None)


def reasons(db):
    return [each["reason"] for each in q.failures(db, q.Selection(TOWN))["failures"]][::-1]


def test_a_running_worker_takes_up_a_new_plug_in_which_reads_what_came_before_it(db, location, install):
    store(db, submission(b"1000 61\noops\n2000 64", kind="pulse"))
    with worker_process(location.folder, location.url):
        eventually(lambda: reasons(db))
        assert "No processor reads 'pulse'" in reasons(db)[0]
        install()
        catch_up(db)
        store(db, submission(b"3000 70", kind="pulse"))
        eventually(lambda: len(points(db)) == 3)
    assert [point["channels"]["pulse"] for point in points(db)] == [61, 64, 70]
    (failure,) = q.failures(db, q.Selection(TOWN))["failures"]
    assert (failure["processor"], failure["record"], failure["reason"][:10]) == ("pulse", 1, "ValueError")


def test_a_hang_or_a_crash_fails_one_submission(db, install, monkeypatch):
    install()
    send(db, b"1000 61", kind="pulse")
    send(db, b"crash", kind="pulse")
    with monkeypatch.context() as hurried:
        hurried.setattr(plug_ins, "SECONDS", 0.2)
        send(db, b"hang", kind="pulse")
    store(db, submission(b"2000 64", kind="pulse"), submission([packet(heat=1)]))
    catch_up(db)
    assert [point["channels"] for point in points(db)] == [{"pulse": 61}, {"pulse": 64}, {"heat": 1}]
    crash, hang = reasons(db)
    assert ("crashed" in crash, "was stopped after" in hang, progress(db)["waiting"]) == (True, True, 0)


def test_a_plug_in_that_keeps_crashing_rests_for_that_sender(install, monkeypatch):
    install()
    monkeypatch.setattr(plug_ins, "STOPS_OF_ONE", 1)
    chain = Chain()

    def read(content, user):
        return chain.read(submission(content, user, kind="pulse"))

    assert "crashed" in read(b"crash", ADA).failures[0].reason
    assert "rests" in read(b"1000 61", ADA).failures[0].reason
    assert read(b"1000 61", BOB).blocks
    monkeypatch.setattr(plug_ins, "REST", 0)
    assert read(b"1000 61", ADA).blocks


def test_a_plug_in_that_crashes_when_asked_is_passed_over(install):
    install("pulse_plug_in:Nosy")
    chain = Chain()
    assert chain.read(submission([packet(heat=1)])).processor == "generic"
    assert chain.read(submission(b"1000 61", kind="any", attributes={"pulse": "yes"})).blocks
    assert "KeyError: 'pulse'" in chain.read(submission(b"", kind="any")).failures[0].reason


def test_a_plug_in_that_cannot_be_loaded_is_named(install):
    install("pulse_plug_in:Absent")
    with pytest.raises(InputError, match="pulse_plug_in:Absent cannot be loaded"):
        Chain()
