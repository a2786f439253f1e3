"""What was sent, and why some of it gave no point. A feed's owners see all of it, and others their own."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from trailwise.sensing import queries
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.api.callers import KnownFeed
from trailwise.sensing.api.pacing import CAUGHT_UP, FEED_DOWNLOAD, FEED_TURN
from trailwise.sensing.api.reading_routes import FewRows, Rows
from trailwise.sensing.api.replies import download, json_reply
from trailwise.sensing.api.service import Db
from trailwise.sensing.raw import lookup

routes = APIRouter(prefix="/feeds/{name}", tags=["raw"])

_PART = 1 << 20


async def _whose(access: KnownFeed) -> int | None:
    return access.to_inspect()


Whose = Annotated[int | None, Depends(_whose)]


@routes.get("/failures", dependencies=[CAUGHT_UP, FEED_TURN])
def list_failures(db: Db, access: KnownFeed, sender: Whose, limit: FewRows = 100) -> Response:
    """`failures`, newest first, each with its submission, record, processor and reason."""
    return json_reply(queries.failures(db, queries.Selection(access.feed, sender), limit))


@routes.get("/submissions", dependencies=[FEED_TURN])
def list_submissions(
    db: Db, access: KnownFeed, sender: Whose, limit: Rows = 100, cursor: Line | None = None
) -> Response:
    """`submissions`, newest first: id, received, user, source, kind, format, size and attributes."""
    return json_reply(lookup.list_submissions(db, access.feed, sender, limit, cursor))


@routes.get("/submissions/{id}", response_class=Response, dependencies=[FEED_DOWNLOAD, FEED_TURN])
def get_submission(db: Db, access: KnownFeed, sender: Whose, id: str) -> Response:
    """The content, byte for byte. It comes as a download, so that no browser runs it."""
    content = lookup.content_of(db, access.feed, sender, id)
    parts = (content[at : at + _PART] for at in range(0, len(content), _PART))
    return download(parts, id, "application/octet-stream")
