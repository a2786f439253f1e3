"""Points and sessions by their ids. An id names a record in the raw store, so no rebuild changes it."""

import re

import numpy as np
import sqlalchemy as sa

from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.database.schema import chunks, sessions, submissions
from trailwise.sensing.processors.blocks import RECORD, SUBMISSION, Block
from trailwise.sensing.views.chunks import load
from trailwise.sensing.views.generations import LIVE_ID
from trailwise.sensing.views.sessions import COLUMNS, Session, marks
from trailwise.sensing.views.tracks import Track


def point_id(submission: float, record: float) -> str:
    return f"{submission:.0f}-{record:.0f}"


def find_point(connection: sa.Connection, feed: int, id: str, what: str = "point") -> tuple[Track, Block]:
    """The point's track, and a block of that point alone."""
    if parts := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,9})", id):
        submission, record = map(int, parts.groups())
        query = sa.select(
            chunks.c.id, chunks.c.shape, chunks.c.generation, chunks.c.user_id, chunks.c.source
        ).where(
            chunks.c.generation == LIVE_ID,
            chunks.c.feed == feed,
            chunks.c.user_id == sa.select(submissions.c.user_id).filter_by(id=submission).scalar_subquery(),
            chunks.c.oldest <= submission,
            chunks.c.newest >= submission,
        )
        found = {chunk.id: chunk for chunk in connection.execute(query)}
        for key, block in load(connection, {key: chunk.shape for key, chunk in found.items()}):
            places = np.flatnonzero(
                (block.rows[:, SUBMISSION] == submission) & (block.rows[:, RECORD] == record)
            )
            if len(places):
                chunk = found[key]
                return Track(chunk.generation, feed, chunk.user_id, chunk.source), block.take(places)
    raise Missing(f"This feed has no such {what}.")


def find_session(connection: sa.Connection, feed: int, id: str) -> tuple[Track, Session]:
    """Any of its points names a session, so a link to it holds when late points move its start."""
    track, block = find_point(connection, feed, id, "session")
    query = sa.select(*COLUMNS).where(sessions.c.track == track.id, sessions.c.mark >= int(marks(block)[0]))
    return track, Session(*connection.execute(query.order_by(sessions.c.mark).limit(1)).one())
