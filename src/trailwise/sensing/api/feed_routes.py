"""Feeds, their members and their questionnaires."""

from dataclasses import dataclass
from typing import Self

from fastapi import APIRouter

from trailwise.sensing.accounts import feeds
from trailwise.sensing.accounts.access import Access, Role, access_to, known_feeds
from trailwise.sensing.accounts.belongings import delete_feed
from trailwise.sensing.accounts.forms import Form
from trailwise.sensing.accounts.names import folded
from trailwise.sensing.accounts.questionnaires import Questionnaire, questionnaire_of, set_questionnaire
from trailwise.sensing.accounts.visitors import Visitor
from trailwise.sensing.api.callers import Caller, KnownFeed, OwnedFeed
from trailwise.sensing.api.quota import ACCOUNT_CHARGE, FEED_CHARGE
from trailwise.sensing.api.service import Db
from trailwise.sensing.database import Database

routes = APIRouter(prefix="/feeds", tags=["feeds"])


@dataclass
class Feed:
    name: str
    description: str
    read: feeds.Openness
    write: feeds.Openness
    role: Role | None
    can_read: bool
    can_write: bool

    @classmethod
    def of(cls, access: Access) -> Self:
        read, write = feeds.openness(access.open_to_read), feeds.openness(access.open_to_write)
        return cls(
            access.name, access.description, read, write, access.role, access.can_read, access.can_write
        )


class Membership(Form):
    role: Role = "member"


def _current(db: Database, visitor: Visitor, name: str) -> Feed:
    with db.read() as connection:
        return Feed.of(access_to(connection, visitor, name))


@routes.get("")
def list_feeds(db: Db, visitor: Caller) -> dict[str, list[Feed]]:
    """The open feeds, and those of which the caller is a member."""
    with db.read() as connection:
        return {"feeds": [Feed.of(access) for access in known_feeds(connection, visitor)]}


@routes.post("", status_code=201, dependencies=[ACCOUNT_CHARGE])
def make_feed(db: Db, visitor: Caller, form: feeds.NewFeed) -> Feed:
    feeds.add_feed(db, visitor.account(), form)
    return _current(db, visitor, form.name)


@routes.get("/{name}")
async def get_feed(access: KnownFeed) -> Feed:
    return Feed.of(access)


@routes.patch("/{name}")
def change_feed(db: Db, access: OwnedFeed, form: feeds.FeedSettings) -> Feed:
    """Changes the settings that are given."""
    feeds.change_feed(db, access.feed, form)
    return _current(db, access.visitor, access.name)


@routes.delete("/{name}", status_code=204)
def remove_feed(db: Db, access: OwnedFeed) -> None:
    """Those who sent to it can still export and erase what they sent."""
    delete_feed(db, access.feed)


@routes.get("/{name}/members")
def list_members(db: Db, access: OwnedFeed) -> dict[str, list[feeds.Member]]:
    return {"members": feeds.list_members(db, access.feed)}


@routes.put("/{name}/members/{user}", status_code=204)
def set_member(db: Db, access: OwnedFeed, user: str, form: Membership | None = None) -> None:
    feeds.set_role(db, access.feed, user, (form or Membership()).role)


@routes.delete("/{name}/members/{user}", status_code=204)
def remove_member(db: Db, access: KnownFeed, user: str) -> None:
    """An owner removes anyone, and any member themselves."""
    access.visitor.account()
    if folded(user) != folded(access.visitor.name or ""):
        access.to_manage()
    feeds.set_role(db, access.feed, user, None)


@routes.get("/{name}/questionnaire")
def get_questionnaire(db: Db, access: KnownFeed) -> Questionnaire:
    return questionnaire_of(db, access.feed)


@routes.put("/{name}/questionnaire", dependencies=[FEED_CHARGE])
def put_questionnaire(db: Db, access: OwnedFeed, form: Questionnaire) -> Questionnaire:
    set_questionnaire(db, access.feed, form)
    return form
