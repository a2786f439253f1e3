"""Users, and anonymous contributors, who are users without a name of their own."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from trailwise.errors import did_you_mean
from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.credentials import hash_password
from trailwise.sensing.accounts.names import checked, folded
from trailwise.sensing.accounts.refusals import Conflict, Forbidden, Missing
from trailwise.sensing.accounts.tables import feeds, tokens, users
from trailwise.sensing.accounts.tokens import issue
from trailwise.sensing.database import Database

OPERATORS_LABEL = "from the operator"


@dataclass(frozen=True)
class User:
    name: str
    created: int
    has_password: bool


def add_user(db: Database, name: str, password: str | None = None) -> str:
    """Add a user, and give a token that can do all that they can."""
    hashed = None if password is None else hash_password(password)
    with db.write() as connection:
        user = insert_user(connection, checked(name, "user"), hashed)
        return issue(connection, user, "full", OPERATORS_LABEL).token


def add_anonymous(db: Database) -> str:
    """Add an anonymous contributor, and give their key. It is made here, so it is never a device's id."""
    with db.write() as connection:
        if not connection.scalar(sa.select(sa.exists().where(feeds.c.open_to_write))):
            raise Forbidden("No feed here takes anonymous contributions. Ask the operator for an account.")
        # The space keeps it apart from every name that a user can choose.
        user = insert_user(connection, f"anonymous {secrets.token_hex(6)}", None, anonymous=True)
        return issue(connection, user, "send", "anonymous key").token


def insert_user(connection: sa.Connection, name: str, hashed: str | None, anonymous: bool = False) -> int:
    new = users.insert().values(
        name=name, folded_name=name.lower(), anonymous=anonymous, password_hash=hashed, created=clock.now()
    )
    try:
        return int(connection.execute(new.returning(users.c.id)).scalar_one())
    except sa.exc.IntegrityError:
        raise Conflict(f"The name {name!r} is taken. Choose another.") from None


def user_id(connection: sa.Connection, name: str) -> int:
    found = connection.scalar(sa.select(users.c.id).where(users.c.folded_name == folded(name)))
    if found is None:
        raise Missing(f"There is no user {name!r:.80}.")
    return int(found)


def find_user(db: Database, name: str) -> int:
    """For the operator, who may know all names."""
    try:
        with db.read() as connection:
            return user_id(connection, name)
    except Missing as fault:
        hint = did_you_mean(name, (each.name for each in list_users(db)))
        raise Missing(f"{fault}{hint or ' `trailwise sensing user list` shows them all.'}") from None


def list_users(db: Database) -> list[User]:
    named = sa.select(users.c.name, users.c.created, users.c.password_hash.is_not(None))
    with db.read() as connection:
        rows = connection.execute(named.where(~users.c.anonymous).order_by(users.c.id))
        return [User(*row) for row in rows]


def reset_user(db: Database, name: str) -> str:
    """Take away a user's password and tokens, and give one new token."""
    with db.write() as connection:
        user = user_id(connection, name)
        connection.execute(tokens.delete().where(tokens.c.user_id == user))
        connection.execute(users.update().where(users.c.id == user).values(password_hash=None))
        return issue(connection, user, "full", OPERATORS_LABEL).token
