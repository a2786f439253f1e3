"""What every request passes: who may ask, how much they may send, and the headers of each reply.

It is plain ASGI, since Starlette's `BaseHTTPMiddleware` costs more than storing a batch of points.
"""

from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trailwise.web.refusals import reply
from trailwise.web.site import Site

_SAFETY = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"strict-origin-when-cross-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Guard:
    def __init__(self, app: ASGIApp, site: Site, body_limits: Mapping[str, int]) -> None:
        """`body_limits` gives bytes by path prefix. The longest prefix counts, and `""` must be there."""
        self.app = app
        self.authorities = frozenset(each.encode() for each in site.authorities)
        self.names = frozenset(map(_without_port, self.authorities))
        self.limits = sorted(body_limits.items(), key=lambda item: -len(item[0]))
        self.headers = [*_SAFETY, (b"content-security-policy", site.content_security_policy.encode())]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                if all(name != b"cache-control" for name, _ in own):
                    own.append((b"cache-control", b"no-store"))
                message = {**message, "headers": own + self.headers}
            await send(message)

        headers = dict(scope["headers"])
        limit = next(size for prefix, size in self.limits if scope["path"].startswith(prefix))
        if refusal := self._refusal(scope, headers, limit):
            return await reply(*refusal)(scope, receive, send_safely)
        return await self.app(scope, _limited(receive, limit), send_safely)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes], limit: int) -> tuple[int, str] | None:
        host = headers.get(b"host", b"").lower()
        name = _without_port(host)
        if name not in self.names and not _needs_no_dns(name):
            return 400, (
                f"This server does not answer to the name {name.decode('latin-1')!r:.80}. "
                "Its operator can add that as a public name."
            )
        if self._is_foreign(headers, host) and not _opens_the_page(scope, headers):
            return 403, "Another web site may not use this server. Open the server's own address."
        length = headers.get(b"content-length", b"")
        if length.isdigit() and float(length) > limit:
            return 413, _too_large(limit)
        return None

    def _is_foreign(self, headers: dict[bytes, bytes], host: bytes) -> bool:
        """Whether a browser sent this for another site's page. Apps and sensors send neither header."""
        if headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin"):
            return True
        if (origin := headers.get(b"origin")) is None:
            return False
        authority = origin.lower().partition(b"://")[2]
        # A proxy may have put its own target into Host.
        return authority != host and authority not in self.authorities


def _without_port(authority: bytes) -> bytes:
    name, colon, port = authority.rpartition(b":")
    return name if colon and port.isdigit() else authority


@lru_cache(maxsize=64)
def _needs_no_dns(name: bytes) -> bool:
    """Another site can point a name of its own at this machine, but it cannot own an address or localhost."""
    try:
        ip_address(name.decode("latin-1").strip("[]"))
    except ValueError:
        return name == b"localhost"
    return True


def _opens_the_page(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    return (scope.get("method"), scope["path"], headers.get(b"sec-fetch-mode")) == ("GET", "/", b"navigate")


def _too_large(limit: int) -> str:
    return f"The request is larger than the limit of {limit:,} bytes. Send it in smaller parts."


def _limited(receive: Receive, limit: int) -> Receive:
    """Stop a body that comes in chunks, with no stated length, as soon as it passes the limit."""
    received = 0

    async def receive_some() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            # FastAPI turns any other exception from a body's reading into a 400.
            raise HTTPException(413, _too_large(limit))
        return message

    return receive_some
