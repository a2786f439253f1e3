"""One file or frame of a table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import polars as pl

from trailwise.tables.columns import header_names, is_pattern
from trailwise.tables.faults import explained
from trailwise.tables.files import File
from trailwise.tables.spill import Span, Spill

BATCH_ROWS = 1 << 17
HELD_BYTES = 1 << 29
"""What a query gives past this size waits on disk."""
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Sequence[Any]]
"""Applies a function to each item, wherever the files are read."""


class Part(ABC):
    """Rows under named columns. Each format says how to stream them, and where a row is."""

    is_ordered = False
    """Whether the rows are the points of lines, whose order holds even without times."""
    crs: str | None = None
    """The projection that the file names for its coordinates."""
    sheet: str | None = None
    """Which part of its file it is, in a workbook."""
    is_streamed = False
    """Whether the rows stay in a file, where another process can read them too."""

    def __init__(self, name: str, columns: list[str], *, is_text: bool, file: File | None) -> None:
        self.name, self.columns, self.file = name, columns, file
        self.is_text = is_text
        """Whether the format leaves the types to us."""
        self.mark: str | None = "."
        """The decimal mark, if known."""
        self.expected_rows = 0
        """A guess, or 0."""

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Those columns. Every call gives the same rows in the same order, blank ones too."""

    def size(self) -> int:
        """About how many rows there are."""
        return self.expected_rows

    def pieces(self, rows: int, mapper: Mapper) -> list[tuple[int, "Part"]]:
        """Parts of about so many rows, where the format allows it, each with the number of its first."""
        return [(0, self)]

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a user finds that row, counted from 0."""


class Framed(Part):
    """Rows that Polars holds, or can scan without help."""

    def __init__(
        self,
        name: str,
        frame: pl.DataFrame | pl.LazyFrame,
        *,
        file: File | None = None,
        is_text: bool = False,
        first_row: int = 1,
    ) -> None:
        with explained(f"{name} cannot be read"):
            names = frame.collect_schema().names()
        if any(map(is_pattern, names)):
            frame = frame.select(pl.nth(at).alias(new) for at, new in enumerate(header_names(names)))
            names = header_names(names)
        super().__init__(name, names, is_text=is_text, file=file)
        self._frame, self._first_row = frame, first_row
        self.expected_rows = len(frame) if isinstance(frame, pl.DataFrame) else 0
        self.is_streamed = isinstance(frame, pl.LazyFrame) and file is not None

    def size(self) -> int:
        with explained(f"{self.name} cannot be read"):
            self.expected_rows = self.expected_rows or self._frame.lazy().select(pl.len()).collect().item()
        return self.expected_rows

    def pieces(self, rows: int, mapper: Mapper) -> list[tuple[int, Part]]:
        return [
            (start, Framed(self.name, self._frame.slice(start, rows), file=self.file, is_text=self.is_text))
            for start in range(0, self.size(), rows)
        ]

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        with explained(f"{self.name} cannot be read"):
            chosen = self._frame.select(pl.nth([self.columns.index(name) for name in columns]))
            if isinstance(chosen, pl.LazyFrame):
                yield from chosen.collect_batches(chunk_size=BATCH_ROWS)
            else:
                yield from chosen.iter_slices(BATCH_ROWS) if len(chosen) else [chosen]

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + self._first_row:,}"


class Query(Framed):
    """A user's lazy frame. It runs once, since it may give other rows, or another order, each time."""

    _batches: list[dict[str, pl.Series | Span]] | None = None
    _spill: Spill

    def size(self) -> int:
        self._run()
        return self.expected_rows

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for batch in self._run():
            kept = (batch[name] for name in columns)
            yield pl.DataFrame(
                [c if isinstance(c, pl.Series) else self._spill.get(c).to_series() for c in kept]
            )

    def _run(self) -> list[dict[str, pl.Series | Span]]:
        if self._batches is None:
            batches: list[dict[str, pl.Series | Span]] = []
            rows, held, spill = 0, 0.0, None
            for batch in super().batches(self.columns):
                rows, held = rows + len(batch), held + batch.estimated_size()
                if held > HELD_BYTES:
                    self._spill = spill = spill or Spill(self.name)
                batches.append({c.name: spill.add(c.to_frame()) if spill else c for c in batch})
            self.expected_rows = rows
            self._batches = batches or [
                {c.name: c for c in pl.DataFrame(schema=self._frame.collect_schema())}
            ]
        return self._batches


class Remote(Framed):
    """The columns of a frame whose rows are on a cluster, and have no numbers."""

    def __init__(self, name: str, columns: list[str], identity: int) -> None:
        super().__init__(name, pl.DataFrame(schema=columns))
        self.identity = identity

    def place(self, row: int) -> str:
        return f"A row of {self.name}"
