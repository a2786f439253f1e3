"""Making, listing and revoking a user's tokens."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from trailwise.errors import LimitError
from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.credentials import digest, new_secret
from trailwise.sensing.accounts.names import folded
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.tables import tokens
from trailwise.sensing.accounts.visitors import Scope
from trailwise.sensing.database import Database

MOST_TOKENS = 1000
_LASTING = tokens.c.expires.is_(None)


@dataclass(frozen=True)
class Token:
    id: str
    label: str
    scope: Scope
    created: int


@dataclass(frozen=True)
class NewToken(Token):
    """The one time that the secret can be seen."""

    token: str


def issue(
    connection: sa.Connection,
    user: int,
    scope: Scope,
    label: str,
    expires: int | None = None,
    made_from: str | None = None,
) -> NewToken:
    secret = new_secret()
    new = NewToken(secrets.token_hex(8), label, scope, clock.now(), secret)
    connection.execute(
        tokens.insert().values(
            id=new.id,
            digest=digest(secret),
            user_id=user,
            scope=scope,
            label=label,
            created=new.created,
            expires=expires,
            made_from=made_from,
        )
    )
    return new


def add_token(db: Database, user: int, scope: Scope = "send", label: str = "") -> NewToken:
    with db.write() as connection:
        count = sa.select(sa.func.count()).where(tokens.c.user_id == user, _LASTING)
        if connection.execute(count).scalar_one() >= MOST_TOKENS:
            raise LimitError(f"A user can have {MOST_TOKENS:,} tokens. Revoke some first.")
        return issue(connection, user, scope, label)


def list_tokens(db: Database, user: int) -> list[Token]:
    own = sa.select(*tokens.c["id", "label", "scope", "created"]).where(tokens.c.user_id == user, _LASTING)
    with db.read() as connection:
        return [Token(*row) for row in connection.execute(own.order_by(tokens.c.created, tokens.c.id))]


def revoke(db: Database, user: int, token: str) -> None:
    """Browsers that signed in with the token are signed out too."""
    chosen = (tokens.c.id == folded(token)) | (tokens.c.made_from == folded(token))
    with db.write() as connection:
        if not connection.execute(tokens.delete().where(tokens.c.user_id == user, chosen)).rowcount:
            raise Missing("You have no such token.")
