"""The filters that all reading routes take. A pseudonym works in place of the name that it hides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import Depends, Query, Response

from trailwise.errors import InputError
from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import PERSON, SOURCE, Pseudonyms
from trailwise.sensing.accounts.tables import users
from trailwise.sensing.api.callers import KnownFeed
from trailwise.sensing.api.replies import json_reply
from trailwise.sensing.api.service import Db
from trailwise.sensing.database import Database
from trailwise.sensing.database.schema import sessions

_NOBODY = -1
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
    person, device = _senders(db, access, user or None, source or None)
    times = _instant("start", start), _instant("end", end)
    return Chosen(
        access,
        queries.Selection(access.feed, person, device, channel or None, tag or None, *times, _box(box)),
    )


Choice = Annotated[Chosen, Depends(_choose)]


def _senders(
    db: Database, access: Access, user: str | None, source: str | None
) -> tuple[int | None, str | None]:
    """A real name that the caller may not see selects nothing, so it cannot be probed for."""
    pseudonyms = Pseudonyms(access)
    person = None if user is None else _person(db, pseudonyms, user)
    if source is None:
        return person, None
    if source.startswith(SOURCE):
        for name in _sources(db, access.feed):
            if pseudonyms.of(SOURCE, name) == source:
                return person, name
    if access.sees_names:
        return person, source
    own = access.visitor.id
    may_be_own = own is not None and person in (None, own) and pseudonyms.is_shown(access.visitor.name)
    return (own if may_be_own else _NOBODY), source


def _sources(db: Database, feed: int) -> Sequence[str]:
    query = sa.select(sessions.c.source).where(*queries.Selection(feed).owned(sessions)).distinct()
    with db.read() as connection:
        return connection.scalars(query).all()


def _person(db: Database, pseudonyms: Pseudonyms, user: str) -> int:
    everyone = sa.select(*users.c["id", "name"])
    with db.read() as connection:
        if user.startswith(PERSON):
            found = [key for key, name in connection.execute(everyone) if pseudonyms.of(PERSON, name) == user]
        else:
            named = connection.execute(everyone.where(users.c.folded_name == user.lower()))
            found = [key for key, name in named if pseudonyms.is_shown(name)]
    return int(found[0]) if found else _NOBODY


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
