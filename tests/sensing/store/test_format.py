"""The database is a stored format: what one release wrote, every later one opens."""

import gzip
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from campaign_data import BOB, CY, add_people, everything, packet, points, send, store, submission
from databases import Location

from trailwise.errors import InputError
from trailwise.sensing.accounts.users import add_user, find_user
from trailwise.sensing.database import (
    Database,
    Unavailable,
    backup,
    backups,
    metadata,
    open_database,
    restore,
)
from trailwise.sensing.database.opening import FILE_NAME
from trailwise.sensing.database.schema import chunks, submissions
from trailwise.sensing.ownership import erase
from trailwise.sensing.raw import Submission
from trailwise.sensing.views import catch_up, rebuild

VERSION_1 = Path(__file__).with_name("version_1")


@pytest.fixture
def empty(location, request, tmp_path):
    """A second place, where no database has been made."""
    url = location.url and request.getfixturevalue("postgres").new_database(migrated=False)
    return Location(tmp_path / "second", url)


def test_the_migrations_make_the_models(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def as_in_version_1(db):
    """The sample's export has the account under `user_id`."""
    shown = everything(db)
    table = pl.read_csv(shown["csv"].encode(), infer_schema=False).drop("user_id")
    return shown | {"csv": table.rename({"account": "user_id"}).write_csv()}


def test_version_1_opens_whole(empty, tmp_path):
    """The fixture is never written again. A later format adds a migration, and a fixture of its own."""
    (saved := tmp_path / FILE_NAME).write_bytes(
        gzip.decompress((VERSION_1 / "sensing.sqlite.gz").read_bytes())
    )
    expected = json.loads(gzip.decompress((VERSION_1 / "shown.json.gz").read_bytes()))
    if empty.url:
        restore(saved, url=empty.url)
    with open_database(tmp_path, empty.url, create=False) as db:
        assert as_in_version_1(db) == expected["town"]
        with db.read() as connection:
            rows = {
                name: len(connection.execute(metadata.tables[name].select()).all())
                for name in expected["rows"]
            }
            first = Submission.of_row(connection.execute(submissions.select().order_by("id")).first())
        assert rows == expected["rows"]
        # The hashes of keys and tracks belong to the format: with others, a resend would be doubled.
        send(db, json.loads(first.content)[:-1], user=first.user, source=first.source)
        assert as_in_version_1(db) == expected["town"]
        rebuild(db)
        catch_up(db)
        assert as_in_version_1(db) == expected["town"]


def test_a_newer_release_is_refused(db, location):
    with db.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(InputError, match="newer release"):
        location.open()


def test_processes_that_start_together_make_one_database(empty):
    with ThreadPoolExecutor(3) as pool:
        for db in pool.map(lambda _: empty.open(), range(3)):
            with db:
                assert points(db) == []


def test_a_new_file_that_another_process_holds_is_waited_for(tmp_path):
    """While another is about to write, SQLite refuses to turn a file to WAL, whatever the busy timeout."""
    path, tries = tmp_path / FILE_NAME, []

    def let_go_after_one_refusal(statement):
        if "journal_mode = WAL" in statement:
            tries.append(statement)
            if len(tries) == 2:
                other.rollback()

    def watch(connection, _):
        connection.set_trace_callback(let_go_after_one_refusal)

    with closing(sqlite3.connect(path)) as other, Database(sa.URL.create("sqlite", database=str(path))) as db:
        other.execute("BEGIN IMMEDIATE")
        sa.event.listen(db.engine, "connect", watch, insert=True)
        with db.read() as connection:
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    assert len(tries) == 2


def test_what_is_no_sensing_database_is_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("my notes " * 99)
    with pytest.raises(InputError, match="no sensing database"):
        open_database(tmp_path)
    with (other := sa.create_engine(url := f"sqlite:///{tmp_path}/other.db")).begin() as connection:
        connection.execute(sa.text("CREATE TABLE recipes (name TEXT)"))
    other.dispose()
    with pytest.raises(InputError, match="another program's"):
        open_database(url=url)
    with pytest.raises(InputError, match="must look like"):
        open_database(url="mysql://x")


def test_a_message_never_shows_the_password(postgres):
    url = postgres.new_database(migrated=False).replace("trailwise@", "nobody:hunter2@")
    with pytest.raises(Unavailable, match="does not exist") as caught:
        open_database(url=url)
    assert "hunter2" not in str(caught.value)


def test_a_backup_is_of_one_moment_and_restores_whole(db, empty, tmp_path, monkeypatch):
    send(db, [*(packet(k, noise=50, tags="a") for k in range(300)), None])
    erase(db, CY)
    store(db, submission([packet(999, noise=60)], user=BOB))
    copy_table = backups._copy_table

    def copy_while_running(source, sink, table):
        copy_table(source, sink, table)
        if table is chunks:
            send(db, [packet(5000, noise=70)])

    with monkeypatch.context() as patch:
        patch.setattr(backups, "_copy_table", copy_while_running)
        backup(db, saved := tmp_path / "saved")
    restore(saved, empty.folder, empty.url)
    with empty.open() as restored:
        catch_up(restored)
        assert points(restored) == points(db)[:-1]
        add_user(restored, "dee")
        assert find_user(restored, "dee") > CY
    with pytest.raises(InputError, match="has data already"):
        restore(saved, empty.folder, empty.url)
    with pytest.raises(InputError, match="exists already"):
        backup(db, saved)
    saved.write_bytes(saved.read_bytes()[:200_000])
    with pytest.raises(InputError, match="no sensing database"):
        restore(saved, tmp_path / "third")


def test_a_damaged_backup_or_a_database_in_use_is_not_restored(sqlite_location, tmp_path):
    with sqlite_location.open() as db:
        add_people(db)
        send(db, [packet(k, noise=k) for k in range(3000)])
        with pytest.raises(InputError, match="is no backup"):
            restore(sqlite_location.folder / FILE_NAME, tmp_path / "second")
        backup(db, saved := tmp_path / "saved")
    content = saved.read_bytes()
    saved.write_bytes(content[:-200_000] + bytes(200_000))
    with pytest.raises(InputError, match="is damaged"):
        restore(saved, tmp_path / "second")
