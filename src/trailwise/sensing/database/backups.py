"""A backup is one SQLite file, whichever database it comes from and whichever it goes into."""

import os
import shutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from trailwise.errors import InputError
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.opening import FILE_NAME, Folder, migrate, open_database
from trailwise.sensing.database.schema import (
    arrivals,
    edition,
    generations,
    metadata,
    retired_feeds,
    retired_users,
)

_BYTES_AT_ONCE = 8 << 20


def backup(db: Database, path: Folder) -> None:
    """Write all that the database holds at this moment. The server may run meanwhile."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file for the backup.")
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".backup-") as scratch:
            with open_database(scratch) as copy:
                _copy(db, copy)
            with (Path(scratch) / FILE_NAME).open("r+b") as file:
                os.fsync(file.fileno())
            (Path(scratch) / FILE_NAME).replace(path)
    except OSError as fault:
        raise InputError(f"{path} cannot be written: {fault.strerror}.") from None


def restore(path: Folder, folder: Folder | None = None, url: str | None = None) -> None:
    """Fill an empty database from a backup, wholly or not at all."""
    if not Path(path).is_file():
        raise InputError(f"There is no backup at {path}.")
    if (log := Path(f"{path}-wal")).exists() and log.stat().st_size:
        raise InputError(f"{path} is no backup: its newest data is in {log.name}. Make a backup of it first.")
    with TemporaryDirectory(prefix="trailwise-") as scratch:
        # A backup of an older release is migrated, and the user's file stays as it is.
        copy = shutil.copyfile(path, Path(scratch) / FILE_NAME)
        with Database(sa.URL.create("sqlite", database=str(copy))) as saved:
            migrate(saved, str(path), create=False)
            with open_database(folder, url) as db, db.exclusive("views"):
                try:
                    _copy(saved, db)
                except sa.exc.DatabaseError as fault:
                    raise InputError(f"{path} is damaged: {fault.orig}. Nothing was restored.") from None


def _copy(origin: Database, destination: Database) -> None:
    import_module("trailwise.sensing.accounts.tables")
    with origin.read() as source, destination.write() as sink:
        for table in metadata.sorted_tables:
            if table in (arrivals, edition, generations):
                sink.execute(table.delete())
            elif sink.execute(sa.select(sa.literal(1)).select_from(table).limit(1)).first():
                raise InputError("The database has data already. Restore into a new folder or database.")
        for table in metadata.sorted_tables:
            _copy_table(source, sink, table)
        _continue_ids(sink)


def _copy_table(source: sa.Connection, sink: sa.Connection, table: sa.Table) -> None:
    rows, size = [], 0
    for row in source.execute(sa.select(table), execution_options={"yield_per": 64}):
        rows.append(row._asdict())
        size += 200 + sum(len(value) for value in row if isinstance(value, bytes | str))
        if size > _BYTES_AT_ONCE:
            sink.execute(table.insert(), rows)
            rows, size = [], 0
    if rows:
        sink.execute(table.insert(), rows)


def _continue_ids(sink: sa.Connection) -> None:
    """New rows get ids past all that were ever given, those of erased users and deleted feeds included."""
    retired = {"users": retired_users, "feeds": retired_feeds}
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is None:
            continue
        used = [column, *([retired[table.name].c.id] if table.name in retired else [])]
        if not (last := max(sink.scalar(sa.select(sa.func.max(each))) or 0 for each in used)):
            continue
        if sink.dialect.name == "postgresql":
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            sink.execute(sa.select(sa.func.setval(sequence, last)))
        elif table.dialect_options["sqlite"]["autoincrement"]:
            sink.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
            sink.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last))
