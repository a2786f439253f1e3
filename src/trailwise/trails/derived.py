"""Columns and conditions that users write over the transitions."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from trailwise.errors import InputError, LimitError
from trailwise.tables.expressions import computed, expression, shown
from trailwise.tables.faults import POLARS_FAULTS, explained
from trailwise.tables.integers import narrowed, widened
from trailwise.trails.origin import STANDARD, USER
from trailwise.trails.plan import Column, Horizon, Plan

MOST_SPELLED_OUT = 200_000_000
_IDS = ("user", "source", "target", "previous")
_ACROSS_ROWS = re.compile(
    r'(?<!"Column":)(?<!"String":)"(Agg|Len|Over|Sort|SortBy|Gather|Slice|Filter|Shift|ShiftAndFill|Diff|Rank|'
    r"Reverse|Correlation|Mode|Quantile|Cum[A-Z][a-z]+|Rolling[A-Za-z]*|FillNullWithStrategy|"
    r'Is(?:FirstDistinct|LastDistinct|Unique|Duplicated))"'
)
_AGGREGATES = {"Agg", "Len", "Correlation", "Mode", "Quantile"}
_LOOKS_AHEAD = re.compile(r"\.(shift|shift_and_fill|diff|pct_change)\(\[[\w ]*: -")


def parse(plan: Plan, text_or_expr: str | pl.Expr, owner: str) -> pl.Expr:
    """A checked expression over the plan's columns. `owner` says what it is for."""
    roles = plan.origin.roles
    ids = [*_IDS, *(name for name, role in roles.items() if role in (*_IDS, "trail"))]
    ids += ["trail"] if "trail" in roles.values() else []
    clocks = dict.fromkeys(("time", *(name for name in roles if roles[name] == "time")), "local_time")
    clocks |= {"date": "date", "local_time": "local_time"}
    if "time" not in plan.origin.has or "local_time" in plan.shown:
        clocks = {}
    if "date" in plan.shown:
        clocks.pop("date", None)
    try:
        return expression(
            text_or_expr, plan.horizons, owner="The table of transitions", ids=ids, clocks=clocks
        )
    except InputError as fault:
        raise InputError(f"{owner}: {fault}") from None


def is_rowwise(parsed: pl.Expr) -> bool:
    """Whether each row's value depends on that row alone."""
    try:
        return parsed.meta.is_row_separable()
    except POLARS_FAULTS:
        # SQL's `/` and IN cannot be asked without their columns' types, which are not read yet.
        with suppress(*POLARS_FAULTS):
            return not _ACROSS_ROWS.search(parsed.meta.serialize(format="json"))
        return False


def foresight(plan: Plan, parsed: pl.Expr) -> list[str]:
    """The columns through which an expression sees the target or the next event."""
    least = Horizon.AHEAD
    if not is_rowwise(parsed):
        # A later row's source is this row's target, and its attributes are the next event's.
        # With ends, the mere number of later rows tells which target is (end).
        sees_later = _LOOKS_AHEAD.search(str(parsed)) or (plan.origin.has_ends and _has_window(parsed))
        least = Horizon.NONE if sees_later else Horizon.PAST
    return [name for name in dict.fromkeys(parsed.meta.root_names()) if plan.horizons[name] >= least]


def _has_window(parsed: pl.Expr) -> bool:
    """Whether other rows enter by more than an aggregate of them all, which is as blind as a constant."""
    with suppress(*POLARS_FAULTS):
        found = set(_ACROSS_ROWS.findall(parsed.meta.serialize(format="json")))
        return not found or not found <= _AGGREGATES
    return True


def horizon(plan: Plan, parsed: pl.Expr) -> Horizon:
    """The most that an expression can know."""
    known = (plan.horizons[name] for name in parsed.meta.root_names())
    return Horizon.AHEAD if foresight(plan, parsed) else max(known, default=Horizon.NONE)


def value(plan: Plan, parsed: pl.Expr, label: str) -> Column:
    """An expression's value for each transition."""
    needs = tuple(parsed.meta.root_names())
    spell_out = _weighs_rows(plan, parsed) and not is_rowwise(parsed)

    def make(frame: pl.DataFrame) -> pl.Series:
        if not spell_out:
            return computed(frame, parsed, label)
        rows = _spelled_out(frame, needs, label)
        values, counts = computed(rows, parsed, label), frame["count"]
        firsts = values.gather(counts.cum_sum() - counts)
        if not firsts.gather(_repeats(counts)).equals(values):
            raise InputError(
                f"{label} differs between the transitions that one row counts. Give each its own row."
            )
        return firsts

    return Column(needs, make, horizon(plan, parsed), needs_all="" if is_rowwise(parsed) else label)


def condition(plan: Plan, text_or_expr: str | pl.Expr) -> Column:
    """Whether each transition meets a condition."""
    label = f"The filter {shown(text_or_expr)}"
    column = value(plan, parse(plan, text_or_expr, "filter"), label)

    def make(frame: pl.DataFrame) -> pl.Series:
        values = column.make(frame)
        if values.dtype not in (pl.Boolean, pl.Null):
            raise InputError(f'{label} gives values, not true or false. Compare them, as in "age >= 18".')
        return values.cast(pl.Boolean)

    return replace(column, make=make)


def user_value(plan: Plan, text_or_expr: str | pl.Expr, name: str) -> Column:
    """An aggregate of each user's transitions, given to each of them."""
    parsed, label = parse(plan, text_or_expr, name), f"{name}={shown(text_or_expr)}"
    not_one = f"{label} must give one value for each user, as count(*) and avg(hour) do."
    if is_rowwise(parsed):
        raise InputError(not_one)
    needs, is_weighted = (USER, *parsed.meta.root_names()), _weighs_rows(plan, parsed)
    totals = (pl.len(), pl.sql_expr("count(*)"), pl.col("count").sum(), pl.sql_expr('sum("count")'))
    knows = horizon(plan, parsed)
    if plan.origin.is_weighted and any(parsed.meta.eq(total) for total in totals):
        parsed, is_weighted, knows = pl.col("count").sum(), False, Horizon.NONE

    def make(frame: pl.DataFrame) -> pl.Series:
        rows = _spelled_out(frame, needs, label) if is_weighted else frame
        with explained(f"{label} cannot be worked out"):
            values = widened(rows, parsed).group_by(USER).agg(parsed.alias("value"))
        if values["value"].dtype == pl.List:
            raise InputError(not_one)
        found = frame.select(USER).join(values, on=USER, how="left", maintain_order="left")["value"]
        return narrowed(found)

    return Column(needs, make, Horizon.AHEAD if plan.origin.has_ends else knows, by_user=True)


def require_free(plan: Plan, name: str) -> None:
    """Refuse to redefine a standard column."""
    if (name in STANDARD and name in plan.origin.has) or name.startswith("\0"):
        raise InputError(f"{name!r} is one of the transitions' own columns. Choose another name.")


def _weighs_rows(plan: Plan, parsed: pl.Expr) -> bool:
    """Whether a row stands for `count` rows. An expression that names the counts means the table's rows."""
    counts = {"count", *(name for name, role in plan.origin.roles.items() if role == "count")}
    return plan.origin.is_weighted and counts.isdisjoint(parsed.meta.root_names())


def _repeats(counts: pl.Series) -> pl.Series:
    return pl.Series(np.repeat(np.arange(len(counts), dtype=np.uint32), counts.to_numpy()))


def _spelled_out(frame: pl.DataFrame, needs: tuple[str, ...], label: str) -> pl.DataFrame:
    """Three rows for a count of 3, so that every aggregate weighs it as three."""
    counts = frame["count"]
    if counts.sum() > MOST_SPELLED_OUT:
        raise LimitError(
            f"{label} needs a row for each of {counts.sum():,} transitions, past the limit of "
            f"{MOST_SPELLED_OUT:,}. Work it out in the table, and join it."
        )
    rows = _repeats(counts)
    columns = {name: frame[name].gather(rows) for name in needs}
    return pl.DataFrame(columns | {"count": pl.repeat(1, len(rows), dtype=pl.Int64, eager=True)})
