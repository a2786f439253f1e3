"""The tables of accounts. Times are milliseconds since 1970, and no id is ever given twice."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, String, Table

from trailwise.sensing.database import metadata


def _user(name: str = "user_id", *, primary_key: bool = False) -> Column[int]:
    return Column(name, Integer, ForeignKey("users.id"), primary_key=primary_key, nullable=False, index=True)


users = Table(
    "users",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("folded_name", String, nullable=False, unique=True),
    Column("anonymous", Boolean, nullable=False),
    Column("password_hash", String),
    # The hash of the address that last gave the right password. Others' guesses do not lock it out.
    Column("known_address", String),
    Column("created", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    _user(),
    Column("scope", String, nullable=False),
    Column("label", String, nullable=False),
    Column("created", BigInteger, nullable=False),
    # Only a browser's sign-in expires. It also ends with the token that it was made from.
    Column("expires", BigInteger),
    Column("made_from", String),
)

feeds = Table(
    "feeds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("folded_name", String, nullable=False, unique=True),
    Column("description", String, nullable=False),
    Column("open_to_read", Boolean, nullable=False),
    Column("open_to_write", Boolean, nullable=False),
    Column("pseudonym_key", String, nullable=False),
    Column("questionnaire", JSON),
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    Column("feed_id", Integer, ForeignKey("feeds.id"), primary_key=True),
    _user(primary_key=True),
    Column("role", String, nullable=False),
)

dashboards = Table(
    "dashboards",
    metadata,
    Column("id", String, primary_key=True),
    _user(),
    Column("name", String, nullable=False),
    Column("shared", Boolean, nullable=False),
    Column("widgets", JSON, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("digest", String, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("expires", BigInteger, nullable=False, index=True),
)
