"""What people can do with their data as a whole: claim it, take it with them, and erase it."""

import json
import time
import zipfile
from collections.abc import Callable, Container, Iterator, Mapping
from typing import IO

import sqlalchemy as sa

from trailwise.errors import InputError
from trailwise.sensing.accounts.tables import feeds
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import (
    chunks,
    extensions,
    retired_feeds,
    retired_users,
    sessions,
    submissions,
)
from trailwise.sensing.database.wiping import note_erasure, wipe
from trailwise.sensing.queries.exports import WRITERS, spooled
from trailwise.sensing.queries.frames import Frames
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.raw.intake import lock_arrivals
from trailwise.sensing.raw.submissions import Submission
from trailwise.sensing.views.generations import LIVE_ID, VIEWS, delete_views
from trailwise.sensing.views.replaying import replay, tracks_of
from trailwise.sensing.views.worker import Worker, batches

# The caller's own changes, for the same transaction.
Also = Callable[[sa.Connection], object] | None


def claim(db: Database, anonymous: int, user: int, also: Also = None) -> int:
    """Give all of one user's data to another, and so whatever is still on its way. Gives the points moved."""
    if anonymous == user:
        raise InputError("The data is this user's already.")
    Worker(db).step()  # So that what was sent a moment ago is counted.
    with db.exclusive("views"), db.write() as connection:
        _retire(connection, anonymous, user)
        moved = sa.select(sa.func.sum(chunks.c["count"])).filter_by(generation=LIVE_ID, user_id=anonymous)
        count = int(connection.scalar(moved) or 0)
        connection.execute(submissions.update().filter_by(user_id=anonymous).values(user_id=user))
        for table in (submissions, extensions):
            connection.execute(table.update().filter_by(author=anonymous).values(author=user))
        _move_views(connection, anonymous, user)
        if also:
            also(connection)
    return count


def erase(db: Database, user: int, also: Also = None) -> None:
    """Delete what a user sent, others' extensions of it, and all that was derived from it.

    Their extensions of others' points go too, and so these points are as they were without them.
    """
    with db.exclusive("views"), db.write() as connection:
        note_erasure(db)
        _retire(connection, user, None)
        connection.execute(submissions.delete().where(_from(user)))
        delete_views(connection, user_id=user)
        _take_back_extensions(connection, user)
        if also:
            also(connection)
    wipe(db)


def drop_feed(db: Database, feed: int, also: Also = None) -> None:
    """Delete a feed's views for good. The raw data stays its senders'."""
    with db.exclusive("views"), db.write() as connection:
        connection.execute(retired_feeds.delete().filter_by(id=feed))
        connection.execute(retired_feeds.insert().values(id=feed))
        delete_views(connection, feed=feed)
        if also:
            also(connection)


def export_user(
    db: Database, user: int, extra: Mapping[str, bytes] | None = None, readable: Container[int] | None = None
) -> Iterator[bytes]:
    """A zip archive: each submission as it was sent, a list of their attributes, and the points by feed.

    Points carry others' tags and corrections, so they are given only for the `readable` feeds.
    """

    def write(file: IO[bytes]) -> None:
        with (
            db.read() as connection,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, content in (extra or {}).items():
                archive.writestr(name, content)
            names = dict(connection.execute(sa.select(feeds.c.id, feeds.c.name)).all())
            own = (submissions.c.author == user) | (_from(user) & submissions.c.author.is_(None))
            for rows in batches(connection, own):
                for row in rows:
                    _write_raw(archive, row[0], Submission.of_row(row), names)
            for feed in connection.scalars(sa.select(chunks.c.feed).filter_by(user_id=user).distinct()).all():
                if readable is not None and feed not in readable:
                    continue
                entry = zipfile.ZipInfo(f"points/{names[feed]}.csv", time.localtime()[:6])
                entry.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(entry, "w", force_zip64=True) as member:
                    WRITERS["csv"](Frames(connection, Selection(feed, user)), member)

    return spooled(write)


def _write_raw(archive: zipfile.ZipFile, id: int, submission: Submission, names: Mapping[int, str]) -> None:
    described = {
        "received": id // 1000,
        "feeds": [names.get(feed) for feed in submission.feeds],
        **{name: getattr(submission, name) for name in ("kind", "source", "format", "attributes", "target")},
    }
    archive.writestr(f"raw/{id}", submission.content)
    archive.writestr(f"raw/{id}.attributes.json", json.dumps(described))


def _from(user: int) -> sa.ColumnElement[bool]:
    return (submissions.c.user_id == user) | (submissions.c.author == user)


def _retire(connection: sa.Connection, user: int, successor: int | None) -> None:
    lock_arrivals(connection)
    connection.execute(retired_users.update().filter_by(successor=user).values(successor=successor))
    connection.execute(retired_users.delete().filter_by(id=user))
    connection.execute(retired_users.insert().values(id=user, successor=successor))


def _take_back_extensions(connection: sa.Connection, author: int) -> None:
    query = sa.select(*extensions.c["generation", "feed", "user_id"]).filter_by(author=author).distinct()
    extended = connection.execute(query).mappings().all()
    connection.execute(extensions.delete().filter_by(author=author))
    replay(connection, {track for each in extended for track in tracks_of(connection, **each)})


def _move_views(connection: sa.Connection, old: int, new: int) -> None:
    ours, merged = tracks_of(connection, user_id=new), set()
    for before in tracks_of(connection, user_id=old):
        if (after := before._replace(user=new)) in ours:
            # One source under both names: its duplicates and sessions must be worked out anew.
            connection.execute(sessions.delete().filter_by(track=before.id))
            merged.add(after)
        for table in (chunks, sessions):
            connection.execute(table.update().filter_by(track=before.id).values(track=after.id))
    for table in VIEWS:
        connection.execute(table.update().filter_by(user_id=old).values(user_id=new))
    replay(connection, merged)
