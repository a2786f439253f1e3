"""Weights that depend only on the kinds of the source and the target."""

from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices, runs
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.low_rank import log_block_sums
from trailwise.beliefs.shapes.shape import Pairs, log
from trailwise.beliefs.shapes.summed import Cofactors, Summed


class ByKind(Summed):
    """w[i,j] = table[kinds.labels[i], kinds.labels[j]], for a canonical CSR table without stored zeros."""

    tight = True

    def __init__(self, kinds: Blocks, table: Any) -> None:
        self.n, self.kinds, self.table = kinds.n, kinds, table
        self._widths = np.asarray((table != 0) @ kinds.sizes, np.int64)

    def at(self, sources: Indices, targets: Indices) -> Floats:
        if not len(sources):
            return np.empty(0)
        return np.asarray(self.table[self.kinds.labels[sources], self.kinds.labels[targets]])

    def widths(self, rows: Indices) -> Indices:
        return self._widths[self.kinds.labels[rows]]

    def pairs(self, rows: Indices) -> Pairs:
        reached = self.table[self.kinds.labels[rows]].indices
        targets = self.kinds.order[runs(self.kinds.ends[reached], self.kinds.sizes[reached])]
        return np.repeat(rows, self.widths(rows)), targets

    def log_sums(self, rows: Indices, times: Cofactors) -> Floats | None:
        if times.blocks or times.vectors:
            return None
        kinds, cells = self.kinds, self.table.tocoo()
        totals = kinds.log_totals(times.log_weights)
        away, elsewhere = cells.row != cells.col, np.full(len(totals), -np.inf)
        np.logaddexp.at(elsewhere, cells.row[away], log(cells.data[away]) + totals[cells.col[away]])
        # A state's own kind is summed apart, since the state itself may have to be left out.
        own = log_block_sums(times.log_weights, kinds, times.itself)[rows]
        labels = kinds.labels[rows]
        return np.logaddexp(elsewhere[labels], log(self.table.diagonal())[labels] + own)  # type: ignore[no-any-return]
