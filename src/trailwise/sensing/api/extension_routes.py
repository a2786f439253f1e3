"""Tagging and correcting points and sessions. What was sent stays as it was, and each change is kept."""

from fastapi import APIRouter, Response
from pydantic import Field, StrictFloat

from trailwise.sensing import queries
from trailwise.sensing.accounts.forms import Form, Line, Paragraph, Title
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.api.callers import ReadableFeed
from trailwise.sensing.api.pacing import FEED_TURN
from trailwise.sensing.api.quota import FEED_CHARGE
from trailwise.sensing.api.replies import json_reply
from trailwise.sensing.api.service import Db
from trailwise.sensing.views import extend

routes = APIRouter(prefix="/feeds/{name}", tags=["extensions"], dependencies=[FEED_CHARGE, FEED_TURN])

MOST_CHANGES = 100


class Extension(Form):
    """`values` replaces channels' values, and null removes one. `offsets` is added to them."""

    tags: list[Title] = Field(default=[], max_length=MOST_CHANGES)
    untag: list[Title] = Field(default=[], max_length=MOST_CHANGES)
    values: dict[Title, StrictFloat | Line | None] = Field(default={}, max_length=MOST_CHANGES)
    offsets: dict[Title, float] = Field(default={}, max_length=MOST_CHANGES)
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)
    note: Paragraph = ""

    @property
    def corrects(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True).keys() - {"tags", "note"})


@routes.post("/points/{id}/extensions", status_code=201)
def extend_point(db: Db, access: ReadableFeed, id: Line, form: Extension) -> Response:
    """Replies with the point as it is now."""
    author = access.to_extend(queries.point(db, access.feed, id)["user"], corrects=form.corrects)
    extend(db, access.feed, author, point=id, **form.model_dump())
    return json_reply(Pseudonyms(access).hide(queries.point(db, access.feed, id)), 201)


@routes.post("/sessions/{id}/extensions", status_code=201)
def extend_session(db: Db, access: ReadableFeed, id: Line, form: Extension) -> Response:
    """Holds for each of the session's points. Replies with the session as it is now."""
    author = access.to_extend(queries.session(db, access.feed, id, 2)["user"], corrects=form.corrects)
    extend(db, access.feed, author, session=id, **form.model_dump())
    return json_reply(Pseudonyms(access).hide(queries.session(db, access.feed, id)), 201)
