"""A sample of users that fits in memory. Ids and the seed alone decide it, so every engine draws the same."""

from dataclasses import replace

import numpy as np
import polars as pl

from trailwise.trails.coding import lots, require_seed
from trailwise.trails.collecting import collected
from trailwise.trails.origin import EVENT, SOURCE, TARGET, TRAIL, USER, Observation, Origin
from trailwise.trails.plan import Column, Define, Plan
from trailwise.trails.standard import CALENDAR, StateSet
from trailwise.trails.summary import Summary

_CANDIDATES = 100_000


def sampled(plan: Plan, first: Origin, state_set: StateSet, size: Summary, most: int, seed: int) -> Plan:
    """A plan in memory, with the same columns and at most `most` of its transitions. `first` is its input."""
    require_seed(seed)
    origin, chosen, transitions = plan.origin, plan, size.transitions
    if transitions > most:
        users = _drawn_users(plan, size, most, seed) if "user" in origin.has else None
        if users is not None and len(users):
            chosen = of_users(plan, users)
        else:
            chosen = _thinned(plan, most / transitions, seed)
    # What follows from the states or the time alone is still made when it is asked for.
    late = {
        name: column
        for step in plan.steps
        if isinstance(step, Define)
        for name, column in step.columns.items()
        if name in plan.horizons
        and name not in plan.shown
        and (name in CALENDAR or {SOURCE, TARGET} & {*column.needs})
    }
    units = [TRAIL] if "trail" in origin.has else []
    frame = collected(
        chosen, [SOURCE, TARGET, EVENT, *units, *(name for name in plan.horizons if name not in late)]
    )
    if (total := int(frame["count"].sum())) > most:
        counts = np.random.default_rng(seed % 2**64).multivariate_hypergeometric(
            frame["count"].to_numpy(), most
        )
        frame, total = frame.with_columns(count=counts).filter(pl.col("count") > 0), most
    ids = None
    if "user" in origin.has:
        ids = frame["user"].unique(maintain_order=True)
        frame = frame.with_columns(frame["user"].cast(pl.Enum(ids)).to_physical().cast(pl.Int32).alias(USER))
    if units:
        frame = frame.with_columns(pl.struct(USER, TRAIL).rle_id().alias(TRAIL) + 1)
    observed = Observation.of(frame, state_set.states, ids, {"sample": transitions - total}, len(frame))
    name = f"a sample of {origin.name}"
    held = Origin(
        name, lambda: observed, origin.has, state_set.states, None, origin.roles, origin.is_weighted
    )
    return replace(
        plan,
        origin=replace(held, has_ends=origin.has_ends, drawn_from=first.drawn_from or first),
        steps=(Define(late),),
    )


def of_users(plan: Plan, users: pl.Series) -> Plan:
    """The plan for those ids alone."""
    return plan.keep(Column(("user",), lambda frame: frame["user"].is_in(users.implode())), "sample")


def _drawn_users(plan: Plan, size: Summary, most: int, seed: int) -> pl.Series:
    """The users in the order of their lots, for as long as they fit. One who never could is passed over."""
    share = min(max(2 * most / size.transitions, _CANDIDATES / (size.users or 1)), 1.0)
    while True:

        def candidates(frame: pl.DataFrame, share: float = share) -> pl.DataFrame:
            users = frame.group_by(USER).agg(pl.col("user").first(), pl.col("count").sum()).drop(USER)
            return users.with_columns(lot=lots(users["user"], seed)).filter(pl.col("lot") / 2.0**64 <= share)

        users = pl.concat(plan.run([USER, "user", "count"], candidates).results)
        users = users.group_by("user", "lot").sum().filter(pl.col("count") <= most).sort("lot")
        if share == 1 or users["count"].sum() >= most:
            return users.filter(pl.col("count").cum_sum() <= most)["user"]
        share = min(4 * share, 1.0)


def _thinned(plan: Plan, share: float, seed: int) -> Plan:
    """Each transition stays with that chance."""
    from trailwise.engines.splitmix import GOLDEN, scramble

    def draws(frame: pl.DataFrame) -> pl.Series:
        from scipy.stats import binom

        # Two transitions start at one event where (start) is put before it.
        keys = frame[EVENT].to_numpy().astype(np.uint64) * GOLDEN + frame[SOURCE].to_numpy().astype(np.uint64)
        chances = (scramble(scramble(keys) + np.uint64(seed % 2**64)) >> np.uint64(12)) / 2.0**52 + 2.0**-53
        counts = frame["count"].to_numpy()
        drawn = (chances > 1 - share).astype(np.int64)
        drawn[counts > 1] = binom.ppf(chances[counts > 1], counts[counts > 1], share)
        return pl.Series(drawn)

    plan = plan.define({"count": Column((EVENT, SOURCE, "count"), draws)})
    return plan.keep(Column(("count",), lambda frame: frame["count"] > 0), "sample")
