"""Deal blocks of work to the threads of one machine."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from trailwise.engines.progress import Stage, stage, stoppable, unless_stopped
from trailwise.errors import InputError

Result = TypeVar("Result")
Block = tuple[int, int]

_HEAD_START = 3000  # Items that one thread does while another wakes.
_inside = threading.local()


def thread_count() -> int:
    """`TRAILWISE_THREADS`, or else the number of cores that this process may use."""
    wanted = os.environ.get("TRAILWISE_THREADS")
    if not wanted:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not wanted.isdecimal() or int(wanted) < 1:
        raise InputError(f"TRAILWISE_THREADS is {wanted!r}. Set it to a whole number from 1, or unset it.")
    return int(wanted)


def even_blocks(items: int, size: int) -> list[Block]:
    """Cut `range(items)` into (start, stop) blocks of `size` items."""
    return [(start, min(start + size, items)) for start in range(0, items, size)]


def weighted_blocks(ends: NDArray[Any], size: int) -> list[Block]:
    """Cut rows into (start, stop) blocks that cost about `size` each.

    `ends` is the running cost, from 0, with one entry more than there are rows: a CSR `indptr` is one.
    """
    rows = len(ends) - 1
    cuts = np.searchsorted(ends, np.arange(size, ends[-1], size, dtype=ends.dtype))
    return list(pairwise(sorted({0, *cuts.tolist(), rows})))


def balanced_blocks(ends: NDArray[Any]) -> list[Block]:
    """`weighted_blocks` for kernels that take nanoseconds per item: about equal, and each fits a cache."""
    total, rows = int(ends[-1]), len(ends) - 1
    if total >= 1 << 17:
        return weighted_blocks(ends, total // (2 + 2 * (total >> 17)) + 1)
    # The caller's own thread starts at once. Given more, it need not sleep until the other one is done.
    cut = int(ends.searchsorted(ends.dtype.type(total // 2 + _HEAD_START)))
    return [(0, cut), (cut, rows)] if total >= 1 << 14 and cut < rows else [(0, rows)]


def run_blocks(task: Callable[[int, int], Result], blocks: Sequence[Block], label: str) -> list[Result]:
    """`task(start, stop)` for each block, in the blocks' order.

    Blocks are cut by the data and never by the number of threads, so sums of the results repeat to the last
    bit on any machine size. A task must release the GIL to gain. Keep each well under a second: Ctrl-C
    takes effect between blocks. If tasks fail, the error of the earliest block is raised.
    """
    if len(blocks) < 2 or getattr(_inside, "block", False):
        return [_unless_stopped(task, block) for block in blocks]
    results: list[Any] = [None] * len(blocks)
    failures: dict[int, BaseException] = {}
    waiting, stop = iter(range(len(blocks))), unless_stopped()

    def work() -> None:
        index, _inside.block = 0, True
        try:
            with stoppable(stop) if stop else nullcontext():
                for index in waiting:
                    results[index] = _unless_stopped(task, blocks[index])
                    progress.done += 1
                    if failures:
                        break
        except BaseException as failure:
            failures[index] = failure
        finally:
            _inside.block = False

    threads = thread_count()
    # One round of blocks is over before any progress would show.
    with (stage if len(blocks) > threads else _unshown)(label, len(blocks)) as progress:
        others = [_pool(threads - 1).submit(work) for _ in range(min(threads, len(blocks)) - 1)]
        work()
        for other in others:
            if not other.cancel():
                other.result()
    if failures:
        raise failures[min(failures)]
    return results


def _unless_stopped(task: Callable[[int, int], Result], block: Block) -> Result:
    unless_stopped()
    return task(*block)


def _unshown(label: str, total: int) -> AbstractContextManager[Stage]:
    return nullcontext(Stage(label, total))


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="trailwise")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
