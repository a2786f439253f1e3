"""A feed as an ordinary table."""

from os import PathLike
from typing import Any

import polars as pl
import sqlalchemy as sa

from trailwise.errors import InputError, did_you_mean, listing
from trailwise.sensing.accounts.feeds import find_feed
from trailwise.sensing.accounts.users import find_user
from trailwise.sensing.database.opening import Folder, open_database
from trailwise.sensing.processors.blocks import Shape
from trailwise.sensing.queries.frames import Frames
from trailwise.sensing.queries.selection import Box, Selection, Time, box_filter, time_filter
from trailwise.sensing.remote import download_feed
from trailwise.sensing.views import catch_up


def read_feed(
    name: str,
    data: Folder | None = None,
    *,
    database: str | None = None,
    server: str | None = None,
    token: str | None = None,
    user: str | None = None,
    source: str | None = None,
    channel: str | None = None,
    tag: str | None = None,
    start: Time | None = None,
    end: Time | None = None,
    box: Box | None = None,
) -> pl.DataFrame:
    """A feed's points, corrected and tagged, from a `data` folder, a `database` URL or a running `server`.

    The columns are id, user_id, account, source, session, timestamp, lat, lon, tags, and one for each
    channel. `user_id` is who moved: the account, or "account/source" where it has several sources.

    `start` and `end` are in UTC unless they have an offset. `box` is west, south, east and north.
    """
    texts = {"name": name, "user": user, "source": source, "channel": channel, "tag": tag, "token": token}
    for keyword, value in (texts | {"server": server, "database": database}).items():
        if value is not None and not isinstance(value, str):
            raise InputError(f"{keyword} must be one text, but is of the type {type(value).__name__}.")
    filters: dict[str, Any] = {"source": source, "channel": channel, "tag": tag, "box": box_filter(box)}
    filters |= {"start": time_filter("start", start), "end": time_filter("end", end)}
    if not isinstance(data, str | PathLike | None) or "://" in str(data):
        raise InputError(
            "data must be a folder. Pass a server's URL as server=, and a database's as database=."
        )
    if (server is None) == (data is None and database is None):
        raise InputError("Say where the feed is, with one of data=FOLDER, database=URL and server=URL.")
    if server is not None:
        return download_feed(server, name, token, user=user, **filters)
    with open_database(data, database, create=False) as db:
        selection = Selection(find_feed(db, name), None if user is None else find_user(db, user), **filters)
        catch_up(db, adopts=False)  # There may be no worker.
        with db.read() as connection:
            _check_names(connection, selection)
            frames = Frames(connection, selection)
            return pl.concat([frames.schema.to_frame(), *frames])


def _check_names(connection: sa.Connection, selection: Selection) -> None:
    """A misspelt name must not pass for a feed without such points."""
    if (selection.source, selection.channel, selection.tag) == (None, None, None):
        return
    listed = Selection(selection.feed).chunks(connection, "source")
    shapes = [Shape.parse(text) for text in {chunk.shape for chunk in listed}]
    for what, name, known in (
        ("source", selection.source, {chunk.source for chunk in listed}),
        ("channel", selection.channel, {each for shape in shapes for each in (*shape.numbers, *shape.texts)}),
        ("tag", selection.tag, {each for shape in shapes for each in shape.tags}),
    ):
        if name is not None and name not in known:
            others = did_you_mean(name, known) or f" It has {listing(sorted(known)) or 'none'}."
            raise InputError(f"The feed has no {what} {name!r:.80}.{others}")
