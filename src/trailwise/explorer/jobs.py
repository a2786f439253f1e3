"""Slow work, on threads of its own, where it can be watched and stopped."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import Any, Literal

import trailwise
from trailwise.engines import progress
from trailwise.errors import TrailwiseError
from trailwise.web import Refusal

MOST_RUNNING = 6
_KEPT = 32
_PACKAGE = str(Path(trailwise.__file__).parent)
# A click gives up the interpreter at every NumPy call, and by default waits 5 ms each time to get it back.
_SWITCH_SECONDS = 0.0002

Status = Literal["running", "done", "failed", "cancelled"]


class _Cancelled(BaseException):
    """To a job, what Ctrl-C is to a command."""


class Job:
    """Runs `work`. Unless it is cancelled first, `then` is called with the result."""

    def __init__(self, number: int, work: Callable[[], Any], then: Callable[[Any], object] | None) -> None:
        self.number, self.started = number, time.monotonic()
        self.status: Status = "running"
        self.result: Any = None
        self.error: str | None = None
        self.settled = threading.Event()
        self._stages: list[progress.Stage] = []
        self._lock = threading.Lock()
        self._working = False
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
        self.settled.set()
        threading.Thread(target=self._interrupt, name="trailwise cancel", daemon=True).start()

    def _run(self, work: Callable[[], Any], then: Callable[[Any], object] | None) -> None:
        self._stages = progress._open.stages
        try:
            try:
                self._working = True
                with _responsive:
                    result = work()
            finally:
                self._working = False
            with self._lock:
                if self.status == "running":
                    if then:
                        then(result)
                    self.result, self.status = result, "done"
        except _Cancelled:
            pass
        except (TrailwiseError, MemoryError) as fault:
            self._fail(str(fault) or "There is not enough memory for this. Try a narrower formula.")
        except Exception:
            if self.status == "running":
                self._fail("The server met a fault of its own. Its log has the details.")
                raise
        finally:
            self.settled.set()

    def _fail(self, message: str) -> None:
        with self._lock:
            if self.status == "running":
                self.error, self.status = message, "failed"

    def _interrupt(self) -> None:
        """A thread stops in no other way. A process could be killed, but cannot share the trails."""
        ident = self.thread.ident or 0
        while self.thread.is_alive():
            if self._working and _can_stop(sys._current_frames().get(ident)):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(ident), ctypes.py_object(_Cancelled)
                )
                self.thread.join(0.5)
            else:
                self.thread.join(0.002)


def _can_stop(frame: FrameType | None) -> bool:
    """An import, a compilation or a lock's bookkeeping that is broken off would trouble later work."""
    if frame is None:
        return False
    files = [each.f_code.co_filename for each, _ in walk_stack(frame)]
    in_bookkeeping = files[0] == __file__ or files[0].endswith(("threading.py", "thread.py"))
    is_loading = any("importlib" in file or "numba" in Path(file).parts for file in files)
    return not in_bookkeeping and not is_loading and any(file.startswith(_PACKAGE) for file in files)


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

    def start(self, work: Callable[[], Any], then: Callable[[Any], object] | None = None) -> Job:
        with self._lock:
            over = [number for number, job in self._jobs.items() if job.status != "running"]
            if len(self._jobs) - len(over) >= MOST_RUNNING:
                message = f"{MOST_RUNNING} jobs are running already. Wait for one, or cancel it."
                raise Refusal(429, message, {"retry-after": "5"})
            for number in over[:-_KEPT]:
                del self._jobs[number]
            job = Job(next(self._numbers), work, then)
            self._jobs[job.number] = job
            job.thread.start()
        return job

    def get(self, number: int) -> Job:
        if (job := self._jobs.get(number)) is None:
            raise Refusal(404, f"There is no job {number}. Start it again.")
        return job

    def cancel_all(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
