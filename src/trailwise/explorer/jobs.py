"""Slow work, on threads of its own, where it can be watched and stopped."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, Literal

from trailwise.engines.progress import Stage, Stopped, open_stages, stoppable
from trailwise.errors import TrailwiseError
from trailwise.explorer import memory
from trailwise.web import Refusal

MOST_RUNNING = 6
_KEPT = 32
_NO_MEMORY = "There is not enough memory for this. Try a narrower formula, or remove a hypothesis."
# A click gives up the interpreter at every NumPy call, and by default waits 5 ms each time to get it back.
_SWITCH_SECONDS = 0.0002

Status = Literal["running", "done", "failed", "cancelled"]


class Job:
    """Runs `work`. Unless it is cancelled first, `then` is called with the result."""

    def __init__(
        self, number: int, work: Callable[[], Any], then: Callable[[Any], object] | None, ceiling: int
    ) -> None:
        self.number, self.started = number, time.monotonic()
        self.status: Status = "running"
        self.result: Any = None
        self.error: str | None = None
        self.settled, self._stop = threading.Event(), memory.StopSignal(ceiling)
        self._stages: list[Stage] = []
        self._lock = threading.Lock()
        self.thread = threading.Thread(target=self._run, args=(work, then), name="trailwise job", daemon=True)

    @property
    def progress(self) -> str:
        return " > ".join(map(str, list(self._stages)))

    @property
    def share(self) -> float | None:
        """How much is done of the outermost stage that counts."""
        return next((each.done / each.total for each in list(self._stages) if each.total), None)

    def cancel(self) -> None:
        """Nothing that the job does counts from now on, and its work ends with the block that it is in."""
        with self._lock:
            if self.status != "running":
                return
            self.status = "cancelled"
        self._stop.set()
        self.settled.set()

    def _run(self, work: Callable[[], Any], then: Callable[[Any], object] | None) -> None:
        self._stages = open_stages()
        try:
            with stoppable(self._stop), _responsive:
                result = work()
            with self._lock:
                if self.status == "running":
                    if then:
                        then(result)
                    self.result, self.status = result, "done"
        except (Stopped, MemoryError):
            # One that was cancelled stays so.
            self._fail(_NO_MEMORY)
        except TrailwiseError as fault:
            self._fail(str(fault))
        except Exception:
            self._fail("The server met a fault of its own. Its log has the details.")
            raise
        finally:
            self.settled.set()

    def _fail(self, message: str) -> None:
        with self._lock:
            if self.status == "running":
                self.error, self.status = message, "failed"


class _Responsive:
    """While any job runs, the interpreter changes between threads more often."""

    def __init__(self) -> None:
        self._lock, self._inside, self._usual = threading.Lock(), 0, sys.getswitchinterval()

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            sys.setswitchinterval(_SWITCH_SECONDS)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                sys.setswitchinterval(self._usual)


_responsive = _Responsive()


class Jobs:
    """The jobs that run, and the last that are over."""

    def __init__(self) -> None:
        self._jobs: dict[int, Job] = {}
        self._numbers, self._lock = count(1), threading.Lock()
        self._ceiling = memory.ceiling()
        self._attended: set[memory.StopSignal] = set()
        self._is_closing = False

    def start(self, work: Callable[[], Any], then: Callable[[Any], object] | None = None) -> Job:
        with self._lock:
            if sum(job.status == "running" for job in self._jobs.values()) >= MOST_RUNNING:
                message = f"{MOST_RUNNING} jobs are running already. Wait for one, or cancel it."
                raise Refusal(429, message, {"retry-after": "5"})
            # A cancelled job keeps its memory until the end of the block that it is in.
            over = [number for number, job in self._jobs.items() if not job.thread.is_alive()]
            if len(self._jobs) - len(over) >= 2 * MOST_RUNNING:
                raise Refusal(
                    429, "Cancelled jobs are still ending. Try again shortly.", {"retry-after": "5"}
                )
            for number in over[:-_KEPT]:
                del self._jobs[number]
            job = Job(next(self._numbers), work, then, self._ceiling)
            self._jobs[job.number] = job
            job.thread.start()
        return job

    def get(self, number: int) -> Job:
        if (job := self._jobs.get(number)) is None:
            raise Refusal(404, f"There is no job {number}. Start it again.")
        return job

    @contextmanager
    def attending(self) -> Iterator[None]:
        """For a request's own work, which is quick unless no job has prepared it. It stops as a job would."""
        self._attended.add(stop := memory.StopSignal(self._ceiling))
        try:
            with stoppable(stop):
                yield
        except Stopped:
            raise Refusal(503, "The server is stopping." if self._is_closing else _NO_MEMORY) from None
        finally:
            self._attended.discard(stop)

    def cancel_all(self) -> None:
        """Stop them, and wait a little, so that the process does not end in the midst of a kernel."""
        self._is_closing = True
        for stop in list(self._attended):
            stop.set()
        jobs = list(self._jobs.values())
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.thread.join(2)
