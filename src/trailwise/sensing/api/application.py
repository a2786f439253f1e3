"""The routes, put together."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import sqlalchemy as sa
from fastapi import Depends, FastAPI, Request

from trailwise.sensing.accounts.tables import feeds
from trailwise.sensing.api import (
    account_routes,
    dashboard_routes,
    extension_routes,
    feed_routes,
    intake_routes,
    live_routes,
    raw_routes,
    reading_routes,
)
from trailwise.sensing.api.faults import add_fault_handlers
from trailwise.sensing.api.service import Service, Settings
from trailwise.sensing.database import Database
from trailwise.sensing.importing import MOST_FILE_BYTES
from trailwise.sensing.raw import Submission, check_size
from trailwise.web import Refusal, create_app

PREFIX = "/api/v1"
MOST_FORM_BYTES = 256 << 10
MOST_PACKET_BYTES = 16 << 20

_BODY_LIMITS = {
    f"{PREFIX}/packets": MOST_PACKET_BYTES,
    f"{PREFIX}/t/": MOST_PACKET_BYTES,
    f"{PREFIX}/owntracks/": MOST_PACKET_BYTES,
    f"{PREFIX}/imports/": MOST_FILE_BYTES,
}
_DESCRIPTION = (
    "Send a token as `Authorization: Bearer TOKEN`. Times are milliseconds since 1970. "
    "After 429 or 503, send the same again later."
)


def sensing_app(
    db: Database, settings: Settings | None = None, stopping: threading.Event | None = None
) -> FastAPI:
    """The platform on an open database. It takes data in, and a worker has to run to process it.

    Setting `stopping` ends the live streams, which a server would otherwise wait for.
    """
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        service = Service(db, settings, stopping or threading.Event())
        try:
            yield {"service": service}
        finally:
            service.close()

    def health() -> None:
        with db.read() as connection:
            connection.execute(sa.select(feeds.c.id).limit(1))

    app = create_app(
        "trailwise sensing",
        site=settings.site,
        pages="sensing",
        max_body=MOST_FORM_BYTES,
        body_limits=_BODY_LIMITS,
        health=health,
        lifespan=lifespan,
        description=_DESCRIPTION,
        # The guard turns other sites' requests away, so a missing Content-Type is harmless.
        strict_content_type=False,
    )
    add_fault_handlers(app)
    for each in (intake_routes, reading_routes, live_routes, raw_routes):
        app.include_router(each.routes, prefix=PREFIX)
    app.include_router(reading_routes.map_routes, prefix=PREFIX)
    for each in (account_routes, feed_routes, extension_routes, dashboard_routes):
        app.include_router(each.routes, prefix=PREFIX, dependencies=[Depends(_check_form)])
    return app


async def _check_form(request: Request) -> None:
    body = await request.body()
    if body and "json" not in request.headers.get("content-type", "json").lower():
        raise Refusal(415, "Send the body as JSON, with the header Content-Type: application/json.")
    check_size(Submission(body))
