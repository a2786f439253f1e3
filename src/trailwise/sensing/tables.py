"""A feed as an ordinary table."""

from os import PathLike
from typing import Any

import polars as pl

from trailwise.errors import InputError
from trailwise.sensing.accounts.feeds import find_feed
from trailwise.sensing.accounts.users import find_user
from trailwise.sensing.database.opening import Folder, open_database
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
            selection.check_names(connection)
            frames = Frames(connection, selection)
            return pl.concat([frames.schema.to_frame(), *frames])
