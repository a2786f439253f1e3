"""A hypothesis's parameters as points of a space on which their prior is uniform.

A `between` is one axis from 0 to 1: the share of its prior below the value. The k weights of a `mix` are
k - 1 axes, and the last weight is what they leave. A ridge of equally good values is then mostly straight,
and the edge of a range is a wall.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief, Power, Scaled
from trailwise.beliefs.mixture import Mix
from trailwise.beliefs.parameters import Between, Parameter, Share, Simplex, Tunable, places
from trailwise.errors import LimitError
from trailwise.inference.groups.definitions import Group, Mixed

MOST_PARAMETERS = 8
_LONGEST_LEAF = 32


class Space:
    """With `ascending`, only the region in which the first of each such pair has the lower value."""

    def __init__(
        self, parameters: tuple[Parameter, ...], ascending: Sequence[tuple[Between, Between]] = ()
    ) -> None:
        self.parameters, self.ascending, self.size = parameters, ascending, 0
        self._axes: dict[Parameter | Simplex, slice] = {}
        for owner in dict.fromkeys(each.simplex if isinstance(each, Share) else each for each in parameters):
            width = owner.size - 1 if isinstance(owner, Simplex) else 1
            self._axes[owner], self.size = slice(self.size, self.size + width), self.size + width
        if self.size > MOST_PARAMETERS:
            raise LimitError(
                f"It has {self.size} numbers to fit, and the limit is {MOST_PARAMETERS}. The weights of a "
                "mix count as one less than its beliefs. Put numbers in place of some."
            )
        self._simplices = [axes for owner, axes in self._axes.items() if isinstance(owner, Simplex)]
        self.ranges = {each: axes.start for each, axes in self._axes.items() if isinstance(each, Between)}
        self._log_prior = sum(math.lgamma(1 + axes.stop - axes.start) for axes in self._simplices)

    def place(self, uniforms: Floats) -> Floats:
        """Points of the prior, from points of the unit cube."""
        points = uniforms[:, : self.size].copy()
        for axes in self._simplices:
            points[:, axes] = np.diff(np.sort(points[:, axes]), prepend=0)
        return points

    def log_density(self, points: Floats) -> Floats:
        """The prior's, inside the space."""
        return np.full(len(points), float(self._log_prior))

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        inside = np.asarray(((points > 0) & (points < 1)).all(axis=1))
        for axes in self._simplices:
            inside &= points[:, axes].sum(axis=1) < 1
        for pair in self.ascending:
            lower, higher = (each.at(points[:, self.ranges[each]].clip(0, 1)) for each in pair)
            inside &= lower < higher
        return inside

    def positions(self, points: Floats) -> Floats:
        """Points by parameters: where each parameter lies in its range, from 0 to 1."""
        columns = []
        for each in self.parameters:
            if isinstance(each, Share):
                own = points[:, self._axes[each.simplex]]
                place = each.simplex.shares.index(each)
                columns.append(own[:, place] if place < own.shape[1] else 1 - own.sum(axis=1))
            else:
                columns.append(points[:, self._axes[each].start])
        return np.column_stack(columns)

    @property
    def middle(self) -> dict[Parameter, float]:
        """Values that are well inside their ranges."""
        uniforms = np.arange(1, self.size + 2)[None] / (self.size + 1)
        return self.values(self.place(uniforms))[0] if self.size else {}

    def values(self, points: Floats) -> list[dict[Parameter, float]]:
        return [
            {each: value_at(each, at) for each, at in zip(self.parameters, positions, strict=True)}
            for positions in self.positions(points).tolist()
        ]


def value_at(parameter: Parameter, position: Any) -> Any:
    return parameter.at(position) if isinstance(parameter, Between) else position


def _outline(belief: Belief) -> str:
    """Its formula, without what is long or fitted."""
    formula = repr(belief)
    for leaf in (repr(each) for each in belief.walk() if not each.parts):
        choices = (leaf, f"{leaf.split(', ')[0]}, …)")
        short = (each for each in choices if len(each) <= _LONGEST_LEAF and "between(" not in each)
        formula = formula.replace(leaf, next(short, f"{leaf.split('(')[0]}(…)"))
    for parameter in belief.parameters:
        formula = formula.replace(repr(parameter), "…")
    return formula


def parameter_names(hypothesis: Tunable, known: Mapping[str, Any]) -> list[str]:
    """A different name for each parameter. A part that is one of the `known` hypotheses goes by its name."""

    def called(part: Any) -> str:
        if isinstance(part, Group):
            assert isinstance(hypothesis, Mixed)
            return f"group {hypothesis.names[hypothesis.groups.index(part)]}"
        named = (name for name, each in known.items() if each == part and each is not hypothesis)
        return next(named, None) or _outline(part)

    names: dict[Parameter, tuple[str, str]] = {}
    for parameter, holder, field, path in places(hypothesis):
        if parameter in names:
            continue
        if isinstance(parameter, Between) and parameter.name:
            short = full = parameter.name
        elif isinstance(holder, Mix):
            short = full = f"weight of {called(holder.beliefs[path[0]])}"
        elif isinstance(holder, Power | Scaled):
            short = full = f"{'factor' if isinstance(holder, Scaled) else field} of {called(holder.belief)}"
        elif path and isinstance(getattr(holder, field), dict):
            short = full = f"weight of {' → '.join(map(str, path))}"
        else:
            short, full = field, f"{field} of {called(holder)}"
        if isinstance(hypothesis, Mixed) and not isinstance(holder, Group):
            owners = [group for group in hypothesis.groups if parameter in group.parameters]
            full = f"{short} in {called(owners[0])}" if len(owners) == 1 else full
        names[parameter] = short, full
    shorts, fulls = (Counter(each) for each in zip(*names.values(), strict=True))
    chosen, seen = [], Counter[str]()
    for short, full in names.values():
        seen[short] += 1
        chosen.append(
            short if shorts[short] == 1 else full if fulls[full] == 1 else f"{short} ({seen[short]})"
        )
    return chosen
