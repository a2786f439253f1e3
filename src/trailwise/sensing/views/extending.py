"""Making an extension. It is a submission like any other, so it is durable and outlasts a rebuild."""

import json
import time
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from trailwise.errors import InputError, LimitError
from trailwise.sensing.database.connections import PATIENCE, Database
from trailwise.sensing.database.schema import generations
from trailwise.sensing.processors.blocks import KEY, RECORD, SUBMISSION, TIME
from trailwise.sensing.raw.intake import append
from trailwise.sensing.raw.submissions import Submission
from trailwise.sensing.views.extensions import Change
from trailwise.sensing.views.finding import find_point, find_session
from trailwise.sensing.views.generations import LIVE
from trailwise.sensing.views.worker import Worker

MOST_SESSION_CHARACTERS = 200  # Each point of the session gets a copy of the values.


def extend(
    db: Database, feed: int, author: int, point: str | None = None, session: str | None = None, **change: Any
) -> None:
    """Tag or correct a point or a session in one feed. The keywords are the fields of `Change`."""
    content = _checked(change, for_session=session is not None).model_dump_json().encode()
    target: dict[str, Any]
    with db.read() as connection:
        if point is not None and session is None:
            track, block = find_point(connection, feed, point)
            moment, key, *named = map(int, block.rows[0, [TIME, KEY, SUBMISSION, RECORD]])
            target = {"source": track.source, "span": [moment, moment], "point": named, "key": key}
        elif session is not None and point is None:
            track, found = find_session(connection, feed, session)
            target = {"source": track.source, "span": [found.first, found.last], "session": found.key}
        else:
            raise InputError("An extension is for either a point or a session. Name one of them.")
    # To tag, untag and tag again is three extensions, so they must not pass for a resend.
    attributes = {"made": str(time.time_ns())}
    submission = Submission(
        content, [feed], track.user, "extension", track.source, "application/json", attributes, author, target
    )
    with db.write() as connection:
        id = append(connection, [submission.row()])
    _await(db, id)


def _checked(fields: dict[str, Any], for_session: bool) -> Change:
    try:
        change = Change.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as fault:
        first = fault.errors()[0]
        why = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{first['loc'][0]} cannot be used: {why}.") from None
    if (change.lat is None) != (change.lon is None):
        raise InputError("A corrected place needs both lat and lon.")
    if change == Change():
        raise InputError("The extension changes nothing. Give it tags, values, offsets, a place or a note.")
    if for_session and len(json.dumps(change.values)) > MOST_SESSION_CHARACTERS:
        raise LimitError(
            f"A session's values may have {MOST_SESSION_CHARACTERS} characters. Put longer text in the note."
        )
    return change


def _await(db: Database, id: int) -> None:
    """Until the views show the submission. It is stored in any case, so a delay is no fault."""
    worker, deadline = Worker(db), time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with db.read() as connection:
            if (
                connection.execute(sa.select(generations.c.processed).filter_by(state=LIVE)).scalar_one()
                >= id
            ):
                return
        if not worker.step():
            time.sleep(0.02)
