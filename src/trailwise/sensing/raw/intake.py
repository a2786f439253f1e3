"""Storing submissions durably. Those that arrive together share a transaction, and its wait for the disk."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Self

import sqlalchemy as sa

from trailwise.sensing.database.connections import Database, Unavailable, insert_rows
from trailwise.sensing.database.schema import arrivals, retired_users, submissions
from trailwise.sensing.raw.submissions import Submission

MOST_WAITING_BYTES = 256 << 20

_MOST_AT_ONCE = 2000
_DIGEST, _USER, _AUTHOR = 0, 1, 2
_LOCK = sa.select(arrivals.c.last).with_for_update()
_ADVANCE = arrivals.update().values(last=sa.bindparam("id_"))
_KNOWN = sa.select(submissions.c.digest).where(submissions.c.digest.in_(sa.bindparam("digests")))
_RETIRED = sa.select(retired_users).where(retired_users.c.id.in_(sa.bindparam("users")))


class Intake:
    """The way into the raw store. A process needs one, and any number of processes may have theirs."""

    def __init__(self, db: Database) -> None:
        self._db, self._changed = db, threading.Condition()
        self._waiting: list[tuple[list[Any], Future[str]]] = []
        self._bytes, self._is_closed = 0, False
        self._thread = threading.Thread(target=self._run, name="intake", daemon=True)
        self._thread.start()

    def submit(self, submission: Submission) -> Future[str]:
        """The future gives a receipt once the submission is on disk. A resend gets the same receipt."""
        row = submission.row()
        future: Future[str] = Future()
        future.set_running_or_notify_cancel()
        with self._changed:
            if self._is_closed or self._bytes > MOST_WAITING_BYTES:
                future.set_exception(Unavailable("The server cannot take more data now. Try again later."))
            else:
                self._waiting.append((row, future))
                self._bytes += _weight(row)
                self._changed.notify()
        return future

    def store(self, submission: Submission) -> str:
        return self.submit(submission).result()

    def close(self) -> None:
        """Store what is waiting, and stop."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                group, self._waiting = self._waiting[:_MOST_AT_ONCE], self._waiting[_MOST_AT_ONCE:]
                self._bytes -= sum(_weight(row) for row, _ in group)
            if not group:
                return
            self._commit(group)

    def _commit(self, group: list[tuple[list[Any], Future[str]]]) -> None:
        try:
            with self._db.write() as connection:
                append(connection, [row for row, _ in group])
        except Exception as fault:
            if isinstance(fault, Unavailable) or len(group) == 1:
                for _, future in group:
                    future.set_exception(fault)
            else:
                for one in group:  # A row that the database refuses must not take the others with it.
                    self._commit([one])
        else:
            for row, future in group:
                future.set_result(row[_DIGEST].hex())


def lock_arrivals(connection: sa.Connection) -> int:
    """Keep others from adding submissions until the transaction ends. Gives the last id."""
    return int(connection.execute(_LOCK).scalar_one())


def append(connection: sa.Connection, rows: Sequence[list[Any]]) -> int:
    """Add the rows that are new, and give the last id.

    Ids are given under a lock that lasts until the commit. So whoever sees an id sees all lower ones, and a
    cursor misses nothing. A PostgreSQL sequence would not promise that.
    """
    last = lock_arrivals(connection)
    known = set(connection.scalars(_KNOWN, {"digests": [row[_DIGEST] for row in rows]}))
    users = {user for row in rows for user in (row[_USER], row[_AUTHOR]) if user}
    successors = dict(connection.execute(_RETIRED, {"users": list(users)}).all())
    new = []
    for row in rows:
        digest, user, author, *rest = row
        if digest in known or any(successors.get(each, each) is None for each in (user, author) if each):
            continue
        known.add(digest)
        last = max(last + 1, time.time_ns() // 1000)
        new.append((last, digest, successors.get(user, user), successors.get(author, author), *rest))
    if new:
        insert_rows(connection, submissions, new)
        connection.execute(_ADVANCE, {"id_": last})
    return last


def _weight(row: list[Any]) -> int:
    return len(row[-1]) + 2000
