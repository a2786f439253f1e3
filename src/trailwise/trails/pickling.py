"""Pickling trails. Their plan holds functions, which `pickle` alone refuses."""

import io
import pickle
from typing import Any

import cloudpickle


def reduced(trails: object) -> tuple[Any, ...]:
    """What `__reduce__` returns. Trails within these go into the same bytes, so they share one input."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            if type(value) is type(trails):
                return object.__new__, (type(value),), vars(value)
            return super().reducer_override(value)

    packed = io.BytesIO()
    try:
        Pickler(packed).dump(trails)
    except (TypeError, pickle.PicklingError) as fault:
        raise TypeError(
            "Trails from a log that is streamed or on Spark cannot be pickled, as they hold temporary files "
            "or a session. Pickle trails.counts(), or make the trails again where you need them."
        ) from fault
    return pickle.loads, (packed.getvalue(),)
