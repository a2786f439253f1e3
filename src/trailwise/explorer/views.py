"""One space under one filter: what is counted, measured and judged in it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError, require_choice
from trailwise.explorer.expectations import Expectation, Usual, dense_row
from trailwise.explorer.flows import Direction, Flows, largest
from trailwise.explorer.judging import Judge
from trailwise.explorer.points import Points
from trailwise.explorer.single_trails import SingleTrails
from trailwise.explorer.state_table import StateTable
from trailwise.trails import Trails


class Pairs(NamedTuple):
    sources: Indices
    targets: Indices
    counts: Indices
    total: int
    """How many there are, beyond the first."""


class View:
    """`whole` is the view of the same space without the filter."""

    def __init__(
        self, trails: Trails, options: Mapping[str, Any], points: Points | None, whole: "View | None" = None
    ) -> None:
        self.trails, self._options, self._points, self.whole = trails, options, points, whole or self
        self.counts = trails.counts()
        self.states: StateTable = whole.states if whole else StateTable(trails)
        self.departures, self.arrivals = (self.counts.sum(axis=axis).astype(np.float64) for axis in (1, 0))
        self.sources = np.flatnonzero(self.departures)
        self._measured: dict[str, Floats] = {}

    def filtered(self, condition: str) -> "View":
        return View(self.trails.filter(condition), self._options, self._points, self)

    def prepare(self) -> None:
        """Work out what the first picture and the first click need."""
        _ = self.judge, self.bounds, self.measure("visits"), self.states.labels, self._by_target

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.trails, self.sources, self._options)

    @cached_property
    def single_trails(self) -> SingleTrails:
        return SingleTrails(self.trails)

    @property
    def points(self) -> Points:
        return self._points or Points(self.trails)

    @cached_property
    def usual(self) -> Usual:
        return Usual(self.counts) if self.whole is self else self.whole.usual

    @cached_property
    def bounds(self) -> list[float] | None:
        """What a map shows at first. No filter changes it."""
        return self.states.shapes.bounds(self.whole.arrivals + self.whole.departures)

    @cached_property
    def _by_target(self) -> Any:
        return self.counts.T.tocsr()

    @property
    def statistics(self) -> dict[str, Callable[[], Floats]]:
        """What these trails can tell of each state."""
        has_trails = self.trails.summary.trails is not None
        known: dict[str, Callable[[], Floats] | None] = {
            "visits": lambda: (
                self.arrivals + (self.single_trails.beginnings if has_trails else self.departures)
            ),
            "users": None if self.trails.summary.users is None else lambda: self.single_trails.users,
            "points": self._per_state if self._points and has_trails and self.whole is self else None,
            "in_degree": lambda: np.bincount(self.counts.indices, minlength=len(self.arrivals)).astype(float),
            "out_degree": lambda: np.diff(self.counts.indptr).astype(float),
            "arrivals": lambda: self.arrivals,
            "departures": lambda: self.departures,
        }
        return {name: work for name, work in known.items() if work}

    @property
    def measures(self) -> list[str]:
        """The statistics, and the states' columns that can colour a map."""
        columns, kinds = self.states.columns, self.states.categories
        return [
            *self.statistics,
            *(each.name for each in columns if each.dtype.is_numeric() or each.name in kinds),
        ]

    def measure(self, name: str) -> Floats:
        if name not in self._measured:
            require_choice("The measure", name, self.measures)
            work = self.statistics.get(name)
            self._measured[name] = work() if work else self.states.column(name)
        return self._measured[name]

    def flows(self, state: int, direction: Direction, expectation: Expectation | None = None) -> Flows:
        """Expected transitions are those that leave each source, shared out as the expectation says."""
        observed = dense_row(self.counts if direction == "out" else self._by_target, state)
        if expectation is None:
            return Flows(observed)
        if direction == "out":
            leaving = self.departures[state]
            return Flows(observed, expectation.onward(state) * (leaving or 1), float(leaving > 0))
        expected = np.zeros(len(observed))
        expected[self.sources] = expectation.inward(state, self.sources) * self.departures[self.sources]
        return Flows(observed, expected)

    def contrast(self) -> Flows:
        """The arrivals at each state, beside those there would be if the filtered moved as everyone does."""
        if self.whole is self:
            raise InputError("Only a part of the transitions can differ from all of them. Set a filter.")
        return Flows(self.arrivals, self.usual.arrivals(self.departures))

    def pairs(self, first: int, among: Indices | None = None, *, moves: bool = False) -> Pairs:
        """The commonest pairs of source and target: all, or those among some states, or without stays."""
        cells = (self.counts if among is None else self.counts[among][:, among]).tocoo()
        at, total = largest(cells.data * (cells.row != cells.col) if moves else cells.data, first)
        sources, targets = (each[at] if among is None else among[each[at]] for each in (cells.row, cells.col))
        return Pairs(sources, targets, cells.data[at], total)

    def _per_state(self) -> Floats:
        counted = self.points.per_state
        return np.pad(counted, (0, len(self.arrivals) - len(counted)))
