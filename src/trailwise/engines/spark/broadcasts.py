"""Values that every executor needs whole, such as the states."""

import pickle
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from trailwise.engines.spark.sessions import running
from trailwise.errors import InputError, LimitError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Value = TypeVar("Value")

# Every Python worker holds a copy, and a cluster runs one worker to a core.
MOST_BYTES = 2_000_000_000


class Shared(Generic[Value]):
    """A broadcast value. A task names this object, and reads `value`: each worker unpacks it once."""

    def __init__(self, broadcast: Any) -> None:
        self._broadcast = broadcast

    @property
    def value(self) -> Value:
        found: Value = self._broadcast.value
        return found


class _Packed:
    """Pickled by cloudpickle, which takes the user's functions too. Unpickling gives the value itself."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.packed,)


def share(spark: "SparkSession", value: Value, what: str, remedy: str = "") -> Shared[Value]:
    """Send a value to the executors. They drop it when the driver drops the result of this call."""
    from pyspark import cloudpickle

    try:
        packed = cloudpickle.dumps(value)  # type: ignore[no-untyped-call]
    except (pickle.PicklingError, TypeError) as failure:
        raise InputError(f"{what} must be sent to the executors, but cannot be pickled: {failure}") from None
    if len(packed) > MOST_BYTES:
        raise LimitError(
            f"{what} must be sent to every executor, and would take {len(packed) / 1e9:.2g} GB there. "
            f"The limit is {MOST_BYTES / 1e9:.2g} GB. {remedy}".strip()
        )
    broadcast = running(spark).sparkContext.broadcast(_Packed(packed))
    shared: Shared[Value] = Shared(broadcast)
    # It is not freed here: a frame that outlives the handle may run again. Spark's cleaner knows when.
    return shared


_unused: list[Any] = []


def unpersist_after(owner: object, kept: Any) -> None:
    """Free a cached frame once its owner is gone, and those whose owners are gone already.

    The garbage collector may strike in the middle of another call to Java, so it must not make one itself.
    """
    weakref.finalize(owner, _unused.append, kept).atexit = False
    while _unused:
        with suppress(Exception):  # The session may have stopped.
            _unused.pop().unpersist()
