"""The dealer whose shares are the partitions of a Spark DataFrame.

Rows cross the shuffle packed, thousands to a cell, so Spark never looks at one event or one column's type.
Every task is a pure function of its rows, so a retry changes nothing.
"""

import pickle
import threading
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from trailwise.engines import spark as engine
from trailwise.errors import InputError
from trailwise.tables import Table
from trailwise.tables.parts import Part
from trailwise.tables.spill import packed, unpacked
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.origin import ROW
from trailwise.trails.shares import dealers
from trailwise.trails.shares.dealers import Deal, chunks, in_order
from trailwise.trails.shares.spark_frames import NUMBER, numbered

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType

Result = TypeVar("Result")
Batches = Iterator[pl.DataFrame]

_CELLS = "share int, content binary"
PIECE_ROWS = 1 << 22
_WHAT = "The states, with any joined table,"
_REMEDY = "Give them fewer columns, or join in Spark."


class SparkDealer:
    """Executors read a Spark DataFrame, or else the files of the table, with the readers of one machine."""

    def __init__(self, spark: "SparkSession", table: Table, frame: "DataFrame | None") -> None:
        self._spark, self.workers, self.is_ordered = spark, engine.task_slots(spark), True
        self.table, self._frame = table.apart(), None
        if frame is not None:
            self._frame, self.is_ordered = numbered(frame, table)

    def scan(
        self,
        columns: Sequence[str],
        task: Callable[[pl.DataFrame], Result],
        accumulator: Callable[[], Accumulator[Result]],
    ) -> Result:
        def surveyed(batches: Batches) -> Batches:
            results = accumulator()
            for chunk in batches:
                results.add(task(chunk))
            yield _cell(0, pickle.dumps(results.merged()))

        # Each task reports the states that it saw, so there are few of them.
        results = accumulator()
        for result in _results(
            self._read(columns, surveyed, 2 * self.workers), f"Surveying {self.table.name}"
        ):
            results.add(result)
        return results.merged()

    def deal(self, columns: Sequence[str], task: Deal, shares: int) -> "SparkStore":
        def dealt(batches: Batches) -> Batches:
            for chunk in batches:
                if cells := [_cell(share, packed(frame)) for share, frame in task(chunk)]:
                    yield pl.concat(cells)

        return SparkStore(self._read(columns, dealt).repartitionById(shares, "share"))

    def stream(
        self, columns: Sequence[str], task: Callable[[pl.DataFrame], pl.DataFrame], schema: str
    ) -> "DataFrame":
        """The rows that a task makes of each chunk, left on the executors."""
        return self._read(columns, lambda batches: map(task, batches), schema=schema)

    @cached_property
    def _pieces(self) -> list[tuple[int, Part]]:
        def on_executors(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            def applied(batch: pl.DataFrame) -> pl.DataFrame:
                return pl.concat(_cell(at, pickle.dumps(function(items[at]))) for at in batch["id"])

            tasks = self._spark.range(0, len(items), 1, len(items))
            return _results(engine.map_partitions(tasks, applied, _CELLS), f"Cutting {self.table.name}")

        rows = min(PIECE_ROWS, max(self.table.size() // self.workers + 1, dealers.CHUNK_ROWS))
        return self.table.pieces(rows, on_executors)

    def _read(
        self, columns: Sequence[str], task: Callable[[Batches], Batches], most: int = 0, schema: str = _CELLS
    ) -> "DataFrame":
        table, size = self.table, dealers.CHUNK_ROWS
        if self._frame is not None:
            names = {f"_{table.columns.index(name)}": name for name in columns} | {NUMBER: ROW}
            source = self._frame.select(*names)

            def read(batches: Batches) -> Batches:
                return chunks((batch.rename(names) for batch in batches), None, size)
        else:
            pieces = self._pieces
            source = self._spark.range(0, len(pieces), 1, max(len(pieces), 1))

            def read(batches: Batches) -> Batches:
                for piece in (pieces[at] for batch in batches for at in batch["id"]):
                    _require_seen(piece[1])
                    yield from chunks(table.piece(columns, piece), piece[0], size)

        work = engine.share(self._spark, lambda batches: task(read(batches)), _WHAT, _REMEDY)
        return engine.map_batches(
            source.coalesce(most) if most else source, lambda each: work.value(each), schema
        )


class SparkStore:
    """The shares wait on the executors' disks. Spark deals a lost one again."""

    def __init__(self, cells: "DataFrame") -> None:
        from pyspark import StorageLevel

        self._cells = cells.persist(StorageLevel.DISK_ONLY)
        _unpersist_after(self, self._cells)

    def run(
        self, work: Callable[[int, pl.DataFrame], Result], only: Collection[int] | None = None
    ) -> list[Result]:
        def reported(share: int, rows: pl.DataFrame) -> pl.DataFrame:
            return _cell(share, pickle.dumps(work(share, rows)))

        return _results(self.stream(reported, _CELLS, only), "Working through the transitions")

    def stream(
        self,
        work: Callable[[int, pl.DataFrame], pl.DataFrame],
        schema: "StructType | str",
        only: Collection[int] | None = None,
    ) -> "DataFrame":
        """The rows that `work` makes of each share, left on the executors."""
        cells = self._cells if only is None else self._cells.where(self._cells["share"].isin(list(only)))
        shared = engine.share(cells.sparkSession, work, _WHAT, _REMEDY)

        def on_partition(batches: Batches) -> Batches:
            found: dict[int, list[pl.DataFrame]] = {}
            for batch in batches:
                for share, content in batch.iter_rows():
                    found.setdefault(share, []).append(unpacked(content))
            for share in sorted(found):
                yield shared.value(share, in_order(found.pop(share)))

        return engine.map_batches(cells, on_partition, schema)


def _unpersist_after(owner: object, frame: "DataFrame") -> None:
    """A finalizer may strike in the middle of another call to Java, so it only wakes a thread."""
    gone = SimpleQueue[None]()
    weakref.finalize(owner, gone.put, None).atexit = False

    def unpersist() -> None:
        gone.get()
        with suppress(Exception):  # The session may have stopped.
            frame.unpersist()

    threading.Thread(target=unpersist, name="trailwise-unpersist", daemon=True).start()


def _require_seen(part: Part) -> None:
    if part.file and not part.file.path.exists():
        raise InputError(
            f"An executor cannot see {part.file.path}. Put it in a folder that every machine mounts, or pass "
            "a DataFrame, as in spark.read.parquet('s3a://...')."
        )


def _cell(share: int, content: bytes) -> pl.DataFrame:
    return pl.DataFrame({"share": [share], "content": [content]}, {"share": pl.Int32, "content": pl.Binary})


def _results(cells: "DataFrame", label: str) -> list[Any]:
    return [pickle.loads(content) for content in engine.to_polars(cells, label).sort("share")["content"]]
