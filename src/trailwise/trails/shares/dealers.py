"""Who moves a log's rows into shares, and the dealer that does it on one machine's disk."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore
from typing import Protocol, TypeVar

import polars as pl

from trailwise.engines.progress import stage
from trailwise.engines.threads import even_blocks, run_blocks, thread_count
from trailwise.tables import Table
from trailwise.tables.faults import explained
from trailwise.tables.spill import Span, Spill
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.origin import ROW

Result = TypeVar("Result")
Deal = Callable[[pl.DataFrame], Iterable[tuple[int, pl.DataFrame]]]

CHUNK_ROWS = 1 << 20
# Each holds a chunk or a share, so memory must not grow with the cores of a large machine.
_MOST_THREADS = 8


class Store(Protocol):
    """The shares, once they are dealt."""

    def run(
        self, work: Callable[[int, pl.DataFrame], Result], only: Collection[int] | None = None
    ) -> list[Result]:
        """`work(number, rows)` for each share that has rows, in the order of their numbers."""


class Dealer(Protocol):
    """Reads a log in chunks: some of its columns, and `ROW`, which rises in the order of the rows."""

    table: Table
    workers: int
    is_ordered: bool
    """Whether the order of the rows means anything."""

    def scan(
        self,
        columns: Sequence[str],
        task: Callable[[pl.DataFrame], Result],
        accumulator: Callable[[], Accumulator[Result]],
    ) -> Result:
        """The merged results of a task on each chunk."""

    def deal(self, columns: Sequence[str], task: Deal, shares: int) -> Store:
        """Gather the frames that a task makes of each chunk, by their share."""


def chunks(batches: Iterable[pl.DataFrame], start: int | None, size: int) -> Iterator[pl.DataFrame]:
    """Batches of one type joined to about `size` rows, which are numbered from `start` unless it is None."""
    held: list[pl.DataFrame] = []
    rows = 0
    for batch in batches:
        if start is not None:
            batch = batch.with_columns(pl.int_range(start, start + len(batch), eager=True).alias(ROW))
            start += len(batch)
        for piece in batch.iter_slices(size):
            if held and (rows + len(piece) > size or piece.schema != held[0].schema):
                yield pl.concat(held)
                held, rows = [], 0
            held.append(piece)
            rows += len(piece)
    if held:
        yield pl.concat(held)


def in_order(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """The pieces of a share as one frame, in the order of the log however they arrived."""
    with explained("The files of the log do not fit together"):
        frame = pl.concat(sorted(frames, key=lambda each: each[ROW][0]), how="vertical_relaxed", rechunk=True)
    frames.clear()
    return frame if frame[ROW].is_sorted() else frame.sort(ROW)


class DiskDealer:
    """Threads read and deal, and the shares wait in a spill file."""

    is_ordered = True

    def __init__(self, table: Table) -> None:
        self.table, self.workers = table, 1

    def scan(
        self,
        columns: Sequence[str],
        task: Callable[[pl.DataFrame], Result],
        accumulator: Callable[[], Accumulator[Result]],
    ) -> Result:
        results = accumulator()
        for result in self._each(columns, task, "Surveying"):
            results.add(result)
        return results.merged()

    def deal(self, columns: Sequence[str], task: Deal, shares: int) -> Store:
        store = _DiskStore(Spill(self.table.name))

        def spilled(chunk: pl.DataFrame) -> list[tuple[int, Span]]:
            return [(share, store.spill.add(frame)) for share, frame in task(chunk)]

        try:
            for spans in self._each(columns, spilled, "Sorting"):
                for share, span in spans:
                    store.spans.setdefault(share, []).append(span)
        except BaseException:
            # A traceback that is kept, as in a notebook, would keep the disk full.
            store.spill.close()
            raise
        return store

    def _each(
        self, columns: Sequence[str], task: Callable[[pl.DataFrame], Result], verb: str
    ) -> Iterator[Result]:
        threads, waiting = min(thread_count(), _MOST_THREADS), deque[Future[Result]]()
        pool = ThreadPoolExecutor(threads, thread_name_prefix="trailwise-deal")
        try:
            with stage(f"{verb} {self.table.name}", self.table.size()) as progress:
                for chunk in chunks(self.table.batches(columns), 0, CHUNK_ROWS):
                    waiting.append(pool.submit(task, chunk))
                    progress.done = min(progress.done + len(chunk), progress.total or 0)
                    if len(waiting) > threads:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


class _DiskStore:
    def __init__(self, spill: Spill) -> None:
        self.spill = spill
        self.spans: dict[int, list[Span]] = {}

    def run(
        self, work: Callable[[int, pl.DataFrame], Result], only: Collection[int] | None = None
    ) -> list[Result]:
        shares = sorted(share for share in self.spans if only is None or share in only)
        seats = Semaphore(_MOST_THREADS)

        def on_share(at: int, _: int) -> Result:
            with seats:
                return work(shares[at], in_order([self.spill.get(span) for span in self.spans[shares[at]]]))

        return run_blocks(on_share, even_blocks(len(shares), 1), "Working through the transitions")
