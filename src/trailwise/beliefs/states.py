"""The states that a belief binds to, and the checks that name a state when something is wrong."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import BeliefError, InputError
from trailwise.tables.expressions import evaluate
from trailwise.tables.letter_case import in_one_spelling

if TYPE_CHECKING:
    from trailwise.trails import Trails

Made = TypeVar("Made")

# Per living belief: what it last read from the states, and what it made of that.
_remembered: WeakKeyDictionary[Any, tuple[pl.DataFrame, Hashable, Any]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class States:
    """The states of some trails, as one belief sees them. Errors name that belief and the state."""

    trails: "Trails"
    belief: Any

    def __len__(self) -> int:
        return self.frame.height

    @property
    def frame(self) -> pl.DataFrame:
        return self.trails.states

    @property
    def ids(self) -> pl.Series:
        return self.frame.to_series(0)

    @property
    def self_transitions(self) -> bool:
        return self.trails.self_transitions

    @property
    def formula(self) -> str:
        formula = repr(self.belief)
        return formula if len(formula) <= 200 else f"{formula[:197]}..."

    def name(self, state: int) -> str:
        return f"{self.ids[int(state)]!r:.100}"

    def fault(self, message: str) -> BeliefError:
        return BeliefError(f"{self.formula}: {message}")

    def column(self, expression: str | pl.Expr) -> pl.Series:
        """A column of the states, or an expression over their columns: one value per state."""
        try:
            return evaluate(self.frame, expression, owner="the table of states")
        except InputError as fault:
            only_ids = " Give the trails a table of states, with states=." if self.frame.width == 1 else ""
            raise self.fault(f"{fault}{only_ids}") from None

    def complete(self, values: pl.Series, remedy: str) -> pl.Series:
        """The values, if no state lacks one."""
        missing = values.is_null() | values.is_nan() if values.dtype.is_float() else values.is_null()
        if missing.any():
            others = f", like {missing.sum() - 1:,} more" if missing.sum() > 1 else ""
            raise self.fault(f"state {self.name(missing.arg_true()[0])} has no value{others}. {remedy}")
        return values

    def labels(self, text: pl.Series, letter_case: str | None, owners: pl.Series | None = None) -> pl.Series:
        """Categories or tags, each in one spelling. `owners` has their states, unless each state has one."""

        def whose(label: str) -> str:
            at = (text == label).arg_true()[0]
            return f"state {self.name(at if owners is None else owners[at])}"

        try:
            return in_one_spelling(text, letter_case, whose)
        except InputError as fault:
            raise self.fault(str(fault)) from None

    def numbers(self, expression: str | pl.Expr) -> Floats:
        """`column` as floats, with NaN where a value is missing."""
        try:
            # Integers would wrap around without a word, as in views * views.
            floats = self.frame.cast({pl.selectors.integer(): pl.Float64})
            values = evaluate(floats, expression, owner="")
        except InputError:
            # Some operations take integers only, and any other fault gets its message here.
            values = self.column(expression)
        if values.dtype in (pl.String, pl.Categorical, pl.Enum):
            values = values.cast(pl.String).str.strip_chars().replace("", None)
        elif not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
            raise self.fault(f"{values.name!r} holds {values.dtype} values, but must hold numbers.")
        numbers = values.cast(pl.Float64, strict=False)
        if numbers.null_count() > values.null_count():
            state = (numbers.is_null() & values.is_not_null()).arg_true()[0]
            raise self.fault(
                f"state {self.name(state)} has {values[state]!r:.100} in {values.name!r}. "
                "That is no number: correct it, or name a column of numbers."
            )
        return numbers.to_numpy(writable=True)

    def check(self, weights: Floats, sources: Indices | None, targets: Indices | None = None) -> None:
        """Refuse a negative, infinite or missing weight: of these pairs, or else of each state in turn."""
        if not len(weights) or (weights.min() >= 0 and weights.max() < np.inf):
            return
        k = int(np.argmin((weights >= 0) & (weights < np.inf)))
        place = f"of state {self.name(k)}"
        if sources is not None and targets is not None:
            place = f"from state {self.name(sources[k])} to {self.name(targets[k])}"
        value, remedy = f"{weights[k]:g}", "Change it to a finite number, from 0 up."
        if np.isnan(weights[k]):
            value, remedy = "missing", "Fill it in. In an expression, coalesce(column, 0) does that."
        raise self.fault(f"the weight {place} is {value}. {remedy}")

    def remember(self, read: pl.DataFrame, make: Callable[[], Made], stamp: Hashable = None) -> Made:
        """`make()`, or its last result if an equal belief has read the same from the states before.

        The result lives as long as the belief, so it must not refer to the belief or to these States.
        """
        last = _remembered.get(self.belief)
        if not (last and last[1] == stamp and last[0].schema == read.schema and last[0].equals(read)):
            last = _remembered[self.belief] = (read.clone(), stamp, make())
        return last[2]
