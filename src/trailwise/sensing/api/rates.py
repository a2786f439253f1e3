"""How many requests, or bytes, someone may send to one server process."""

import math
import time
from collections.abc import Callable, Hashable

BURST_SECONDS = 10
_MOST_REMEMBERED = 100_000


class Rate:
    """Allows `per_second` on average, and `burst` seconds' worth at once.

    Each request books the next free moment of its sender, and is refused if that is too far ahead.

    >>> rate = Rate(0.2, clock=lambda: 0.0)
    >>> [rate.wait("phone") for _ in range(4)], rate.wait("sensor")
    ([0, 0, 5, 5], 0)
    """

    def __init__(
        self, per_second: float, burst: float = BURST_SECONDS, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.per_second, self._burst = per_second, burst
        self._clock = clock
        self._booked_until: dict[Hashable, float] = {}

    def wait(self, sender: Hashable, amount: int = 1) -> int:
        """Count the amount and give 0, or give the seconds until there is room for it."""
        now = self._clock()
        until = max(self._booked_until.get(sender, now), now) + amount / self.per_second
        if until > now + self._burst:
            return math.ceil(until - now - self._burst)
        if len(self._booked_until) >= _MOST_REMEMBERED:
            self._booked_until.clear()
        self._booked_until[sender] = until
        return 0
