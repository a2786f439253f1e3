"""Numbers that the data choose: `between`, and the weights of a `mix` that was given none."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, wraps
from operator import is_
from typing import Any, NoReturn, TypeVar

from trailwise.errors import BeliefError, InputError
from trailwise.units import is_number, metres, metres_per_second, seconds

Held = TypeVar("Held")

# How to read a quantity, and the unit of what that gives.
_UNITS: tuple[tuple[Callable[[Any], float], str], ...] = (
    (metres, "m"),
    (seconds, "s"),
    (metres_per_second, "m/s"),
)


class Parameter:
    """Stands in place of a number. One object is one parameter, however often it is used."""

    @property
    def ends(self) -> tuple[Any, Any]:
        """The two arguments that whatever holds the parameter must accept."""
        raise NotImplementedError

    def argument(self, value: float) -> Any:
        """What takes the parameter's place, at this value."""
        return value

    def _no_arithmetic(self, other: object) -> Any:
        if isinstance(other, Tunable):
            return NotImplemented
        raise BeliefError(f"{self!r} takes no arithmetic. Put it in place of the whole number.")

    def __neg__(self) -> NoReturn:
        raise BeliefError(f"{self!r} takes no sign. Put the signs inside, as in between(-2, -0.5).")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _no_arithmetic
    __truediv__ = __rtruediv__ = __pow__ = __rpow__ = _no_arithmetic


@dataclass(frozen=True, eq=False, repr=False)
class Between(Parameter):
    """A number that is fitted, and integrated out of the evidence.

    Its prior is uniform on the logarithm, or on the number itself with `log=False` or a range that reaches
    zero. Quantities are reported in metres and seconds. `name` is what the results call it.

    >>> from trailwise import beliefs as b
    >>> b.near(sigma=Between("50m", "5km")) * b.target("views") ** Between(0, 2)
    near(sigma=between('50m', '5km')) * target('views') ** between(0, 2)
    """

    low: float | str
    high: float | str
    log: bool | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.log, bool | None):
            raise BeliefError(f"log is {self.log!r:.80}, but must be True or False.")
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise BeliefError(f"name is {self.name!r:.80}, but must be some text, such as 'reach'.")
        lowest, highest, _ = self.range
        if not lowest < highest:
            raise BeliefError(f"{self!r:.200} is empty. Give the lower end first, and a higher one second.")
        if self.log and lowest <= 0:
            raise BeliefError(f"{self!r:.200} has no logarithm. Start above zero, or pass log=False.")

    @cached_property
    def range(self) -> tuple[float, float, str]:
        """The two ends as numbers, and their unit."""
        if all(is_number(end) and _is_finite(end) for end in self.ends):
            return float(self.low), float(self.high), ""
        if any(isinstance(end, str) and re.search(r"[^\W\d]\s*$", end) for end in self.ends):
            for read, unit in _UNITS:
                try:
                    return read(self.low), read(self.high), unit
                except InputError:
                    continue
        raise BeliefError(
            f"{self!r:.200} needs two finite numbers, or two quantities above zero, "
            "as in between(0, 2) or between('50m', '5km')."
        )

    @property
    def is_log(self) -> bool:
        return self.range[0] > 0 if self.log is None else self.log

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.low, self.high

    def at(self, share: Any) -> Any:
        """The value that has this share of the prior below it."""
        lowest, highest, _ = self.range
        if self.is_log:
            return lowest * math.e ** (share * (math.log(highest) - math.log(lowest)))
        return lowest + share * (highest - lowest)

    def argument(self, value: float) -> Any:
        lowest, highest, unit = self.range
        value = min(max(float(value), lowest), highest)
        return f"{value!r}{unit}" if unit else value

    def __repr__(self) -> str:
        ends = (repr(end.item() if hasattr(end, "dtype") and not end.ndim else end) for end in self.ends)
        given = (f"{key}={value!r}" for key in ("log", "name") if (value := getattr(self, key)) is not None)
        return f"between({', '.join([*ends, *given])})"


between = Between


@dataclass(frozen=True, eq=False)
class Simplex:
    """Weights that add up to one, with all such weights equally likely."""

    size: int

    @cached_property
    def shares(self) -> tuple["Share", ...]:
        return tuple(Share(self) for _ in range(self.size))


@dataclass(frozen=True, eq=False, repr=False)
class Share(Parameter):
    """One weight of a simplex."""

    simplex: Simplex

    @property
    def ends(self) -> tuple[Any, Any]:
        return 1 / self.simplex.size, 1.0

    def __repr__(self) -> str:
        return "<fitted>"


class Tunable:
    """A dataclass any of whose numbers may be a parameter. Its `__post_init__` sees only real numbers."""

    def __init_subclass__(cls) -> None:
        if check := cls.__dict__.get("__post_init__"):
            cls.__post_init__ = _at_both_ends(check)  # type: ignore[attr-defined]

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters inside, each once, from left to right."""
        return tuple(dict.fromkeys(each for value in _arguments(self).values() for each in _inside(value)))


def _is_finite(number: Any) -> bool:
    return bool(abs(number) < 1e300)


def _arguments(holder: Any) -> dict[str, Any]:
    return {field.name: getattr(holder, field.name) for field in fields(holder) if field.init}


def _entries(value: Any) -> list[tuple[tuple[Any, ...], Any]]:
    """The parameters and tunables in an argument, with their places in its lists and dictionaries."""
    if isinstance(value, Parameter | Tunable):
        return [((), value)]
    if type(value) is dict:
        return [((key, *path), each) for key, inner in value.items() for path, each in _entries(inner)]
    if type(value) in (tuple, list):
        return [((place,), each) for place, each in enumerate(value) if isinstance(each, Parameter | Tunable)]
    return []


def _inside(value: Any, nested: bool = True) -> Iterator[Parameter]:
    for _, each in _entries(value):
        if isinstance(each, Parameter):
            yield each
        elif nested:
            yield from each.parameters


def _at_both_ends(check: Callable[[Any], None]) -> Callable[[Any], None]:
    @wraps(check)
    def checked(self: Any) -> None:
        own = {name: value for name, value in _arguments(self).items() if any(_inside(value, nested=False))}
        if not own:
            return check(self)
        for end in (0, 1):
            ends = {each: each.ends[end] for value in own.values() for each in _inside(value, nested=False)}
            valid = replace(self, **{name: _replaced(value, ends) for name, value in own.items()})
        # A check may also put the other fields in order.
        for field in fields(self):
            if field.name not in own and hasattr(valid, field.name):
                object.__setattr__(self, field.name, getattr(valid, field.name))
        return None

    return checked


def _replaced(value: Any, arguments: Mapping[Parameter, Any]) -> Any:
    if isinstance(value, Parameter):
        return arguments.get(value, value)
    if not any(each in arguments for each in _inside(value)):
        return value
    if isinstance(value, Tunable):
        changed = {name: _replaced(each, arguments) for name, each in _arguments(value).items()}
        return replace(value, **changed)  # type: ignore[type-var]
    if type(value) is dict:
        return {key: _replaced(each, arguments) for key, each in value.items()}
    return type(value)(_replaced(each, arguments) for each in value)


def with_values(holder: Held, values: Mapping[Parameter, float]) -> Held:
    """A copy with numbers in place of these parameters. The parts without any stay the same objects."""
    return _replaced(holder, {each: each.argument(value) for each, value in values.items()})  # type: ignore[no-any-return]


def nested(holder: Tunable) -> Iterator[Tunable]:
    """The holder and all the tunables inside it, outermost first."""
    yield holder
    for value in _arguments(holder).values():
        for _, each in _entries(value):
            if isinstance(each, Tunable):
                yield from nested(each)


def substituted(holder: Any, other: Callable[[Tunable], Any]) -> Any:
    """A copy with `other(part)` in place of each outermost tunable for which that is not None."""
    if type(holder) is tuple:
        parts = tuple(substituted(each, other) for each in holder)
        return holder if all(map(is_, parts, holder)) else parts
    if not isinstance(holder, Tunable):
        return holder
    if (given := other(holder)) is not None:
        return given
    old = _arguments(holder)
    new = {name: substituted(value, other) for name, value in old.items()}
    return holder if all(map(is_, new.values(), old.values())) else replace(holder, **new)  # type: ignore[type-var]


def places(holder: Tunable) -> Iterator[tuple[Parameter, Any, str, tuple[Any, ...]]]:
    """Each use of a parameter, from left to right: what holds it, in which field, and where in that."""
    for name, value in _arguments(holder).items():
        for path, each in _entries(value):
            if isinstance(each, Parameter):
                yield each, holder, name, path
            elif each.parameters:
                yield from places(each)
