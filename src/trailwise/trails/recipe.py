"""How some trails were made from the first ones of their input, so that it can be done again from others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from inspect import signature
from os import PathLike
from typing import Any, Generic, TypeVar, cast

from trailwise.tables import TableFile

Call = tuple[str, dict[str, Any]]
"""The name of a method, and the arguments that it was given."""
Made = TypeVar("Made")
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False)
class Recipe(Generic[Made]):
    first: Made
    steps: tuple[Callable[[Made], Made], ...] = ()
    ends: tuple[Any, Any] | None = None
    """The arguments of `with_ends`, which comes before the steps."""

    def then(self, step: Callable[[Made], Made]) -> "Recipe[Made]":
        return replace(self, steps=(*self.steps, step))

    def applied_to(self, trails: Made) -> Made:
        for step in self.steps:
            trails = step(trails)
        return trails


def recorded(method: Method) -> Method:
    """For a method of `Trails` that returns new trails."""

    @wraps(method)
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        recipe = (self._recipe or Recipe(self)).then(lambda other: call(other, *arguments, **keywords))
        return replace(method(self, *arguments, **keywords), _recipe=recipe)

    return cast(Method, noted(call))


def noted(method: Method) -> Method:
    """Adds the call to the `_calls` of the trails that a method returns. Data in memory become `...`."""
    parameters = signature(method)

    @wraps(method)
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        made = method(self, *arguments, **keywords)
        earlier = () if isinstance(self, type) else self._calls
        if made is not self and (earlier or isinstance(self, type)):
            _, *given = parameters.bind(self, *arguments, **keywords).arguments.items()
            own = {name: ... if _is_in_memory(name, value) else value for name, value in given}
            object.__setattr__(made, "_calls", (*earlier, (method.__name__, own)))
        return made

    return cast(Method, call)


def _is_in_memory(keyword: str, value: object) -> bool:
    is_data = keyword in ("table", "sequences", "counts", "attributes", "states") and value is not None
    return is_data and not isinstance(value, str | PathLike | TableFile)
