"""The tables of the raw store and of its views. This is a stored format: a change needs a migration."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary, Text

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)


def _needed(name: str, kind: Any = BigInteger) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _key(name: str = "id") -> sa.Column[Any]:
    # SQLite orders a table by its key only if that is spelled INTEGER.
    return sa.Column(
        name, BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
    )


submissions = sa.Table(
    "submissions",
    metadata,
    _key(),  # The microsecond of arrival. Unlike a counter, it tells nothing of what others sent.
    _needed("digest", LargeBinary),
    _needed("user_id"),  # Whose data it is; 0 for strangers.
    sa.Column("author", BigInteger),  # For an extension: who made it.
    sa.Column("target", Text),  # For an extension: the point or session, as JSON.
    _needed("feeds", Text),
    _needed("kind", Text),
    _needed("source", Text),
    _needed("format", Text),
    _needed("attributes", Text),
    _needed("size"),
    _needed("content", LargeBinary),
    sa.Index(None, "digest", unique=True),
    sa.Index(None, "user_id", "id"),
    sa.Index(None, "author"),
)

# One row: the last id given to a submission. Whoever adds submissions locks it, so ids commit in order.
arrivals = sa.Table("arrivals", metadata, _key(), _needed("last"))

# One row, which counts the transactions that did more than store or process points.
edition = sa.Table("edition", metadata, _key(), _needed("number"))

# Erased and claimed users, and deleted feeds, for requests that were under way and for rebuilds.
retired_users = sa.Table("retired_users", metadata, _key(), sa.Column("successor", BigInteger))
retired_feeds = sa.Table("retired_feeds", metadata, _key())

# All below is derived from the above. A generation is one complete set of views.
generations = sa.Table(
    "generations",
    metadata,
    _key(),
    _needed("state", Text),  # building, live or old
    _needed("processors", Text),
    _needed("processed"),  # The id of the last submission in it.
)


def _owner() -> list[sa.Column[Any]]:
    return [_needed("generation"), _needed("feed"), _needed("user_id"), _needed("source", Text)]


chunks = sa.Table(
    "chunks",
    metadata,
    _key(),  # Random. A chunk's content never changes, so the id is a safe key for caches.
    *_owner(),
    _needed("track"),
    _needed("count"),
    sa.Column("pile", BigInteger),  # For a small chunk, its shape's id. Piles are joined now and then.
    _needed("first"),
    _needed("last"),
    _needed("oldest"),  # The range of its points' submissions.
    _needed("newest"),
    *(sa.Column(side, Double) for side in ("west", "south", "east", "north")),
    _needed("tagged", Boolean),
    _needed("shape", Text),
    sa.Index(None, "generation", "feed", "newest"),
    sa.Index(None, "user_id"),
    sa.Index(None, "track", "last"),
    sa.Index(None, "track", "pile"),
)

contents = sa.Table("contents", metadata, _key(), _needed("texts", Text), _needed("numbers", LargeBinary))
aggregates = sa.Table("aggregates", metadata, _key(), _needed("level"), _needed("numbers", LargeBinary))

sessions = sa.Table(
    "sessions",
    metadata,
    *_owner(),
    _needed("track"),
    _needed("first"),
    _needed("last"),
    _needed("count"),
    _needed("submission"),  # With `record`, its first point.
    _needed("record"),
    sa.Column("name", Text),
    _needed("mark"),  # The key of its name, or else its last time.
    sa.PrimaryKeyConstraint("track", "mark"),
    sa.Index(None, "generation", "feed", "first"),
    sa.Index(None, "user_id"),
)

extensions = sa.Table(
    "extensions",
    metadata,
    *_owner(),
    _needed("submission"),
    _needed("author"),
    _needed("target", Text),
    _needed("change", Text),
    sa.PrimaryKeyConstraint("generation", "submission"),
    sa.Index(None, "user_id"),
)

failures = sa.Table(
    "failures",
    metadata,
    *_owner(),
    _needed("submission"),
    _needed("record"),  # -1 for the whole submission.
    _needed("processor", Text),
    _needed("reason", Text),
    sa.PrimaryKeyConstraint("generation", "feed", "submission", "record"),
    sa.Index(None, "user_id"),
)
