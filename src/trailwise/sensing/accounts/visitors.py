"""Who stands behind a request."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.credentials import digest
from trailwise.sensing.accounts.refusals import Forbidden, NotSignedIn
from trailwise.sensing.accounts.tables import tokens, users

Scope = Literal["send", "read", "full"]

_BY_DIGEST = (
    sa.select(
        users.c.id,
        users.c.name,
        users.c.anonymous,
        users.c.password_hash.is_not(None),
        tokens.c.scope,
        tokens.c.id,
        tokens.c.expires.is_not(None),
    )
    .join_from(tokens, users)
    .where(tokens.c.digest == sa.bindparam("digest"))
    .where(tokens.c.expires.is_(None) | (tokens.c.expires > sa.bindparam("now")))
)


@dataclass(frozen=True, slots=True)
class Visitor:
    """A user, with the scope of the token that they came with. A stranger has neither."""

    id: int | None = None
    name: str | None = None
    anonymous: bool = False
    has_password: bool = False
    scope: Scope | None = None
    token: str | None = None
    is_browser: bool = False

    @property
    def reads_as_user(self) -> bool:
        """A token that only sends reads no more than a stranger."""
        return self.scope in ("read", "full")

    def account(self, *, or_key: bool = False) -> int:
        """The user's id, if the visitor may act for them in all things.

        A key is all that an anonymous contributor has, so with `or_key` it will do.
        """
        if self.id is None:
            raise NotSignedIn("Sign in first, or send a token: Authorization: Bearer TOKEN.")
        if self.anonymous and not or_key:
            raise Forbidden("An anonymous key cannot do this. Sign in to an account, and claim the key.")
        if self.scope != "full" and not self.anonymous:
            raise Forbidden(f"This token can only {self.scope}. Sign in, or use one with the scope 'full'.")
        return self.id


STRANGER = Visitor()


def identify(connection: sa.Connection, secret: str) -> Visitor | None:
    found = connection.execute(_BY_DIGEST, {"digest": digest(secret), "now": clock.now()}).first()
    return Visitor(*found) if found else None
