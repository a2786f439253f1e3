"""Progress on standard error, for work that turns out to be slow."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import ClassVar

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
    stages, display = _open.stages, None
    if not stages and _someone_watches():
        _Watcher.watch(display := _Display(stages))
    stages.append(Stage(label, total))
    try:
        yield stages[-1]
    finally:
        stages.pop()
        if display:
            display.close()


def _someone_watches() -> bool:
    if threading.current_thread() is not threading.main_thread():
        return False
    wanted = os.environ.get("TRAILWISE_PROGRESS")
    if wanted:
        return wanted != "0"
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@dataclass
class _Display:
    """The line of one outermost stage."""

    stages: list[Stage]
    started: float = field(default_factory=time.monotonic)
    finished: threading.Event = field(default_factory=threading.Event)
    showing: Lock = field(default_factory=Lock)

    def close(self) -> None:
        """Wait until the line is gone, so that the result prints in its place."""
        self.finished.set()
        with self.showing:
            pass

    def show_if_slow(self) -> None:
        time.sleep(max(self.started + QUIET_SECONDS - time.monotonic(), 0))
        with self.showing:
            if not self.finished.is_set():
                self._show()

    def _show(self) -> None:
        from rich.console import Console
        from rich.text import Text

        def line() -> Text:
            return Text(f"{' > '.join(map(str, self.stages))} ({time.monotonic() - self.started:.0f} s)")

        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            console.print(line())
            while not self.finished.wait(10):
                console.print(line())
            return
        with console.status(line()) as status:
            while not self.finished.wait(0.2):
                status.update(line())


class _Watcher(threading.Thread):
    """Starting a thread takes as long as a quick call, so one serves all calls that follow each other."""

    latest: "ClassVar[_Watcher | None]" = None

    def __init__(self, display: _Display, cell: int | None) -> None:
        super().__init__(name="trailwise-progress", daemon=True)
        self.display: _Display | None = display
        self.cell, self.handover = cell, Lock()

    @classmethod
    def watch(cls, display: _Display) -> None:
        # In a notebook, a thread writes below the cell that started it.
        shell = ipython.get_ipython() if (ipython := sys.modules.get("IPython")) else None
        cell, latest = shell and shell.execution_count, cls.latest
        if latest and latest.is_alive() and latest.cell == cell:
            with latest.handover:
                if latest.display:
                    latest.display = display
                    return
        cls.latest = cls(display, cell)
        cls.latest.start()

    def run(self) -> None:
        while display := self.display:
            display.show_if_slow()
            with self.handover:
                if self.display is display:
                    self.display = None
