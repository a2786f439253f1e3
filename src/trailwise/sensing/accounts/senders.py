"""Whom a visitor means by the name of a user or a source. A pseudonym does for the name that it hides."""

from collections.abc import Sequence

import sqlalchemy as sa

from trailwise.sensing import queries
from trailwise.sensing.accounts.access import Access
from trailwise.sensing.accounts.pseudonyms import PERSON, SOURCE, Pseudonyms
from trailwise.sensing.accounts.tables import users
from trailwise.sensing.database import Database
from trailwise.sensing.database.schema import sessions

_NOBODY = -1


def find_senders(
    db: Database, access: Access, user: str | None, source: str | None
) -> tuple[int | None, str | None]:
    """A real name that the caller may not see selects nothing, so it cannot be probed for."""
    pseudonyms = Pseudonyms(access)
    person = None if user is None else _person(db, pseudonyms, user)
    if source is None:
        return person, None
    if source.startswith(SOURCE):
        for name in _sources(db, access.feed):
            if pseudonyms.of(SOURCE, name) == source:
                return person, name
    if access.sees_names:
        return person, source
    own = access.visitor.id
    may_be_own = own is not None and person in (None, own) and pseudonyms.is_shown(access.visitor.name)
    return (own if may_be_own else _NOBODY), source


def _sources(db: Database, feed: int) -> Sequence[str]:
    query = sa.select(sessions.c.source).where(*queries.Selection(feed).owned(sessions)).distinct()
    with db.read() as connection:
        return connection.scalars(query).all()


def _person(db: Database, pseudonyms: Pseudonyms, user: str) -> int:
    everyone = sa.select(*users.c["id", "name"])
    with db.read() as connection:
        if user.startswith(PERSON):
            found = [key for key, name in connection.execute(everyone) if pseudonyms.of(PERSON, name) == user]
        else:
            named = connection.execute(everyone.where(users.c.folded_name == user.lower()))
            found = [key for key, name in named if pseudonyms.is_shown(name)]
    return int(found[0]) if found else _NOBODY
