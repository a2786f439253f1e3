"""The filters that all reading routes take."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Response

from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.accounts.senders import find_senders
from trailwise.sensing.api.callers import KnownFeed
from trailwise.sensing.api.replies import json_reply
from trailwise.sensing.api.service import Db
from trailwise.sensing.queries.selection import box_filter, time_filter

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
    times = time_filter("start", start), time_filter("end", end)
    return Chosen(
        access,
        queries.Selection(access.feed, person, device, channel or None, tag or None, *times, box_filter(box)),
    )


Choice = Annotated[Chosen, Depends(_choose)]
