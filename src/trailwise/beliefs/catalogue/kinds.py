"""`kinds`: after one kind of state, people want another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_column, require_number
from trailwise.beliefs.shapes import Blocks, Shape
from trailwise.beliefs.shapes.by_kind import ByKind
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import Held
from trailwise.errors import did_you_mean, listing, require_choice
from trailwise.tables import Table, TableLike
from trailwise.tables.frames import python_text
from trailwise.tables.ids import id_text
from trailwise.tables.reading import required_ids
from trailwise.trails.coding import Index, places


@dataclass(frozen=True, eq=False, repr=False)
class Kinds(Belief):
    """w[i,j] = the table's weight from the kind of i to the kind of j, and zero for a pair that it lacks.

    `table` has one row for each pair of kinds, or is a dictionary of dictionaries, source first. A kind that
    no state has is an error, unless `unknown_kinds="drop"`.

    >>> Kinds("category", {"museum": {"cafe": 3, "park": 1}})
    kinds('category', {'museum': {'cafe': 3, 'park': 1}})
    """

    column: str | pl.Expr
    table: TableLike | Mapping[Any, Mapping[Any, float]]
    source: str = "source"
    target: str = "target"
    weight: str | None = "weight"
    unknown_kinds: str = "error"
    _cells: Held[pl.DataFrame] | None = field(init=False)

    def __post_init__(self) -> None:
        require_column("The first argument of kinds", self.column, "category")
        require_choice("unknown_kinds", self.unknown_kinds, ("error", "drop"))
        table, held = self.table, None
        if isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
            object.__setattr__(self, "table", {source: dict(row) for source, row in table.items()})
            for source, target, weight in self._written():
                what = f"The weight from {source!r:.100} to {target!r:.100}"
                require_number(what, weight, "a finite number, from 0 up")
        elif isinstance(table, Mapping) and any(isinstance(row, Mapping | Real) for row in table.values()):
            raise refusal("The table of kinds", table, "a dictionary of dictionaries: {'park': {'cafe': 2}}")
        else:
            columns = {"source": self.source, "target": self.target, "weight": self.weight}
            held = Held(table, _read, columns, optional=("weight",))
        object.__setattr__(self, "_cells", held)

    def _written(self) -> list[tuple[Any, Any, Any]]:
        assert isinstance(self.table, Mapping)
        rows = self.table.items()
        return [(python_text(s), python_text(t), weight) for s, row in rows for t, weight in row.items()]

    def shape(self, states: States, *parts: Shape) -> Shape:
        remedy = "Fill it in, or make those states a kind of their own, as in coalesce(category, 'other')."
        letter_case = states.trails.letter_case
        values = states.labels(states.complete(id_text(states.column(self.column)), remedy), letter_case)
        names = values.unique(maintain_order=True)
        cells = self._cells.get() if self._cells else pl.DataFrame(self._written(), _CELLS, orient="row")
        index = Index(names, letter_case)
        ends = np.array([index.match(cells[end], "The table of kinds") for end in ("source", "target")])
        weights, known = cells["weight"].to_numpy(), (ends >= 0).all(axis=0)
        if cells.is_empty():
            raise states.fault("the table is empty. Give it a weight for some pair of kinds.")
        if not known.any() or (self.unknown_kinds == "error" and not known.all()):
            end, row = np.argwhere(ends < 0)[0].tolist()
            raise states.fault(
                f"no state is of the kind {cells[row, end]!r:.100}."
                f"{did_you_mean(str(cells[row, end]), names.head(5000))} The kinds are {listing(names)}. "
                "Correct it, or pass unknown_kinds='drop'."
            )
        table = sparse.csr_array((weights[known], tuple(ends[:, known])), shape=(len(names),) * 2)
        if not (valid := (weights >= 0) & (weights < np.inf)).all() or table.data.max() == np.inf:
            source, target, weight = cells.row(int(np.argmin(valid)))
            raise states.fault(
                f"the weight from {source!r:.100} to {target!r:.100} is "
                f"{'missing' if weight is None else weight}. Change it to a finite number, from 0 up."
            )
        table.eliminate_zeros()
        return ByKind(Blocks(places(values, names)), table)


_CELLS = {"source": pl.String, "target": pl.String, "weight": pl.Float64}


def _read(table: Table) -> pl.DataFrame:
    frame, rows = table.records(list(table.found.values()))
    ends = {end: required_ids(table, frame[table.found[end]], rows) for end in ("source", "target")}
    weights = table.numbers(frame[table.found["weight"]], rows, "weight") if "weight" in table.found else 1.0
    return pl.DataFrame(ends).with_columns(weight=weights)
