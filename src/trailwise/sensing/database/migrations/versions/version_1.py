"""Format version 1: the raw store, its views, and accounts.

The models explain the columns. Nothing is imported from them, since they follow later versions.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, String, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    _raw_store()
    _views()
    _accounts()
    if op.get_bind().dialect.name == "postgresql":
        # Compressing these would take longer than all else that is done with them.
        for table, column in (("submissions", "content"), ("contents", "numbers"), ("aggregates", "numbers")):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STORAGE EXTERNAL")


def _raw_store() -> None:
    _table(
        "submissions",
        _id(),
        *_needed(LargeBinary, "digest"),
        *_needed(BigInteger, "user_id"),
        Column("author", BigInteger),
        Column("target", Text),
        *_needed(Text, "feeds", "kind", "source", "format", "attributes"),
        *_needed(BigInteger, "size"),
        *_needed(LargeBinary, "content"),
    )
    _index("submissions", "author")
    _index("submissions", "digest", unique=True)
    _index("submissions", "user_id", "id")
    _table("arrivals", _id(), *_needed(BigInteger, "last"))
    op.execute("INSERT INTO arrivals (id, last) VALUES (1, 0)")
    _table("edition", _id(), *_needed(BigInteger, "number"))
    op.execute("INSERT INTO edition (id, number) VALUES (1, 0)")
    _table("retired_users", _id(), Column("successor", BigInteger))
    _table("retired_feeds", _id())


def _views() -> None:
    _table("generations", _id(), *_needed(Text, "state", "processors"), *_needed(BigInteger, "processed"))
    op.execute("INSERT INTO generations (id, state, processors, processed) VALUES (1, 'live', '{}', 0)")
    _table(
        "chunks",
        _id(),
        *_owner(),
        *_needed(BigInteger, "track", "count"),
        Column("pile", BigInteger),
        *_needed(BigInteger, "first", "last", "oldest", "newest"),
        *(Column(side, Double) for side in ("west", "south", "east", "north")),
        *_needed(Boolean, "tagged"),
        *_needed(Text, "shape"),
    )
    _index("chunks", "generation", "feed", "newest")
    _index("chunks", "track", "last")
    _index("chunks", "track", "pile")
    _table("contents", _id(), *_needed(Text, "texts"), *_needed(LargeBinary, "numbers"))
    _table("aggregates", _id(), *_needed(BigInteger, "level"), *_needed(LargeBinary, "numbers"))
    _table(
        "sessions",
        *_owner(),
        *_needed(BigInteger, "track", "first", "last", "count", "submission", "record"),
        Column("name", Text),
        *_needed(BigInteger, "mark"),
        key=("track", "mark"),
    )
    _index("sessions", "generation", "feed", "first")
    _table(
        "extensions",
        *_owner(),
        *_needed(BigInteger, "submission", "author"),
        *_needed(Text, "target", "change"),
        key=("generation", "submission"),
    )
    _table(
        "failures",
        *_owner(),
        *_needed(BigInteger, "submission", "record"),
        *_needed(Text, "processor", "reason"),
        key=("generation", "feed", "submission", "record"),
    )
    for table in ("chunks", "sessions", "extensions", "failures"):
        _index(table, "user_id")


def _accounts() -> None:
    _table(
        "users",
        *_needed(Integer, "id"),
        *_needed(String, "name", "folded_name"),
        *_needed(Boolean, "anonymous"),
        Column("password_hash", String),
        Column("known_address", String),
        *_needed(BigInteger, "created"),
        sa.UniqueConstraint("folded_name", name="uq_users_folded_name"),
        sqlite_autoincrement=True,
    )
    _table(
        "feeds",
        *_needed(Integer, "id"),
        *_needed(String, "name", "folded_name", "description"),
        *_needed(Boolean, "open_to_read", "open_to_write"),
        *_needed(String, "pseudonym_key"),
        Column("questionnaire", JSON),
        sa.UniqueConstraint("folded_name", name="uq_feeds_folded_name"),
        sqlite_autoincrement=True,
    )
    _table(
        "members",
        *_needed(Integer, "feed_id", "user_id"),
        *_needed(String, "role"),
        sa.ForeignKeyConstraint(["feed_id"], ["feeds.id"], name="fk_members_feed_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_members_user_id"),
        key=("feed_id", "user_id"),
    )
    _table(
        "tokens",
        *_needed(String, "id", "digest"),
        *_needed(Integer, "user_id"),
        *_needed(String, "scope", "label"),
        *_needed(BigInteger, "created"),
        Column("expires", BigInteger),
        Column("made_from", String),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_tokens_user_id"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    _table(
        "dashboards",
        *_needed(String, "id"),
        *_needed(Integer, "user_id"),
        *_needed(String, "name"),
        *_needed(Boolean, "shared"),
        *_needed(JSON, "widgets"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_dashboards_user_id"),
    )
    for table in ("members", "tokens", "dashboards"):
        _index(table, "user_id")
    _table(
        "attempts",
        *_needed(String, "digest"),
        *_needed(Integer, "count"),
        *_needed(BigInteger, "expires"),
        key=("digest",),
    )
    _index("attempts", "expires")


def _table(name: str, *parts: sa.schema.SchemaItem, key: tuple[str, ...] = ("id",), **options: Any) -> None:
    op.create_table(name, *parts, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"), **options)


def _index(table: str, *columns: str, unique: bool = False) -> None:
    op.create_index("_".join(("ix", table, *columns)), table, columns, unique=unique)


def _id() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), autoincrement=False, nullable=False)


def _owner() -> list[Column[Any]]:
    return [*_needed(BigInteger, "generation", "feed", "user_id"), *_needed(Text, "source")]


def _needed(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]
