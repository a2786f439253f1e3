"""The filters that all reading routes take."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Query, Response

from trailwise.errors import InputError
from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.accounts.senders import find_senders
from trailwise.sensing.api.callers import KnownFeed
from trailwise.sensing.api.replies import json_reply
from trailwise.sensing.api.service import Db

_INSTANT = "Milliseconds since 1970, or ISO 8601, which is UTC unless it says otherwise."


@dataclass(frozen=True)
class Chosen:
    """A part of a feed that the caller may read."""

    access: Access
    selection: queries.Selection

    def reply(self, result: dict[str, Any]) -> Response:
        return json_reply(Pseudonyms(self.access).hide(result))


def _choose(
    db: Db,
    access: KnownFeed,
    user: Line | None = None,
    source: Line | None = None,
    channel: Line | None = None,
    tag: Line | None = None,
    start: Annotated[str | None, Query(description=f"From this time on. {_INSTANT}")] = None,
    end: Annotated[str | None, Query(description=f"Before this time. {_INSTANT}")] = None,
    box: Annotated[str | None, Query(description="west,south,east,north in degrees.")] = None,
) -> Chosen:
    access.to_read()
    person, device = find_senders(db, access, user or None, source or None)
    times = _instant("start", start), _instant("end", end)
    return Chosen(
        access,
        queries.Selection(access.feed, person, device, channel or None, tag or None, *times, _box(box)),
    )


Choice = Annotated[Chosen, Depends(_choose)]


def _instant(keyword: str, text: str | None) -> int | None:
    if not text:
        return None
    try:
        if text.removeprefix("-").isdecimal() and len(text) < 17:
            return int(text)
        # An address turns the plus of an offset into a space.
        moment = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (?=\d\d(:?\d\d)?$)", r"\1+", text))
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    except ValueError:
        raise InputError(
            f"{keyword} is {text!r:.80}, but must be milliseconds since 1970, or like 2024-05-01T12:00:00Z."
        ) from None


def _box(text: str | None) -> tuple[float, float, float, float] | None:
    if not text:
        return None
    try:
        west, south, east, north = map(float, text.split(","))
        if -90 <= south <= north <= 90 and abs(west) <= 1e4 and abs(east) <= 1e4:
            return west, south, east, north
    except ValueError:
        pass
    raise InputError(f"box is {text!r:.80}, but must be west,south,east,north in degrees.")
