import io
import json
import random
import struct
import subprocess
import sys
import zipfile

import pytest
import sqlalchemy as sa
from campaign_data import (
    ADA,
    BOB,
    CY,
    MINUTE,
    PARK,
    TOWN,
    add_people,
    assert_rebuilds_alike,
    everything,
    packet,
    points,
    send,
    store,
    submission,
)

from trailwise.sensing import queries as q
from trailwise.sensing.database import metadata, wiping
from trailwise.sensing.ownership import claim, drop_feed, erase, export_user
from trailwise.sensing.processors import Chain
from trailwise.sensing.views import Worker, catch_up, extend, rebuild, worker

LAT = 12.3456789


@pytest.mark.parametrize(("source", "counts"), [("box", [4]), ("phone", [2, 3])])
def test_claiming(db, source, counts):
    send(db, [packet(k, noise=50) for k in (0, 1, 2)])
    send(db, [packet(k, noise=50) for k in (2, 3)], user=CY, source=source)
    last = points(db)[-1]["id"]
    extend(db, TOWN, CY, point=last, tags=["mine"])
    assert claim(db, CY, ADA) == 2
    send(db, [packet(3, noise=50), None], user=CY, source=source)  # It was on its way.

    assert {point["user"] for point in points(db)} == {"ada"}
    assert [each["count"] for each in q.sessions(db, q.Selection(TOWN, ADA))["sessions"]] == counts
    assert [each["author"] for each in q.point(db, TOWN, last)["history"]] == ["ada"]
    assert q.failures(db, q.Selection(TOWN))["failures"][0]["user"] == "ada"
    assert_rebuilds_alike(db)


def test_a_correction_outlasts_a_claim_that_makes_its_point_a_repeat(db):
    send(db, [packet(noise=50)])
    send(db, [packet(noise=50)], user=CY)
    extend(db, TOWN, CY, point=points(db, user=CY)[0]["id"], values={"noise": 40})
    claim(db, CY, ADA)
    assert [point["channels"] for point in points(db)] == [{"noise": 40}]
    assert_rebuilds_alike(db)


@pytest.mark.parametrize("seed", range(2))
def test_a_claim_and_an_erasure_give_what_a_rebuild_gives(db, seed, monkeypatch):
    def amid_a_rebuild(change, *users):
        rebuild(db)
        with monkeypatch.context() as patch:
            patch.setattr(worker, "MOST_SUBMISSIONS", 12)
            Worker(db).step()
            store(db, submission([packet(noise=70 + len(users))], user=users[0]))
            change(db, *users)
        meanwhile = everything(db)
        catch_up(db)
        assert everything(db) == meanwhile
        assert_rebuilds_alike(db)

    rng = random.Random(seed)
    for _ in range(16):
        records = [packet(20 * MINUTE * at, noise=rng.choice([50, 60])) for at in rng.sample(range(12), 3)]
        user, feeds = rng.choice([ADA, CY]), rng.choice([[TOWN], [PARK], [TOWN, PARK]])
        send(db, [*records, None], user=user, feeds=feeds, source=rng.choice(["box", "box", f"of {user}"]))
        target = {rng.choice(["point", "session"]): rng.choice(points(db, feeds[0]))["id"]}
        extend(db, feeds[0], rng.choice([ADA, BOB]), **target, offsets={"noise": 1})
    amid_a_rebuild(claim, CY, ADA)
    amid_a_rebuild(erase, BOB)


def test_a_claim_reads_again_only_the_tracks_that_it_joins(db, monkeypatch):
    for described in ({"user": CY}, {}, {"source": "watch"}, {"feeds": [PARK]}):
        send(db, [packet(noise=50)], **described)
    seen, read = [], Chain.read
    monkeypatch.setattr(Chain, "read", lambda chain, sent: seen.append(sent) or read(chain, sent))
    claim(db, CY, ADA)
    assert [(each.source, each.feeds) for each in seen] == [("box", (TOWN,))] * 2


def test_an_erased_user_is_not_served_from_memory(db, location):
    before = mingle(db)
    assert "hidden" in repr(everything(db))
    # The caches of this process are full, and learn nothing of what another does.
    erasing = "from trailwise.sensing import database, ownership; import sys\n"
    erasing += f"ownership.erase(database.open_database(*sys.argv[1:]), {BOB})"
    subprocess.run(
        [sys.executable, "-c", erasing, location.folder, *filter(None, [location.url])], check=True
    )
    assert everything(db) == before


def mingle(db):
    """Bob sends, and he and Ada extend each other's points. Gives what the feed showed before him."""
    send(db, [packet(k, noise=50) for k in range(200)])
    before = everything(db)
    for turn in range(12):
        records = [
            packet(turn * 300 + k, LAT, noise=90, tags="hidden-tag", note="hidden-note") for k in range(300)
        ]
        send(db, [*records, "hidden-record"], user=BOB, feeds=[TOWN, PARK], source="hidden-source")
    extend(db, TOWN, BOB, session=points(db, user=ADA)[0]["id"], offsets={"noise": 9}, tags=["hidden-too"])
    extend(db, TOWN, ADA, point=points(db, user=BOB)[0]["id"], note="hidden-remark")
    return before


def test_erasing_leaves_the_feed_as_if_the_user_had_never_come(db):
    before = mingle(db)
    rebuild(db)
    Worker(db).step()  # An old generation is now waiting to be discarded.
    store(db, submission([packet(noise=1)], user=BOB))
    erase(db, BOB)
    send(db, [packet(noise=2)], user=BOB)  # It was on its way.
    assert everything(db) == before
    assert points(db, PARK) == []
    assert_rebuilds_alike(db)
    with db.read() as connection:
        for table in metadata.sorted_tables:
            assert "hidden" not in repr([tuple(row) for row in connection.execute(table.select())])
        counts = [
            connection.scalar(sa.text(f"SELECT count(*) FROM {name}")) for name in ("contents", "aggregates")
        ]
    assert counts == [1, 1]


def test_erasing_takes_the_bytes_out_of_sqlites_files(sqlite_location):
    def traces():
        content = b"".join(path.read_bytes() for path in sqlite_location.folder.iterdir())
        return [
            each in content
            for each in (b"hidden", str(LAT).encode(), struct.pack("<d", LAT), struct.pack(">d", LAT))
        ]

    with sqlite_location.open() as db:
        add_people(db)
        mingle(db)
        assert all(traces())
        erase(db, BOB)
        assert not any(traces())


@pytest.mark.parametrize("is_large", [False, True])
def test_rows_that_sqlite_has_moved_leave_no_copy(sqlite_location, monkeypatch, is_large):
    monkeypatch.setattr(wiping, "LARGEST_AT_ONCE", 0 if is_large else wiping.LARGEST_AT_ONCE)
    rng = random.Random(0)
    with sqlite_location.open() as db:
        senders = rng.choices(range(1, 13), k=2400)
        store(
            db, *(submission([k, "hidden" * rng.randrange(60) * (u < 12)], u) for k, u in enumerate(senders))
        )
        for user in range(1, 12):
            erase(db, user)
        wiping.wipe_if_due(db)
        assert (sqlite_location.folder / "sensing.sqlite.to-wipe").exists() == is_large
        monkeypatch.setattr(wiping, "DAY", -1)
        wiping.wipe_if_due(db)
        assert not any(b"hidden" in path.read_bytes() for path in sqlite_location.folder.iterdir())


def test_erasing_is_all_or_nothing(db):
    send(db, [packet(noise=50)])
    with pytest.raises(ZeroDivisionError):
        erase(db, ADA, also=lambda _: 1 / 0)
    send(db, [packet(1, noise=50)])
    assert len(points(db)) == 2


def test_a_dropped_feed_stays_empty_and_its_raw_data_stays(db):
    send(db, [packet(noise=50)], feeds=[TOWN, PARK])
    drop_feed(db, PARK)
    assert_rebuilds_alike(db)
    assert (len(points(db)), points(db, PARK)) == (1, [])


def test_a_users_export_has_their_own_data_alone(db):
    content = json.dumps([packet(noise=50)], indent=3).encode()
    send(db, content, attributes={"meta.x": "y"})
    send(db, [packet(noise=99)], user=BOB)
    with zipfile.ZipFile(io.BytesIO(b"".join(export_user(db, ADA, {"account.json": b"{}"})))) as archive:
        account, sent, attributes, table = map(archive.read, archive.namelist())
        assert archive.namelist()[-1] == "points/town.csv"
    assert (account, sent) == (b"{}", content)
    assert json.loads(attributes)["attributes"] == {"meta.x": "y"}
    assert [line.split(b",")[-1] for line in table.splitlines()] == [b"noise", b"50.0"]
