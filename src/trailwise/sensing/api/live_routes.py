"""New points as server-sent events. The stream asks the database, so it sees what any process took in."""

import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from trailwise.errors import TrailwiseError
from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.api.callers import KnownFeed, check_again, sender
from trailwise.sensing.api.pacing import FEED_TURN
from trailwise.sensing.api.selections import Choice, Chosen
from trailwise.sensing.api.service import Db, service_of
from trailwise.sensing.database import Unavailable

routes = APIRouter(tags=["reading"])

_QUIET_SECONDS = 2


async def _slot(request: Request, access: KnownFeed) -> AsyncIterator[None]:
    """Held until the stream ends."""
    with service_of(request).streams.take(sender(request, access.visitor)):
        yield


@routes.get("/feeds/{name}/live", response_class=StreamingResponse, dependencies=[Depends(_slot), FEED_TURN])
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
        check_again(connection, request, before)


def _points_event(access: Access, found: dict[str, Any]) -> bytes:
    data = to_json(Pseudonyms(access).hide({"points": found["points"]}), inf_nan_mode="null")
    return b"event: points\nid: %b\ndata: %b\n\n" % (found["next"].encode(), data)
