"""Partial sums that are merged as they come, so that memory follows the distinct keys and not the blocks."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

Part = TypeVar("Part")

_SMALL = 1 << 21


class Accumulator(Generic[Part]):
    """Merges its parts whenever they have doubled in size, so that the work stays in line with the input."""

    def __init__(self, merge: Callable[[list[Part]], Part], size: Callable[[Part], int]) -> None:
        self._merge, self._size, self._lock = merge, size, Lock()
        self._parts: list[Part] = []
        self._held = self._settled = 0

    def add(self, part: Part) -> None:
        """Take a part, on any thread."""
        with self._lock:
            self._parts.append(part)
            self._held += self._size(part)
            if self._held > 2 * self._settled + _SMALL:
                self._parts = [self._merge(self._parts)]
                self._held = self._settled = self._size(self._parts[0])

    def merged(self) -> Part:
        """All parts as one. The accumulator keeps none of them."""
        parts, self._parts = self._parts, []
        return self._merge(parts)
