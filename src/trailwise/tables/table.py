"""A user's table, whatever its source."""

import os
from bisect import bisect_right
from collections.abc import Generator, Iterator, Mapping, Sequence
from copy import copy
from itertools import chain, pairwise
from typing import Any, Protocol, TypeAlias

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.calendars import CLOCK_DAY
from trailwise.tables.columns import Named, find_column, matching, unused_name
from trailwise.tables.databases import fetch, without_passwords
from trailwise.tables.faults import explained
from trailwise.tables.files import TableFile
from trailwise.tables.formats import open_files
from trailwise.tables.frames import to_polars
from trailwise.tables.ids import id_text
from trailwise.tables.parts import Framed, Mapper, Part, Query, Remote
from trailwise.tables.stray_rows import are_records, filled, without_headers
from trailwise.tables.values import natural, numbers, without_placeholders

FILE = "file"
_PART_BITS = 40


class ArrowStream(Protocol):
    """A pandas or Arrow frame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = (
    str | os.PathLike[str] | TableFile | pl.DataFrame | pl.LazyFrame | ArrowStream | Mapping[str, Any]
)


class Table:
    """An opened table. Its header is known at once, and its columns are read on demand.

    Rows count from 0 and include blank ones, so columns that are read apart line up, and a row has a place.
    """

    def __init__(
        self,
        source: TableLike | Part,
        wanted: Mapping[str, Named] | None = None,
        name: str = "the table",
        hints: Sequence[str] = (),
    ) -> None:
        """`wanted` maps keywords to the columns that must be there. `name` is for a frame, which has none.

        `hints` are further names that may help to find a file's header. Files that have no column `file`
        get one if it is wanted, with their names. A `time` of several columns becomes one more column.
        """
        spread = (wanted or {}).get("time")
        spread = list(spread) if isinstance(spread, list | tuple) else []
        needed: list[tuple[str, Any]] = [
            (key, column) for key, column in (wanted or {}).items() if not (key == "time" and spread)
        ]
        needed += [("time", column) for column in spread]
        self._source: object = source
        source = TableFile(source) if isinstance(source, str | os.PathLike) else source
        self._missing = (source.missing or ()) if isinstance(source, TableFile) else ()
        names = [column for _, column in needed if isinstance(column, str)] + list(hints)
        self.name, self._parts = _opened(source, name, [column for column in names if column != FILE])
        self.is_published = isinstance(source, TableFile) and bool(source.format)
        """Whether the format says what each cell means."""
        self._file_names: dict[Part, str] = {}
        if (
            isinstance(source, TableFile)
            and FILE in names
            and not any(matching(FILE, part.columns) for part in self._parts)
        ):
            self._file_names = {part: source.short_name(part.file) for part in self._parts if part.file}
        added = [FILE] if self._file_names else []
        self.columns = self._parts[0].columns + added
        for part in self._parts:
            for keyword, column in needed:
                find_column(column, part.columns + added, owner=part.name, keyword=keyword)
            if part is not self._parts[0]:
                self.columns += [column for column in part.columns if not matching(column, self.columns)]
        self.found = {key: find_column(column, self.columns, owner=self.name) for key, column in needed}
        """The real name of each wanted column."""
        self._time_parts = [find_column(column, self.columns, owner=self.name) for column in spread]
        if len(spread) > 1:
            self.found["time"] = unused_name(" + ".join(self._time_parts), self.columns)
            self.columns = [*self.columns, self.found["time"]]
        self.is_text = all(part.is_text for part in self._parts)
        self.is_ordered = all(part.is_ordered for part in self._parts)
        self.crs = self._parts[0].crs
        self.mark = next((part.mark for part in self._parts if part.mark), None)
        self.expected_rows = sum(part.expected_rows for part in self._parts)
        self._starts = [0]
        self._rows: pl.Series | None = None

    def require(self, wanted: Mapping[str, str]) -> None:
        """Add to the wanted columns, for names that depend on the header."""
        for keyword, column in wanted.items():
            for part in self._parts:
                find_column(column, part.columns, owner=part.name, keyword=keyword)
            self.found[keyword] = find_column(column, self.columns, owner=self.name)

    @property
    def is_held(self) -> bool:
        """Whether all rows are in memory already."""
        return not any(part.is_streamed or isinstance(part, Query) for part in self._parts)

    @property
    def is_in_files(self) -> bool:
        """Whether another process that sees the same folders can stream the rows."""
        return all(part.is_streamed and part.file and not part.file.is_copy for part in self._parts)

    def size(self) -> int:
        """About how many rows there are."""
        self.expected_rows = sum(part.size() for part in self._parts)
        return self.expected_rows

    def excerpt(self, rows: pl.Series) -> "Table":
        """This table for a reader that is given those rows alone, and counts them from 0."""
        table = copy(self)
        table._rows, table.expected_rows = rows, len(rows)
        return table

    def apart(self) -> "Table":
        """This table with row numbers that leave room after each file, so that each can be read alone."""
        table = copy(self)
        table._starts = [at << _PART_BITS for at in range(len(self._parts) + 1)]
        return table

    def pieces(self, rows: int, mapper: Mapper) -> list[tuple[int, Part]]:
        """Files, or about so many rows of one, each with the number that its first row has in `apart()`."""
        return [
            ((at << _PART_BITS) + start, piece)
            for at, part in enumerate(self._parts)
            for start, piece in part.pieces(rows, mapper)
        ]

    def piece(self, columns: Sequence[str], piece: tuple[int, Part]) -> Iterator[pl.DataFrame]:
        """What `batches` gives for one of `pieces`."""
        return self._batches_of(piece[1], list(columns), self._parts[piece[0] >> _PART_BITS])

    def is_same(self, other: "Table") -> bool:
        """Whether both are one frame, or the same files."""
        mine, theirs = (
            [(part.file.path, part.sheet) for part in table._parts if part.file] for table in (self, other)
        )
        if isinstance(self._source, Remote) and isinstance(other._source, Remote):
            return self._source.identity == other._source.identity
        return mine == theirs if mine else self._source is other._source

    def batches(self, columns: Sequence[str]) -> Generator[pl.DataFrame, None, None]:
        """Those columns, as stored, a batch of rows at a time."""
        columns, starts = list(dict.fromkeys(columns)), [0]
        for part in self._parts:
            rows = 0
            for batch in self._batches_of(part, columns, part):
                rows += len(batch)
                yield batch
            starts.append(starts[-1] + rows)
            self._starts = max(self._starts, starts, key=len)

    def _batches_of(self, part: Part, columns: list[str], whole: Part) -> Iterator[pl.DataFrame]:
        if len(self._time_parts) > 1 and (time := self.found["time"]) in columns:
            stored = [name for name in dict.fromkeys([*columns, *self._time_parts]) if name != time]
            for batch in self._batches_of(part, stored, whole):
                yield batch.with_columns(_joined_time(batch[self._time_parts]).alias(time))[columns]
            return
        if part.file:
            part.file.require_unchanged()
        own = {name: same[0] for name in columns if (same := matching(name, part.columns))}
        read = list(dict.fromkeys(own.values()))
        if len(read) < 2:
            read += [name for name in part.columns if name not in read][: 2 - len(read)]
        for batch in part.batches(read):
            if part.is_text and len(read) > 1:
                batch = without_headers(batch)
            absent = pl.Series(dtype=pl.String if part.is_text else pl.Null).clear(
                len(batch) * (len(own) < len(columns))
            )
            found = {name: self._tidied(batch[own[name]]) if name in own else absent for name in columns}
            if self._file_names and FILE in found:
                found[FILE] = _labelled(batch, self._file_names[whole], part.is_text)
            yield pl.DataFrame(found)
        if part.file:
            part.file.require_unchanged()

    def _tidied(self, values: pl.Series) -> pl.Series:
        # Categories are one way to store text, and another file may use the other.
        if values.dtype in (pl.Categorical, pl.Enum):
            values = values.cast(pl.String)
        if not self._missing or values.dtype.is_nested():
            return values
        text = values.cast(pl.String).str.strip_chars()
        return values.clone().scatter(text.is_in(self._missing).arg_true(), None)

    def stored(self, columns: Sequence[str]) -> pl.DataFrame:
        """Those columns, whole, as stored."""
        with explained(f"The files of {self.name} do not fit together"):
            batches = list(self.batches(columns)) or [pl.DataFrame(schema=dict.fromkeys(columns, pl.String))]
            return pl.concat(batches, how="vertical_relaxed")

    def typed(self, values: pl.Series, *, may_be_ids: bool = False) -> pl.Series:
        """A stored column in its natural type."""
        if self.is_text:
            return natural(values, self.mark, may_be_ids=may_be_ids)
        return values.fill_nan(None) if values.dtype.is_float() else values

    def records(self, columns: Sequence[str] | None = None) -> tuple[pl.DataFrame, pl.Series]:
        """The stored columns without a file's blank rows and comments, and the number of each row."""
        frame = self.stored(self.columns if columns is None else columns)
        frame, rows = self._records(frame, is_last=True)
        if columns is None and self.is_text:
            unnamed = [values for at, values in enumerate(frame, 1) if values.name == f"column_{at}"]
            frame = frame.drop(values.name for values in unnamed if not filled(values).any())
        return frame, rows

    def record_batches(self, columns: Sequence[str]) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        """`records`, a batch at a time."""
        start = 0
        for batch, following in pairwise(chain(self.batches(columns), [None])):
            assert batch is not None
            frame, rows = self._records(batch, is_last=following is None)
            yield frame, rows.cast(pl.Int64) + start
            start += len(batch)

    def _records(self, frame: pl.DataFrame, *, is_last: bool) -> tuple[pl.DataFrame, pl.Series]:
        if not self.is_text or not frame.width:
            return frame, pl.int_range(len(frame), dtype=pl.UInt32, eager=True)
        keep = are_records(frame, starts_rows=frame.columns[0] == self.columns[0], is_last=is_last)
        return frame.filter(keep), keep.arg_true()

    def numbers(self, values: pl.Series, rows: pl.Series, keyword: str, *, whole: bool = False) -> pl.Series:
        """A stored column as floats, null where it is empty. `rows` numbers its rows, for a message."""
        if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
            return values.cast(pl.Float64)
        if values.dtype == pl.String:
            # Most columns need no tidying. Only whole numbers read the same with any decimal mark.
            plain = values.cast(pl.Float64 if self.mark == "." else pl.Int64, strict=False).cast(pl.Float64)
            if plain.null_count() == values.null_count() and plain.is_finite().all():
                return plain
        text = without_placeholders(id_text(values))
        found = numbers(text, self.mark)
        if whole and found.null_count() > text.null_count():
            # Among whole numbers, the comma of 2,000 is no decimal mark.
            grouped = text.str.extract("^([1-9][0-9]{0,2}(,[0-9]{3})+)$").str.replace_all(",", "")
            found = found.fill_null(grouped.cast(pl.Float64))
        if len(bad := (found.is_null() & text.is_not_null()).arg_true()):
            raise InputError(
                f"{self.place(rows[bad[0]])}: {values.name!r} is {text[bad[0]]!r:.60}, but {keyword} "
                "must be a plain number, such as 1234.5. Correct it, or name it as missing= in tw.read."
            )
        return found

    @property
    def rows_read(self) -> int:
        """How many rows there are, blank ones too, once some column has been read."""
        return self._starts[-1]

    def place(self, row: int) -> str:
        """The file and line of a row that has been read."""
        row = row if self._rows is None else int(self._rows[int(row)])
        at = min(bisect_right(self._starts, row), len(self._parts)) - 1
        return self._parts[at].place(row - self._starts[at])


def _opened(source: object, name: str, names: Sequence[str]) -> tuple[str, list[Part]]:
    """What messages call a table, and its files or its frame. `names` help to find a header."""
    if isinstance(source, Part):
        return source.name, [source]
    if not isinstance(source, TableFile):
        frame = to_polars(source, name)
        return name, [(Query if isinstance(frame, pl.LazyFrame) else Framed)(name, frame)]
    if source.query is None:
        return os.fspath(source.path), open_files(source, names)
    name = without_passwords(str(source.path))
    return name, [Framed(name, fetch(str(source.path), source.query))]


def _joined_time(parts: pl.DataFrame) -> pl.Series:
    """The cells with spaces between them. Numbers after the date are the hour, the minute and the second."""
    texts = [without_placeholders(id_text(values)) for values in parts]
    # A frame may give a date its midnight.
    joined = texts[0].str.replace(r"[T ]0?0:00(:00(\.0*)?)?$", "")
    hour = 1 if joined.str.contains("[0-9].{4,}[0-9]").any() else 3
    for at, text in enumerate(texts[1:], 1):
        if at > hour:
            joined += (" " + text.str.replace(r"^([0-9])\b", "0${1}")).str.replace("^ ([0-9])", ":${1}")
        else:
            joined += " " + text.str.strip_prefix(CLOCK_DAY)
    return joined.str.replace("( [0-9]{1,2})$", "${1}:00") if len(texts) == hour + 1 else joined


def _labelled(batch: pl.DataFrame, label: str, is_text: bool) -> pl.Series:
    """The label for each row, but a blank line stays blank."""
    is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "") if is_text else True
    return batch.select(pl.when(is_filled).then(pl.repeat(label, len(batch)))).to_series()
