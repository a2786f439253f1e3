"""`shared`: people go to what has tags or categories in common with where they are."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_column
from trailwise.beliefs.shapes import LowRank, Shape
from trailwise.beliefs.shapes.products import Sets
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import Held
from trailwise.errors import BeliefError, listing, require_choice
from trailwise.tables import Table, TableLike
from trailwise.tables.ids import id_text
from trailwise.tables.letter_case import case_of_words
from trailwise.trails.coding import Index, places

_SEPARATORS = "|;,"
# Lists as programs save them: ['a', 'b'], ('a', 'b'), PostgreSQL's {a,b}, R's c("a", "b"), and empty ones.
_PRINTED = r"(?s)^(?:set\(\)|character\(0\)|(?:[\[{]|c?\()(.*)[\]})])$"
_MEMBER = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,\s][^,]*"""


@dataclass(frozen=True, eq=False, repr=False)
class Shared(Belief):
    """w[i,j] = how many members the lists of i and j have in common.

    `column` holds lists, or text that `separator` splits: by default the first of | ; and , that it has. With
    `table`, it is a column of that table, in which each row gives one member to the state in the column `on`.
    `measure` may also be "cosine", "jaccard", or "any" for 1 if there is a common member.

    >>> Shared("genres", measure="jaccard")
    shared('genres', measure='jaccard')
    """

    column: str | pl.Expr
    measure: str = "count"
    separator: str | None = None
    table: TableLike | None = None
    on: str | None = None
    _rows: Held[pl.DataFrame] | None = field(init=False)

    def __post_init__(self) -> None:
        require_column("The first argument of shared", self.column, "tags")
        require_choice("measure", self.measure, ("count", "cosine", "jaccard", "any"))
        if not (self.separator is None or (isinstance(self.separator, str) and self.separator)):
            raise refusal("separator", self.separator, "text, such as '|'")
        if (self.table is None) != (self.on is None):
            raise BeliefError("table and on go together, as in shared('tag', table='tags.csv', on='movie').")
        columns = {"on": self.on, "column": self.column}
        object.__setattr__(self, "_rows", None if self.table is None else Held(self.table, _read, columns))

    def shape(self, states: States, *parts: Shape) -> Shape:
        letter_case = states.trails.letter_case
        if self._rows is None:
            owners, values = np.arange(len(states)), states.column(self.column)
        else:
            ids, values = self._rows.get()
            owners = Index(states.ids, letter_case).match(ids, "The table of members").astype(np.int64)
            if not (owners >= 0).any():
                raise states.fault(
                    f"no row of the table is about a state. It has ids like {listing(ids.head(3))}, but the "
                    f"states have ids like {listing(states.ids.head(3))}. Name the column of those with on=."
                )
        read = pl.DataFrame({"state": owners, "member": values}).filter(pl.col("state") >= 0)
        members = states.remember(read, lambda: self._members(read, states), letter_case)
        if self.measure in ("jaccard", "any"):
            return Sets(LowRank(members), jaccard=self.measure == "jaccard")
        if self.measure == "cosine":
            members, sizes = members.copy(), np.diff(members.indptr)
            members.data /= np.repeat(np.sqrt(sizes), sizes)
        return LowRank(members)

    def _members(self, read: pl.DataFrame, states: States) -> Any:
        """A CSR array with a 1 for each state and member."""
        values = read["member"]
        if values.dtype in (pl.String, pl.Categorical, pl.Enum) and (self.table is None or self.separator):
            read = read.with_columns(member=_split(values.cast(pl.String), self.separator))
        if read["member"].dtype in (pl.List, pl.Array):
            read = read.explode("member")
        owners, names = read.with_columns(member=id_text(read["member"])).drop_nulls()
        names = states.labels(names, case_of_words(names, states.trails.letter_case), owners)
        distinct = names.unique(maintain_order=True)
        cells = (owners.to_numpy(), places(names, distinct))
        members = sparse.csr_array((np.ones(len(names)), cells), shape=(len(states), max(len(distinct), 1)))
        members.data[:] = 1
        return members


def _read(table: Table) -> pl.DataFrame:
    frame, _ = table.records(list(table.found.values()))
    return pl.DataFrame({"id": id_text(frame[table.found["on"]]), "member": frame[table.found["column"]]})


def _split(text: pl.Series, separator: str | None) -> pl.Series:
    text = id_text(text)
    # R writes a list of one without its c(). In `(a)|(b)`, the brackets are part of the members.
    printed = text.str.contains(_PRINTED).all() or text.str.starts_with('c("').any()
    if not printed or text.str.contains(r"[\]})]\s*[|;,]\s*[\[{(]").any():
        found = (mark for mark in _SEPARATORS if text.str.contains(mark, literal=True).any())
        return text.str.split(separator or next(found, ","))
    text = text.str.replace(_PRINTED, "${1}")
    if separator not in (None, ","):
        lists = text.str.split(separator)
    else:
        # NumPy writes no commas.
        lists = text.str.extract_all(r"\S+" if text.str.contains(r"^[0-9\s]*$").all() else _MEMBER)
    return lists.list.eval(pl.element().str.strip_chars(" '\""))
