"""Replies that do not go through FastAPI's encoder, which is slow on thousands of points."""

from collections.abc import Iterator

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json


def json_reply(content: object, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")


def download(parts: Iterator[bytes], name: str, media_type: str) -> Response:
    """`name` must need no quoting, as the names of users and feeds do not."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(parts, media_type=media_type, headers=headers)
