"""JSON Lines, and JSON documents that hold a table. Every value is read as text, as in a CSV file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.columns import header_names, is_pattern
from trailwise.tables.faults import POLARS_FAULTS, cause, explained
from trailwise.tables.files import File, TableFile
from trailwise.tables.parts import Part

Parsed = TypeVar("Parsed")


def json_table(file: File, told: TableFile, wanted: Sequence[str]) -> Part:
    """The rows of JSON Lines, or of a file that is one document."""
    with file.text(told.encoding) as stream:
        first, second, *_ = *islice(filter(None, map(str.strip, stream)), 2), "", ""
    is_lines = second.startswith("{") and not first.endswith(("[", ":")) and not first.startswith("[")
    is_document = first.startswith(("{", "[")) and not is_lines
    return (JsonDocument if is_document else JsonLines)(file, told, wanted)


class JsonLines(Part):
    """An object on each line. Any line may bring a new key, so opening the file takes one pass."""

    is_streamed = True

    def __init__(self, file: File, told: TableFile, wanted: Sequence[str]) -> None:
        """A `wanted` name such as user.id is a column too, if the objects have the key user."""
        self._file, self._encoding = file, told.encoding
        keys: dict[str, None] = {}
        rows = 0
        for chunk, schema in self._parsed(
            lambda chunk: pl.scan_ndjson(chunk, infer_schema_length=None).collect_schema()
        ):
            keys |= dict.fromkeys(schema)
            rows += chunk.count(b"\n")
        if not keys:
            raise InputError(f"{file.name} is empty. It needs an object for each record.")
        names = header_names(keys) if any(map(is_pattern, keys)) else list(keys)
        self._paths = {name: [key] for name, key in zip(names, keys, strict=True)}
        for name in wanted:
            if (
                name not in keys
                and re.fullmatch(r"[\w$ -]+(\.[\w$ -]+)+", name)
                and name.split(".")[0] in keys
            ):
                self._paths[name] = name.split(".")
        super().__init__(file.name, list(self._paths), is_text=True, file=file)
        self.expected_rows = rows

    def _chunks(self) -> Iterator[bytes]:
        return (text.encode(errors="replace") for text in self._file.texts(self._encoding) if text.strip())

    def _parsed(self, parse: Callable[[bytes], Parsed]) -> Iterator[tuple[bytes, Parsed]]:
        for at, chunk in enumerate(self._chunks()):
            try:
                parsed = parse(chunk)
            except POLARS_FAULTS:
                # Polars refuses the NaN that Python writes, and never says on which line a fault is.
                before = sum(each.count(b"\n") for each in islice(self._chunks(), at))
                lines = enumerate(chunk.split(b"\n"), before + 1)
                tidy = _lines(self._record(line, number) for number, line in lines if line.strip())
                with explained(f"{self._file.name} is not JSON Lines"):
                    parsed = parse(tidy)
            yield chunk, parsed

    def _record(self, line: bytes, number: int) -> Any:
        with suppress(ValueError, RecursionError):
            if isinstance(record := _loaded(line), dict):
                return record
        start = line[:60].decode(errors="replace")
        raise InputError(
            f"{self._file.name} is not JSON Lines: line {number:,} is {start!r}. "
            'Each line must be one object, such as {"user_id": 1, "event": "a"}.'
        )

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        schema = {self._paths[name][0]: pl.String for name in columns}
        for _, batch in self._parsed(lambda chunk: pl.read_ndjson(chunk, schema=schema)):
            stored = dict(zip(schema, batch, strict=True))
            yield pl.DataFrame({name: _inner(stored, *self._paths[name]) for name in columns})

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1:,}"


class JsonDocument(JsonLines):
    """One list of objects, or another of the usual shapes of a table. It can only be parsed whole."""

    is_streamed = False
    _lines: bytes | None = None

    def _chunks(self) -> Iterator[bytes]:
        if self._lines is None:
            text = "".join(self._file.texts(self._encoding))
            try:
                records = _records(_loaded(text))
            except (ValueError, RecursionError) as fault:
                raise InputError(f"{self._file.name} is not JSON: {cause(fault)}.") from None
            if not all(isinstance(record, dict) for record in records):
                raise InputError(
                    f"{self._file.name} must have an object for each row, such as "
                    '{"user_id": 1, "event": "a"}. For lists of states, use from_sequences.'
                )
            self._lines = _lines(records)
        return iter([self._lines] if self._lines else [])


def _inner(stored: Mapping[str, pl.Series], key: str, *path: str) -> pl.Series:
    if not path:
        return stored[key]
    return stored[key].str.json_path_match("$" + "".join(f"['{step}']" for step in path))


def _records(document: Any) -> list[Any]:
    """The rows of a list, of an object around one, of an object of columns, or of what pandas writes."""
    match document:
        case list():
            return document
        case {"columns": list(names), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    tables = [rows for rows in lists if rows and all(isinstance(row, dict) for row in rows)]
    if len(tables) == 1:
        return tables[0]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdecimal() for key in values[0]):
            return [{name: cells.get(key) for name, cells in document.items()} for key in values[0]]
        return [{"key": key} | record for key, record in document.items()]
    return [document]


def _loaded(text: str | bytes) -> Any:
    return json.loads(
        text, parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
    )


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    """JSON Lines in which nothing is nested, as Polars wants one type for all that a key holds."""
    flat = (
        {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
            for key, value in record.items()
        }
        for record in records
    )
    return "\n".join(map(json.dumps, flat)).encode()
