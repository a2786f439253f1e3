"""Transitions as one frame in memory: each on its own, or equal ones summed."""

from collections.abc import Collection, Mapping

import polars as pl

from trailwise.errors import InputError
from trailwise.trails import derived
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.counting import require_some
from trailwise.trails.origin import ARRIVAL, SOURCE, TARGET
from trailwise.trails.plan import Plan


def collected(plan: Plan, wanted: Collection[str], *, may_be_empty: bool = False) -> pl.DataFrame:
    """Those columns of all transitions, in the order that they have where the input is held in memory."""
    names = list(wanted)
    if (dealt := plan.origin.dealt) and not plan.program(wanted).needs_all:
        dealt.require_room(lambda: sum(plan.run([], len).results))
        names.append(ARRIVAL)
    run = plan.run(names, lambda frame: pl.DataFrame([frame[name] for name in names]))
    if not may_be_empty:
        require_some(plan, sum(map(len, run.results)), run.left_out)
    frame = pl.concat(run.results or [pl.DataFrame(schema=names)], how="vertical_relaxed")
    return frame.sort(ARRIVAL, maintain_order=True).drop(ARRIVAL) if run.is_dealt else frame


def with_keys(plan: Plan, columns: Mapping[str, str | pl.Expr]) -> tuple[Plan, dict[str, str]]:
    """The plan with those columns, and for each of its keys the name that the caller sees."""
    if taken := {"source_index", "target_index", "count"}.intersection(columns):
        raise InputError(f"The name {min(taken)!r} is taken. Choose another.")
    made = {
        f"\0\0{name}": derived.value(plan, derived.parse(plan, text, name), name)
        for name, text in columns.items()
    }
    names = dict(zip([SOURCE, TARGET, *made], ["source_index", "target_index", *columns], strict=True))
    return plan.define(made), names


def total(frame: pl.DataFrame, keys: Collection[str]) -> pl.DataFrame:
    """One row for each value of the keys, with the sum of its counts."""
    return frame.group_by(list(keys)).agg(pl.col("count").sum())


def indexed(plan: Plan, columns: Mapping[str, str | pl.Expr], *, summed: bool) -> pl.DataFrame:
    """`source_index`, `target_index`, those columns and `count`."""
    plan, keys = with_keys(plan, columns)
    if not summed:
        return collected(plan, [*keys, "count"]).rename(keys)
    accumulator = Accumulator[pl.DataFrame](
        lambda frames: total(pl.concat(frames, how="vertical_relaxed"), keys), len
    )

    def add(frame: pl.DataFrame) -> int:
        accumulator.add(total(frame, keys))
        return len(frame)

    plan = plan.compacted(keys)
    run = plan.run([*keys, "count"], add)
    require_some(plan, sum(run.results), run.left_out)
    return accumulator.merged().sort(list(keys)).rename(keys)
