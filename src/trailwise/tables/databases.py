"""A table that a SQL query gives."""

import re
from pathlib import Path

import polars as pl

from trailwise.errors import InputError, MissingExtraError
from trailwise.tables.columns import header_names
from trailwise.tables.frames import to_polars

_BATCH_ROWS = 50_000
_SQLITE = re.compile(r"(sqlite(?:\+\w+)?:///)([^?]*)(.*)", re.DOTALL)
# A password that was not percent-encoded may hold / or @, so it runs to the URL's last @. A port is none.
_PASSWORD = re.compile(r"""(://[^\s:/@'"]*):(?!\d+[/'"\s])(?:(?!["'][,)]|://).)*@(?=[^\s@'"]*(?:[\s'"]|$))""")
_PASSWORD_OPTION = re.compile(r"(?i)([?&;](?:ssl)?(?:password|passwd|pwd)=)[^\s&;'\"]*")


class Address(str):
    """A database's URL, which prints without its password."""

    def __repr__(self) -> str:
        return repr(without_passwords(self))


class Asking:
    """Equal to itself alone, and never printed. No stamp tells that a database changed, so none is cached."""

    def __bool__(self) -> bool:
        return False


def without_passwords(text: str) -> str:
    """The text with the password taken out of each URL in it.

    >>> without_passwords("read('postgresql://ada:p@ss@db/trails', query='...')")
    "read('postgresql://ada@db/trails', query='...')"
    """
    return _PASSWORD_OPTION.sub(r"\1", _PASSWORD.sub(r"\1@", text))


def sqlite_file(url: str) -> Path | None:
    """The file that the URL names, if it is SQLite's."""
    return Path(found[2]) if (found := _SQLITE.fullmatch(url)) else None


def with_sqlite_file(url: str, file: Path) -> str:
    return _SQLITE.sub(lambda found: f"{found[1]}{file}{found[3]}", url)


def fetch(url: str, query: str) -> pl.DataFrame:
    """The query's rows. Its transaction is never committed."""
    try:
        import sqlalchemy
    except ImportError:
        raise MissingExtraError("Reading a database", "web") from None
    name = without_passwords(url)
    if (file := sqlite_file(url)) and not file.is_file():
        # SQLite would make an empty one.
        raise InputError(f"There is no database {file}. It was looked for in {file.absolute().parent}.")
    try:
        # The driver is named, as older SQLAlchemy would look for another.
        url = re.sub("^postgres(ql)?://", "postgresql+psycopg://", url)
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ImportError as fault:
        raise InputError(f"{name} needs the driver {fault.name!r}. Install it with pip.") from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(
            f"{name!r:.100} is no database's URL. Write one such as sqlite:///visits.db or "
            "postgresql://user@host/database, with %40 for an @ in a password."
        ) from None
    if "@" in (engine.url.host or ""):
        # The driver's complaint would quote the rest of the password, as the host.
        raise InputError(f"The password for {name} has an @. Write it as %40.")
    try:
        with engine.connect().execution_options(no_parameters=True) as connection:
            if file:
                connection.exec_driver_sql("PRAGMA query_only = ON")
            result = connection.execution_options(stream_results=True).exec_driver_sql(query)
            names = header_names(result.keys())
            batches = [
                to_polars(dict(zip(names, zip(*rows, strict=True), strict=True)), name)
                for rows in result.partitions(_BATCH_ROWS)
            ]
    except sqlalchemy.exc.SQLAlchemyError as fault:
        reason = without_passwords(str(getattr(fault, "orig", fault))).strip().partition("\n")[0]
        raise InputError(
            f"{name} cannot be read: {reason.rstrip('.')}. Check the URL and the query."
        ) from None
    if not batches:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    return pl.concat([batch.lazy() for batch in batches], how="vertical_relaxed").collect()
