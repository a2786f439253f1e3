"""Replies that do not go through FastAPI's encoder, which is slow on thousands of points."""

from collections.abc import Iterator, Mapping

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json


def json_reply(content: object, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")


def attachment(name: str) -> Mapping[str, str]:
    """`name` must need no quoting, as the names of users and feeds do not."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def download(parts: Iterator[bytes], name: str, media_type: str) -> Response:
    return StreamingResponse(parts, media_type=media_type, headers=attachment(name))
