"""What two plans have in common."""

import numpy as np
import polars as pl

from trailwise.engines.spark import jobs
from trailwise.trails import spark_results
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.collecting import collected
from trailwise.trails.origin import EVENT, Observation
from trailwise.trails.plan import Plan


def share_an_event(plan: Plan, other: Plan) -> bool:
    """Whether some event of their one input starts a transition of both."""
    plans = (plan, other)
    programs = mine, theirs = [each.program([EVENT]) for each in plans]
    dealt, others_dealt = plan.origin.dealt, other.origin.dealt
    if (
        dealt
        and others_dealt
        and dealt.has_shares_of(others_dealt)
        and not (mine.needs_all or theirs.needs_all)
    ):

        def in_share(*shares: Observation) -> bool:
            events, others = (
                each.on_share(share)[0][EVENT] for each, share in zip(programs, shares, strict=True)
            )
            return events.is_in(others.implode()).any()

        by_user = mine.by_user or theirs.by_user
        return any(dealt.run_beside(others_dealt, mine.needs | theirs.needs, in_share, by_user=by_user))
    if plan.origin.spark and other.origin.spark and (dealt or others_dealt):
        return _common_on_spark(plan, other, EVENT, "long") > 0
    events, others = (collected(each, [EVENT], may_be_empty=True)[EVENT].to_numpy() for each in plans)
    return bool(np.isin(events, others).any())


def common_users(plan: Plan, other: Plan) -> int:
    """How many ids of users are in both. Either both are on Spark, or none is."""
    if plan.origin.spark and (plan.origin.dealt or other.origin.dealt):
        return _common_on_spark(plan, other, "user", "string")
    return int(_users(plan).is_in(_users(other).implode()).sum())


def _users(plan: Plan) -> pl.Series:
    accumulator = Accumulator[pl.Series](
        lambda ids: pl.concat([pl.Series(dtype=pl.String), *ids]).unique(), len
    )
    plan.run(["user"], lambda frame: accumulator.add(frame["user"].unique()))
    return accumulator.merged()


def _common_on_spark(plan: Plan, other: Plan, column: str, kind: str) -> int:
    mine, theirs = (
        spark_results.blocks(
            each, [column], lambda frame: frame[column].unique().to_frame("id"), f"id {kind}"
        )
        for each in (plan, other)
    )
    with jobs(mine.sparkSession, "Matching two sets of trails"):
        return mine.intersect(theirs).count()
