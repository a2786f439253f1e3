"""`links`: people follow the connections that exist."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_flag
from trailwise.beliefs.copies import copies_counts
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import stamp
from trailwise.engines.spark import is_spark_frame
from trailwise.engines.threads import even_blocks
from trailwise.errors import BeliefError, listing, require_choice
from trailwise.tables import Table, TableFile, TableLike, load_table
from trailwise.trails import Trails
from trailwise.trails.coding import Coder, Index, hashed
from trailwise.trails.ends import END, START
from trailwise.trails.pairs import placed_pairs
from trailwise.trails.shares.spark_frames import header

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Coded(NamedTuple):
    ids: pl.Series
    ends: Any  # two rows, sources and targets, of positions in `ids`
    weights: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Links(Belief):
    """w[i,j] = the weight of the link from i to j in a table, or 1 without `weight`. Repeated links add up.

    With `directed=False`, each link also leads back. A link from or to an id that is no state is an error,
    unless `unknown_states="drop"`. The links of a Spark DataFrame stay on the executors.

    >>> Links("roads.csv", weight="lanes")
    links('roads.csv', weight='lanes')
    """

    table: "TableLike | DataFrame"
    source: str = "source"
    target: str = "target"
    weight: str | None = None
    unknown_states: str = "error"
    directed: bool = True
    # A file waits until it is needed. A frame is taken at once, since its owner may go on to change it.
    _origin: TableFile | Coded | None = field(init=False)

    def __post_init__(self) -> None:
        for keyword in ("source", "target", "weight"):
            name = getattr(self, keyword)
            if not (isinstance(name, str) or (name is None and keyword == "weight")):
                raise refusal(keyword, name, "the name of a column of the links")
        require_choice("unknown_states", self.unknown_states, ("error", "drop"))
        require_flag("directed", self.directed)
        table: Any = TableFile(self.table) if isinstance(self.table, str | os.PathLike) else self.table
        if self.is_on_spark:
            Table(header(table, "the table"), self.columns)
            table = None
        elif not isinstance(table, TableFile):
            table = coded_links(table, self.columns)
        object.__setattr__(self, "_origin", table)

    @property
    def is_on_spark(self) -> bool:
        return is_spark_frame(self.table)

    @property
    def spark_table(self) -> "DataFrame":
        assert is_spark_frame(self.table)
        return self.table

    @property
    def columns(self) -> dict[str, str]:
        """The names of its columns, by keyword."""
        weight = {} if self.weight is None else {"weight": self.weight}
        return {"source": self.source, "target": self.target, **weight}

    def shape(self, states: States, *parts: Shape) -> Shape:
        return states.remember(
            states.ids.to_frame(), lambda: self._sparse(states), (self._stamp(), states.trails.letter_case)
        )

    def is_made_from(self, trails: Trails) -> bool:
        return copies_counts(self, trails)

    def weighs_ends(self, states: States) -> bool:
        if (now := self._stamp()) not in self._names_ends:
            self._names_ends[now] = self._coded().ids.is_in([START, END]).any()
        return self._names_ends[now]

    @cached_property
    def _names_ends(self) -> dict[Hashable, bool]:
        return {}

    def _stamp(self) -> Hashable:
        return stamp(self._origin) if isinstance(self._origin, TableFile) else ()

    def _coded(self) -> Coded:
        if self._origin is None:
            raise BeliefError(
                f"{self!r:.200}: these links are on Spark, where only compare and subgroups can use them. "
                "If they fit on one machine, pass the DataFrame's .toArrow() instead."
            )
        return (
            coded_links(self._origin, self.columns) if isinstance(self._origin, TableFile) else self._origin
        )

    def _sparse(self, states: States) -> Sparse:
        letter_case = states.trails.letter_case
        if isinstance(self._origin, TableFile):
            ends, weights, unknown = placed_pairs(self._origin, self.columns, states.ids, letter_case)
        else:
            ids, ends, weights = self._coded()
            found = Index(states.ids, letter_case).match(ids, "The table of links")
            ends, unknown = found[ends], ids.filter(found < 0)
        known = (ends >= 0).all(axis=0)
        if not known.any() or (self.unknown_states == "error" and not known.all()):
            raise states.fault(unknown_ids(states, unknown, len(unknown), int(known.sum()), known.size))
        if not known.all():
            ends, weights = ends[:, known], weights[known]
        # Links to self are checked too, since the shape also serves trails that keep self-transitions.
        states.check(weights, ends[0], ends[1])
        ends, weights = (ends, weights) if self.directed else both_ways(ends, weights)
        return Sparse(states, ends[0], ends[1], weights)


def both_ways(ends: Any, weights: Floats) -> tuple[Any, Floats]:
    """The links and their reverses. `ends` has two rows, and a link from a state to itself counts once."""
    moves = ends[0] != ends[1]
    return np.concatenate([ends, ends[::-1, moves]], axis=1), np.append(weights, weights[moves])


def coded_links(table: TableLike, columns: Mapping[str, str]) -> Coded:
    numbers = {key: name for key, name in columns.items() if key == "weight"}
    links = load_table(table, ids={end: columns[end] for end in ("source", "target")}, numbers=numbers)
    coder = Coder(2 * len(links))
    for end in ("source", "target"):
        for start, stop in even_blocks(len(links), 1 << 18):
            coder.add(hashed(links[end][start:stop]))
    codes, ids = coder.finish()
    weights = links["weight"].to_numpy().copy() if numbers else np.broadcast_to(1.0, len(links))
    return Coded(ids, codes.reshape(2, len(links)), weights)


def unknown_ids(states: States, ids: pl.Series, distinct: int, known: int, links: int) -> str:
    """The fault of links of which only `known` join two states. `ids` are some of the `distinct` others."""
    if not links:
        return "the table has no links. Give it one row per link."
    named = listing(ids.head(5).str.head(100)) + (f" and {distinct - 5:,} more" if distinct > 5 else "")
    if not known:
        return (
            f"no link joins two states. The links have the ids {named}, but the states have ids like "
            f"{listing(states.ids.head(3))}. Give both the same ids."
        )
    return (
        f"{links - known:,} of {links:,} links have an unknown state: {named}. List all states with the "
        "trails' states=, or pass unknown_states='drop' to links to leave these links out."
    )
