"""How some trails were made from the first ones of their input, so that it can be done again from others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Generic, TypeVar, cast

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

    return cast(Method, call)
