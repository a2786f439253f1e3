"""How many rows this machine's memory holds."""

import os
from contextlib import suppress
from pathlib import Path

MOST_ROWS = 2**31 - 2
_BYTES_TO_A_ROW = 80
# A container's limit, in either version of Linux's control groups. Where there is none, it is no number.
_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def memory_bytes() -> int:
    """The memory of the machine or its container, up to what the longest log can use."""
    sizes = [MOST_ROWS * _BYTES_TO_A_ROW]
    if hasattr(os, "sysconf"):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for limit in _LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(limit.read_text()))
    return min(sizes)


def room(*, are_points: bool = False) -> int:
    """How many rows of a log fit in memory, with what is worked out of them. Points take twice as much."""
    return memory_bytes() // _BYTES_TO_A_ROW // (2 if are_points else 1)
