"""New points as server-sent events. The stream asks the database, so it sees what any process took in."""

import time
from collections import Counter
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from trailwise.errors import TrailwiseError
from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access, access_to
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.accounts.refusals import Forbidden
from trailwise.sensing.api.callers import KnownFeed, recognise, sender
from trailwise.sensing.api.selections import Choice, Chosen
from trailwise.sensing.api.service import Db, service_of
from trailwise.sensing.database import Unavailable
from trailwise.web import Refusal

routes = APIRouter(tags=["reading"])

MOST_STREAMS = 200
MOST_STREAMS_OF_ONE = 50
_QUIET_SECONDS = 2


async def _seat(request: Request, access: KnownFeed) -> AsyncIterator[None]:
    """Held until the stream ends."""
    streams, who = service_of(request).following.streams, sender(request, access.visitor)
    if streams[who] >= MOST_STREAMS_OF_ONE or streams.total() >= MOST_STREAMS:
        raise Refusal(429, "Too many live streams are open. Close some.", {"Retry-After": "10"})
    streams[who] += 1
    try:
        yield
    finally:
        streams -= Counter([who])


@routes.get("/feeds/{name}/live", response_class=StreamingResponse, dependencies=[Depends(_seat)])
def follow_live(
    request: Request,
    db: Db,
    chosen: Choice,
    cursor: Line | None = None,
    last_event_id: Annotated[Line | None, Header()] = None,
) -> StreamingResponse:
    """`points` events, from now on or from the id of an earlier event. An `end` event says why it stops."""
    first = queries.follow(db, chosen.selection, last_event_id or cursor or None)
    # The header keeps nginx from holding events back.
    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(_events(request, chosen, first), media_type="text/event-stream", headers=headers)


async def _events(request: Request, chosen: Chosen, found: dict[str, Any]) -> AsyncIterator[bytes]:
    service, spoke = service_of(request), time.monotonic()
    yield _points_event(chosen.access, found)
    while not service.stopping.is_set():
        try:
            found = await service.following.news(chosen.selection, found["next"])
            if not found["points"] and time.monotonic() < spoke + _QUIET_SECONDS:
                continue
            # After the points are read, so that none that came after a revocation gets out.
            await service.following.run(lambda: _check_again(request, chosen.access))
        except Unavailable:
            return  # A client comes back with its last id.
        except TrailwiseError as refusal:
            yield b"event: end\ndata: %b\n\n" % to_json({"detail": str(refusal)})
            return
        spoke = time.monotonic()
        yield _points_event(chosen.access, found) if found["points"] else b": waiting\n\n"


def _check_again(request: Request, before: Access) -> None:
    with service_of(request).db.read() as connection:
        now = access_to(connection, recognise(connection, request), before.name).to_read()
    if (now.feed, now.visitor.id, now.sees_names) != (before.feed, before.visitor.id, before.sees_names):
        raise Forbidden("Your access to the feed has changed. Open it again.")


def _points_event(access: Access, found: dict[str, Any]) -> bytes:
    data = to_json(Pseudonyms(access).hide({"points": found["points"]}), inf_nan_mode="null")
    return b"event: points\nid: %b\ndata: %b\n\n" % (found["next"].encode(), data)
