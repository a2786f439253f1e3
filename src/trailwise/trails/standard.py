"""The columns that every plan starts with, and those that follow the states."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.expressions import evaluate, shown
from trailwise.tables.ids import id_text, natural_order
from trailwise.tables.letter_case import in_one_spelling
from trailwise.trails.coding import EMPTY, places
from trailwise.trails.ends import with_two_more
from trailwise.trails.history import History
from trailwise.trails.origin import BACK, SOURCE, STANDARD, TARGET, Origin
from trailwise.trails.plan import Column, Define, Horizon, Plan

CALENDAR: dict[str, Callable[[pl.Series], pl.Series]] = {
    "hour": lambda time: time.dt.hour().cast(pl.Int64),
    "weekday": lambda time: time.dt.weekday().cast(pl.Int64),
    "month": lambda time: time.dt.month().cast(pl.Int64),
    "year": lambda time: time.dt.year().cast(pl.Int64),
    "date": lambda time: time.dt.date(),
    "local_time": lambda time: time.dt.replace_time_zone(None),
}
_ONWARD = Column((BACK,), lambda frame: ~frame[BACK])
_MOVES = Column((SOURCE, TARGET), lambda frame: frame[SOURCE] != frame[TARGET])


@dataclass(frozen=True, eq=False)
class StateSet:
    """A plan's states."""

    origin: Origin
    given: pl.DataFrame | None
    recoded: pl.Series | None = None
    """After coarsening, the place here of each of the origin's states, or null."""

    @property
    def states(self) -> pl.DataFrame:
        return self.origin.found_states if self.given is None else self.given

    def __reduce__(self) -> tuple[Any, ...]:
        """An executor gets the states, and not the input that they were found in."""
        return StateSet, (None, self.states, self.recoded)


def first_plan(state_set: StateSet, self_transitions: bool) -> Plan:
    """The plan of an input as it stands."""
    origin = state_set.origin
    own = [name for name in STANDARD if name in origin.has]
    horizons = dict.fromkeys([*own, *origin.attributes], Horizon.NONE)
    horizons |= {name: Horizon.AHEAD for name in origin.attributes if name.startswith(("target_", "next_"))}
    if origin.is_weighted:
        # A row's count is that of its source and its target together.
        horizons["count"] = Horizon.AHEAD
    if "duration" in origin.has:
        horizons.setdefault("duration", Horizon.AHEAD)
    plan = Plan(origin, horizons, (*own, *origin.attributes))
    if BACK in origin.has:
        plan = plan.keep(_ONWARD, "back click")
    columns: dict[str, Column] = {}
    if "time" in own:
        columns |= {
            name: Column(("time",), partial(_calendar, name)) for name in CALENDAR if name not in horizons
        }
    plan = _in_state_set(plan.define(columns), state_set, self_transitions)
    # A column that became `user` or `time` still answers to its own name.
    aliases = {name: role for name, role in origin.roles.items() if role and name not in plan.horizons}
    return plan.define(
        {name: Column((role,), partial(_copy, role), plan.horizons[role]) for name, role in aliases.items()}
    )


def without_stays(plan: Plan) -> Plan:
    """The plan without its self-transitions."""
    return plan.keep(_MOVES, "self-transition")


def coarsened(
    plan: Plan, state_set: StateSet, by: str | pl.Expr, self_transitions: bool, letter_case: str | None
) -> tuple[Plan, StateSet]:
    """The plan and the states after each state has become its value of `by`."""
    fine = state_set.states[:-2] if plan.origin.has_ends else state_set.states
    values = id_text(evaluate(fine, by, owner="The table of states"))

    def whose(value: str) -> str:
        return f"the state {fine.to_series().filter(values == value)[0]!r:.100}"

    values = in_one_spelling(values, letter_case, whose)
    ids = values.drop_nulls().unique()
    if ids.is_empty():
        raise InputError(f"{shown(by)} is empty for every state. Coarsen by a column that has values.")
    ids = ids.gather(natural_order(ids))
    new = pl.Series(places(values, ids)).replace(EMPTY, None)
    # A column that is the same throughout each new state describes it too.
    others = fine.drop(fine.columns[0], values.name, strict=False).with_columns(new.alias(SOURCE))
    firsts = others.filter(new.is_first_distinct() & new.is_not_null()).sort(SOURCE).drop(SOURCE)
    steady = [
        column
        for column in firsts
        if column.gather(new).eq_missing(fine[column.name]).filter(new.is_not_null()).all()
    ]
    coarse = pl.DataFrame([ids, *steady])
    if plan.origin.has_ends:
        coarse, new = with_two_more(coarse), new.append(pl.Series([len(ids), len(ids) + 1], dtype=new.dtype))
    stale = {f"{end}_{name}" for end in ("source", "target") for name in fine.columns}.difference(plan.shown)
    plan = Plan(
        plan.origin, {k: v for k, v in plan.horizons.items() if k not in stale}, plan.shown, plan.steps
    )
    plan = plan.define({end: Column((end,), partial(_gather, new, end)) for end in (SOURCE, TARGET)})
    if new.null_count():
        known = Column(
            (SOURCE, TARGET), lambda frame: frame[SOURCE].is_not_null() & frame[TARGET].is_not_null()
        )
        plan = plan.keep(known, f"no {values.name} to coarsen by")
    recoded = new if state_set.recoded is None else new.gather(state_set.recoded)
    state_set = StateSet(plan.origin, coarse, recoded)
    return _in_state_set(plan, state_set, self_transitions), state_set


def _in_state_set(plan: Plan, state_set: StateSet, self_transitions: bool) -> Plan:
    """Define what depends on the states: source, target, their columns, step and previous."""

    def of_state(column: str, end: str, frame: pl.DataFrame) -> pl.Series:
        return state_set.states[column].gather(frame[end])

    names = state_set.origin.state_columns if state_set.given is None else state_set.given.columns
    columns = {}
    for role, end, horizon in (("source", SOURCE, Horizon.PAST), ("target", TARGET, Horizon.AHEAD)):
        columns[role] = Column((end,), partial(of_state, names[0], end), horizon)
        for name in names:
            if f"{role}_{name}" not in plan.shown:
                columns[f"{role}_{name}"] = Column((end,), partial(of_state, name, end), horizon)
    if "step" in plan.origin.has:
        step, previous = (f"\0{name} {len(plan.steps)}" for name in ("step", "previous"))
        *history, trail = History(state_set.recoded, self_transitions).columns(plan.origin)
        early = dict(zip((step, previous), history, strict=True))
        if state_set.recoded is None and plan.origin.numbers_trails:
            early["trail"] = trail
        plan = replace(plan, steps=(Define(early), *plan.steps))
        columns["step"] = Column((step,), lambda frame: frame[step].cast(pl.Int64))
        columns["previous"] = Column((previous,), partial(of_state, names[0], previous), Horizon.PAST)
    return (plan if self_transitions else without_stays(plan)).define(columns)


def _calendar(name: str, frame: pl.DataFrame) -> pl.Series:
    if frame["time"].dtype != pl.Datetime:
        raise InputError(
            f"There is no {name}: the times are plain numbers, which give an order but no date. "
            "If they are seconds since 1970, pass time_format='s'."
        )
    return CALENDAR[name](frame["time"])


def _copy(name: str, frame: pl.DataFrame) -> pl.Series:
    return frame[name]


def _gather(values: pl.Series, at: str, frame: pl.DataFrame) -> pl.Series:
    return values.gather(frame[at])
