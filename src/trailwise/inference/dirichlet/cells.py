"""The observed cells, which are all that evidence looks at."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends, run_sums
from trailwise.engines.compiling import fastmath_kernel
from trailwise.engines.sorting import sorting_order
from trailwise.engines.threads import Block, balanced_blocks


@dataclass(frozen=True)
class Observed:
    """The cells with a count, sorted by source and target. A row is a source state that has any."""

    n: int
    sources: Indices
    targets: Indices
    counts: Floats
    ends: Indices
    """Row r has the cells ends[r] to ends[r + 1]."""

    @classmethod
    def of(cls, counts: Any) -> "Observed":
        """From a canonical CSR matrix."""
        n, lengths = counts.shape[0], np.diff(counts.indptr)
        sources = np.repeat(np.arange(n, dtype=counts.indices.dtype), lengths)
        return cls(n, sources, counts.indices, counts.data.astype(np.float64), run_ends(sources))

    @cached_property
    def states(self) -> Indices:
        """Each row's source state."""
        return self.sources[self.ends[:-1]]

    @cached_property
    def totals(self) -> Floats:
        return run_sums(self.counts, self.ends)

    @cached_property
    def blocks(self) -> list[Block]:
        return balanced_blocks(self.ends)

    @cached_property
    def rows(self) -> Indices:
        """Each cell's row."""
        return np.repeat(np.arange(len(self.states), dtype=self.sources.dtype), np.diff(self.ends))

    def recounted(self, counts: Floats) -> "Observed":
        """These cells with other counts, and without those whose count is zero."""
        kept = np.flatnonzero(counts)
        return Observed(
            self.n, self.sources[kept], self.targets[kept], counts[kept], run_ends(self.sources[kept])
        )

    def place_of(self, sources: Indices, targets: Indices) -> Indices:
        """The cells of some observed transitions."""
        order = sorting_order(sources, self.n)
        places: Indices = _places(self._state_ends, self.targets, sources, targets, order)
        return places

    @cached_property
    def _state_ends(self) -> Indices:
        return np.searchsorted(self.sources, np.arange(self.n + 1))


@fastmath_kernel
def _places(ends: Indices, columns: Indices, sources: Indices, targets: Indices, order: Indices) -> Indices:
    places, by_column, row = np.empty(len(sources), np.int64), np.empty(len(ends), np.int64), -1
    for i in order:
        if sources[i] != row:
            row = sources[i]
            for cell in range(ends[row], ends[row + 1]):
                by_column[columns[cell]] = cell
        places[i] = by_column[targets[i]]
    return places
