"""Trails and beliefs as an executor knows them: all the states, and the cells of its own block."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.beliefs import Belief, States
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.tables.ids import as_range
from trailwise.trails import Trails
from trailwise.trails.coding import Index


class Cells(NamedTuple):
    sources: Indices
    targets: Indices
    weights: Floats


@dataclass(frozen=True, eq=False)
class Outline:
    """What beliefs and kernels ask of `Trails`."""

    states: pl.DataFrame
    self_transitions: bool
    has_ends: bool
    letter_case: str | None
    block_counts: Any = None
    tables: Mapping[int, Cells] = field(default_factory=dict)
    """The block's rows of each `Dealt` belief."""

    @classmethod
    def of(cls, trails: Trails) -> "Outline":
        return cls(trails.states, trails.self_transitions, trails.has_ends, trails.letter_case)

    def __reduce__(self) -> tuple[Any, ...]:
        # Numbered states travel as their range.
        ids = self.states.to_series(0)
        fields = self.self_transitions, self.has_ends, self.letter_case, self.block_counts, self.tables
        return _restored, (ids.name, as_range(ids) or ids, self.states.get_columns()[1:], *fields)

    @property
    def trails(self) -> Trails:
        return cast(Trails, self)

    def counts(self, *, copy: bool = False) -> Any:
        n = len(self.states)
        return self.block_counts if self.block_counts.shape[0] == n else self.block_counts[:n, :n]

    def without_ends(self) -> "Outline":
        return self._without_ends if self.has_ends else self

    @cached_property
    def _without_ends(self) -> "Outline":
        return replace(self, states=self.states.head(-2), has_ends=False)

    @cached_property
    def index(self) -> Index:
        return Index(self.states.to_series(0), self.letter_case)

    @cached_property
    def shapes(self) -> dict[int, Shape]:
        return {}


def _restored(name: str, ids: pl.Series | range, others: list[pl.Series], *fields: Any) -> Outline:
    return Outline(pl.DataFrame([pl.Series(name, ids).cast(pl.String), *others]), *fields)


@dataclass(frozen=True, eq=False, repr=False)
class _StandIn(Belief):
    formula: str
    names_ends: bool

    def weighs_ends(self, states: States) -> bool:
        return self.names_ends

    def __repr__(self) -> str:
        return self.formula


@dataclass(frozen=True, eq=False, repr=False)
class Dealt(_StandIn):
    """For a belief whose table is on Spark. A block has the rows of its own sources."""

    table: int

    def shape(self, states: States, *parts: Shape) -> Shape:
        outline = cast(Outline, states.trails)
        if self.table not in outline.shapes:
            cells = outline.tables[self.table]
            inside = (cells.sources < len(states)) & (cells.targets < len(states))
            outline.shapes[self.table] = Sparse(states, *(each[inside] for each in cells))
        return outline.shapes[self.table]


@dataclass(frozen=True, eq=False, repr=False)
class Bound(_StandIn):
    """For a belief that the driver has bound."""

    bound: Shape

    def shape(self, states: States, *parts: Shape) -> Shape:
        return self.bound
