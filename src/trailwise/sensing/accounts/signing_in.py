"""Signing a browser in, and everything else that asks for a password.

`address` is where the request came from. The functions that sign in give the secret for the browser's cookie.
"""

import sqlalchemy as sa

from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.attempts import Allowance, refund, spend
from trailwise.sensing.accounts.credentials import digest, hash_password, password_matches
from trailwise.sensing.accounts.names import checked, folded
from trailwise.sensing.accounts.refusals import Forbidden, NotSignedIn
from trailwise.sensing.accounts.tables import tokens, users
from trailwise.sensing.accounts.tokens import issue
from trailwise.sensing.accounts.users import add_anonymous, insert_user
from trailwise.sensing.accounts.visitors import Visitor, identify
from trailwise.sensing.database import Database

STAY = 30 * clock.DAY
MOST_BROWSERS = 100
GUESSES_AT_A_NAME_FROM_AN_ADDRESS = 10
GUESSES_AT_A_NAME = 50
GUESSES_FROM_AN_ADDRESS = 100
NEWCOMERS_FROM_AN_ADDRESS = 200


def sign_up(db: Database, name: str, password: str, address: str) -> str:
    name = checked(name, "user")
    _count_newcomer(db, address)
    hashed = hash_password(password)
    with db.write() as connection:
        user = insert_user(connection, name, hashed)
        _know_address(connection, user, address)
        return _open_browser(connection, user)


def anonymous_key(db: Database, address: str) -> str:
    _count_newcomer(db, address)
    return add_anonymous(db)


def with_password(db: Database, name: str, password: str, address: str) -> str:
    if (user := _check_password(db, name, password, address)) is None:
        raise NotSignedIn("The name or the password is wrong.")
    with db.write() as connection:
        return _open_browser(connection, user)


def with_token(db: Database, secret: str) -> str:
    """A token cannot be guessed, so this way in stays open while someone guesses at the password."""
    with db.write() as connection:
        visitor = identify(connection, secret.strip())
        if visitor is None or visitor.is_browser:
            raise NotSignedIn("The token is unknown or revoked.")
        return _open_browser(connection, visitor.account(), made_from=visitor.token)


def sign_out(db: Database, visitor: Visitor) -> None:
    if visitor.is_browser:
        with db.write() as connection:
            connection.execute(tokens.delete().where(tokens.c.id == visitor.token))


def confirm(db: Database, visitor: Visitor, password: str | None, address: str) -> None:
    """Before a step that cannot be undone, a user who has a password gives it again."""
    if visitor.has_password and _check_password(db, visitor.name or "", password or "", address) is None:
        raise Forbidden("Your current password is wrong or missing.")


def set_password(db: Database, visitor: Visitor, new: str, current: str | None, address: str) -> None:
    """It signs the user's other browsers out."""
    user = visitor.account()
    confirm(db, visitor, current, address)
    hashed = hash_password(new)
    others = (tokens.c.user_id == user, tokens.c.expires.is_not(None), tokens.c.id != visitor.token)
    with db.write() as connection:
        connection.execute(users.update().where(users.c.id == user).values(password_hash=hashed))
        connection.execute(tokens.delete().where(*others))
        _know_address(connection, user, address)


def _check_password(db: Database, name: str, password: str, address: str) -> int | None:
    """The user, if the password is theirs. A name that nobody has is treated like any other."""
    name = folded(name)
    with db.read() as connection:
        query = sa.select(*users.c["id", "password_hash", "known_address"]).where(users.c.folded_name == name)
        user, hashed, known = connection.execute(query).first() or (None, None, None)
    allowances = [
        Allowance(f"guesses from {address}", GUESSES_FROM_AN_ADDRESS),
        Allowance(f"guesses at {name} from {address}", GUESSES_AT_A_NAME_FROM_AN_ADDRESS),
    ]
    if known != digest(f"{user} {address}"):
        allowances.append(Allowance(f"guesses at {name}", GUESSES_AT_A_NAME))
    spend(db, "wrong passwords", allowances)
    if not password_matches(password, hashed) or user is None:
        return None
    with db.write() as connection:
        refund(connection, allowances)
        _know_address(connection, user, address)
    return int(user)


def _know_address(connection: sa.Connection, user: int, address: str) -> None:
    connection.execute(
        users.update().where(users.c.id == user).values(known_address=digest(f"{user} {address}"))
    )


def _count_newcomer(db: Database, address: str) -> None:
    spend(db, "new accounts and keys", [Allowance(f"newcomers from {address}", NEWCOMERS_FROM_AN_ADDRESS)])


def _open_browser(connection: sa.Connection, user: int, made_from: str | None = None) -> str:
    """Sign-ins that have ended go, and so do the oldest of too many."""
    own = (tokens.c.user_id == user, tokens.c.expires.is_not(None))
    lasting = sa.select(tokens.c.id).where(*own, tokens.c.expires > clock.now())
    kept = lasting.order_by(tokens.c.expires.desc()).limit(MOST_BROWSERS - 1)
    connection.execute(tokens.delete().where(*own, tokens.c.id.not_in(kept)))
    return issue(connection, user, "full", "browser", clock.now() + STAY, made_from).token
