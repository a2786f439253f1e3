"""What a visitor may do with a feed. Every right is decided here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from trailwise.errors import InputError, LimitError
from trailwise.sensing.accounts.names import folded
from trailwise.sensing.accounts.refusals import Forbidden, Missing, NotSignedIn
from trailwise.sensing.accounts.tables import feeds, members
from trailwise.sensing.accounts.visitors import Visitor

Role = Literal["writer", "reader", "member", "owner"]

MOST_FEEDS_OF_A_POINT = 16

_SETTINGS = feeds.c["id", "name", "description", "open_to_read", "open_to_write", "pseudonym_key"]
_OWN_ROLE = (members.c.feed_id == feeds.c.id) & (members.c.user_id == sa.bindparam("user"))
_ALL = sa.select(*_SETTINGS).add_columns(members.c.role).outerjoin_from(feeds, members, _OWN_ROLE)
_NAMED = _ALL.where(feeds.c.folded_name == sa.bindparam("name"))


@dataclass(frozen=True, slots=True)
class Access:
    """One feed, as one visitor meets it."""

    visitor: Visitor
    feed: int
    name: str
    description: str
    open_to_read: bool
    open_to_write: bool
    pseudonym_key: str
    role: Role | None

    @property
    def sees_names(self) -> bool:
        return self.role in ("reader", "member", "owner") and self.visitor.reads_as_user

    @property
    def can_read(self) -> bool:
        return self.open_to_read or self.sees_names

    @property
    def can_write(self) -> bool:
        return (
            self.open_to_write or self.role in ("writer", "member", "owner")
        ) and self.visitor.scope != "read"

    @property
    def is_known(self) -> bool:
        return self.open_to_read or self.open_to_write or self.role is not None

    @property
    def view(self) -> tuple[object, ...]:
        """All that decides what the visitor gets to see."""
        return self.feed, self.visitor.id, self.can_read, self.sees_names, self.role == "owner"

    def to_read(self) -> "Access":
        if not self.can_read:
            raise Forbidden(f"You may not read the feed {self.name!r}. {self._remedy('send')}")
        return self

    def to_write(self) -> "Access":
        if not self.can_write:
            raise Forbidden(f"You may not send to the feed {self.name!r}. {self._remedy('read')}")
        return self

    def to_manage(self) -> "Access":
        self.visitor.account()
        if self.role != "owner":
            raise Forbidden(f"Only an owner of the feed {self.name!r} may do this.")
        return self

    def to_inspect(self) -> int | None:
        """Whose raw data the visitor may see: their own or, as an owner, everybody's (None)."""
        user = self.visitor.id if self.visitor.reads_as_user else self.visitor.account(or_key=True)
        return None if self.role == "owner" else user

    def to_extend(self, sender: str | None, *, corrects: bool) -> int:
        """Members may add tags and notes to anything. Corrections are for the sender and for owners."""
        author = self.to_write().visitor.account(or_key=True)
        if sender != self.visitor.name and self.role != "owner" and (corrects or self.role != "member"):
            who = "an owner" if corrects else "a member"
            raise Forbidden(f"Only the one who sent this, or {who} of the feed, may change it so.")
        return author

    def _remedy(self, narrow_scope: str) -> str:
        if self.visitor.scope == narrow_scope and not self.visitor.anonymous:
            return f"This token can only {narrow_scope}."
        return "Ask its owner."


def known_feeds(connection: sa.Connection, visitor: Visitor) -> list[Access]:
    rows = connection.execute(_ALL, {"user": visitor.id})
    known = (access for row in rows if (access := Access(visitor, *row)).is_known)
    return sorted(known, key=lambda access: access.name.lower())


def access_to(connection: sa.Connection, visitor: Visitor, name: str) -> Access:
    """A closed feed is refused in the same words as one that does not exist."""
    row = connection.execute(_NAMED, {"user": visitor.id, "name": folded(name)}).first()
    if row and (access := Access(visitor, *row)).is_known:
        return access
    raise Missing("There is no such feed, or it is closed to you.")


def feeds_to_write(connection: sa.Connection, visitor: Visitor, names: Sequence[str]) -> list[int]:
    """The feeds' ids, if the visitor may send to them all."""
    if not names:
        raise InputError("Name a feed to send to, in the header meta.feeds or as ?feeds=NAME.")
    if len(names) > MOST_FEEDS_OF_A_POINT:
        raise LimitError(f"A point can go to {MOST_FEEDS_OF_A_POINT} feeds at most. Name fewer.")
    found = []
    for name in names:
        try:
            found.append(access_to(connection, visitor, name).to_write().feed)
        except (Missing, Forbidden) as refusal:
            if visitor.id is None:
                raise NotSignedIn(f"Sending to {name!r:.80} needs a token.") from None
            if isinstance(refusal, Missing):
                raise Missing(f"There is no feed {name!r:.80}, or it is closed to you.") from None
            raise
    return found
