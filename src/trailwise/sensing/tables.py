"""A feed as an ordinary table."""

from datetime import date
from typing import Any

import polars as pl

from trailwise.errors import InputError
from trailwise.sensing.accounts.feeds import find_feed
from trailwise.sensing.accounts.users import find_user
from trailwise.sensing.database.opening import Folder, open_database
from trailwise.sensing.processors.fields import milliseconds
from trailwise.sensing.queries.frames import Frames
from trailwise.sensing.queries.selection import Box, Selection
from trailwise.sensing.remote import download_feed

Time = str | date | int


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
    channel. `user_id` is who moved: the account, or "account/source" where it has several sources. So the
    table fits `Trails.from_points`, and no transition leads from one device to another.

    `start` and `end` are in UTC unless they have an offset. `box` is west, south, east and north.
    """
    filters: dict[str, Any] = {"source": source, "channel": channel, "tag": tag, "box": box}
    for keyword, time in (("start", start), ("end", end)):
        given = time.isoformat() if isinstance(time, date) else time
        filters[keyword] = None if given is None else int(milliseconds(given, keyword))
    if (server is None) == (data is None and database is None):
        raise InputError("Say where the feed is, with one of data=FOLDER, database=URL and server=URL.")
    if server is not None:
        return _with_movers(download_feed(server, name, token, user=user, **filters))
    with open_database(data, database, create=False) as db:
        selection = Selection(find_feed(db, name), None if user is None else find_user(db, user), **filters)
        with db.read() as connection:
            frames = Frames(connection, selection)
            return _with_movers(pl.concat([frames.schema.to_frame(), *frames]))


def _with_movers(points: pl.DataFrame) -> pl.DataFrame:
    account, source = pl.col("user_id"), pl.col("source")
    is_one = account.is_not_null() & (source == source.first()).all().over(account)
    device = pl.concat_str(account.fill_null("(stranger)"), source, separator="/")
    mover = pl.when(is_one).then(account).otherwise(device)
    return points.select("id", mover.alias("user_id"), account.alias("account"), pl.exclude("id", "user_id"))
