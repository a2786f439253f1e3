"""Making and changing feeds, and choosing their members. Callers check the right to do so."""

import secrets
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from trailwise.errors import LimitError, listing
from trailwise.sensing.accounts.access import Role
from trailwise.sensing.accounts.forms import Form, Paragraph
from trailwise.sensing.accounts.names import checked, folded
from trailwise.sensing.accounts.refusals import Conflict, Missing
from trailwise.sensing.accounts.tables import feeds, members, users
from trailwise.sensing.accounts.users import user_id
from trailwise.sensing.database import Database

Openness = Literal["open", "closed"]

MOST_FEEDS = 1000
_OWNS = members.c.role == "owner"


class FeedSettings(Form):
    read: Openness = "closed"
    write: Openness = "closed"
    description: Paragraph = ""


class NewFeed(FeedSettings):
    name: str


@dataclass(frozen=True)
class Member:
    user: str
    role: Role


def add_feed(db: Database, owner: int, new: NewFeed) -> int:
    name = checked(new.name, "feed")
    row = feeds.insert().values(
        name=name,
        folded_name=folded(name),
        description=new.description,
        open_to_read=new.read == "open",
        open_to_write=new.write == "open",
        pseudonym_key=secrets.token_hex(32),
    )
    with db.write() as connection:
        owned = sa.select(sa.func.count()).where(members.c.user_id == owner, _OWNS)
        if connection.execute(owned).scalar_one() >= MOST_FEEDS:
            raise LimitError(f"A user can own {MOST_FEEDS:,} feeds. Delete some first.")
        try:
            feed = int(connection.execute(row.returning(feeds.c.id)).scalar_one())
        except sa.exc.IntegrityError:
            raise Conflict(f"The name {name!r} is taken. Choose another.") from None
        connection.execute(members.insert().values(feed_id=feed, user_id=owner, role="owner"))
    return feed


def change_feed(db: Database, feed: int, settings: FeedSettings) -> None:
    """Only the settings that were given change."""
    columns = {
        "read": (feeds.c.open_to_read, settings.read == "open"),
        "write": (feeds.c.open_to_write, settings.write == "open"),
        "description": (feeds.c.description, settings.description),
    }
    if changes := dict(columns[key] for key in settings.model_fields_set):
        with db.write() as connection:
            connection.execute(feeds.update().where(feeds.c.id == feed).values(changes))


def find_feed(db: Database, name: str) -> int:
    """For the operator, to whom no feed is closed."""
    with db.read() as connection:
        found = connection.scalar(sa.select(feeds.c.id).where(feeds.c.folded_name == folded(name)))
    if found is None:
        known = listing(each.name for each in all_feeds(db).values())
        remedy = f"The feeds are {known}." if known else "Make it with `trailwise sensing feed add`."
        raise Missing(f"There is no feed {name!r:.80}. {remedy}")
    return int(found)


def all_feeds(db: Database) -> dict[int, NewFeed]:
    with db.read() as connection:
        rows = connection.execute(feeds.select().order_by(feeds.c.id)).all()
    return {
        row.id: NewFeed(
            name=row.name,
            read=openness(row.open_to_read),
            write=openness(row.open_to_write),
            description=row.description,
        )
        for row in rows
    }


def openness(is_open: bool) -> Openness:
    return "open" if is_open else "closed"


def list_members(db: Database, feed: int) -> list[Member]:
    query = sa.select(users.c.name, members.c.role).join_from(members, users).where(members.c.feed_id == feed)
    with db.read() as connection:
        return sorted((Member(*row) for row in connection.execute(query)), key=lambda each: each.user.lower())


def set_role(db: Database, feed: int, name: str, role: Role | None) -> None:
    """Add a member, change their role or, with None, remove them."""
    with db.write() as connection:
        # Without the lock, two owners could each leave the feed to the other.
        connection.execute(sa.select(feeds.c.id).where(feeds.c.id == feed).with_for_update())
        user = user_id(connection, name)
        owners = connection.scalars(
            sa.select(members.c.user_id).where(members.c.feed_id == feed, _OWNS)
        ).all()
        if role != "owner" and owners == [user]:
            raise Conflict("A feed needs an owner. Make someone else an owner first, or delete the feed.")
        connection.execute(members.delete().where(members.c.feed_id == feed, members.c.user_id == user))
        if role:
            connection.execute(members.insert().values(feed_id=feed, user_id=user, role=role))
