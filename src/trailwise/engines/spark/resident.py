"""Blocks that stay on the executors, and answer one question after another."""

import pickle
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import polars as pl

from trailwise.engines.spark.frames import to_polars
from trailwise.engines.spark.tasks import as_text, from_text, map_batches, map_partitions
from trailwise.errors import TrailwiseError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Block = TypeVar("Block")
Answer = TypeVar("Answer")

# Spark holds every block as bytes. A worker also keeps its last few open, with what they have worked out.
_OPEN_BYTES = 1 << 27
_open: dict[str, tuple[Any, int]] = {}
_BLOCKS = "key string, packed binary, reply binary"


class Resident(Generic[Block]):
    """One block for each partition of a frame: `unpack(pack(rows))`, or none if `pack` gives None.

    The slow work belongs in `pack`, whose result Spark caches. Once the cache is released, a question packs
    the blocks anew, from the files of the frame's last shuffle.
    """

    def __init__(
        self, frame: "DataFrame", pack: Callable[[pl.DataFrame], Any], unpack: Callable[[Any], Block]
    ) -> None:
        self._frame, self._pack, self._unpack = frame, pack, unpack
        self._caches: ExitStack | None = None
        self._blocks: DataFrame | None = None

    @contextmanager
    def cached(self) -> Iterator[None]:
        """Keep the blocks between the questions inside this."""
        try:
            with ExitStack() as self._caches:
                yield
        finally:
            self._caches = self._blocks = None

    def ask(self, question: Callable[[Block], Answer], label: str) -> list[Answer]:
        """Each block's answer, in the blocks' order, by one pass."""
        if self._blocks is not None:
            task = partial(_replies, self._unpack, question)
            replies = map_batches(self._blocks.select("key", "packed"), task, "reply binary")
        else:
            # Asking in a step of its own would have each core start a second Python.
            first = partial(_first_reply, self._pack, self._unpack, question, self._caches is not None)
            replies = map_partitions(self._frame, first, _BLOCKS)
            if self._caches is not None:
                self._blocks = replies.persist()
                self._caches.callback(replies.unpersist)
        found = [pickle.loads(each) for each in to_polars(replies.select("reply"), label)["reply"]]
        for fault, _ in found:
            if error := from_text(fault):
                raise error
        return [answer for _, answer in found]


def _first_reply(
    pack: Callable[[pl.DataFrame], Any],
    unpack: Callable[[Any], Block],
    question: Callable[[Block], Any],
    keep: bool,
    rows: pl.DataFrame,
) -> pl.DataFrame:
    fault, contents = _tried(lambda: pack(rows))
    if not fault and contents is None:
        return pl.DataFrame()
    key, packed = uuid.uuid4().hex, pickle.dumps((fault, contents)) if keep else b""
    reply = (fault, None) if fault else _tried(lambda: question(_kept(key, unpack(contents), len(packed))))
    return pl.DataFrame({"key": [key], "packed": [packed], "reply": [pickle.dumps(reply)]})


def _replies(
    unpack: Callable[[Any], Block], question: Callable[[Block], Any], batches: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    def answer(key: str, packed: pl.Series) -> Any:
        if key in _open:
            return question(_open[key][0])
        fault, contents = pickle.loads(packed.item())
        if error := from_text(fault):
            raise error
        return question(_kept(key, unpack(contents), packed.bin.size().item()))

    for block in (block for batch in batches for block in batch.iter_slices(1)):
        reply = _tried(partial(answer, block["key"].item(), block["packed"]))
        yield pl.DataFrame({"reply": [pickle.dumps(reply)]})


def _tried(work: Callable[[], Any]) -> tuple[str, Any]:
    """A user's mistake is a result, since Spark would try a task that raises it four times."""
    try:
        return "", work()
    except TrailwiseError as error:
        return as_text(error), None


def _kept(key: str, block: Block, size: int) -> Block:
    # Small blocks count for more than their bytes, as each holds arrays as long as the states.
    size = max(size, _OPEN_BYTES // 4)
    while _open and size + sum(each for _, each in _open.values()) > _OPEN_BYTES:
        del _open[next(iter(_open))]
    _open[key] = block, size
    return block
