"""The worker keeps the views up with the raw store.

Each step saves its results and its place in the raw store in one transaction. So a worker may be killed at
any moment, and each submission still counts exactly once.
"""

import logging
import threading
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.connections import Database, Unavailable, fetch_rows
from trailwise.sensing.database.schema import arrivals, generations, submissions
from trailwise.sensing.database.wiping import wipe_if_due
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.views.generations import (
    BUILDING,
    LIVE,
    OLD,
    adopt,
    current,
    discard_some,
    switch,
    wanted,
)
from trailwise.sensing.views.updates import Update

# A step is small enough for new points to show soon, and large enough to spread its fixed costs.
MOST_SUBMISSIONS = 2000
MOST_BYTES = 12 << 20
PAUSE = 0.1

_log = logging.getLogger("trailwise.sensing")


class Worker:
    """Any number may run, and they take turns. One whose processors are superseded stands by.

    One that `adopts` makes its own processors the campaign's when it starts.
    """

    def __init__(self, db: Database, chain: Chain | None = None, adopts: bool = True) -> None:
        self._db, self._chain, self._must_adopt = db, chain or Chain(), adopts
        self.is_behind = self._is_superseded = False

    def run(self, stop: threading.Event, stands_by: bool = True) -> None:
        """Until `stop`. Unless it `stands_by`, it also returns when its processors become superseded."""
        is_failing = is_waiting = False
        was_current = self._must_adopt
        while not stop.is_set():
            try:
                self.adopt()
                self.step()
                wipe_if_due(self._db)
            except Unavailable as fault:
                if not is_failing:
                    _log.warning("The worker waits for the database: %s", fault.cause)
                is_failing = True
                stop.wait(0.5)
                continue
            if self._is_superseded and was_current and not stands_by:
                return
            if self._is_superseded and not is_waiting:
                _log.warning("This worker lacks the campaign's processors. Install them, and restart it.")
            is_failing, is_waiting, was_current = False, self._is_superseded, not self._is_superseded
            # Even a busy worker leaves a gap, for those who wait for its lock.
            stop.wait(0.003 if self.is_behind else PAUSE)

    def adopt(self) -> None:
        """Once: make this worker's processors the campaign's."""
        if self._must_adopt:
            adopt(self._db, self._chain.signature)
            self._must_adopt = False

    def step(self) -> bool:
        """Do a bounded piece of work. False if there was none."""
        self.is_behind = False
        if not self._find_work():
            return False
        with self._db.exclusive("views"):
            if not (found := self._find_work()):
                return False
            self.is_behind = not self._advance(found[LIVE]) or len(found) > 1
            if BUILDING in found:
                self._advance(found[BUILDING])
            elif OLD in found:
                with self._db.write(is_edit=False) as connection:
                    discard_some(connection, found[OLD].id)
        return True

    def _find_work(self) -> dict[str, Any] | None:
        with self._db.read() as connection:
            found, last = current(connection), connection.scalar(sa.select(arrivals.c.last))
        self._is_superseded = wanted(found) != self._chain.signature
        if self._is_superseded:
            return None
        return found if len(found) > 1 or found[LIVE].processed < last else None

    def _advance(self, generation: Any) -> bool:
        """Add the next submissions to a generation. True if it then has all that there were."""
        with self._db.read() as connection:
            ids, is_all = _next_ids(connection, submissions.c.id > generation.processed)
            reached = connection.scalar(sa.select(arrivals.c.last)) if is_all else ids[-1]
            if reached == generation.processed and generation.state == LIVE:
                return True
            update = Update(connection, self._chain, generation.id, submission_rows(connection, ids))
        with self._db.write(is_edit=False) as connection:
            unmoved = generations.update().filter_by(
                id=generation.id, state=generation.state, processed=generation.processed
            )
            if not connection.execute(unmoved.values(processed=reached)).rowcount:
                raise Unavailable("The worker lost its lock, and another did its work.")
            update.save(connection)
            if is_all and generation.state == BUILDING:
                switch(connection)
        return is_all


def catch_up(db: Database, chain: Chain | None = None, adopts: bool = True) -> None:
    """Process all that is stored, a rebuild included, and return."""
    worker = Worker(db, chain, adopts)
    worker.adopt()
    while worker.step() and worker.is_behind:
        pass


def batches(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> Iterator[list[tuple[Any, ...]]]:
    """The rows of some submissions, in order and a step's worth at a time."""
    last, is_all = 0, False
    while not is_all:
        ids, is_all = _next_ids(connection, condition & (submissions.c.id > last))
        yield submission_rows(connection, ids)
        last = max(ids, default=last)


def _next_ids(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> tuple[list[int], bool]:
    """The first submissions that fit into one step, and whether these are all."""
    query = sa.select(submissions.c.id, submissions.c.size).where(condition).order_by(submissions.c.id)
    rows = connection.execute(query.limit(MOST_SUBMISSIONS + 1)).all()
    ids, total = [], 0
    for id, size in rows[:MOST_SUBMISSIONS]:
        ids.append(id)
        if (total := total + size) > MOST_BYTES:
            break
    return ids, len(ids) == len(rows)


def submission_rows(connection: sa.Connection, ids: list[int]) -> list[tuple[Any, ...]]:
    return sorted(fetch_rows(connection, submissions, ids))
