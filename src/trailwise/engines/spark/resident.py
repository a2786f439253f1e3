"""Blocks that stay on the executors, and answer one question after another."""

import pickle
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import polars as pl

from trailwise.engines.spark.tasks import as_text, from_text, guarded, jobs, map_partitions
from trailwise.errors import TrailwiseError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Block = TypeVar("Block")
Answer = TypeVar("Answer")

# Spark holds every block as bytes. A worker also keeps its last few open, with what they have worked out.
_OPEN_BYTES = 1 << 27
_open: dict[str, tuple[Any, int]] = {}


class Resident(Generic[Block]):
    """One block for each partition of a frame: `unpack(pack(rows))`, or none if `pack` gives None.

    The slow work belongs in `pack`, whose result Spark caches. Once the cache is released, a question packs
    the blocks anew, from the files of the frame's last shuffle.
    """

    def __init__(
        self, frame: "DataFrame", pack: Callable[[pl.DataFrame], Any], unpack: Callable[[Any], Block]
    ) -> None:
        self._frame, self._pack, self._unpack = frame, pack, unpack

    @cached_property
    def _blocks(self) -> Any:
        return map_partitions(self._frame, partial(_packed, self._pack), "key string, packed binary").rdd

    @contextmanager
    def cached(self) -> Iterator[None]:
        """Keep the blocks between the questions inside this."""
        from pyspark import StorageLevel

        with jobs(self._frame.sparkSession, "Dealing blocks"):
            self._blocks.persist(StorageLevel.MEMORY_AND_DISK)
        try:
            yield
        finally:
            self._blocks.unpersist()

    def ask(self, question: Callable[[Block], Answer], label: str) -> list[Answer]:
        """Each block's answer, in the blocks' order, by one job."""
        with jobs(self._frame.sparkSession, label):
            replies = self._blocks.mapPartitions(guarded(partial(_replies, self._unpack, question))).collect()
        for fault, _ in replies:
            if error := from_text(fault):
                raise error
        return [answer for _, answer in replies]


def _packed(pack: Callable[[pl.DataFrame], Any], rows: pl.DataFrame) -> pl.DataFrame:
    """A user's mistake is a result here and below, since Spark would try a task that raises it four times."""
    try:
        fault, packed = "", pack(rows)
    except TrailwiseError as error:
        fault, packed = as_text(error), None
    if not fault and packed is None:
        return pl.DataFrame()
    return pl.DataFrame({"key": [uuid.uuid4().hex], "packed": [pickle.dumps((fault, packed))]})


def _replies(
    unpack: Callable[[Any], Block], question: Callable[[Block], Any], blocks: Any
) -> Iterator[tuple[str, Any]]:
    for key, packed in blocks:
        try:
            yield "", question(_opened(key, packed, unpack))
        except TrailwiseError as error:
            yield as_text(error), None


def _opened(key: str, packed: bytes, unpack: Callable[[Any], Block]) -> Block:
    if key not in _open:
        # Small blocks count for more than their bytes, as each holds arrays as long as the states.
        size = max(len(packed), _OPEN_BYTES // 4)
        while _open and size + sum(each for _, each in _open.values()) > _OPEN_BYTES:
            del _open[next(iter(_open))]
        fault, contents = pickle.loads(packed)
        if error := from_text(fault):
            raise error
        _open[key] = unpack(contents), size
    block: Block = _open[key][0]
    return block
