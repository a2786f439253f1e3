"""Taking erased data out of SQLite's files.

SQLite overwrites what is deleted. But its log has earlier versions, and a row that was once moved can leave a
copy in the free part of a page. Only rewriting the file removes these, and all writers wait for that.
"""

import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from trailwise.sensing.database.connections import PATIENCE, Database, Unavailable

LARGEST_AT_ONCE = 128 << 20  # Bytes. A larger file is rewritten once for all erasures of a day.
DAY = 86_400.0

_log = logging.getLogger("trailwise.sensing")


def note_erasure(db: Database) -> None:
    """Call it before the erasure, with the lock "views". The note outlasts a crash."""
    if db.is_sqlite and not _note(db).exists():
        _note(db).touch()


def wipe(db: Database) -> None:
    """Right after an erasure. What cannot be done now is left to `wipe_if_due`."""
    if db.is_sqlite:
        _wipe(db, rewrite=Path(str(db.url.database)).stat().st_size <= LARGEST_AT_ONCE)


def wipe_if_due(db: Database) -> None:
    try:
        is_due = db.is_sqlite and time.time() - _note(db).stat().st_mtime > DAY
    except FileNotFoundError:
        return
    if is_due:
        _note(db).touch()  # If it fails, the next try is tomorrow's.
        _wipe(db, rewrite=True)


def _wipe(db: Database, rewrite: bool) -> None:
    try:
        with closing(sqlite3.connect(str(db.url.database), timeout=PATIENCE, isolation_level=None)) as file:
            if not rewrite:
                _empty_log(file)
                return
            with db.exclusive("views"):
                file.execute("VACUUM")
                if not _empty_log(file):
                    raise Unavailable("a reader still needs its log")
                _note(db).unlink(missing_ok=True)
    except (sqlite3.OperationalError, Unavailable) as fault:
        _log.warning("Traces of erased data stay in the database's file until tomorrow: %s.", fault)


def _empty_log(file: sqlite3.Connection) -> bool:
    """False if a long reader, such as a backup, still needs it. The tries are short, as writers wait."""
    file.execute("PRAGMA busy_timeout = 100")
    for _ in range(20):
        if not file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return True
        time.sleep(0.1)
    return False


def _note(db: Database) -> Path:
    return Path(f"{db.url.database}.to-wipe")
