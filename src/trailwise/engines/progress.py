"""Progress on standard error, for work that turns out to be slow."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

QUIET_SECONDS = 2.0


@dataclass
class Stage:
    """One piece of work. Whoever does it may count `done` up to `total`."""

    label: str
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        return f"{self.label} {self.done / self.total:.0%}" if self.total else self.label


class _Open(threading.local):
    """The stages that a thread is inside, outermost first."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.stop: threading.Event | None = None


_open = _Open()


def open_stages() -> list[Stage]:
    """The stages that this thread is inside. The list stays current, so another thread can watch it."""
    return _open.stages


class Stopped(BaseException):
    """To the work inside `stoppable`, what Ctrl-C is to a command."""


@contextmanager
def stoppable(stop: threading.Event | None) -> Iterator[None]:
    """Once the event is set, this thread's work raises `Stopped` at its next stage or block."""
    outer, _open.stop = _open.stop, stop
    try:
        yield
    finally:
        _open.stop = outer


def unless_stopped() -> threading.Event | None:
    """Raise `Stopped` if this thread's work is to end. Else give the event that would say so."""
    if (stop := _open.stop) and stop.is_set():
        raise Stopped
    return stop


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Stage]:
    """Name the work inside the block. It shows once the outermost stage has taken two seconds."""
    unless_stopped()
    stages, finished, watcher = _open.stages, threading.Event(), None
    if not stages and _someone_watches():
        watcher = threading.Thread(target=_show, args=(stages, finished), daemon=True)
        watcher.start()
    stages.append(Stage(label, total))
    try:
        yield stages[-1]
    finally:
        stages.pop()
        if watcher:
            finished.set()
            watcher.join()


def _someone_watches() -> bool:
    if threading.current_thread() is not threading.main_thread():
        return False
    wanted = os.environ.get("TRAILWISE_PROGRESS")
    if wanted:
        return wanted != "0"
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _show(stages: list[Stage], finished: threading.Event) -> None:
    started = time.monotonic()
    if finished.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.text import Text

    def line() -> Text:
        return Text(f"{' > '.join(map(str, stages))} ({time.monotonic() - started:.0f} s)")

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        console.print(line())
        while not finished.wait(10):
            console.print(line())
        return
    with console.status(line()) as status:
        while not finished.wait(0.2):
            status.update(line())
