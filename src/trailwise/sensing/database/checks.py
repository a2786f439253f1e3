"""Quick checks that come with every request, such as who may write where."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import sqlalchemy as sa

from trailwise.errors import TrailwiseError
from trailwise.sensing.database.batching import Batcher
from trailwise.sensing.database.connections import Database, plain_rows

Answer = TypeVar("Answer")
_Job = tuple[Callable[[sa.Connection], Any], Hashable]

LONGEST_MEMORY = 30.0  # Seconds, for answers that depend on the time.

_MOST_REMEMBERED = 50_000


class Checks(Batcher[_Job]):
    """Checks that come together share a transaction, which begins after the last of them came."""

    def __init__(self, db: Database) -> None:
        self._db, self._since = db, 0.0
        self._edition: object = None
        self._answers: dict[Hashable, Any] = {}
        super().__init__()

    async def ask(self, check: Callable[[sa.Connection], Answer], key: Hashable = None) -> Answer:
        """With a `key`, the answer is reused until any process makes an edit. So a revocation holds at once.

        Storing and processing points are no edits.
        """
        answer: Answer = await self._join((check, key))
        return answer

    def _do(self, jobs: list[_Job]) -> list[Any]:
        with self._db.read() as connection:
            found, now = plain_rows(connection, "SELECT number FROM edition"), time.monotonic()
            is_old = now > self._since + LONGEST_MEMORY or len(self._answers) > _MOST_REMEMBERED
            if found != self._edition or is_old:
                self._answers, self._edition, self._since = {}, found, now
            return [self._answer(connection, *job) for job in jobs]

    def _answer(self, connection: sa.Connection, check: Callable[[sa.Connection], Any], key: Hashable) -> Any:
        try:
            if key is None:
                return check(connection)
            if key not in self._answers:
                self._answers[key] = check(connection)
            return self._answers[key]
        except TrailwiseError as refusal:
            return refusal
