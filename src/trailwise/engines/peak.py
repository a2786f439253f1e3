"""How much memory this process has needed."""

import sys


def peak_bytes() -> int:
    """The most bytes that it has held. Windows does not tell, but refuses what it cannot give."""
    if sys.platform == "win32":
        return 0
    from resource import RUSAGE_SELF, getrusage

    return getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
