"""Run Polars and NumPy code on the executors. Blocks come and go through Arrow."""

import gc
import json
import math
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import metadata
from typing import TYPE_CHECKING, Any

import polars as pl

from trailwise.engines.progress import stage
from trailwise.engines.spark.sessions import session
from trailwise.errors import TrailwiseError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType

Task = Callable[[pl.DataFrame], pl.DataFrame]
Stream = Callable[[Iterator[pl.DataFrame]], Iterator[pl.DataFrame]]

# Spark hands a task's exception to the driver as text, so ours travel inside that text.
_MARK = "trailwise-error:"


def map_partitions(
    frame: "DataFrame", task: Task, schema: "StructType | str", most: float = math.inf
) -> "DataFrame":
    """`task(block)` for each partition with rows, as one Polars frame, or as several of about `most` rows."""

    def gathered(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        while True:
            found, rows = [], 0
            while rows < most and (batch := next(batches, None)) is not None:
                found.append(batch)
                rows += len(batch)
            if not found:
                return
            block = pl.concat(found, rechunk=True)
            found.clear()
            yield task(block)

    return map_batches(frame, gathered, schema)


def map_batches(frame: "DataFrame", task: Stream, schema: "StructType | str") -> "DataFrame":
    """`task(batches)` for each partition, in its rows' order. What it yields is cast to `schema`, by name."""
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.types import StructType

    session(frame)
    fields: Any = StructType.fromDDL(schema) if isinstance(schema, str) else schema
    return frame.mapInArrow(guarded(partial(_converting, task, to_arrow_schema(fields))), fields)


def guarded(task: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The task as Spark calls it. This is sent by value, so it runs even where trailwise is missing."""
    from pyspark import cloudpickle

    packed, version = cloudpickle.dumps(task), _version()  # type: ignore[no-untyped-call]

    def enter(batches: Any) -> Any:
        import os
        import pickle
        import sys

        from pyspark import TaskContext

        context: Any = TaskContext.get()
        os.environ["TRAILWISE_THREADS"] = os.environ["POLARS_MAX_THREADS"] = str(max(int(context.cpus()), 1))
        os.environ["TRAILWISE_PROGRESS"] = "0"
        try:
            found = __import__("trailwise").__version__
            fault = found != version and f"has trailwise {found}, but the driver has {version}"
        except ImportError as failure:
            fault = f"cannot import trailwise ({failure})"
        if fault:
            message = (
                f"An executor's Python, {sys.executable}, {fault}. Install the driver's version on every "
                "executor and set PYSPARK_PYTHON to that Python, or send the environment with "
                "`spark-submit --archives`: see docs/spark.md."
            )
            raise RuntimeError(_MARK + json.dumps(["TrailwiseError", message]))
        return pickle.loads(packed)(batches)

    return enter


@cache
def _version() -> str:
    return metadata.version("trailwise")


@cache
def _set_imports_aside(_hundreds_of_modules: int) -> None:
    """PySpark collects garbage after each task. Numba's objects would make that outlast most tasks."""
    gc.freeze()


def _converting(task: Stream, schema: Any, batches: Any) -> Iterator[Any]:
    _set_imports_aside(len(sys.modules) // 100)
    try:
        for block in task(pl.DataFrame(batch) for batch in batches if batch.num_rows):
            if block.height:
                table = block.select(schema.names).to_arrow(compat_level=pl.CompatLevel.oldest())
                yield from table.cast(schema).to_batches(1 << 16)
    except TrailwiseError as failure:
        raise RuntimeError(as_text(failure)) from None


@contextmanager
def jobs(spark: "SparkSession", label: str) -> Iterator[Callable[[], None]]:
    """Put every action inside this. Our errors come out as themselves, and Ctrl-C cancels the jobs.

    So does the function that this gives.
    """
    context, tag = spark.sparkContext, f"trailwise-{uuid.uuid4().hex}"
    described: Any = context.getLocalProperty("spark.job.description")
    cancel = partial(context.cancelJobsWithTag, tag)
    context.addJobTag(tag)
    context.setJobDescription(f"trailwise: {label}")
    try:
        with stage(label):
            yield cancel
    except KeyboardInterrupt:
        cancel()
        raise
    except Exception as failure:
        raise from_text(str(failure)) or failure from None
    finally:
        context.removeJobTag(tag)
        context.setJobDescription(described)


def as_text(error: TrailwiseError) -> str:
    return _MARK + json.dumps([type(error).__name__, str(error)])


def from_text(text: str) -> TrailwiseError | None:
    """The error of `as_text`, if the text holds one."""
    found = re.search(re.escape(_MARK) + r'(\[".*"\])', text)
    if not found:
        return None
    name, message = json.loads(found[1])
    kind = next((each for each in TrailwiseError.__subclasses__() if each.__name__ == name), TrailwiseError)
    error = kind.__new__(kind)  # Some kinds word their own message, which this one has already.
    error.args = (message,)
    return error
