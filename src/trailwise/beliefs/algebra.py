"""Beliefs as frozen expression trees, and the operators that build them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import MISSING, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np

from trailwise.arrays import Floats
from trailwise.beliefs.arguments import require_number, shown
from trailwise.beliefs.parameters import Parameter, Tunable
from trailwise.beliefs.shapes.combined import added, multiplied, raised
from trailwise.beliefs.shapes.extended import Extended
from trailwise.beliefs.shapes.rank_one import Constant
from trailwise.beliefs.shapes.shape import Shape, every_pair
from trailwise.beliefs.shapes.sums import Normalised, RowSums
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import Held
from trailwise.beliefs.weights import Weights
from trailwise.engines.progress import stage
from trailwise.errors import BeliefError, InputError, LimitError
from trailwise.tables import TableFile
from trailwise.units import is_number

if TYPE_CHECKING:
    from trailwise.trails import Trails

DEEPEST = 50
MOST_LEAVES = 2_000
LARGEST_EXPONENT = 10_000
MOST_DENSE_STATES = 5_000

# How tightly a formula's outermost operator holds.
_SUM, _PRODUCT, _POWER, _CALL = range(4)


@dataclass(frozen=True, eq=False, repr=False)
class Belief(Tunable, ABC):
    """A weight of zero or more for each ordered pair of states. It prints as the formula that makes it.

    `x * y`, `x + y`, `3 * x` and `x ** 2` work cell by cell. A new belief is a frozen dataclass with a
    `shape` method. Its fields are its arguments, so `dataclasses.replace` gives it other numbers.

    >>> from trailwise import beliefs as b
    >>> (b.near(sigma="500m") + b.stay()) * b.target("views")
    (near(sigma='500m') + stay()) * target('views')
    """

    _precedence: ClassVar[int] = _CALL
    # Keywords that print even at their default.
    _always_shown: ClassVar[tuple[str, ...]] = ()
    # Whether each row is a weighted sum of the parts' rows, so that each part can be given ends by itself.
    _blends: ClassVar[bool] = False
    # So that a NumPy number on the left leaves the product to us.
    __array_ufunc__: ClassVar[None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Beliefs are told apart by their fields, so arguments that are kept elsewhere would be mixed up.
        if "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls):
            raise BeliefError(
                f"{cls.__name__} has its own __init__. List its arguments as fields, under "
                "@dataclass(frozen=True, eq=False, repr=False), and check them in __post_init__."
            )

    @abstractmethod
    def shape(self, states: States, *parts: Shape) -> Shape:
        """The weights for these states, given those of the belief's `parts`."""

    @property
    def parts(self) -> tuple["Belief", ...]:
        """The beliefs that this one combines."""
        return ()

    def walk(self) -> Iterator["Belief"]:
        """This belief and all those inside it, outermost first."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def normalized(self) -> "Belief":
        """The belief with each row divided by its sum. An empty row stays empty."""
        return Normalized(self)

    def bind(self, trails: "Trails", shapes: dict["Belief", Shape] | None = None) -> Weights:
        """The belief's weights for the states of these trails.

        `shapes` holds parts that are already bound to these trails, and gets the others added.
        """
        if not hasattr(trails, "self_transitions"):
            raise InputError(f"A belief binds to Trails, not to a {type(trails).__name__}.")
        if self.parameters:
            raise BeliefError(
                f"{self!r:.200} has numbers that are still to be fitted. Put numbers in their place, "
                "or fit them with compare(), and take result.fitted(name)."
            )
        shapes = {} if shapes is None else shapes
        with stage("Binding a belief"):
            shape = self._bound(trails, shapes)
        # Inner shapes come first. A power of one hands on the shape that it was given.
        inner = (shapes[part] for part in self._inside_out(trails))
        sums = dict.fromkeys(
            each.sums if isinstance(each, Normalised) else each
            for each in inner
            if isinstance(each, Normalised | Extended)
        )
        return Weights(States(trails, self), shape, list(sums))

    def _bound(self, trails: "Trails", shapes: dict["Belief", Shape]) -> Shape:
        if self in shapes:
            return shapes[self]
        if (parts := self._parts_on(trails)) is None:
            shapes[self] = self.bind(trails.without_ends()).extended()
        else:
            states = States(trails, self)
            shape = self.shape(states, *(part._bound(trails, shapes) for part in parts))
            if not isinstance(shape, Shape) or shape.n != len(states):
                raise states.fault(
                    f"its method shape must return one of beliefs.shapes for all {len(states):,} states, "
                    "such as Dense(states, weigh). To combine beliefs, write a plain function."
                )
            shapes[self] = shape
        return shapes[self]

    def weighs_ends(self, states: States) -> bool:
        """Whether the belief has its own weights for (start) and (end). If not, it never sees those two."""
        return any(part.weighs_ends(states) for part in self.parts)

    def _parts_on(self, trails: "Trails") -> tuple["Belief", ...] | None:
        """The parts to bind to these trails, or None if the whole is bound without their ends."""
        own = not trails.has_ends or self._blends or self.weighs_ends(States(trails, self))
        return self.parts if own else None

    def _inside_out(self, trails: "Trails") -> Iterator["Belief"]:
        for part in self._parts_on(trails) or ():
            yield from part._inside_out(trails)
        yield self

    def is_made_from(self, trails: "Trails") -> bool:
        """Whether the belief has seen transitions of these trails, and so cannot be judged on them."""
        return any(part.is_made_from(trails) for part in self.parts)

    def to_dense(self, trails: "Trails") -> Floats:
        """All weights as a NumPy matrix, in the order of `trails.states`. For looking at a few states."""
        weights, n = self.bind(trails), len(trails.states)
        if n > MOST_DENSE_STATES:
            raise LimitError(
                f"to_dense takes up to {MOST_DENSE_STATES:,} states, and these trails have {n:,}. "
                "Ask for some pairs with belief.bind(trails).at(sources, targets)."
            )
        return weights.at(*every_pair(np.arange(n), np.arange(n))).reshape(n, n)

    def __add__(self, other: "Belief") -> "Belief":
        if isinstance(other, Belief):
            return Sum((*_operands(self, Sum), *_operands(other, Sum)))
        # Python's sum() starts from 0.
        return self if is_number(other) and other == 0 else _declined(other)

    def __radd__(self, other: int) -> "Belief":
        return self if is_number(other) and other == 0 else _declined(other)

    def __mul__(self, other: "Belief | float | Parameter") -> "Belief":
        if isinstance(other, Belief):
            return Product((*_operands(self, Product), *_operands(other, Product)))
        return self.__rmul__(other)

    def __rmul__(self, other: Any) -> "Belief":
        return Scaled(other, self) if is_number(other) or isinstance(other, Parameter) else _declined(other)

    def __pow__(self, exponent: Any) -> "Belief":
        fits = is_number(exponent) or isinstance(exponent, Parameter)
        return Power(self, exponent) if fits else NotImplemented

    def __truediv__(self, other: object) -> NoReturn:
        raise BeliefError(
            "Beliefs have no /. Write 0.5 * x for x / 2, and x * y ** -1 for x / y, where y is never zero."
        )

    def __sub__(self, other: object = None) -> NoReturn:
        raise BeliefError(
            "Beliefs have no - or ~, as a weight cannot be negative. For the opposite of x, write "
            "(x + 0.01 * uniform()) ** -1. For a column's, write it in SQL, as in target('1 - share')."
        )

    def __and__(self, other: object) -> NoReturn:
        raise BeliefError("Beliefs have no & or |. Write x * y where both must hold, and x + y for either.")

    __rtruediv__ = __floordiv__ = __truediv__
    __rsub__ = __neg__ = __invert__ = __sub__
    __rand__ = __or__ = __ror__ = __and__

    def __repr__(self) -> str:
        arguments = []
        for field in fields(self):
            text = shown(getattr(self, field.name)) if field.init else ""
            if text and field.default is MISSING:
                arguments.append(text)
            elif text and (field.name in self._always_shown or text != shown(field.default)):
                arguments.append(f"{field.name}={text}")
        return f"{type(self).__name__.lower()}({', '.join(arguments)})"

    def __eq__(self, other: object) -> bool:
        """Equal formulas are equal beliefs, if any tables and functions in them are the same objects."""
        return self is other or (isinstance(other, Belief) and self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> Hashable:
        return type(self), *(_identity(getattr(self, field.name)) for field in fields(self))

    @cached_property
    def _extent(self) -> tuple[int, int, float]:
        """Its depth, its number of leaves, and the highest power that any leaf is raised to."""
        if not self.parts:
            return 1, 1, 1.0
        depths, leaves, powers = zip(*(part._extent for part in self.parts), strict=True)
        own = self.exponent if isinstance(self, Power) else 1
        highest = max(map(abs, own.ends)) if isinstance(own, Parameter) else abs(own)
        return 1 + max(depths), sum(leaves), max(powers) * highest

    def _check_parts(self) -> None:
        if not self.parts or not all(isinstance(part, Belief) for part in self.parts):
            raise BeliefError(f"{type(self).__name__.lower()} combines beliefs, such as target('views').")
        depth, leaves, power = self._extent
        if depth > DEEPEST:
            raise LimitError(f"The belief is nested more than {DEEPEST} deep. Write it with fewer levels.")
        if leaves > MOST_LEAVES:
            raise LimitError(f"The belief has more than {MOST_LEAVES:,} parts. Write it with fewer.")
        if power > LARGEST_EXPONENT:
            raise LimitError(f"The belief has a power of {power:g}, and the limit is {LARGEST_EXPONENT:,}.")

    def _operand(self, precedence: int) -> str:
        return repr(self) if self._precedence >= precedence else f"({self!r})"


def _declined(other: object) -> Belief:
    """The remedy for an operand that was likely meant as a belief. Any other is left to Python."""
    if is_number(other) or isinstance(other, Parameter):
        raise BeliefError(
            f"A number is no belief. To add it to every weight, write {shown(other)} * uniform()."
        )
    if isinstance(other, type) and issubclass(other, Belief):
        raise BeliefError(f"{other.__name__.lower()} needs parentheses: {other.__name__.lower()}(...).")
    if isinstance(other, np.ndarray):
        raise BeliefError("An array is no belief. Write matrix(array).")
    return NotImplemented  # type: ignore[no-any-return]


def _operands(belief: Belief, operator: type[Belief]) -> tuple[Belief, ...]:
    """A chain of one operator is one node, so a long sum is not a deep one."""
    return belief.parts if isinstance(belief, operator) else (belief,)


def _identity(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_identity, value))
    if type(value) is dict and not any(isinstance(each, list) for each in value.values()):
        return dict, *map(_identity, value.items())
    plain = value is None or isinstance(value, Belief | Held | TableFile | os.PathLike | str | int | float)
    # The type tells max_df=1, one text, from max_df=1.0, all of them.
    return (type(value), value) if plain else id(value)


@dataclass(frozen=True, eq=False, repr=False)
class Sum(Belief):
    """x + y + ..."""

    terms: tuple[Belief, ...]
    _precedence = _SUM
    _blends = True

    def __post_init__(self) -> None:
        self._check_parts()

    @property
    def parts(self) -> tuple[Belief, ...]:
        return self.terms

    def shape(self, states: States, *parts: Shape) -> Shape:
        return added(parts)

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.terms))


@dataclass(frozen=True, eq=False, repr=False)
class Product(Belief):
    """x * y * ..."""

    factors: tuple[Belief, ...]
    _precedence = _PRODUCT

    def __post_init__(self) -> None:
        self._check_parts()

    @property
    def parts(self) -> tuple[Belief, ...]:
        return self.factors

    def _parts_on(self, trails: "Trails") -> tuple[Belief, ...] | None:
        """In leave(p) * x * y, it is x * y that says where the others go."""
        if (parts := super()._parts_on(trails)) is None or not trails.has_ends:
            return parts
        silent = tuple(part for part in parts if not part.weighs_ends(States(trails, part)))
        return (*(part for part in parts if part not in silent), Product(silent)) if silent[1:] else parts

    def shape(self, states: States, *parts: Shape) -> Shape:
        return multiplied(parts)

    def __repr__(self) -> str:
        first, *others = self.factors
        return " * ".join([first._operand(_PRODUCT), *(factor._operand(_POWER) for factor in others)])


@dataclass(frozen=True, eq=False, repr=False)
class Scaled(Belief):
    """3 * x"""

    number: float
    belief: Belief
    _blends = True
    _precedence = _PRODUCT

    def __post_init__(self) -> None:
        require_number("The number that multiplies a belief", self.number, "finite, and from 0 up")
        self._check_parts()

    @property
    def parts(self) -> tuple[Belief, ...]:
        return (self.belief,)

    def shape(self, states: States, *parts: Shape) -> Shape:
        return multiplied([Constant(len(states), float(self.number)), *parts])

    def __repr__(self) -> str:
        return f"{shown(self.number)} * {self.belief._operand(_POWER)}"


@dataclass(frozen=True, eq=False, repr=False)
class Power(Belief):
    """x ** 2. As in NumPy, x ** 0 is 1 everywhere. A power below zero needs weights above zero."""

    belief: Belief
    exponent: float
    _precedence = _POWER

    def __post_init__(self) -> None:
        require_number("The exponent of a belief", self.exponent, "a finite number", low=-np.inf)
        self._check_parts()

    @property
    def parts(self) -> tuple[Belief, ...]:
        return (self.belief,)

    def shape(self, states: States, *parts: Shape) -> Shape:
        return raised(states, parts[0], float(self.exponent))

    def __repr__(self) -> str:
        return f"{self.belief._operand(_CALL)} ** {shown(self.exponent)}"


@dataclass(frozen=True, eq=False, repr=False)
class Normalized(Belief):
    """x.normalized()"""

    belief: Belief
    _blends = True

    def __post_init__(self) -> None:
        self._check_parts()

    @property
    def parts(self) -> tuple[Belief, ...]:
        return (self.belief,)

    def shape(self, states: States, *parts: Shape) -> Shape:
        return Normalised(RowSums(states, parts[0]))

    def __repr__(self) -> str:
        return f"{self.belief._operand(_CALL)}.normalized()"
