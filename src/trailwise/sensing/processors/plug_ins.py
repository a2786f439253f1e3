"""Other packages' processors. Each runs in a process of its own, where it can hang or crash harmlessly."""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import Counter
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from trailwise.errors import InputError, TrailwiseError
from trailwise.sensing.processors.contract import Processor
from trailwise.sensing.processors.reading import FAULTS, Outcome, read_with, reason
from trailwise.sensing.raw.submissions import Submission

ENTRY_POINTS = "trailwise.processors"
SECONDS = 10.0  # For a submission, and as many again for each of its megabytes.
# After so many hangs or crashes in a row, a plug-in rests: for one sender, or for all.
STOPS_OF_ONE, STOPS_OF_ALL = 3, 9
REST = 600.0  # Seconds.


def installed() -> list[Processor]:
    entries = sorted(entry_points(group=ENTRY_POINTS), key=lambda each: each.name)
    return [_plug_in(entry.value) for entry in entries]


class PlugIn(Processor):
    """Stands in for the processor at `target`, whose process starts when it is first needed."""

    def __init__(self, target: str) -> None:
        real = _load(target)
        self.name, self.version, self.priority = real.name, real.version, real.priority
        self._goes_by_type = type(real).accepts is Processor.accepts
        self._target, self._lock = target, threading.Lock()
        self._child: _Child | None = None
        self._stops = {"accepts": _Stops(), "read": _Stops()}

    def accepts(self, submission: Submission) -> bool:
        return super().accepts(submission) if self._goes_by_type else bool(self._ask("accepts", submission))

    def read(self, submission: Submission) -> Outcome:
        try:
            outcome: Outcome = self._ask("read", submission)
        except TrailwiseError as fault:
            return Outcome.failed(self.name, fault)
        return outcome

    def _ask(self, job: str, submission: Submission) -> Any:
        with self._lock:
            stops = self._stops[job]
            if stops.are_too_many(submission.user):
                raise TrailwiseError(
                    "The processor rests, as it keeps hanging or crashing. It needs a new version."
                )
            try:
                answer = self._answer(job, submission)
            except TrailwiseError:
                stops.add(submission.user)
                raise
            stops.clear(submission.user)
        if isinstance(answer, TrailwiseError):
            raise answer
        return answer

    def _answer(self, job: str, submission: Submission) -> Any:
        seconds = SECONDS * (1 + len(submission.content) / 1e6)
        # A first crash need not be this submission's fault: the process may have been killed while it waited.
        for _ in range(2):
            started = None
            try:
                self._child = self._child or _Child(self._target)
                started = time.monotonic()
                return self._child.ask((job, submission, seconds))
            except (OSError, EOFError, pickle.UnpicklingError):
                self._child = None
            if started and time.monotonic() - started >= seconds:
                raise TrailwiseError(f"The processor was stopped after {seconds:.0f} seconds.")
        raise TrailwiseError("The processor crashed. The server's log may tell why.")


class _Stops:
    """The hangs and crashes since each sender's last success. Without a rest, they would add up to hours."""

    def __init__(self) -> None:
        self._counts: Counter[int | None] = Counter()
        self._in_a_row, self._last = 0, 0.0

    def are_too_many(self, user: int | None) -> bool:
        is_recent = time.monotonic() < self._last + REST
        return is_recent and (self._counts[user] >= STOPS_OF_ONE or self._in_a_row >= STOPS_OF_ALL)

    def add(self, user: int | None) -> None:
        self._counts[user] += 1
        self._in_a_row, self._last = self._in_a_row + 1, time.monotonic()

    def clear(self, user: int | None) -> None:
        del self._counts[user]
        self._in_a_row = 0


class _Child:
    """The process lasts as long as this object, and never longer than its parent and one answer."""

    def __init__(self, target: str) -> None:
        # With -P, a file in the current folder cannot pose as a module.
        command = [sys.executable, "-P", "-c", f"from {__name__} import answer; answer()"]
        self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        weakref.finalize(self, _end, self._process)
        self.ask((sys.path, target))

    def ask(self, question: object) -> Any:
        pickle.dump(question, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def answer() -> None:
    """The child. Its watchdog is outside the interpreter, and logs where the processor was stuck."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    with os.fdopen(os.dup(1), "wb") as replies, suppress(EOFError, BrokenPipeError):
        os.dup2(2, 1)  # What the processor prints goes to the log.
        sys.path[:], target = pickle.load(sys.stdin.buffer)
        processor, result = _load(target), None
        while True:
            pickle.dump(result, replies)
            replies.flush()
            job, submission, seconds = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, exit=True)
            result = _do(processor, job, submission)
            faulthandler.cancel_dump_traceback_later()


def _do(processor: Processor, job: str, submission: Submission) -> Any:
    try:
        return read_with(processor, submission) if job == "read" else bool(processor.accepts(submission))
    except FAULTS as fault:
        return TrailwiseError(reason(fault))


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _load(target: str) -> Processor:
    try:
        processor = EntryPoint("", target, ENTRY_POINTS).load()()
        if not isinstance(processor, Processor) or not isinstance(processor.name, str):
            raise TypeError("it must be a subclass of Processor, with a name")
    except Exception as fault:
        # To go on without it would rebuild the views without its points.
        raise InputError(
            f"The processor {target} cannot be loaded ({reason(fault)}). Repair or uninstall it."
        ) from fault
    return processor


_plug_in = cache(PlugIn)
