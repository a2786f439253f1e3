"""Single trails. Under a filter, each unbroken stretch of one counts as a trail."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError
from trailwise.trails import Trails
from trailwise.web import Refusal


@dataclass(frozen=True)
class SingleTrail:
    id: int
    user: str | None
    count: int
    steps: int
    states: list[int]
    """By their places. A long trail may be cut."""
    times: list[str | None]


class SingleTrails:
    """In a table of transitions, each row is a trail of one step."""

    def __init__(self, trails: Trails) -> None:
        self._trails, self._n = trails, trails.summary.states
        self._rows = trails.collect(
            {name: name for name in ("user", "trail", "step") if name in trails.columns}
        )
        self._sources, self._targets = (
            self._rows[end].to_numpy() for end in ("source_index", "target_index")
        )
        self._counts = self._rows["count"].to_numpy()
        self._times: pl.Series | None = None
        opens = np.ones(len(self._rows), np.bool_)
        if {"user", "trail", "step"} <= set(self._rows.columns):
            same = (pl.col(name).eq_missing(pl.col(name).shift()) for name in ("user", "trail"))
            follows = pl.all_horizontal(*same, pl.col("step").diff() == 1).fill_null(False)
            opens = ~self._rows.select(follows).to_series().to_numpy()
        self._starts = np.flatnonzero(opens)
        self._ends = np.append(self._starts[1:], len(opens))

    @property
    def beginnings(self) -> Floats:
        """How many trails start at each state."""
        return np.bincount(self._sources[self._starts], self._counts[self._starts], self._n).astype(float)

    @property
    def users(self) -> Floats:
        """How many different users were at each state."""
        who = self._rows["user"].hash()
        ends = (
            pl.LazyFrame({"state": self._targets, "user": who}),
            pl.LazyFrame({"state": self._sources[self._starts], "user": who.gather(self._starts)}),
        )
        found = pl.concat(ends).unique().group_by("state").len().collect()
        return np.bincount(found["state"].to_numpy(), found["len"].to_numpy(), self._n).astype(float)

    def find(self, user: str | None = None, state: int | None = None) -> Indices:
        """The ids of the trails of that user that touch that state, longest first."""
        kept = np.ones(len(self._starts), np.bool_)
        if user is not None:
            if "user" not in self._rows:
                raise InputError("These trails have no users. Name their column with user=.")
            kept &= (self._rows["user"].gather(self._starts) == user).fill_null(False).to_numpy()
        if state is not None:
            kept &= np.logical_or.reduceat((self._sources == state) | (self._targets == state), self._starts)
        ids = np.flatnonzero(kept)
        return ids[np.argsort(self._starts[ids] - self._ends[ids], kind="stable")]

    def one(self, number: int, most_steps: int) -> SingleTrail:
        if not 0 <= number < len(self._starts):
            raise Refusal(404, f"There is no trail {number}. Their ids run up to {len(self._starts) - 1}.")
        start, end = int(self._starts[number]), int(self._ends[number])
        span = slice(start, min(end, start + most_steps))
        states = [int(self._sources[start]), *self._targets[span].tolist()]
        if self._times is None and "time" in self._trails.columns:
            self._times = self._trails.collect({"time": "time"})["time"]
        # A transition has the time of its source, so the last state has none.
        times = [] if self._times is None else self._times[span].cast(pl.String).to_list()
        times += [None] * (len(states) - len(times))
        user = self._rows["user"][start] if "user" in self._rows else None
        return SingleTrail(number, user, int(self._counts[start]), end - start, states, times)
