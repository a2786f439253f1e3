"""CSV and its kin. Every cell is read as text: guessed types turn `007` into 7."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import chain, islice, pairwise
from typing import IO

import numpy as np
import polars as pl

from trailwise.errors import InputError
from trailwise.tables.faults import POLARS_FAULTS, explained
from trailwise.tables.files import File, TableFile
from trailwise.tables.headers import (
    ROWS_SEEN,
    find_header,
    find_separator,
    lacks_corner,
    split,
    with_doubled_quotes,
)
from trailwise.tables.parts import BATCH_ROWS, Mapper, Part
from trailwise.tables.values import decimal_mark

_LONGEST_LINE = 1 << 22
_CHUNK_BYTES = 1 << 23
_MOST_LINES_IN_A_CELL = 10_000
_SURPLUS = "\0surplus"


class Delimited(Part):
    """A text file with a row on each line."""

    is_streamed = True
    _piece: tuple[range, range] | None = None
    """The bytes and the rows, if these are not all of the file's."""

    def __init__(self, file: File, told: TableFile, wanted: Sequence[str]) -> None:
        self._file, self._encoding = file, told.encoding
        with file.text(told.encoding) as stream:
            lines = list(islice(iter(lambda: stream.readline(_LONGEST_LINE), ""), ROWS_SEEN))
            ends_in_returns = getattr(stream, "newlines", None) == "\r"
        if "".join(lines[:2]).count("\0") > 1:
            raise file.wrong_encoding(told.encoding)
        self._separator = told.separator or find_separator(lines, wanted, told.columns)
        rows = split(lines, self._separator)
        if not told.columns and self._separator in " \t" and lacks_corner(rows):
            rows[0].insert(0, "")
        header = find_header(rows, wanted, told.columns, file.name)
        super().__init__(file.name, header.names, is_text=True, file=file)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        try:
            self._skip = max((reader.line_num for _ in islice(reader, header.skip)), default=0)
        except csv.Error:
            self._skip = header.skip
        cells = pl.Series(
            [cell.strip() for row in rows[header.skip :] for cell in row[:100]], dtype=pl.String
        )
        self.mark = decimal_mark(cells) or self._usual_mark(cells)
        self.expected_rows = file.expected_count(b"\r" if ends_in_returns else b"\n")
        outside_quotes = "".join(lines).split('"')[:-1:2]
        padded = any(
            text.endswith(" ") and text.rstrip(" ").endswith(self._separator) for text in outside_quotes
        )
        self._is_standard = not (ends_in_returns or padded or self._separator == " ")

    def _usual_mark(self, cells: pl.Series) -> str | None:
        if self._separator == ";":
            return "," if cells.str.contains("^[0-9]+,[0-9]+$").any() else None
        return "." if self._separator == "," else None

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        done = self._piece[1].start if self._piece else 0
        if self._is_standard:
            try:
                chunks = self._chunks_of(self._piece[0]) if self._piece else self._chunks()
                for batch in self._parsed(chunks, self._separator, columns, done):
                    done += len(batch)
                    yield batch
                return
            except (*POLARS_FAULTS, csv.Error):
                # Polars refuses or misreads a quote inside a cell, and never says on which line a fault is.
                self._is_standard = False
        with explained(f"{self.name} cannot be read as a table"):
            yield from self._parsed(self._tidy_chunks(done), ",", columns, done)

    def pieces(self, rows: int, mapper: Mapper) -> list[tuple[int, Part]]:
        """A plain file can be cut between any two lines, if no cell has a line break."""
        count = -(-self.expected_rows // rows)
        if count < 2 or self._file.is_gzipped or self._encoding or not self._is_standard:
            return [(0, self)]
        with self._file.binary() as stream:
            first, size = (
                sum(len(stream.readline()) for _ in range(self._skip)),
                self._file.path.stat().st_size,
            )
            cuts = {
                stream.seek(at) + len(stream.readline()) for at in range(first, size, size // count + 1)[1:]
            }
        spans = [range(*ends) for ends in pairwise(sorted({first, *cuts, size}))]
        if None in (lengths := mapper(self._rows_in, spans)):
            return [(0, self)]
        pieces: list[tuple[int, Part]] = []
        start = 0
        for span, length in zip(spans, lengths, strict=True):
            piece = copy(self)
            piece._piece = span, range(start, start + length)
            pieces.append((start, piece))
            start += length
        return pieces

    def _rows_in(self, span: range) -> int | None:
        """The number of lines, unless one ends between quotes."""
        rows = 0
        for chunk in self._chunks_of(span):
            signs = np.frombuffer(chunk, np.uint8)[1:]
            ends = np.flatnonzero(signs == ord("\n"))
            if b'"' in chunk and (np.searchsorted(np.flatnonzero(signs == ord('"')), ends) % 2).any():
                return None
            rows += len(ends) + (not chunk.endswith(b"\n"))
        return rows

    def _chunks_of(self, span: range) -> Iterator[bytes]:
        with self._file.binary() as stream:
            stream.seek(span.start)
            while (left := span.stop - stream.tell()) > 0 and (
                chunk := _lines_in_place(stream, min(_CHUNK_BYTES, left - 1))
            ):
                yield chunk

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows, a few megabytes at a time. Polars would map all of the file into memory."""
        with self._readers() as (read_chunk, read_line):
            for _ in range(self._skip):
                read_line()
            while chunk := read_chunk():
                pieces, in_quotes = [chunk], _quotes(chunk) % 2
                while in_quotes and pieces[-1] and len(pieces) < _MOST_LINES_IN_A_CELL:
                    pieces.append(read_line())
                    in_quotes ^= _quotes(pieces[-1]) % 2
                yield b"".join(pieces)

    @contextmanager
    def _readers(self) -> Iterator[tuple[Callable[[], bytes], Callable[[], bytes]]]:
        """Functions that read a chunk of whole lines, and one line, as UTF-8."""
        if self._encoding:
            with self._file.text(self._encoding) as text:
                yield (
                    lambda: _joined(text.read(_CHUNK_BYTES).encode(), text.readline().encode()),
                    lambda: text.readline().encode(),
                )
            return
        with self._file.binary() as stream:
            if self._file.is_gzipped:
                yield lambda: _joined(stream.read(_CHUNK_BYTES), stream.readline()), stream.readline
            else:
                yield partial(_lines_in_place, stream, _CHUNK_BYTES), stream.readline

    def _tidy_chunks(self, start: int) -> Iterator[bytes]:
        """The rows from `start` on, rewritten as standard CSV."""
        rows = islice(self._records(), start, self._piece[1].stop if self._piece else None)
        while True:
            tidy = io.StringIO()
            csv.writer(tidy).writerows(cells for _, cells in islice(rows, BATCH_ROWS))
            if not tidy.tell():
                return
            yield b"\n" + tidy.getvalue().encode(errors="replace")

    def _parsed(
        self, chunks: Iterator[bytes], separator: str, columns: Sequence[str], start: int
    ) -> Iterator[pl.DataFrame]:
        # Asked for some columns only, Polars overlooks rows with too many cells. One more column shows them.
        schema = dict.fromkeys([*map(str, range(len(self.columns))), _SURPLUS], pl.String)
        places = {name: str(place) for place, name in enumerate(self.columns)}
        chosen = [*(pl.col(places[name]).alias(name) for name in columns), pl.col(_SURPLUS)]
        for chunk in chunks:
            scan = pl.scan_csv(
                chunk,
                has_header=False,
                schema=schema,
                separator=separator,
                quote_char='"' if b'"' in chunk else None,
                skip_lines=1,
                missing_columns="insert",
                extra_columns="ignore",
                truncate_ragged_lines=True,
                raise_if_empty=False,
            )
            *cells, surplus = scan.select(chosen).collect().get_columns()
            if self._is_standard and _is_misquoted(chunk, separator, len(surplus)):
                raise csv.Error
            if surplus.null_count() < len(surplus):
                self._refuse_surplus(surplus, start)
            start += len(surplus)
            yield pl.DataFrame(cells)

    def _refuse_surplus(self, surplus: pl.Series, start: int) -> None:
        # Google Analytics labels its totals after the last column.
        if len(rows := (~surplus.str.strip_chars().is_in(["", "Grand total"])).arg_true()):
            raise InputError(
                f"{self.place(start + rows[0])} has more cells than the {len(self.columns)} columns: "
                f"{surplus[rows[0]]!r:.60} is left over. Put quotes around a value that holds "
                f"{self._separator!r}, or pass the right separator= to tw.read."
            )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row of data, slowly, with the line on which it starts."""
        with self._file.text(self._encoding) as stream:
            padding = re.compile(
                "(?<! ) +$" if self._separator == " " else f'(?<=") +(?=$|{re.escape(self._separator)})'
            )
            lines = (
                padding.sub("", line) if " " in line else line for line in islice(stream, self._skip, None)
            )
            line = self._skip + 1
            for first in lines:
                cells, length = self._record(first, lines, line)
                yield line, cells
                line += length

    def _record(self, first: str, more: Iterator[str], line: int) -> tuple[list[str], int]:
        """The cells of the row that starts with that line, and how many lines it takes."""
        lines = chain([with_doubled_quotes(first, self._separator)], more)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            # Most programs that write tabs give quotes no meaning, as in `"Weird Al" Yankovic`.
            if reader.line_num == 1 and len(cells := first.rstrip("\n").split(self._separator)) == len(
                self.columns
            ):
                return [re.sub('^"(.*)"$', r"\1", cell) for cell in cells], 1
            raise InputError(
                f"{self.name}, line {line:,} has a quote that does not close at the end of its cell. "
                'Close it, and write a quote inside a quoted cell twice: "5"" disk".'
            ) from None

    def place(self, row: int) -> str:
        try:
            if self._is_standard and not any(b'"' in chunk for chunk in self._chunks()):
                return f"{self.name}, line {self._skip + row + 1:,}"
            line = next(islice(self._records(), row, None))[0]
        except (InputError, StopIteration):
            line = self._skip + row + 1
        return f"{self.name}, line {line:,}"


def _joined(start: bytes, rest: bytes) -> bytes:
    """A chunk starts with an empty line, so that Polars never takes its first bytes for compression."""
    return b"".join([b"\n", start, rest]) if start or rest else b""


def _lines_in_place(stream: IO[bytes], size: int) -> bytes:
    """`_joined` for so many bytes and the rest of their line, without a copy."""
    if not (start := stream.tell()):
        return _joined(stream.read(size), stream.readline())
    stop = stream.seek(start + size) + len(stream.readline())
    stream.seek(start - 1)  # The line before lends its end.
    chunk = stream.read(stop - start + 1)
    return chunk if len(chunk) > 1 else b""


def _is_misquoted(chunk: bytes, separator: str, rows: int) -> bool:
    """Whether a quote opens or closes within a cell, where that may have joined lines or split a cell."""
    if b'"' not in chunk:
        return False
    signs = np.frombuffer(chunk, np.uint8)
    if np.count_nonzero(signs[:-1] == ord("\n")) == rows and not (b"\\" in chunk and b'\\"' in chunk):
        return False
    quotes = np.flatnonzero(signs[:-1] == ord('"'))
    beside = np.append(signs[quotes[0::2] - 1], signs[quotes[1::2] + 1])
    return not np.isin(beside, list(f'"\r\n{separator}'.encode())).all()


def _quotes(chunk: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord('"'))) if b'"' in chunk else 0
