"""JSON with an object for each row. Every value is read as text, as in a CSV file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.columns import header_names, is_pattern
from trailwise.tables.faults import cause, explained
from trailwise.tables.files import File, TableFile
from trailwise.tables.parts import Part


class JsonLines(Part):
    """An object on each line. Any line may bring a new key, so opening the file takes one pass."""

    is_streamed = True

    def __init__(self, file: File, told: TableFile) -> None:
        self._file, self._encoding = file, told.encoding
        keys: dict[str, None] = {}
        rows = 0
        with self._explained():
            for chunk in self._chunks():
                keys |= dict.fromkeys(pl.scan_ndjson(chunk, infer_schema_length=None).collect_schema())
                rows += chunk.count(b"\n")
        if not keys:
            raise InputError(f"{file.name} is empty. It needs an object for each record.")
        names = header_names(keys) if any(map(is_pattern, keys)) else list(keys)
        super().__init__(file.name, names, is_text=True, file=file)
        self._keys, self.expected_rows = dict(zip(names, keys, strict=True)), rows

    def _chunks(self) -> Iterator[bytes]:
        return (text.encode(errors="replace") for text in self._file.texts(self._encoding) if text.strip())

    def _explained(self) -> AbstractContextManager[None]:
        remedy = "Each line must be one object, such as " + '{"user_id": 1, "event": "a"}.'
        return explained(f"{self._file.name} is not JSON Lines", remedy)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        schema = {self._keys[name]: pl.String for name in columns}
        with self._explained():
            for chunk in self._chunks():
                batch = pl.read_ndjson(chunk, schema=schema)
                batch.columns = list(columns)
                yield batch

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1:,}"


class JsonList(JsonLines):
    """One list of objects, which can only be parsed whole."""

    is_streamed = False
    _lines: bytes | None = None

    def _chunks(self) -> Iterator[bytes]:
        if self._lines is None:
            try:
                records = json.loads(
                    "".join(self._file.texts(self._encoding)), parse_int=str, parse_float=str
                )
            except InputError:
                raise
            except (ValueError, RecursionError) as fault:
                raise InputError(f"{self._file.name} is not JSON: {cause(fault)}.") from None
            self._lines = "\n".join(map(json.dumps, records)).encode()
        return iter([self._lines] if self._lines else [])
