"""What a request that reads has to wait for."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import Depends, Request

from trailwise.sensing.api.callers import Caller, KnownFeed, check_again, sender
from trailwise.sensing.api.service import service_of
from trailwise.sensing.raw.lookup import first_waiting

MOST_LAG = 10.0  # Seconds. A worker that is further behind, or away, is not waited for.
_POLL_SECONDS = 0.02


async def _caught_up(request: Request, access: KnownFeed) -> None:
    """So that whoever got a 2xx for a point can read it with their next request."""
    service, asked = service_of(request), time.time()
    while time.time() < asked + MOST_LAG:
        arrival = await service.following.run(lambda: first_waiting(service.db, access.feed, MOST_LAG))
        if arrival is None or arrival > asked:
            return
        await asyncio.sleep(_POLL_SECONDS)


async def _feed_turn(request: Request, access: KnownFeed) -> AsyncIterator[None]:
    service = service_of(request)
    async with service.queries.take(sender(request, access.visitor)):
        # A member may have been removed while the request waited.
        await service.check(lambda connection: check_again(connection, request, access))
        yield


async def _account_turn(request: Request, visitor: Caller) -> AsyncIterator[None]:
    async with service_of(request).queries.take(sender(request, visitor)):
        yield


async def _feed_download(request: Request, access: KnownFeed) -> AsyncIterator[None]:
    with service_of(request).downloads.take(sender(request, access.visitor)):
        yield


async def _account_download(request: Request, visitor: Caller) -> AsyncIterator[None]:
    with service_of(request).downloads.take(sender(request, visitor)):
        yield


CAUGHT_UP = Depends(_caught_up)
# A turn ends when the reply is made, and a download's slot when it has been sent.
FEED_TURN = Depends(_feed_turn, scope="function")
ACCOUNT_TURN = Depends(_account_turn, scope="function")
FEED_DOWNLOAD = Depends(_feed_download)
ACCOUNT_DOWNLOAD = Depends(_account_download)
