"""What was sent to a feed, as it was sent. `sender` narrows it to one user's."""

import json
import re
import time
from typing import Any

import sqlalchemy as sa

from trailwise.errors import InputError
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.tables import users
from trailwise.sensing.database import Database
from trailwise.sensing.database.schema import generations, submissions
from trailwise.sensing.views.generations import LIVE

_ID = re.compile(r"[0-9]{1,18}")
_RECEIPT = re.compile(r"[0-9a-f]{32}")


def list_submissions(
    db: Database, feed: int, sender: int | None, limit: int, cursor: str | None
) -> dict[str, Any]:
    """Newest first, and without their content."""
    if cursor and not _ID.fullmatch(cursor):
        raise InputError("The cursor is not one that this list gave. Start without one.")
    query = (
        sa.select(
            *submissions.c["id", "source", "kind", "format", "size", "attributes"], users.c.name.label("user")
        )
        .outerjoin_from(submissions, users, users.c.id == submissions.c.user_id)
        .where(_sent_to(feed, sender), submissions.c.id < int(cursor) if cursor else sa.true())
        .order_by(submissions.c.id.desc())
    )
    with db.read() as connection:
        rows = connection.execute(query.limit(limit + 1)).all()
    found = [
        {
            **row._asdict(),
            "id": str(row.id),
            "received": row.id // 1000,
            "attributes": json.loads(row.attributes),
        }
        for row in rows[:limit]
    ]
    return {"submissions": found, "next": found[-1]["id"] if len(rows) > limit else None}


def content_of(db: Database, feed: int, sender: int | None, key: str) -> bytes:
    """`key` is an id from the list, or the one in the reply to the sender."""
    chosen: sa.ColumnElement[bool] = sa.false()
    if _RECEIPT.fullmatch(key):
        chosen = submissions.c.digest == bytes.fromhex(key)
    elif _ID.fullmatch(key):
        chosen = submissions.c.id == int(key)
    with db.read() as connection:
        content = connection.scalar(sa.select(submissions.c.content).where(chosen, _sent_to(feed, sender)))
    if content is None:
        raise Missing("The feed has no such submission, or it is not yours.")
    return bytes(content)


def first_waiting(db: Database, feed: int, most_lag: float) -> float | None:
    """When the feed's first unprocessed submission came, in seconds since 1970.

    None if there is none, or if the worker is more than `most_lag` seconds behind.
    """
    processed = sa.select(generations.c.processed).filter_by(state=LIVE).scalar_subquery()
    first = (
        sa.select(submissions.c.id).where(submissions.c.id > processed).order_by(submissions.c.id).limit(1)
    )
    with db.read() as connection:
        if (connection.scalar(first) or 0) / 1e6 < time.time() - most_lag:
            return None
        found = connection.scalar(first.where(_sent_to(feed, None)))
    return None if found is None else int(found) / 1e6


def _sent_to(feed: int, sender: int | None) -> sa.ColumnElement[bool]:
    # `feeds` is a JSON list such as [1, 12].
    listed = sa.func.replace(sa.func.replace(submissions.c.feeds, "[", " "), "]", ",", type_=sa.Text)
    by_sender = sa.true() if sender is None else submissions.c.user_id == sender
    return listed.contains(f" {feed},") & submissions.c.target.is_(None) & by_sender
