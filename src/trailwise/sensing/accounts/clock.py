"""The time, as the tables keep it."""

import time

MINUTE = 60_000
DAY = 24 * 60 * MINUTE


def now() -> int:
    """Milliseconds since 1970."""
    return time.time_ns() // 1_000_000
