"""How much one sender, and all together, may have under way in one server process.

A sender is a user's id or, for strangers and anonymous keys, an address.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

from trailwise.web import Refusal

_COME_BACK = {"Retry-After": "10"}


class Slots:
    """For what lasts as long as the client likes. Strangers together get half, so users always get in."""

    def __init__(self, what: str, most: int, most_of_one: int) -> None:
        self.what, self.most, self.most_of_one = what, most, most_of_one
        self._taken: Counter[int | str] = Counter()

    @contextmanager
    def take(self, sender: int | str) -> Iterator[None]:
        by_strangers = sum(count for who, count in self._taken.items() if isinstance(who, str))
        if (
            self._taken[sender] >= self.most_of_one
            or self._taken.total() >= self.most
            or (isinstance(sender, str) and by_strangers >= self.most // 2)
        ):
            raise Refusal(429, f"Too many {self.what} are open. Close some, or try again soon.", _COME_BACK)
        self._taken[sender] += 1
        try:
            yield
        finally:
            self._taken -= Counter([sender])


class QueryQueue:
    """For queries. A flood of them queues behind itself, and leaves threads and connections to others."""

    def __init__(self, most: int, most_of_one: int, patience: float) -> None:
        self.most_of_one, self.patience = most_of_one, patience
        self._all = asyncio.Semaphore(most)
        self._own: WeakValueDictionary[int | str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, sender: int | str) -> AsyncIterator[None]:
        own = self._own.setdefault(sender, asyncio.Semaphore(self.most_of_one))
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(self.patience):
                    for queue in (own, self._all):
                        await held.enter_async_context(queue)
            except TimeoutError:
                raise Refusal(503, "Too many queries are waiting. Try again soon.", _COME_BACK) from None
            yield
