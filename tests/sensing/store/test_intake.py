"""The raw store, and what counts as the same point."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from campaign_data import ADA, BOB, PARK, START, TOWN, everything, packet, points, send, store, submission
from databases import Postgres

from trailwise.errors import InputError
from trailwise.sensing import queries as q
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.users import add_user
from trailwise.sensing.database import Checks, Unavailable, batching, open_database
from trailwise.sensing.database.schema import chunks, submissions
from trailwise.sensing.raw import Intake, Submission, intake
from trailwise.sensing.views import Worker, catch_up, extend, progress, updates


def raw(db):
    with db.read() as connection:
        return [Submission.of_row(row) for row in connection.execute(submissions.select().order_by("id"))]


def test_any_content_is_kept_unchanged(db):
    sent = submission(
        bytes(range(256)), feeds=(TOWN, PARK), kind="video", format="x/y", attributes={"meta.a": "\0é"}
    )
    store(db, sent)
    assert raw(db) == [sent]
    catch_up(db)
    (failure,) = q.failures(db, q.Selection(PARK))["failures"]
    assert (failure["user"], failure["record"], failure["processor"]) == ("ada", None, None)


def test_a_resend_is_stored_once_and_looks_the_same(db):
    batch = submission([packet(k, heat=k) for k in range(100)])
    assert len({*store(db, batch, batch), *store(db, batch)}) == len(raw(db)) == 1


def test_the_same_fix_counts_once_however_it_is_spelled(db):
    send(db, [packet(heat=0.0), packet(heat=-0.0), packet(1, heat=2)])
    send(db, [packet(k, lat="49.780", heat=str(2 * k)) for k in range(10)])
    assert [point["channels"]["heat"] for point in points(db)] == list(range(0, 20, 2))


def test_different_readings_at_one_instant_are_all_kept(db):
    different = [
        {"heat": 1},
        {"heat": 2},
        {"cold": 1},
        {"heat": "a"},
        {"heat": "b"},
        {"heat": 1, "tags": "x"},
    ]
    different += [{"heat": 1, "cold": 2}, {"heat": 2, "cold": 1}, {"heat": 1, "lat": 1}]
    send(db, [packet(**fields) for fields in different])
    assert len(points(db, limit=2)) == len(different)


def test_one_sender_cannot_suppress_another(db):
    senders = [{"user": BOB}, {"user": None}, {"user": ADA}, {"user": ADA, "source": "other"}]
    assert len({send(db, [packet(heat=1)], **each) for each in senders}) == 4
    assert [point["user"] for point in points(db)] == ["bob", None, "ada", "ada"]


def test_a_bad_record_blocks_nothing(db):
    store(db, submission(b"{"), submission([packet(k, heat=k if k != 7 else "NaN") for k in range(100)]))
    catch_up(db)
    assert len(points(db)) == 99
    failures = q.failures(db, q.Selection(TOWN))["failures"]
    assert [(each["record"], each["processor"]) for each in failures] == [(7, "generic"), (None, "generic")]
    assert progress(db)["waiting"] == 0


def test_a_feed_shows_nothing_of_another(db):
    send(db, [packet(noise=50)], feeds=[TOWN, PARK])
    (shared,) = points(db)
    assert points(db, PARK) == [shared]
    before, cursor = everything(db), q.follow(db, q.Selection(TOWN))["next"]
    send(db, [packet(1, noise=90, tags="secret"), None], feeds=[PARK])
    extend(db, PARK, BOB, point=shared["id"], tags=["secret"])
    assert everything(db) == before
    assert q.point(db, TOWN, shared["id"])["history"] == []
    assert q.follow(db, q.Selection(TOWN), cursor) == {"points": [], "next": cursor}
    for id in (points(db, PARK)[1]["id"], "1-1", "9" * 30, "é"):
        for query in (q.point, q.session):
            with pytest.raises(Missing, match=r"^This feed has no such \w+\.$"):
                query(db, TOWN, id)


def test_following_gives_late_points_by_arrival(db):
    town = q.Selection(TOWN)
    send(db, [packet(50, heat=0)])
    start = q.follow(db, town)
    send(db, [packet(9, heat=1), packet(50, heat=0)])
    send(db, [packet(3, heat=2)], user=BOB)
    page = q.follow(db, town, start["next"])
    assert [point["channels"]["heat"] for point in start["points"] + page["points"]] == [1, 2]
    assert q.follow(db, town, start["next"], limit=1)["points"] == page["points"][1:]
    assert q.follow(db, town, page["next"])["points"] == []
    with pytest.raises(InputError, match="cursor"):
        q.points(db, town, cursor="1 OR 1")


def test_single_fixes_end_up_in_few_chunks(db):
    for k in range(30):
        send(db, [packet(k, heat=k)])
    with db.read() as connection:
        assert len(connection.execute(chunks.select()).all()) < 8
    assert len(points(db)) == 30


def test_several_intakes_and_workers_miss_nothing(db, location):
    stop = threading.Event()

    def work():
        with location.open() as own:
            Worker(own).run(stop)

    def phone(number):
        with location.open() as own, Intake(own) as way:
            for k in range(40):
                way.store(submission([packet(k, heat=number // 2)]))

    with ThreadPoolExecutor(6) as pool:
        workers = [pool.submit(work) for _ in range(2)]
        try:
            list(pool.map(phone, range(4)))
        finally:
            stop.set()
    assert [worker.result() for worker in workers] == [None, None]
    catch_up(db)
    assert len(raw(db)) == len(points(db)) == q.sessions(db, q.Selection(TOWN))["sessions"][0]["count"] == 80


def test_a_refused_row_does_not_take_its_group_along(db):
    with Intake(db) as way:
        with db.write() as connection:
            intake.lock_arrivals(connection)
            futures = [way.submit(submission([k])) for k in range(5)]
            futures.append(way.submit(submission([9], user=2**70)))
        assert [future.exception() is None for future in futures] == [True] * 5 + [False]


def test_an_event_loops_senders_get_their_own_receipts_even_if_one_gives_up(db):
    sent = [submission([packet(k, heat=k)]) for k in range(200)]

    async def send_all(intake):
        waiting = [asyncio.create_task(intake.take(each)) for each in sent]
        await asyncio.sleep(0)
        waiting[0].cancel()
        return await asyncio.gather(*waiting[1:])

    with Intake(db) as intake:
        receipts = asyncio.run(send_all(intake))
    catch_up(db)
    assert len(points(db)) == 200
    assert receipts == store(db, *sent[1:])


def test_overload_is_refused_at_once(db, monkeypatch):
    monkeypatch.setattr(batching, "MOST_WAITING_BYTES", 10_000)
    with Intake(db) as way, db.write() as connection:
        intake.lock_arrivals(connection)
        futures = [way.submit(submission([k])) for k in range(20)]
        # Five fit into the queue, and at some moment the thread takes up to five more and gets stuck.
        refused = [future.exception() for future in futures if future.done()]
        assert 10 <= len(refused) <= 15
        assert all(isinstance(each, Unavailable) for each in refused)
    assert len(raw(db)) == 20 - len(refused)


def test_an_answer_is_reused_until_any_process_makes_an_edit(db, location):
    asked = []

    def count_users(connection):
        asked.append(connection.scalar(sa.text("SELECT count(*) FROM users")))
        return asked[-1]

    def refuse(_):
        raise InputError("No.")

    with Checks(db) as checks, location.open() as other:

        def ask(*question):
            return asyncio.run(checks.ask(*question))

        with pytest.raises(InputError):
            ask(refuse, "users")
        assert ask(count_users, "users") == 3
        store(other, submission([packet(heat=1)]))
        assert ask(count_users, "users") == 3
        add_user(other, "dee")
        assert ask(count_users, "users") == ask(count_users) == 4
    assert asked == [3, 4, 4]


def test_a_full_disk_is_unavailable_and_passes(sqlite_location):
    def limit(connection, _):
        connection.execute("PRAGMA max_page_count = 1")

    large = submission(bytes(1 << 20))
    with sqlite_location.open() as db:
        db.engine.dispose()
        sa.event.listen(db.engine, "connect", limit)
        with pytest.raises(Unavailable) as caught:
            store(db, large)
        assert caught.value.__cause__.sqlite_errorcode == sqlite3.SQLITE_FULL
        sa.event.remove(db.engine, "connect", limit)
        db.engine.dispose()
        assert raw(db) == []
        store(db, large)
        assert len(raw(db)) == 1


@pytest.mark.usefixtures("postgres")
def test_a_database_that_is_away_is_unavailable_until_it_is_back():
    with Postgres() as server, open_database(url=(url := server.new_database())) as db, Intake(db) as way:
        way.store(submission([packet(heat=1)]))
        server.stop()
        for call in (lambda: way.store(submission([2])), lambda: points(db), lambda: open_database(url=url)):
            with pytest.raises(Unavailable):
                call()
        server.start()
        way.store(submission([packet(heat=3)]))
        assert len(raw(db)) == 2


def test_commits_wait_for_the_disk_even_if_the_server_is_set_otherwise(location):
    lax = location.url and f"{location.url}?options=-csynchronous_commit%3Doff"
    with open_database(location.folder, lax) as db, db.write() as connection:
        setting = connection.exec_driver_sql(
            "SHOW synchronous_commit" if lax else "PRAGMA synchronous"
        ).scalar()
    assert setting == ("on" if lax else 2)


def test_new_points_cost_no_more_for_the_variety_or_the_stray_times_of_a_track(db, monkeypatch):
    send(db, [packet(k, **{f"channel {k}": 1}) for k in range(300)])
    loaded, load = [], updates.load
    monkeypatch.setattr(updates, "load", lambda c, shapes: load(c, loaded.extend(shapes) or shapes))
    send(db, [packet(-START, heat=1), packet(999, heat=1)])
    assert (loaded, len(points(db))) == ([], 302)
