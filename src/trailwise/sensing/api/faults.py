"""The HTTP status of each of the platform's faults."""

import logging

from fastapi import FastAPI, Request, Response
from sqlalchemy.exc import IntegrityError
from starlette.requests import ClientDisconnect

from trailwise.sensing.accounts.refusals import Conflict, Forbidden, Missing, NotSignedIn, TooManyAttempts
from trailwise.sensing.api.rates import BURST_SECONDS, Rate
from trailwise.sensing.database import Unavailable
from trailwise.web.refusals import reply

_STATUSES = {Forbidden: 403, Missing: 404, Conflict: 409, ClientDisconnect: 400}
_log = logging.getLogger("trailwise.sensing")


def add_fault_handlers(app: FastAPI) -> None:
    logged = Rate(1 / BURST_SECONDS)

    async def refuse(_: Request, fault: Exception) -> Response:
        return reply(next(code for kind, code in _STATUSES.items() if isinstance(fault, kind)), str(fault))

    for kind in _STATUSES:
        app.add_exception_handler(kind, refuse)

    @app.exception_handler(NotSignedIn)
    async def ask_for_a_token(_: Request, fault: NotSignedIn) -> Response:
        return reply(401, str(fault), {"WWW-Authenticate": "Bearer"})

    @app.exception_handler(TooManyAttempts)
    async def ask_to_wait(_: Request, fault: TooManyAttempts) -> Response:
        return reply(429, str(fault), {"Retry-After": str(fault.seconds)})

    @app.exception_handler(IntegrityError)
    async def ask_to_look_again(_: Request, __: IntegrityError) -> Response:
        return reply(409, "The user or the feed was changed by another request at the same time. Try again.")

    @app.exception_handler(Unavailable)
    async def ask_to_come_back(_: Request, fault: Unavailable) -> Response:
        if not logged.wait("outage"):
            _log.error("Answering 503: %s", fault.cause)
        return reply(503, str(fault), {"Retry-After": "5"})
