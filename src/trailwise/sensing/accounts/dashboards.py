"""Saved dashboards. A widget only says what to show, so its data comes under the viewer's rights."""

import json
import secrets
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from pydantic import Field, StringConstraints, field_validator, model_validator

from trailwise.errors import LimitError
from trailwise.sensing.accounts.access import Access, access_to, known_feeds
from trailwise.sensing.accounts.forms import Form, Line, Title
from trailwise.sensing.accounts.names import folded
from trailwise.sensing.accounts.pseudonyms import SOURCE, Pseudonyms
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.tables import dashboards
from trailwise.sensing.accounts.visitors import Visitor
from trailwise.sensing.database import Database

MOST_DASHBOARDS = 100
MOST_WIDGETS = 50
MOST_OPTION_BYTES = 2000
_MISSING = "There is no such dashboard, or it is closed to you."


def _new_id() -> str:
    return secrets.token_hex(8)


class Widget(Form):
    """A `live` widget follows new points, and a `history` one shows the past. `options` are the page's."""

    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")] = Field(default_factory=_new_id)
    kind: Literal["live", "history"]
    title: Line = ""
    feed: Title
    channel: Title
    source: Line | None = None
    options: dict[str, Any] = Field(default={})

    @field_validator("options")
    @classmethod
    def _small_json(cls, options: dict[str, Any]) -> dict[str, Any]:
        if len(json.dumps(options, allow_nan=False, ensure_ascii=False).encode()) > MOST_OPTION_BYTES:
            raise ValueError(f"options may have {MOST_OPTION_BYTES:,} bytes")
        return options


class Layout(Form):
    name: Title
    shared: bool = False
    widgets: list[Widget] = Field(default=[], max_length=MOST_WIDGETS)

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({widget.id for widget in self.widgets}) < len(self.widgets):
            raise ValueError("each widget needs an id of its own")
        return self


class Dashboard(Layout):
    id: str
    mine: bool

    def widget(self, id: str) -> Widget:
        for each in self.widgets:
            if each.id == id:
                return each
        raise Missing("There is no such widget, or it is closed to you.")


def save_dashboard(db: Database, author: Visitor, layout: Layout, replaces: str | None = None) -> Dashboard:
    user = author.account()
    with db.write() as connection:
        widgets = [
            {
                **widget.model_dump(),
                "by_member": access_to(connection, author, widget.feed).to_read().sees_names,
            }
            for widget in layout.widgets
        ]
        values = {"name": layout.name, "shared": layout.shared, "widgets": widgets}
        if replaces is None:
            count = sa.select(sa.func.count()).where(dashboards.c.user_id == user)
            if connection.execute(count).scalar_one() >= MOST_DASHBOARDS:
                raise LimitError(f"A user can have {MOST_DASHBOARDS} dashboards. Delete some first.")
            key = _new_id()
            connection.execute(dashboards.insert().values(id=key, user_id=user, **values))
        else:
            key = folded(replaces)
            if not connection.execute(dashboards.update().where(_own(user, key)).values(values)).rowcount:
                raise Missing(_MISSING)
    return Dashboard(id=key, mine=True, **layout.model_dump())


def delete_dashboard(db: Database, author: Visitor, key: str) -> None:
    own = _own(author.account(), folded(key))
    with db.write() as connection:
        if not connection.execute(dashboards.delete().where(own)).rowcount:
            raise Missing(_MISSING)


def list_dashboards(db: Database, viewer: Visitor, key: str | None = None) -> list[Dashboard]:
    """The viewer's own, and the shared ones that show a feed which the viewer may read."""
    own = dashboards.c.user_id == viewer.id if viewer.reads_as_user else sa.false()
    query = sa.select(dashboards, own.label("mine")).where(own | dashboards.c.shared)
    with db.read() as connection:
        rows = connection.execute(query if key is None else query.where(dashboards.c.id == folded(key))).all()
        readable = {folded(each.name): each for each in known_feeds(connection, viewer) if each.can_read}
    seen = [
        Dashboard(id=row.id, name=row.name, shared=row.shared, mine=row.mine, widgets=_visible(row, readable))
        for row in rows
    ]
    worth_showing = (each for each in seen if each.mine or each.widgets)
    return sorted(worth_showing, key=lambda each: (not each.mine, each.name.casefold(), each.id))


def get_dashboard(db: Database, viewer: Visitor, key: str) -> Dashboard:
    if not (found := list_dashboards(db, viewer, key)):
        raise Missing(_MISSING)
    return found[0]


def _visible(row: sa.Row[Any], readable: Mapping[str, Access]) -> list[Widget]:
    widgets = []
    for stored in row.widgets:
        if access := readable.get(folded(stored["feed"])):
            fields = {key: value for key, value in stored.items() if key != "by_member"}
            # Only a member names a source by its real name. Others chose among pseudonyms.
            if stored["source"] and stored["by_member"] and not access.sees_names:
                fields["source"] = Pseudonyms(access).of(SOURCE, stored["source"])
            widgets.append(Widget(**fields))
    return widgets


def _own(user: int, key: str) -> sa.ColumnElement[bool]:
    return (dashboards.c.id == key) & (dashboards.c.user_id == user)
