"""Storing submissions durably. Those that arrive together share a transaction, and its wait for the disk."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.connections import Database, insert_rows
from trailwise.sensing.database.groups import Grouped
from trailwise.sensing.database.schema import arrivals, retired_users, submissions
from trailwise.sensing.raw.submissions import Submission

_DIGEST, _USER, _AUTHOR = 0, 1, 2
_LOCK = sa.select(arrivals.c.last).with_for_update()
_ADVANCE = arrivals.update().values(last=sa.bindparam("id_"))
_KNOWN = sa.select(submissions.c.digest).where(submissions.c.digest.in_(sa.bindparam("digests")))
_RETIRED = sa.select(retired_users).where(retired_users.c.id.in_(sa.bindparam("users")))


class Intake(Grouped[list[Any]]):
    """The way into the raw store. A process needs one, and any number of processes may have theirs."""

    def __init__(self, db: Database) -> None:
        self._db = db
        super().__init__()

    def submit(self, submission: Submission) -> Future[str]:
        """The future gives a receipt once the submission is on disk. A resend gets the same receipt."""
        return self._add(submission.row(), len(submission.content))

    def store(self, submission: Submission) -> str:
        return self.submit(submission).result()

    def _do(self, jobs: list[list[Any]]) -> list[str]:
        with self._db.write(is_edit=False) as connection:
            append(connection, jobs)
        return [row[_DIGEST].hex() for row in jobs]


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
    successors: dict[int, int | None] = dict(connection.execute(_RETIRED, {"users": list(users)}).all())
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
