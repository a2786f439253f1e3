"""What strangers may make the server store. Where anybody can sign up, an account earns no more trust."""

from fastapi import Depends, Request

from trailwise.sensing.accounts.visitors import Visitor
from trailwise.sensing.api.callers import Caller, KnownFeed, address, sender
from trailwise.sensing.api.service import service_of
from trailwise.web import Refusal

ROW_BYTES = 500  # About what even an empty request takes on disk, with its indexes.


def charge(request: Request, visitor: Visitor, size: int) -> None:
    service = service_of(request)
    if isinstance(sender(request, visitor), int) and not service.settings.sign_up:
        return
    if seconds := service.quota.wait(address(request), size):
        advice = (
            f"One address may send {service.settings.quota:,} MB a day. "
            "Try again later, or ask the operator to raise --quota."
        )
        raise Refusal(429, advice, {"Retry-After": str(seconds)})


async def _charge_account(request: Request, visitor: Caller) -> None:
    charge(request, visitor, ROW_BYTES + len(await request.body()))


async def _charge_feed(request: Request, access: KnownFeed) -> None:
    await _charge_account(request, access.visitor)


ACCOUNT_CHARGE = Depends(_charge_account)
FEED_CHARGE = Depends(_charge_feed)
