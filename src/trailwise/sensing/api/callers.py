"""From a request to the visitor behind it, and to their rights."""

import base64
from collections.abc import Callable, Hashable
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request, Response

from trailwise.sensing.accounts.access import Access, access_to
from trailwise.sensing.accounts.credentials import digest
from trailwise.sensing.accounts.refusals import Forbidden, Missing, NotSignedIn
from trailwise.sensing.accounts.signing_in import STAY
from trailwise.sensing.accounts.visitors import STRANGER, Visitor, identify
from trailwise.sensing.api.service import service_of
from trailwise.web import Refusal

T = TypeVar("T")


def address(request: Request) -> str:
    """Where the request came from. Behind a trusted proxy, Uvicorn has put its client's address in place."""
    return network(request.client.host if request.client else "")


def network(host: str) -> str:
    """One home has a whole /64 of IPv6 addresses, so those count as one.

    >>> network("2001:db8::1"), network("::ffff:192.0.2.1"), network("192.0.2.1")
    ('2001:db8::/64', '192.0.2.1', '192.0.2.1')
    """
    with suppress(ValueError):
        if ":" in host and isinstance(found := ip_address(host), IPv6Address):
            return str(found.ipv4_mapped or ip_network((found.packed, 64), strict=False))
    return host


def sender(request: Request, visitor: Visitor) -> int | str:
    """Whom a limit counts against. Keys are free to have, so they count against their address."""
    return address(request) if visitor.id is None or visitor.anonymous else visitor.id


def offered_token(request: Request) -> str | None:
    """From the path, or from the Authorization header: as Bearer, or as the password of Basic."""
    if "token" in request.path_params:
        return str(request.path_params["token"])
    if (header := request.headers.get("authorization")) is None:
        return None
    scheme, _, value = header.strip().partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode().rpartition(":")[2].strip()
    return value.strip() if scheme.lower() == "bearer" else ""


def cookie(request: Request) -> str | None:
    return request.cookies.get(_cookie_name(request))


def set_cookie(request: Request, response: Response, secret: str | None) -> None:
    """Scripts cannot read it, and other sites cannot send it. None deletes it."""
    response.set_cookie(
        _cookie_name(request),
        secret or "",
        max_age=STAY // 1000 if secret else 0,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )


def _cookie_name(request: Request) -> str:
    # Browsers share cookies among a host's ports. The prefix keeps sibling domains from setting ours.
    return f"{'__Host-' if request.url.scheme == 'https' else ''}trailwise{request.url.port or ''}"


def recognise(connection: sa.Connection, request: Request, *, strictly: bool = False) -> Visitor:
    """A browser whose sign-in has ended is a stranger again, unless `strictly`."""
    token = offered_token(request)
    secret = cookie(request) if token is None else token
    if secret is not None and (visitor := identify(connection, secret)):
        return visitor
    if token is not None:
        raise NotSignedIn("The token is unknown or revoked.")
    if secret and strictly:
        raise NotSignedIn("Your sign-in has ended. Sign in again.")
    return STRANGER


def check_again(connection: sa.Connection, request: Request, before: Access) -> None:
    """For a request that has waited, or lasts: refuse it if the visitor may no longer see the same."""
    now = access_to(connection, recognise(connection, request), before.name)
    if now.view != before.view:
        raise Forbidden("Your access to the feed has changed. Open it again.")


async def admit(
    request: Request,
    rights: Callable[[sa.Connection, Visitor], T],
    *,
    strictly: bool = False,
    key: Hashable = None,
) -> T:
    """Find the visitor and their `rights` in one trip to the database, and count the request.

    `key` names all that `rights` depends on beside the visitor, and lets the answer be reused.
    """
    service, visitor = service_of(request), STRANGER

    # As a hash, so that neither secrets nor long headers stay in memory.
    asked = key and digest(repr((key, offered_token(request), cookie(request))))

    def ask(connection: sa.Connection) -> tuple[Visitor, T]:
        nonlocal visitor
        visitor = recognise(connection, request, strictly=strictly)
        return visitor, rights(connection, visitor)

    try:
        visitor, granted = await service.check(ask, asked)
    except (NotSignedIn, Forbidden, Missing):
        _count(request, visitor)
        raise
    _count(request, visitor)
    return granted


def _count(request: Request, visitor: Visitor) -> None:
    service, who = service_of(request), sender(request, visitor)
    rate = service.user_rate if isinstance(who, int) else service.stranger_rate
    if seconds := rate.wait(who):
        advice = f"More than {rate.per_second:g} requests a second. Slow down, or send batches."
        raise Refusal(429, advice, {"Retry-After": str(seconds)})


async def _visitor(request: Request) -> Visitor:
    return await admit(request, lambda _, visitor: visitor)


async def _feed(request: Request, name: str) -> Access:
    return await admit(request, lambda connection, visitor: access_to(connection, visitor, name))


Caller = Annotated[Visitor, Depends(_visitor)]
KnownFeed = Annotated[Access, Depends(_feed)]


async def _readable(access: KnownFeed) -> Access:
    return access.to_read()


async def _owned(access: KnownFeed) -> Access:
    return access.to_manage()


ReadableFeed = Annotated[Access, Depends(_readable)]
OwnedFeed = Annotated[Access, Depends(_owned)]
