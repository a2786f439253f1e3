"""Stops a job before it has used up the machine's memory."""

import sys
import threading

from trailwise.tables.room import memory_bytes

_SHARE = 1 / 3
"""Of the free memory. The step that ends a piece of work often copies all that it has gathered."""


def peak() -> int:
    """The most bytes that this process has held. Windows does not tell, but refuses what it cannot give."""
    if sys.platform == "win32":
        return 0
    from resource import RUSAGE_SELF, getrusage

    return getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def ceiling() -> int:
    """How large jobs may make this process."""
    return round(peak() + _SHARE * max(memory_bytes() - peak(), 0))


class StopSignal(threading.Event):
    """An event for `stoppable`, which also reads as set once the process has outgrown a ceiling."""

    def __init__(self, ceiling: int) -> None:
        super().__init__()
        # A peak never falls, nor is all that a stopped job held given back. Modest work must still pass.
        self._ceiling = max(ceiling, peak(), min(peak() + ceiling // 16, ceiling * 3 // 2))

    def is_set(self) -> bool:
        return super().is_set() or peak() > self._ceiling
