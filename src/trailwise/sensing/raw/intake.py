"""Storing submissions durably. Those that arrive together share a transaction, and its wait for the disk."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.batching import Batcher
from trailwise.sensing.database.connections import Database, among, insert_rows, plain_rows
from trailwise.sensing.database.schema import submissions
from trailwise.sensing.raw.submissions import Submission

_DIGEST, _USER, _AUTHOR = 0, 1, 2


class Intake(Batcher[list[Any]]):
    """The way into the raw store. A process needs one, and any number of processes may have theirs."""

    def __init__(self, db: Database) -> None:
        self._db = db
        super().__init__()

    def submit(self, submission: Submission) -> Future[str]:
        """The future gives a receipt once the submission is on disk. A resend gets the same receipt."""
        return self._add(submission.row(), len(submission.content))

    def store(self, submission: Submission) -> str:
        return self.submit(submission).result()

    async def take(self, submission: Submission) -> str:
        """`store`, for an event loop."""
        return str(await self._join(submission.row(), len(submission.content)))

    def _do(self, jobs: list[list[Any]]) -> list[str]:
        with self._db.write(is_edit=False) as connection:
            append(connection, jobs)
        return [row[_DIGEST].hex() for row in jobs]


def lock_arrivals(connection: sa.Connection) -> int:
    """Keep others from adding submissions until the transaction ends. Gives the last id."""
    locking = "" if connection.dialect.name == "sqlite" else " FOR UPDATE"
    return int(plain_rows(connection, f"SELECT last FROM arrivals{locking}")[0][0])


def append(connection: sa.Connection, rows: Sequence[list[Any]]) -> int:
    """Add the rows that are new, and give the last id.

    Ids are given under a lock that lasts until the commit. So whoever sees an id sees all lower ones, and a
    cursor misses nothing. A PostgreSQL sequence would not promise that.
    """
    last = lock_arrivals(connection)
    digests = [row[_DIGEST] for row in rows]
    known = {
        digest for (digest,) in among(connection, "SELECT digest FROM submissions WHERE digest", digests)
    }
    users = list({user for row in rows for user in (row[_USER], row[_AUTHOR]) if user})
    successors = dict(among(connection, "SELECT id, successor FROM retired_users WHERE id", users))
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
        plain_rows(connection, f"UPDATE arrivals SET last = {last:d}")
    return last
