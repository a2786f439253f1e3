"""Making a few tracks anew from the raw store. All senders wait meanwhile, so it reads only what it must."""

from collections.abc import Set

import numpy as np
import sqlalchemy as sa

from trailwise.sensing.database.schema import chunks, sessions, submissions
from trailwise.sensing.processors.blocks import SUBMISSION
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.views import chunks as stored
from trailwise.sensing.views.generations import BUILDING, LIVE, begin, current, wanted
from trailwise.sensing.views.tracks import Track
from trailwise.sensing.views.updates import Update
from trailwise.sensing.views.worker import MOST_SUBMISSIONS, batches


def tracks_of(connection: sa.Connection, **equal: int) -> set[Track]:
    query = sa.select(*sessions.c["generation", "feed", "user_id", "source"]).filter_by(**equal)
    return {Track(*row) for row in connection.execute(query.distinct())}


def replay(connection: sa.Connection, tracks: Set[Track]) -> None:
    """With the extensions that are stored now. Call it with the lock "views"."""
    if not tracks:
        return
    chain, found = Chain(), current(connection)
    origins = {track: _take_away(connection, track) for track in tracks}
    for generation in (found[state].id for state in found.keys() & {LIVE, BUILDING}):
        ids = sorted({id for track in tracks if track.generation == generation for id in origins[track]})
        for start in range(0, len(ids), MOST_SUBMISSIONS):
            for rows in batches(connection, submissions.c.id.in_(ids[start : start + MOST_SUBMISSIONS])):
                Update(connection, chain, generation, rows, only=tracks).save(connection)
    if wanted(found) != chain.signature:
        # This process lacks the workers' processors, so it may have left points out.
        begin(connection, wanted(found))


def _take_away(connection: sa.Connection, track: Track) -> set[int]:
    """Delete its points and sessions. Gives the submissions that they came from."""
    shapes = dict(connection.execute(sa.select(chunks.c.id, chunks.c.shape).filter_by(track=track.id)).all())
    blocks = (block for _, block in stored.load(connection, shapes))
    origins = {int(id) for block in blocks for id in np.unique(block.rows[:, SUBMISSION])}
    stored.delete(connection, shapes)
    connection.execute(sessions.delete().filter_by(track=track.id))
    return origins
