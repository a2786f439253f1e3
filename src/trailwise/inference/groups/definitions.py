"""Hypotheses about groups of transitions, each of which follows a Markov chain of its own."""

from dataclasses import dataclass
from typing import NoReturn

import polars as pl

from trailwise.beliefs import Belief
from trailwise.beliefs.arguments import refusal, require_number, shown
from trailwise.beliefs.parameters import Tunable
from trailwise.errors import BeliefError, LimitError
from trailwise.trails import Trails

MOST_GROUPS = 32


class _Whole(Tunable):
    """Groups are not beliefs, and say so when they are combined like them."""

    def __add__(self, _: object) -> NoReturn:
        raise BeliefError(
            f"{self!r:.100} cannot be added, multiplied or raised. Do that to the beliefs inside it."
        )

    __radd__ = __mul__ = __rmul__ = __pow__ = __add__


@dataclass(frozen=True, eq=False, repr=False)
class Group(_Whole):
    """One part of a `mixed` hypothesis."""

    belief: Belief
    when: str | pl.Expr | None
    probability: str | pl.Expr | float | None
    name: str | None

    @property
    def takes_the_rest(self) -> bool:
        return self.when is None and self.probability is None

    def __repr__(self) -> str:
        given = {"when": self.when, "probability": self.probability, "name": self.name}
        keywords = (f"{key}={shown(value)}" for key, value in given.items() if value is not None)
        return f"group({', '.join([repr(self.belief), *keywords])})"


@dataclass(frozen=True, eq=False, repr=False)
class Mixed(_Whole):
    groups: tuple[Group, ...]
    blend: bool

    @property
    def names(self) -> list[str]:
        return [group.name or str(place) for place, group in enumerate(self.groups, 1)]

    def is_made_from(self, trails: Trails) -> bool:
        return any(group.belief.is_made_from(trails) for group in self.groups)

    def __repr__(self) -> str:
        return f"mixed({', '.join(map(repr, self.groups))}{', blend=True' * self.blend})"


@dataclass(frozen=True, eq=False, repr=False)
class Split(_Whole):
    belief: Belief
    by: str | pl.Expr

    def is_made_from(self, trails: Trails) -> bool:
        return self.belief.is_made_from(trails)

    def __repr__(self) -> str:
        return f"split({self.belief!r}, by={shown(self.by)})"


def group(
    belief: Belief,
    when: str | pl.Expr | None = None,
    probability: str | pl.Expr | float | None = None,
    name: str | None = None,
) -> Group:
    """The transitions that follow one belief, for `mixed`.

    A transition is in the group if it meets the condition `when`, or with the `probability` that a column, an
    expression or a number gives. With both, it has that probability where it meets the condition. With
    neither, the group takes what the others leave. Neither may depend on the target.
    """
    _require_belief("group", belief)
    if when is not None:
        _require_expression("when", when, "a condition, such as 'step <= 2'")
    if isinstance(probability, str | pl.Expr):
        _require_expression("probability", probability, "a column, an expression or a number from 0 to 1")
    elif probability is not None:
        require_number("probability", probability, "a column, an expression or a number from 0 to 1", 0, 1)
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise refusal("name", name, "some text, such as 'tourists'")
    return Group(belief, when, probability, name)


def mixed(*groups: Group, blend: bool = False) -> Mixed:
    """The hypothesis that each group of transitions follows its own belief, with a chain of its own.

    Where membership is uncertain, the evidence is the sum over all assignments. `blend=True` replaces each
    belief by a mix of all of them, in proportion to how often their groups are confused, as the thesis does.

    >>> from trailwise import beliefs as b
    >>> mixed(group(b.target("views"), when="step <= 2"), group(b.stay()))
    mixed(group(target('views'), when='step <= 2'), group(stay()))
    """
    example = "as in mixed(group(x, when='step <= 2'), group(y))"
    if not groups:
        raise BeliefError(f"mixed needs groups, {example}.")
    if len(groups) > MOST_GROUPS:
        raise LimitError(
            f"mixed takes up to {MOST_GROUPS} groups. For one group per value of a column, use split."
        )
    for place, each in enumerate(groups, 1):
        if not isinstance(each, Group):
            raise refusal(f"Argument {place} of mixed", each, f"a group, {example}")
        if each.takes_the_rest and place < len(groups):
            raise BeliefError(
                f"Group {place} has neither when= nor probability=. Only the last group can take the rest."
            )
    if not isinstance(blend, bool):
        raise refusal("blend", blend, "True or False")
    hypothesis = Mixed(groups, blend)
    for name in hypothesis.names:
        if hypothesis.names.count(name) > 1:
            raise BeliefError(f"Two groups are named {name!r}. Give each its own name.")
    return hypothesis


def split(belief: Belief, by: str | pl.Expr) -> Split:
    """The hypothesis that each value of a column, a missing one too, has its own chain around one belief.

    >>> from trailwise import beliefs as b
    >>> split(b.uniform(), by="country")
    split(uniform(), by='country')
    """
    if isinstance(belief, Trails):
        raise BeliefError("split makes a hypothesis from a belief. To divide the users, call trails.split().")
    _require_belief("split", belief)
    _require_expression("by", by, "a column of the transitions, such as 'country'")
    return Split(belief, by)


def _require_belief(function: str, belief: object) -> None:
    if isinstance(belief, _Whole):
        raise BeliefError(
            f"{function} takes a belief, and groups do not nest. Join their conditions with AND."
        )
    if not isinstance(belief, Belief):
        raise refusal(f"The first argument of {function}", belief, "a belief, such as target('views')")


def _require_expression(keyword: str, value: object, expected: str) -> None:
    if not (isinstance(value, pl.Expr) or (isinstance(value, str) and value.strip())):
        raise refusal(keyword, value, expected)
