"""Values that every executor needs whole, such as the states."""

import pickle
from functools import cache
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
    """Send a value to the executors. It is freed after the result, and every frame that uses it."""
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
    context = running(spark).sparkContext
    broadcast = context.broadcast(_Packed(packed))
    # Spark's cleaner frees all but PySpark's own file, which only `destroy` deletes (SPARK-28486).
    _file_cleaner(context._jvm).track(broadcast._path, broadcast._jbroadcast)
    return Shared(broadcast)


@cache
def _file_cleaner(java: Any) -> Any:
    """It deletes a file once Java has collected a given object. Commons IO comes with Spark."""
    return java.org.apache.commons.io.FileCleaningTracker()
