"""The class that users hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from trailwise.engines.progress import stage
from trailwise.engines.spark import session
from trailwise.errors import InputError, TrailwiseError, require_choice, require_whole
from trailwise.tables import TableLike
from trailwise.tables.expressions import shown
from trailwise.tables.faults import explained
from trailwise.trails import derived, spark_results
from trailwise.trails.collecting import collected, indexed
from trailwise.trails.counting import count_transitions
from trailwise.trails.ends import ended
from trailwise.trails.joining import joined
from trailwise.trails.layouts import Layouts
from trailwise.trails.origin import Origin
from trailwise.trails.overlap import common_users, share_an_event
from trailwise.trails.plan import Plan
from trailwise.trails.recipe import Call, Recipe, noted, recorded
from trailwise.trails.sampling import of_users, sampled
from trailwise.trails.splitting import halves
from trailwise.trails.standard import StateSet, coarsened, first_plan, without_stays
from trailwise.trails.summary import Summary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType

_HOW = "Make them with Trails.from_events(table), Trails.from_sequences(lists) or Trails.from_matrix(counts)."


@dataclass(frozen=True, eq=False, repr=False)
class Trails(Layouts):
    """Observed transitions between states. Make one with a `from_...` method.

    It is a lazy plan: the input is read when a result is first needed, and each method returns new trails.
    Every `from_...` method takes these:

    - `states`: a table with the id first or named like `state`, or a list of ids. By default, those seen.
    - `unknown_states`: "error", or "drop" to break a trail at a state that `states` lacks.
    - `letter_case`: for ids such as Home and home, "ignore" it or "keep" it. By default, an error asks.
    - `self_transitions`: False drops them, before `step` and `previous` are worked out.

    >>> Trails.from_sequences([["a", "b", "b"], ["b", "a"]]).counts().toarray().tolist()
    [[0, 1], [1, 1]]
    """

    _plan: Plan
    _state_set: StateSet
    self_transitions: bool
    """Whether a state can follow itself."""
    letter_case: str | None
    """Whether ids in another case are the same state, if that was said. It also holds for links."""
    _recipe: Recipe["Trails"] | None = None
    _calls: tuple[Call, ...] = field(default=(), init=False)
    """How a user made them, or nothing if that is not known."""

    def __new__(cls, *fields: object, **named: object) -> Self:
        if not isinstance(fields[0] if fields else named.get("_plan"), Plan):
            raise InputError(f"Trails() cannot know how its input is laid out. {_HOW}")
        return super().__new__(cls)

    @classmethod
    def _of(cls, origin: Origin, self_transitions: bool, letter_case: str | None) -> Self:
        if not isinstance(self_transitions, bool | np.bool_):
            raise InputError(f"self_transitions is {self_transitions!r:.100}, but must be True or False.")
        if letter_case is not None:
            require_choice("letter_case", letter_case, ("ignore", "keep"))
        state_set, stays = StateSet(origin, origin.states), bool(self_transitions)
        return cls(first_plan(state_set, stays), state_set, stays, letter_case)

    @property
    def states(self) -> pl.DataFrame:
        """One row for each state, in the matrices' order. The first column is the id, as text."""
        return self._state_set.states.clone()

    @property
    def columns(self) -> list[str]:
        """The columns of `transitions`, known without reading them."""
        return list(self._plan.shown)

    @property
    def transitions(self) -> pl.DataFrame:
        """One row for each transition, or for `count` equal ones. Events come by user, and then by time."""
        return collected(self._plan, self._plan.shown)

    @property
    def summary(self) -> Summary:
        """The size of these trails, and what was left out."""
        return self._summary_on_spark if self._is_on_executors else self._counted[1]

    def counts(self, *, copy: bool = True) -> Any:
        """How often each state followed each: a SciPy CSR array with sources as rows.

        It is yours to change, unless you save the memory of a `copy`.
        """
        if self._is_on_executors:
            return spark_results.counts(self._plan, self.summary)
        return self._counted[0].copy() if copy else self._counted[0]

    @cached_property
    def _counted(self) -> tuple[Any, Summary]:
        with stage("Counting transitions"):
            return count_transitions(self._plan, len(self._state_set.states))

    @cached_property
    def _summary_on_spark(self) -> Summary:
        return spark_results.summary(self._plan, len(self._state_set.states))

    @property
    def spark(self) -> "SparkSession | None":
        """The Spark session that these trails are on, if any."""
        return self._plan.origin.spark

    @property
    def is_on_spark(self) -> bool:
        """Whether these trails came from a Spark DataFrame, or from `on_spark`."""
        return self.spark is not None

    @property
    def _is_on_executors(self) -> bool:
        return self.is_on_spark and self._plan.origin.dealt is not None

    def on_spark(self, spark: "SparkSession | None" = None) -> "Trails":
        """These trails on that session, the active one, or a new one. Its executors read Parquet and CSV."""
        if self.is_on_spark:
            return self
        spark, recipe = spark or session(), self._recipe or Recipe(self)
        origin = recipe.first._plan.origin
        if not (origin.deal and origin.deals_on_spark and origin.table and origin.table.is_in_files):
            return replace(self, _plan=replace(self._plan, origin=self._plan.origin.sent_to(spark)))
        if spark not in (moved := recipe.first._on_sessions):
            moved[spark] = self._of(
                replace(origin, spark=spark), recipe.first.self_transitions, self.letter_case
            )
        return self._remade(moved[spark])

    @cached_property
    def _on_sessions(self) -> dict["SparkSession", "Trails"]:
        return {}

    def _remade(self, first: "Trails") -> "Trails":
        """These trails, by the same steps from other first ones."""
        recipe = self._recipe or Recipe(self)
        return recipe.applied_to(first if recipe.ends is None else first.with_ends(*recipe.ends))

    def tally_on_spark(self, columns: Mapping[str, str | pl.Expr]) -> "DataFrame":
        """What `tally` gives, unsorted, as a Spark DataFrame. None of it comes to the driver."""
        trails = self.on_spark()
        trails.summary  # noqa: B018 - A fault of the input is raised now, and not by some later job.
        return spark_results.tally(trails._plan, columns)

    def map_on_spark(
        self,
        columns: Mapping[str, str | pl.Expr],
        task: Callable[[pl.DataFrame], pl.DataFrame],
        schema: "StructType | str",
        *,
        whole_users: bool = False,
    ) -> "DataFrame":
        """`task(block)` on the executors, for blocks of `collect(columns)`. A busy user may span blocks."""
        trails = self.on_spark()
        trails.summary  # noqa: B018
        return spark_results.mapped(trails._plan, columns, task, schema, by_user=whole_users)

    @noted
    def sample(self, most: int, seed: int = 0) -> "Trails":
        """Users drawn at random, with at most so many transitions in all, in memory. The states stay.

        Where there are no users, or each has too many transitions, rows are drawn.
        """
        most = require_whole("most", most, 1)
        plan = sampled(self._plan, self._first_origin, self._state_set, self.summary, most, seed)
        sample = Trails(
            plan, StateSet(plan.origin, self._state_set.states), self.self_transitions, self.letter_case
        )
        if not self.has_ends:
            return sample
        # Beliefs are bound to the same users' trails without their ends.
        users, plain = plan.origin.observed.users, self.without_ends()
        assert users is not None
        return replace(
            sample, _recipe=Recipe(replace(plain, _plan=of_users(plain._plan, users)).sample(most, seed))
        )

    @property
    def _first_origin(self) -> Origin:
        return (self._recipe.first if self._recipe else self)._plan.origin

    @recorded
    def filter(self, condition: str | pl.Expr) -> "Trails":
        """Keep the transitions that meet a condition, such as "country = 'DE'". The states stay."""
        test = derived.condition(self._plan, condition)
        return replace(self, _plan=self._plan.keep(test, f"filter {shown(condition)}"))

    @recorded
    def with_columns(self, /, **columns: str | pl.Expr) -> "Trails":
        """Add columns, as in `with_columns(late="hour >= 22")`. Each can use those before it."""
        plan = self._plan
        for name, text in columns.items():
            derived.require_free(plan, name)
            column = derived.value(plan, derived.parse(plan, text, name), f"{name}={shown(text)}")
            plan = plan.define({name: column}, show=True)
        return replace(self, _plan=plan)

    @recorded
    def with_user_columns(self, /, **columns: str | pl.Expr) -> "Trails":
        """Give each transition an aggregate over its user's, as in `with_user_columns(visits="count(*)")`."""
        plan = self._with_users("with_user_columns")
        for name, text in columns.items():
            derived.require_free(plan, name)
            plan = plan.define({name: derived.user_value(plan, text, name)}, show=True)
        return replace(self, _plan=plan)

    @recorded
    def join(self, table: TableLike, on: str | Sequence[str] = "user") -> "Trails":
        """Add the columns of a table that has at most one row for each value of `on`.

        No transition is dropped or repeated: one without a row gets nulls.
        """
        with explained("The table cannot be joined"):
            return replace(self, _plan=joined(self._plan, table, on, self.letter_case))

    @recorded
    def coarsen(self, column: str | pl.Expr) -> "Trails":
        """Replace each state by its value in a column of the states, such as its genre."""
        with explained(f"The states cannot be coarsened by {shown(column)}"):
            plan, state_set = coarsened(
                self._plan, self._state_set, column, self.self_transitions, self.letter_case
            )
        return replace(self, _plan=plan, _state_set=state_set)

    def split(self, fraction: float = 0.5, seed: int = 0) -> tuple["Trails", "Trails"]:
        """That fraction of the users, and the rest. Only their ids and the seed decide who goes where."""
        return self._half(0, fraction, seed), self._half(1, fraction, seed)

    @recorded
    def _half(self, which: int, fraction: float, seed: int) -> "Trails":
        return replace(self, _plan=halves(self._with_users("split"), fraction, seed)[which])

    @noted
    def with_ends(self, timeout: str | float | timedelta | None = None, until: Any = None) -> "Trails":
        """Add the states (start) and (end), with a transition for each entry and for each drop-out.

        A trail whose last event is less than `timeout` before the log's end may still be running, and is no
        drop-out. `timeout` defaults to `max_gap`, or else to the length that 95% of the pauses within trails
        keep to. The log ends at `until`, or else with its last event. Filters and other steps then apply as
        if `with_ends` had come first.

        >>> Trails.from_sequences([["a", "b"], ["a"]]).with_ends().transitions["target"].to_list()
        ['a', 'b', '(end)', 'a', '(end)']
        """
        recipe = self._recipe or Recipe(self)
        first = self._of(
            ended(recipe.first._plan.origin, timeout, until), recipe.first.self_transitions, self.letter_case
        )
        return self._beside(
            recipe.applied_to(replace(first, _recipe=Recipe(recipe.first, ends=(timeout, until))))
        )

    def _beside(self, other: "Trails") -> "Trails":
        return other if self.spark is None else other.on_spark(self.spark)

    @property
    def has_ends(self) -> bool:
        """Whether the last two states are (start) and (end)."""
        return self._plan.origin.has_ends

    def without_ends(self) -> "Trails":
        """These trails as they are without `with_ends`."""
        return self._without_ends if self.has_ends else self

    @cached_property
    def _without_ends(self) -> "Trails":
        assert self._recipe is not None
        return self._beside(self._recipe.applied_to(self._recipe.first))

    @noted
    def moves(self) -> "Trails":
        """These trails without their self-transitions. The others keep their `step` and `previous`."""
        return self._moves if self.self_transitions else self

    @cached_property
    def _moves(self) -> "Trails":
        recipe = (self._recipe or Recipe(self)).then(Trails.moves)
        return replace(self, _plan=without_stays(self._plan), self_transitions=False, _recipe=recipe)

    def overlaps(self, other: "Trails") -> bool:
        """Whether the two share a transition: one that starts at the same event of the same input.

        Two inputs with the very same counts, such as a log and its matrix, are taken for one.
        """
        if self is other:
            return True
        mine, theirs = self, other
        if self._is_on_executors or other._is_on_executors:
            # Executors number the rows of files in their own way, so both must be read there.
            spark = self.spark if self._is_on_executors else other.spark
            mine, theirs = self.on_spark(spark), other.on_spark(spark)
        if self._has_input_of(other):
            return share_an_event(mine._plan, theirs._plan)
        if not self._state_set.states.to_series(0).equals(other._state_set.states.to_series(0)):
            return False
        if (self.summary.transitions, self.summary.cells) != (other.summary.transitions, other.summary.cells):
            return False
        if self._is_on_executors or other._is_on_executors:
            return spark_results.are_equal(mine.tally_on_spark({}), theirs.tally_on_spark({}))
        return not (self._counted[0] != other._counted[0]).nnz

    def shared_users(self, other: "Trails") -> int:
        """How many users are in both. Users whose ids are just their places match within one input only."""
        origins = [trails._plan.origin for trails in (self, other)]
        have_users = all("user" in origin.has for origin in origins)
        are_named = all("user" in origin.roles.values() for origin in origins)
        if not (have_users and (are_named or self._has_input_of(other))):
            return 0
        if spark := self.spark or other.spark:
            return common_users(self.on_spark(spark)._plan, other.on_spark(spark)._plan)
        return common_users(self._plan, other._plan)

    def _has_input_of(self, other: "Trails") -> bool:
        mine, theirs = (each._first_origin.drawn_from or each._first_origin for each in (self, other))
        is_same_table = mine.table and theirs.table and mine.table.is_same(theirs.table)
        return bool(mine.observe is theirs.observe or is_same_table or mine.equals(theirs))

    def expression(self, text_or_expr: str | pl.Expr, *, owner: str) -> pl.Expr:
        """A checked condition or value over the transitions' columns. `owner` says what it is for."""
        return derived.parse(self._plan, text_or_expr, owner)

    def foresight(self, expr: str | pl.Expr) -> list[str]:
        """The columns in an expression that tell of the target or the next event."""
        return derived.foresight(self._plan, self.expression(expr, owner="The expression"))

    def collect(self, columns: Mapping[str, str | pl.Expr]) -> pl.DataFrame:
        """`source_index`, `target_index`, those columns and `count`, for each row of `transitions`."""
        return indexed(self._plan, columns, summed=False)

    def tally(self, columns: Mapping[str, str | pl.Expr]) -> pl.DataFrame:
        """What `collect` gives, with equal rows summed, and sorted. It works a block of users at a time."""
        if self._is_on_executors:
            return spark_results.collected_tally(self.tally_on_spark(columns))
        return indexed(self._plan, columns, summed=True)

    def _with_users(self, method: str) -> Plan:
        if "user" not in self._plan.origin.has:
            raise InputError(
                f"{method} works by user, and these trails have none. Name their column with user=."
            )
        return self._plan

    def __reduce__(self) -> tuple[Any, ...]:
        from trailwise.trails.pickling import reduced

        self.states  # noqa: B018 - Finding them changes the plan, which must not happen halfway.
        return reduced(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __repr__(self) -> str:
        try:
            facts = str(self.summary)
        except TrailwiseError as fault:
            facts = str(fault)
        return f"Trails from {self._plan.origin.name}\n{facts}"

    def _repr_html_(self) -> str:
        try:
            facts = self.summary._repr_html_()
        except TrailwiseError as fault:
            facts = f"<p>{escape(str(fault))}</p>"
        return f"<div><strong>Trails from {escape(self._plan.origin.name)}</strong>{facts}</div>"


def require_trails(function: str, trails: object) -> None:
    """Refuse anything else as the argument of that function."""
    if not isinstance(trails, Trails):
        raise InputError(f"{function} takes Trails, not a {type(trails).__name__}. {_HOW}")
