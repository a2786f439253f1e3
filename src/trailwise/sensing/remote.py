"""Fetching a feed from a running server, with the rights of a token."""

import io
import json
from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import Request, urlopen

import polars as pl

from trailwise.errors import InputError, ServiceError

_PATIENCE = 300  # Seconds of silence.


def download_feed(server: str, name: str, token: str | None = None, **filters: object) -> pl.DataFrame:
    """The feed's points. `filters` are user, source, channel, tag, start, end and box."""
    request = _request(server, name, token, filters)
    try:
        with urlopen(request, timeout=_PATIENCE) as response:
            content = response.read()
    except HTTPError as refusal:
        with refusal:
            said = _detail(refusal.read(2000))
        fault = ServiceError if refusal.code == 429 or refusal.code >= 500 else InputError
        raise fault(f"{server} did not give the feed {name!r} (status {refusal.code}). {said}") from None
    except (OSError, HTTPException) as fault:
        cause = getattr(fault, "reason", None) or type(fault).__name__
        raise ServiceError(f"{server} cannot be reached, or broke off: {cause}. Is it running?") from None
    try:
        return pl.read_parquet(io.BytesIO(content))
    except pl.exceptions.PolarsError:
        raise ServiceError(f"{server} sent no table. Is that a trailwise sensing server?") from None


def _request(server: str, name: str, token: str | None, filters: Mapping[str, object]) -> Request:
    parts = urlsplit(server)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise InputError("server must be an address like https://sense.example.org. Give a token as token=.")
    given = {
        key: ",".join(map(str, value)) if isinstance(value, tuple | list) else value
        for key, value in filters.items()
        if value is not None
    }
    path = f"{parts.path.rstrip('/')}/api/v1/feeds/{quote(name, safe='')}/export"
    request = Request(
        parts._replace(path=path, query=urlencode({**given, "format": "parquet"}), fragment="").geturl()
    )
    if token is not None:
        # A redirect, which may lead to another host, is followed without it.
        request.add_unredirected_header("Authorization", f"Bearer {quote(token.strip())}")
    return request


def _detail(body: bytes) -> str:
    try:
        return str(json.loads(body)["detail"])
    except (ValueError, KeyError, TypeError):
        return "Is that a trailwise sensing server?"
