"""The database work of all live streams in a process, kept from crowding out the sensors."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from trailwise.sensing import queries
from trailwise.sensing.database import Database

T = TypeVar("T")

POLL_SECONDS = 0.25


class Following:
    """Streams poll on one beat, and those that ask the same share one query. All of it takes one thread."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._asked: dict[tuple[queries.Selection, str], asyncio.Future[dict[str, Any]]] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="streams")

    async def news(self, selection: queries.Selection, cursor: str) -> dict[str, Any]:
        """At the next beat, the points that have come since the cursor."""
        await asyncio.sleep(POLL_SECONDS - time.monotonic() % POLL_SECONDS)
        if (key := (selection, cursor)) not in self._asked:
            self._asked[key] = self.run(lambda: queries.follow(self._db, selection, cursor))
            self._asked[key].add_done_callback(lambda _: self._asked.pop(key))
        # One stream's end must not cancel the others' query.
        return await asyncio.shield(self._asked[key])

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()
