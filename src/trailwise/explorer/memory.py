"""Stops a job before it has used up the machine's memory."""

import threading

from trailwise.engines.peak import peak_bytes
from trailwise.tables.room import memory_bytes

_SHARE = 1 / 3
"""Of the free memory. The step that ends a piece of work often copies all that it has gathered."""


def ceiling() -> int:
    """How large jobs may make this process."""
    return round(peak_bytes() + _SHARE * max(memory_bytes() - peak_bytes(), 0))


class StopSignal(threading.Event):
    """An event for `stoppable`, which also reads as set once the process has outgrown a ceiling."""

    def __init__(self, ceiling: int) -> None:
        super().__init__()
        # A peak never falls, nor is all that a stopped job held given back. Modest work must still pass.
        self._ceiling = max(ceiling, peak_bytes(), min(peak_bytes() + ceiling // 16, ceiling * 3 // 2))

    def is_set(self) -> bool:
        return super().is_set() or peak_bytes() > self._ceiling
