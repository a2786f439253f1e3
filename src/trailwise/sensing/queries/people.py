"""The names that results give to users."""

from collections.abc import Iterable

import sqlalchemy as sa

from trailwise.sensing.accounts.tables import users

_AT_ONCE = 10_000


def user_names(connection: sa.Connection, ids: Iterable[int]) -> dict[int, str | None]:
    """Strangers have none."""
    names: dict[int, str | None] = dict.fromkeys(ids)
    wanted = list(names)
    for start in range(0, len(wanted), _AT_ONCE):
        query = sa.select(users.c.id, users.c.name).where(users.c.id.in_(wanted[start : start + _AT_ONCE]))
        names |= connection.execute(query).all()
    return names
