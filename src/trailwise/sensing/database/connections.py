"""Transactions, locks and bulk writes that mean the same on SQLite and on PostgreSQL."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain
from typing import Any, Self

import psycopg
import sqlalchemy as sa

from trailwise.errors import TrailwiseError
from trailwise.sensing.database.schema import edition

PATIENCE = 20.0  # Seconds to wait for a lock or a connection.

_ROWS_AT_ONCE = 64
_LOCKS = {"schema": 0x7477_0001, "views": 0x7477_0002}
# A server that stops answering is given up on, in place of the system's hours.
_NETWORK = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 10, "keepalives_interval": 5}
_AWAY = "The database is away, busy or full. Try again later."
_OUTAGES = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.TimeoutError,
    sqlite3.OperationalError,
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.ReadOnlySqlTransaction,
)


class Unavailable(TrailwiseError):
    """The database is away, full or overloaded. The same call may succeed later."""

    @property
    def cause(self) -> str:
        """For the operator alone: the first line of the driver's message, without statement or data."""
        return str(getattr(self.__cause__, "orig", self.__cause__) or self).partition("\n")[0]


class Database:
    """Safe to share between threads. `open_database` makes one."""

    def __init__(self, url: sa.URL) -> None:
        self.url, self.is_sqlite = url, url.get_backend_name() == "sqlite"
        self._queues = {name: threading.Lock() for name in _LOCKS}
        options: dict[str, Any] = {"isolation_level": None} if self.is_sqlite else _NETWORK
        self.engine = sa.create_engine(
            url,
            connect_args=options,
            pool_size=8,
            max_overflow=40 if self.is_sqlite else 12,
            pool_timeout=PATIENCE,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        sa.event.listen(self.engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgresql)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection that sees one moment."""
        with _outages(), self.engine.connect() as connection:
            if self.is_sqlite:
                _driver(connection).execute("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, is_edit: bool = True) -> Iterator[sa.Connection]:
        """A transaction that is on disk when the block ends. An edit makes `Checks` forget its answers."""
        with _outages(), self.engine.begin() as connection:
            if self.is_sqlite:
                _take_turn(_driver(connection))
            yield connection
            if is_edit:
                connection.execute(edition.update().values(number=edition.c.number + 1))

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """A lock among all threads and processes, which ends with its holder. It blocks no transaction."""
        with ExitStack() as held, _outages():
            # Threads queue here first, or those who wait would take all connections from the one who works.
            if not self._queues[name].acquire(timeout=PATIENCE):
                raise Unavailable(_AWAY)
            held.callback(self._queues[name].release)
            if self.is_sqlite:
                path = f"{self.url.database}.{name}-lock"
                lock = held.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
                lock.execute("PRAGMA journal_mode = OFF")
                _take_turn(lock)
            else:
                connection = held.enter_context(self.write(is_edit=False))
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCKS[name])))
            yield

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def insert_rows(connection: sa.Connection, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
    """Add rows of numbers, texts and bytes, in the order of the table's columns, by the fastest way."""
    if not rows:
        return
    into = f"{table.name} ({', '.join(json.dumps(column.name) for column in table.columns)})"
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.columns))
        # Not `executemany`, which waits for the interpreter's lock again after each row.
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            values = ", ".join([f"({marks})"] * len(part))
            _driver(connection).execute(
                f"INSERT INTO {into} VALUES {values}", list(chain.from_iterable(part))
            )
        return
    with (
        _driver(connection).cursor() as cursor,
        cursor.copy(f"COPY {into} FROM STDIN (FORMAT BINARY)") as copy,
    ):
        copy.set_types([column.type.compile(connection.dialect).lower() for column in table.columns])
        for row in rows:
            copy.write_row(row)


def plain_rows(connection: sa.Connection, statement: str) -> list[Any]:
    """Straight from the driver, for what runs with every request. SQLAlchemy would triple its cost."""
    cursor = _driver(connection).execute(statement)
    return list(cursor.fetchall()) if cursor.description else []


def among(connection: sa.Connection, query: str, values: Sequence[int | bytes]) -> list[Any]:
    """The rows of a query that ends in a column, where that has one of some thousand values at most.

    PostgreSQL sends them in binary, which halves the size of bytes.
    """
    if not values:
        return []
    if connection.dialect.name == "sqlite":
        found = _driver(connection).execute(f"{query} IN ({', '.join('?' * len(values))})", values)
    else:
        kind = "bytea" if isinstance(values[0], bytes) else "bigint"
        found = _driver(connection).execute(f"{query} = ANY(%s::{kind}[])", [list(values)], binary=True)
    return list(found.fetchall())


def fetch_rows(connection: sa.Connection, table: sa.Table, ids: Sequence[int]) -> list[tuple[Any, ...]]:
    names = ", ".join(json.dumps(column.name) for column in table.columns)
    return among(connection, f"SELECT {names} FROM {table.name} WHERE id", ids)


@cache
def listed(dialect: str) -> tuple[sa.FromClause, list[Any]]:
    """A table to join, with its three columns. The parameter `listed` gives its rows of numbers as JSON."""
    text = sa.bindparam("listed", type_=sa.Text)
    rows = (
        sa.func.json_each(text)
        if dialect == "sqlite"
        else sa.func.json_array_elements(sa.cast(text, sa.JSON))
    )
    table = rows.table_valued(sa.column("value", sa.JSON))
    return table, [sa.cast(table.c.value[place].as_string(), sa.BigInteger) for place in range(3)]


def _driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (*_OUTAGES, sa.exc.InternalError) as fault:
        if not isinstance(fault, _OUTAGES) and not isinstance(fault.orig, _OUTAGES):
            raise
        # The cause can name hosts and paths, so it is for the operator's log alone.
        raise Unavailable(_AWAY) from fault


_PATIENT = f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}"


def _when_free(connection: sqlite3.Connection, statement: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as fault:
            if fault.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise


def _take_turn(connection: sqlite3.Connection) -> None:
    """Begin to write. SQLite's own waiting naps for up to 100 ms, and so starves behind a busy writer."""
    connection.execute("PRAGMA busy_timeout = 1")
    try:
        _when_free(connection, "BEGIN IMMEDIATE")
    finally:
        connection.execute(_PATIENT)


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute(_PATIENT)
    for setting in (
        "page_size = 16384",
        "journal_mode = WAL",
        "synchronous = FULL",
        "fullfsync = ON",
        "secure_delete = ON",
        "foreign_keys = ON",
        "journal_size_limit = 67108864",
    ):
        # Of two that turn a new file to WAL at once, SQLite refuses one without waiting.
        _when_free(connection, f"PRAGMA {setting}")


def _set_up_postgresql(connection: psycopg.Connection[Any], _: object) -> None:
    # A server that is set to answer before it has written would make our replies false.
    if connection.execute("SHOW synchronous_commit").fetchone() == ("off",):
        connection.execute("SET synchronous_commit = on")
    connection.execute(f"SET lock_timeout = {PATIENCE * 1000:.0f}")
    connection.execute("SET jit = off")
    connection.commit()
