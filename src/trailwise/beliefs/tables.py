"""A table that a belief is given."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, Generic, TypeVar

from trailwise.beliefs.arguments import refusal
from trailwise.tables import Table, TableFile, TableLike

Read = TypeVar("Read")

_contents = ContextVar[dict[Hashable, Any]]("contents")


class Held(Generic[Read]):
    """What `read` makes of some columns of a table.

    A frame is read at once, since its owner may go on to change it. A file waits until it is needed, and is
    read once for all the beliefs that differ only in their numbers.
    """

    def __init__(
        self,
        table: TableLike,
        read: Callable[[Table], Read],
        columns: Mapping[str, Any],
        optional: Collection[str] = (),
    ) -> None:
        wanted = {key: name for key, name in columns.items() if name is not None or key not in optional}
        for keyword, name in wanted.items():
            if not isinstance(name, str):
                raise refusal(keyword, name, "the name of a column of the table")
        self._read, self._wanted = read, tuple(wanted.items())
        self._file = TableFile(table) if isinstance(table, str | os.PathLike) else table
        self._taken = [] if isinstance(self._file, TableFile) else [read(Table(table, wanted))]

    def get(self) -> Read:
        if not isinstance(self._file, TableFile):
            return self._taken[0]
        read: Read = from_file(self._file, _read_columns, self._read, self._wanted)
        return read

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> Hashable:
        return (self._file, self._wanted) if isinstance(self._file, TableFile) else id(self._taken)


def stamp(table: TableFile) -> Hashable:
    """What changes when a file does."""
    paths = [file.path.resolve() for file in table.files()]
    return tuple((path, (status := path.stat()).st_size, status.st_mtime_ns) for path in paths)


def from_file(file: TableFile, read: Callable[..., Read], *arguments: Hashable) -> Read:
    """`read(file, *arguments)`, which is kept while the file stays the same."""
    key, contents = (file, read, arguments), _contents.get({})
    if key not in contents:
        contents[key] = _read_once(*key, stamp(file))
    return contents[key]  # type: ignore[no-any-return]


@contextmanager
def files_read(contents: dict[Hashable, Any]) -> Iterator[None]:
    """Here `from_file` looks in `contents` first, and adds to it. So another machine needs no file."""
    token = _contents.set(contents)
    try:
        yield
    finally:
        _contents.reset(token)


@lru_cache(maxsize=6)
def _read_once(file: TableFile, read: Callable[..., Any], arguments: tuple[Any, ...], stamp: Hashable) -> Any:
    return read(file, *arguments)


def _read_columns(
    file: TableFile, read: Callable[[Table], Read], wanted: tuple[tuple[str, str], ...]
) -> Read:
    return read(Table(file, dict(wanted)))
