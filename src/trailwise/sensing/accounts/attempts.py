"""Limits on guessing passwords and on making accounts. The counts are in the database, for all processes."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.credentials import digest
from trailwise.sensing.accounts.refusals import TooManyAttempts
from trailwise.sensing.accounts.tables import attempts
from trailwise.sensing.database import Database

WINDOW = 15 * clock.MINUTE


class Allowance(NamedTuple):
    """`most` attempts under this key, in the window that starts with the first."""

    key: str
    most: int


def spend(db: Database, what: str, allowances: Sequence[Allowance]) -> None:
    """Count an attempt before it is made, so that many at once cannot slip through.

    A refused attempt counts nowhere, and so cannot prolong the wait.
    """
    now = clock.now()
    insert = sqlite.insert if db.is_sqlite else postgresql.insert
    with db.write(is_edit=False) as connection:
        expired = sa.select(attempts.c.digest).where(attempts.c.expires <= now)
        connection.execute(
            attempts.delete().where(attempts.c.digest.in_(expired.with_for_update(skip_locked=True)))
        )
    with db.write(is_edit=False) as connection:
        for key, most in allowances:
            first = insert(attempts).values(digest=digest(key), count=1, expires=now + WINDOW)
            further = first.on_conflict_do_update(
                index_elements=["digest"], set_={"count": attempts.c.count + 1}
            )
            count, expires = connection.execute(further.returning(attempts.c.count, attempts.c.expires)).one()
            if count > most:
                raise TooManyAttempts(what, max((expires - now) // 1000, 1))


def refund(connection: sa.Connection, allowances: Sequence[Allowance]) -> None:
    for key, _ in allowances:
        spent = attempts.update().where(attempts.c.digest == digest(key), attempts.c.count > 0)
        connection.execute(spent.values(count=attempts.c.count - 1))
