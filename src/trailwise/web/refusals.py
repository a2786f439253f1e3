"""Every refusal is JSON of one shape: `{"detail": "a sentence"}`."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from trailwise.errors import LimitError, MissingExtraError, ServiceError, TrailwiseError

_STATUSES = {LimitError: 413, MissingExtraError: 501, ServiceError: 502}
_MOST_FAULTS = 5


class Refusal(TrailwiseError):
    """A fault with an HTTP status of its own."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


def reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    # A message may quote input with half a surrogate pair, which UTF-8 cannot hold.
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)


def add_refusal_handlers(app: FastAPI) -> None:
    @app.exception_handler(TrailwiseError)
    async def refuse(_: Request, error: TrailwiseError) -> JSONResponse:
        if isinstance(error, Refusal):
            return reply(error.status, str(error), error.headers)
        return reply(
            next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400), str(error)
        )

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return reply(422, " ".join(map(_sentence, error.errors()[:_MOST_FAULTS])))

    @app.exception_handler(Exception)
    async def fail(_: Request, __: Exception) -> JSONResponse:
        return reply(500, "The server met a fault of its own. Its log has the details.")


def _sentence(fault: Mapping[str, Any]) -> str:
    """The input is not repeated, since it may be a password."""
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    if fault["type"] == "json_invalid":
        return f"The body is not JSON, at character {place}: {fault['ctx']['error']}."
    return f"{place:.80}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."
