"""Changes that reach both the accounts and the stored data: claiming, taking along, erasing."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import sqlalchemy as sa

from trailwise.sensing import ownership
from trailwise.sensing.accounts.access import known_feeds
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.tables import dashboards, feeds, members, tokens, users
from trailwise.sensing.accounts.tokens import list_tokens
from trailwise.sensing.accounts.visitors import Visitor, identify
from trailwise.sensing.database import Database

_UNKNOWN_KEY = "The key is unknown, or was claimed already."


def claim_key(db: Database, user: int, key: str) -> int:
    """Make the key's points the user's, and give their number. The key becomes a token that only sends."""
    with db.read() as connection:
        contributor = identify(connection, key.strip())
    if contributor is None or not contributor.anonymous:
        raise Missing(_UNKNOWN_KEY)
    anonymous = contributor.account(or_key=True)

    def hand_over(connection: sa.Connection) -> None:
        moved = tokens.update().where(tokens.c.user_id == anonymous).values(user_id=user, label="claimed key")
        if not connection.execute(moved).rowcount:
            raise Missing(_UNKNOWN_KEY)
        connection.execute(users.delete().where(users.c.id == anonymous))

    return ownership.claim(db, anonymous, user, also=hand_over)


def export_account(db: Database, user: int) -> Iterator[bytes]:
    """A zip of all that the user sent, and of their account."""
    roles = sa.select(feeds.c.name, members.c.role).join_from(members, feeds).where(members.c.user_id == user)
    saved = sa.select(*dashboards.c["name", "shared", "widgets"]).where(dashboards.c.user_id == user)
    with db.read() as connection:
        name, created = connection.execute(
            sa.select(*users.c["name", "created"]).where(users.c.id == user)
        ).one()
        account = {
            "name": name,
            "created": created,
            "feeds": [row._asdict() for row in connection.execute(roles)],
            "dashboards": [row._asdict() for row in connection.execute(saved)],
        }
        known = known_feeds(connection, Visitor(user, name, scope="read"))
    account["tokens"] = [asdict(token) for token in list_tokens(db, user)]
    extra = {"account.json": json.dumps(account, indent=2).encode()}
    return ownership.export_user(db, user, extra, readable={each.feed for each in known if each.can_read})


def erase_account(db: Database, user: int) -> None:
    """The user's feeds stay, since they hold other people's points."""

    def forget(connection: sa.Connection) -> None:
        for table in (tokens, members, dashboards):
            connection.execute(table.delete().where(table.c.user_id == user))
        connection.execute(users.delete().where(users.c.id == user))

    ownership.erase(db, user, also=forget)


def delete_feed(db: Database, feed: int) -> None:
    """The raw data stays with those who sent it."""

    def forget(connection: sa.Connection) -> None:
        connection.execute(members.delete().where(members.c.feed_id == feed))
        connection.execute(feeds.delete().where(feeds.c.id == feed))

    ownership.drop_feed(db, feed, also=forget)
