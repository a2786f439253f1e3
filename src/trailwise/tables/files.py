"""Which files a path names, and how to read them."""

import glob
import gzip
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import polars as pl

from trailwise.errors import InputError, did_you_mean, require_choice
from trailwise.tables import archives
from trailwise.tables.databases import Address, Asking, without_passwords
from trailwise.tables.faults import cause, explained
from trailwise.tables.ids import natural_order

FORMATS = ("clickstream", "clickstream-all", "clickstream-links", "sparktrails")
TEXT_LENGTH = 1 << 23
_GLANCE_BYTES = 1 << 16


@dataclass(frozen=True)
class TableFile:
    """A file or a glob, unread, with the keywords of `tw.read`."""

    path: str | os.PathLike[str]
    columns: Sequence[str] | None = None
    separator: str | None = None
    encoding: str | None = None
    missing: str | Sequence[str] | None = None
    query: str | None = None
    format: str | None = None
    sheet: str | Sequence[str] | None = None
    _asking: object = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike):
            raise InputError(f"path is {self.path!r:.100}, but must be the path of a file.")
        if "://" in os.fspath(self.path):
            object.__setattr__(self, "path", Address(os.fspath(self.path)))
        if self.query is not None and not (isinstance(self.query, str) and isinstance(self.path, Address)):
            raise InputError(
                "query is SQL in quotes, and goes with a database's URL, such as sqlite:///a.db."
            )
        if self.query is not None:
            object.__setattr__(self, "_asking", Asking())
        if self.format is not None:
            require_choice("format", self.format, FORMATS)
            if self.columns or self.separator or self.query:
                raise InputError("A format has its own columns and separator, and no query. Leave those out.")
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        mark = self.separator
        if mark is not None and not (
            isinstance(mark, str) and len(mark.encode()) == 1 and mark not in '"\r\n'
        ):
            raise InputError(f"separator is {mark!r:.100}, but must be one character, such as ';' or '\\t'.")
        try:
            "x".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"encoding is {self.encoding!r:.100}, but must be a name such as 'cp1252'."
            ) from None
        for keyword in ("columns", "missing", "sheet"):
            if (texts := getattr(self, keyword)) is not None:
                texts = [texts] if isinstance(texts, str) and keyword != "columns" else texts
                if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
                    one = "a text or " * (keyword != "columns")
                    raise InputError(f"{keyword} is {texts!r:.100}, but must be {one}a list of texts.")
                object.__setattr__(self, keyword, tuple(texts))
        if self.columns is not None and not 0 < len(self.columns) == len(set(self.columns)):
            raise InputError(f"columns is {list(self.columns)!r:.200}, but must name each column once.")

    @property
    def is_pattern(self) -> bool:
        """Whether the path is a glob. Brackets alone are more often part of a name."""
        return not self.query and not {"*", "?"}.isdisjoint(os.fspath(self.path))

    def files(self) -> list["File"]:
        """The file of that very name, or else those that match it as a pattern, in natural order.

        A zip archive stands for its one file of data, unless the path goes on inside it. A folder
        stands for the table that Spark or Arrow wrote to it.
        """
        name = os.fspath(self.path)
        if self.query is not None:
            return []
        if "://" in name:
            raise InputError(
                f"{without_passwords(name)} is an address, not a file. Download it, and pass its path. "
                "For a database, add query='SELECT ...'."
            )
        with explained(f"{name:.200} cannot be read"):
            path, inner = archives.split(Path(name).expanduser())
            if path.exists() and not path.is_dir():
                return File(path).contents(inner)
            found = _data_set(path) if path.is_dir() else _matches(path)
            if not found:
                beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
                hint = (
                    did_you_mean(path.name, beside[:1000])
                    or f" It was looked for in {path.absolute().parent}."
                )
                raise InputError(f"There is no file {name}.{hint}")
            return [file for each in _in_order(found) for file in File(Path(each)).contents(inner)]

    def short_name(self, file: "File") -> str:
        """The part of a file's path that differs between the files of the pattern."""
        path, pattern = Path(file.name), Path(self.path).expanduser()
        if path == pattern:
            return path.name
        folders = list(takewhile(lambda part: not glob.has_magic(part), pattern.parts[:-1]))
        return Path(*path.parts[len(folders) :]).as_posix()


def _is_data(path: Path) -> bool:
    """Spark, macOS and an open workbook leave files of their own beside the data."""
    return path.is_file() and not path.name.startswith((".", "~$", "_SUCCESS", "_metadata", "_common_"))


def _matches(pattern: Path) -> list[str]:
    """Brackets that match nothing are part of a name, as in `run [2]/*.csv`."""
    for each in (str(pattern), str(pattern).replace("[", "[[]")):
        if found := [name for name in glob.glob(each, recursive=True) if _is_data(Path(name))]:  # noqa: PTH207
            return found
    return []


def _data_set(folder: Path) -> list[str]:
    """The files of a folder that is one table. In any other, they may be as many tables as files."""
    files: list[Path] = []
    folders = [folder]
    while folders:
        inside = list(folders.pop().iterdir())
        files += filter(_is_data, inside)
        folders += (each for each in inside if "=" in each.name and each.is_dir())
    is_one = folder.suffix.lower() == ".parquet" or all(
        each.parent != folder or each.name.startswith(("part-", "part.")) for each in files
    )
    if files and is_one:
        return list(map(str, files))
    suffixes = Counter(each.suffix for each in files if each.suffix)
    pattern = folder / f"*{max(sorted(suffixes), key=suffixes.__getitem__, default='.csv')}"
    raise InputError(f"{folder} is a folder. Name a file, or several as in '{pattern}'.")


def _in_order(names: list[str]) -> list[str]:
    return [names[place] for place in natural_order(pl.Series(names))]


def _inflated(stored: bytes) -> tuple[bytes, int]:
    """What the start of a gzip file holds, and in how many of its bytes. It may have many small members."""
    content, rest = bytearray(), stored
    with suppress(zlib.error):  # Reading the rows will name the damage.
        while rest and len(content) < TEXT_LENGTH:
            member = zlib.decompressobj(zlib.MAX_WBITS | 16)
            content += member.decompress(rest, TEXT_LENGTH)
            rest = member.unused_data or member.unconsumed_tail
    return bytes(content), len(stored) - len(rest)


class File:
    """One file, as it was when it was first opened."""

    def __init__(self, path: Path, name: str | None = None, archive: archives.Archive | None = None) -> None:
        """A copy from an `archive` goes by its `name` in there, and lasts as long as the archive is held."""
        self.name, self._archive = name or str(path), archive
        self.path, self.is_copy = path.resolve(), archive is not None
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device, which can be read only once. Save it as a file.")
        self._stamp = self._current_stamp()
        with self.path.open("rb") as stream:
            self.start = stream.read(8)
        self.is_gzipped = self.start.startswith(b"\x1f\x8b")
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix

    def contents(self, pattern: str | None) -> list["File"]:
        """The file itself, or those in it if it is an archive."""
        if not self.name.lower().endswith(".zip"):
            return [self]
        archive = archives.archive(self.path, self._stamp)
        copies = archive.unpack(self.name, pattern)
        return [File(copies[each], f"{self.name}/{each}", archive) for each in _in_order(list(copies))]

    def expected_count(self, sign: bytes) -> int:
        """About how often the content has that sign, such as the end of a line."""
        size, found, seen = self.path.stat().st_size, 0, 0
        with explained(f"{self.name} cannot be read"), self.path.open("rb") as stream:
            # The first rows may be unlike the others, but gzip can only be read from its start.
            for start in [0] if self.is_gzipped else range(0, size, max(size // 8, _GLANCE_BYTES)):
                stream.seek(start)
                stored = stream.read(_GLANCE_BYTES)
                content, used = _inflated(stored) if self.is_gzipped else (stored, len(stored))
                found, seen = found + content.count(sign), seen + used
        return found * size // max(seen, 1)

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def require_unchanged(self) -> None:
        """Columns are read when first needed, and those of two versions of a file must never meet."""
        if self._current_stamp() != self._stamp:
            raise InputError(
                f"{self.name} has changed or gone since it was opened. Make the trails again, "
                "or pass tw.read(path), which reads all of a file at once."
            )

    def text(self, encoding: str | None) -> AbstractContextManager[IO[str]]:
        """The file as a stream of text."""
        return self._opened("rt", encoding or "utf-8-sig", encoding)

    def binary(self) -> AbstractContextManager[IO[bytes]]:
        """The file as a stream of bytes."""
        return self._opened("rb", None, None)

    def texts(self, encoding: str | None) -> Iterator[str]:
        """The text, a few megabytes of whole lines at a time."""
        with self.text(encoding) as stream:
            while text := stream.read(TEXT_LENGTH):
                yield text + stream.readline()

    @contextmanager
    def _opened(self, mode: str, codec: str | None, encoding: str | None) -> Iterator[Any]:
        opener = gzip.open if self.is_gzipped else open
        try:
            with opener(self.path, mode, encoding=codec) as stream:
                yield stream
        except UnicodeError:
            raise self.wrong_encoding(encoding) from None
        except (OSError, EOFError, zlib.error) as fault:
            raise InputError(f"{self.name} cannot be read: {cause(fault)}.") from None

    def wrong_encoding(self, encoding: str | None) -> InputError:
        """The error for bytes that are not text."""
        return InputError(
            f"{self.name} is not {encoding or 'UTF-8'} text. Pass its encoding, as in "
            "tw.read(path, encoding='cp1252') or encoding='utf-16', or save it as UTF-8."
        )
