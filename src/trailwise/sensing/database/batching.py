"""Doing many callers' small jobs in one transaction."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

from trailwise.sensing.database.connections import Unavailable

Job = TypeVar("Job")
_Reply = Future[Any] | asyncio.Future[Any]

MOST_WAITING_BYTES = 256 << 20

_MOST_AT_ONCE = 2000
_BYTES_OF_ANY_JOB = 2000


class Batcher(ABC, Generic[Job]):
    """A thread that takes all the jobs that came while it did the last ones. A lone job does not wait."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[tuple[Job, _Reply, int]] = []
        self._bytes, self._is_closed = 0, False
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)
        self._thread.start()

    @abstractmethod
    def _do(self, jobs: list[Job]) -> list[Any]:
        """For each job its result, or its exception."""

    def _add(self, job: Job, size: int = 0) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        self._queue(job, future, size)
        self._wake()
        return future

    async def _join(self, job: Job, size: int = 0) -> Any:
        """The same for an event loop. Waking is dear, so it and the thread do that once for many jobs."""
        loop = asyncio.get_running_loop()
        if self._queue(job, future := loop.create_future(), size) == 1:
            loop.call_soon(self._wake)
        return await future

    def _queue(self, job: Job, reply: _Reply, size: int) -> int:
        """Gives the number of waiting jobs."""
        with self._changed:
            if self._is_closed or self._bytes > MOST_WAITING_BYTES:
                reply.set_exception(Unavailable("The server cannot take more now. Try again later."))
            else:
                self._waiting.append((job, reply, size + _BYTES_OF_ANY_JOB))
                self._bytes += size + _BYTES_OF_ANY_JOB
            return len(self._waiting)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def close(self) -> None:
        """Do what is waiting, and stop."""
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
                batch, self._waiting = self._waiting[:_MOST_AT_ONCE], self._waiting[_MOST_AT_ONCE:]
                self._bytes -= sum(size for _, _, size in batch)
            if not batch:
                return
            by_loop: defaultdict[Any, list[tuple[_Reply, Any]]] = defaultdict(list)
            for (_, reply, _), result in zip(batch, self._results([job for job, _, _ in batch]), strict=True):
                by_loop[reply.get_loop() if isinstance(reply, asyncio.Future) else None].append(
                    (reply, result)
                )
            _settle(by_loop.pop(None, []))
            for loop, settled in by_loop.items():
                with suppress(RuntimeError):  # The loop has closed, and nobody waits.
                    loop.call_soon_threadsafe(_settle, settled)

    def _results(self, jobs: list[Job]) -> list[Any]:
        try:
            return self._do(jobs)
        except Exception as fault:
            if isinstance(fault, Unavailable) or len(jobs) == 1:
                return [fault] * len(jobs)
        # A job that the database refuses must not take the others with it.
        return [self._results([job])[0] for job in jobs]


def _settle(results: list[tuple[_Reply, Any]]) -> None:
    for reply, result in results:
        if not reply.cancelled():
            (reply.set_exception if isinstance(result, Exception) else reply.set_result)(result)
