"""How many requests a second someone may make of one server process."""

import math
import time
from collections.abc import Callable, Hashable

BURST_SECONDS = 10
_MOST_REMEMBERED = 100_000


class Rate:
    """Allows `per_second` requests on average, and `BURST_SECONDS` worth of them at once.

    Each request books the next free moment of its sender, and is refused if that is too far ahead.

    >>> rate = Rate(0.2, clock=lambda: 0.0)
    >>> [rate.wait("phone") for _ in range(4)], rate.wait("sensor")
    ([0, 0, 5, 5], 0)
    """

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_second = per_second
        self._clock = clock
        self._booked_until: dict[Hashable, float] = {}

    def wait(self, sender: Hashable) -> int:
        """Count a request and give 0, or give the seconds until there is room for one."""
        now = self._clock()
        until = max(self._booked_until.get(sender, now), now) + 1 / self.per_second
        if until > now + BURST_SECONDS:
            return math.ceil(until - now - BURST_SECONDS)
        if len(self._booked_until) >= _MOST_REMEMBERED:
            self._booked_until.clear()
        self._booked_until[sender] = until
        return 0
