"""Generations of views. Readers see the live one, while a rebuild fills the next."""

import json
from typing import Any

import sqlalchemy as sa

from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import chunks, extensions, failures, generations, sessions, submissions
from trailwise.sensing.views import chunks as stored

LIVE, BUILDING, OLD = "live", "building", "old"
LIVE_ID = sa.select(generations.c.id).where(generations.c.state == LIVE).scalar_subquery()
VIEWS = (chunks, sessions, extensions, failures)

_CHUNKS_AT_ONCE = 500


def current(connection: sa.Connection) -> dict[str, Any]:
    """A generation for each state that has one."""
    return {row.state: row for row in connection.execute(sa.select(generations))}


def wanted(found: dict[str, Any]) -> str:
    """The signature of the campaign's processors."""
    return str(found.get(BUILDING, found[LIVE]).processors)


def rebuild(db: Database) -> None:
    """Ask for all views to be made anew from the raw store. Workers do it, and then switch at once."""
    with db.exclusive("views"), db.write() as connection:
        begin(connection, wanted(current(connection)))


def adopt(db: Database, signature: str) -> None:
    """Make these processors the campaign's, with a rebuild if others made the views."""
    with db.exclusive("views"), db.write() as connection:
        found = current(connection)
        if wanted(found) == signature:
            return
        if found[LIVE].processed:
            # Also on going back to the live views' processors, since the others have added points to them.
            begin(connection, signature)
        else:
            _set_state(connection, BUILDING, OLD)
            connection.execute(generations.update().filter_by(state=LIVE).values(processors=signature))


def begin(connection: sa.Connection, signature: str) -> None:
    _set_state(connection, BUILDING, OLD)
    id = connection.execute(sa.select(sa.func.max(generations.c.id))).scalar_one() + 1
    connection.execute(generations.insert().values(id=id, state=BUILDING, processors=signature, processed=0))


def switch(connection: sa.Connection) -> None:
    _set_state(connection, LIVE, OLD)
    _set_state(connection, BUILDING, LIVE)


def discard_some(connection: sa.Connection, generation: int) -> None:
    """Delete a part of an old generation. One long transaction would hold up the intake."""
    query = sa.select(chunks.c.id).filter_by(generation=generation).limit(_CHUNKS_AT_ONCE)
    if ids := connection.scalars(query).all():
        stored.delete(connection, ids)
    else:
        delete_views(connection, generation=generation)
        connection.execute(generations.delete().filter_by(id=generation))


def delete_views(connection: sa.Connection, **equal: int) -> None:
    stored.delete(connection, connection.scalars(sa.select(chunks.c.id).filter_by(**equal)))
    for table in VIEWS:
        connection.execute(table.delete().filter_by(**equal))


def progress(db: Database) -> dict[str, Any]:
    """How far the workers are, over all feeds. This is for the operator."""
    with db.read() as connection:
        found = current(connection)
        waiting = sa.select(sa.func.count()).where(submissions.c.id > found[LIVE].processed)
        return {
            "waiting": connection.scalar(waiting),
            "rebuilding": BUILDING in found,
            "processors": dict(json.loads(found[LIVE].processors)),
        }


def _set_state(connection: sa.Connection, old: str, new: str) -> None:
    connection.execute(generations.update().filter_by(state=old).values(state=new))
