"""The transitions that arrive at each state, or leave it. Those on Spark are added up there."""

import numpy as np

from trailwise.arrays import Integers
from trailwise.engines.spark import to_polars
from trailwise.trails import Trails


def arrivals(trails: Trails, source: int | None = None) -> Integers:
    """From all states, or from the one in that place."""
    if trails.is_on_spark:
        return _per_state(trails, "target_index", "true" if source is None else f"source_index = {source}")
    counts = trails.counts()
    return np.asarray((counts if source is None else counts[[source]]).sum(axis=0))


def departures(trails: Trails) -> Integers:
    """For another state."""
    if trails.is_on_spark:
        return _per_state(trails, "source_index", "source_index <> target_index")
    counts = trails.counts()
    return np.asarray(counts.sum(axis=1) - counts.diagonal())


def _per_state(trails: Trails, end: str, condition: str) -> Integers:
    sums = trails.tally_on_spark({}).where(condition).groupBy(end).sum("count")
    states, counts = to_polars(sums, "Counting visits")
    totals = np.zeros(len(trails.states), np.int64)
    totals[states.to_numpy()] = counts.to_numpy()
    return totals
