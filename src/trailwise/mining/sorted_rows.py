"""The transitions in the order that the kernels want: by source, and then by target."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Integers, Words
from trailwise.engines.compiling import kernel
from trailwise.engines.sorting import group_rows
from trailwise.engines.threads import Block, even_blocks, run_blocks, weighted_blocks
from trailwise.mining.bits import packed, unpacked
from trailwise.trails import Trails

_MOST_BLOCKS, _SMALLEST_BLOCK = 32, 1 << 11


class Rows(NamedTuple):
    """A row is one transition, or `count` equal ones. Only observed sources and cells are numbered."""

    cell_ends: Integers
    """Source s has the cells from `cell_ends[s]` to `cell_ends[s + 1]`."""
    row_ends: Integers
    """Likewise, the rows of each cell."""
    cells: Codes
    weights: Integers
    """Each row's count. Empty if all are 1."""
    units: Codes
    """Each row's user. Empty if there are none."""


@dataclass(frozen=True, eq=False)
class SortedRows:
    trails: Trails
    rows: Rows
    order: NDArray[np.uint32]
    """Each row's place in `trails.transitions`."""
    sources: Integers
    """Each source's place among the states."""
    targets: Integers
    """Likewise for each cell's target."""
    counts: Integers
    """Each cell's transitions."""
    unit: str | None
    """What counts as independent: "user", "trail", or None for each transition."""
    unit_count: int

    @classmethod
    def of(cls, trails: Trails) -> "SortedRows":
        summary = trails.summary
        unit = None if summary.users is None else "user"
        if summary.users == 1 and (summary.trails or 0) > 1:
            unit = "trail"
        return cls.of_rows(trails, trails.collect({"unit": pl.col(unit)} if unit else {}), unit)

    @classmethod
    def of_rows(cls, trails: Trails, frame: pl.DataFrame, unit: str | None) -> "SortedRows":
        """From the rows of `Trails.collect`, or of a tally."""
        counts = trails.counts()
        source, target = frame["source_index"].to_numpy(), frame["target_index"].to_numpy()
        indptr, targets = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
        cells = np.empty(len(frame), np.int32)

        def look_up(start: int, stop: int) -> None:
            _find_cells(indptr, targets, source[start:stop], target[start:stop], cells[start:stop])

        run_blocks(look_up, even_blocks(len(frame), 1 << 18), "Sorting the transitions")
        row_ends, order = _counting_sort(cells, len(targets))
        sources = np.flatnonzero(np.diff(indptr))
        units, unit_count = _numbered(frame["unit"]) if unit else (np.empty(0, np.int32), 0)
        rows = Rows(
            cell_ends=np.append(indptr[sources], len(targets)),
            row_ends=row_ends,
            cells=np.repeat(np.arange(len(targets), dtype=np.int32), np.diff(row_ends)),
            weights=frame["count"].to_numpy()[order if counts.sum() > len(frame) else order[:0]],
            units=units[order] if unit else units,
        )
        return cls(trails, rows, order, sources, targets, counts.data, unit, unit_count)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.order)

    @property
    def transitions(self) -> int:
        return self.trails.summary.transitions

    @cached_property
    def course(self) -> list[pl.Series]:
        """`user` and `step`, in the order of `trails.transitions`."""
        return self.columns({"user": "user", "step": "step"})

    def blocks(self) -> list[Block]:
        """Runs of sources. They follow the counts alone, so a count of 3 adds up as three rows do."""
        cost = self.counts.cumsum()[self.rows.cell_ends[1:] - 1] // 16 + self.rows.cell_ends[1:]
        return weighted_blocks(np.append(0, cost), max(int(cost[-1]) // _MOST_BLOCKS + 1, _SMALLEST_BLOCK))

    def by_source(self, of_cells: NDArray[Any]) -> NDArray[Any]:
        """The sum over each source's cells."""
        return np.add.reduceat(of_cells, self.rows.cell_ends[:-1], axis=-1)

    def by_cell(self, of_sources: NDArray[Any]) -> NDArray[Any]:
        """Each cell's value of its source."""
        return np.repeat(of_sources, np.diff(self.rows.cell_ends))

    def columns(self, expressions: Mapping[str, str | pl.Expr]) -> list[pl.Series]:
        """Those values, in the order of `trails.transitions`."""
        frame = self.trails.collect({f"_{at}": each for at, each in enumerate(expressions.values())})
        return [frame[f"_{at}"].alias(name) for at, name in enumerate(expressions)]

    def sorted(self, values: pl.Series) -> pl.Series:
        """A column, in the order of the rows."""
        return values.rechunk().gather(self.order)

    def cover(self, flags: pl.Series) -> Words:
        """The rows for which a sorted column is true."""
        return packed(flags.fill_null(False).to_numpy())

    def counts_of(self, cover: Words) -> Integers:
        """Each cell's transitions among those rows."""
        flags = unpacked(cover, self.size)
        values = flags * self.rows.weights if len(self.rows.weights) else flags
        return np.add.reduceat(values, self.rows.row_ends[:-1], dtype=np.int64)


def _numbered(ids: pl.Series) -> tuple[Codes, int]:
    """Numbers in the order of the ids, and so whatever the order of the rows."""
    runs = ids.rle().struct.unnest()
    ranks = (runs["value"].rank("dense") - 1).cast(pl.Int32).to_numpy()
    return np.repeat(ranks, runs["len"].to_numpy()), int(ranks.max()) + 1


@kernel
def _find_cells(indptr: Integers, targets: Integers, source: Codes, target: Codes, cells: Codes) -> None:
    for row in range(len(cells)):
        cell = indptr[source[row]]
        width = indptr[source[row] + 1] - cell
        while width > 1:
            half = width >> 1
            cell += half * (targets[cell + half] <= target[row])
            width -= half
        cells[row] = cell


def _counting_sort(cells: Codes, size: int) -> tuple[Integers, NDArray[np.uint32]]:
    ends, order = np.zeros(size + 2, np.int64), np.empty(len(cells), np.uint32)
    group_rows(cells, ends, order)
    return ends[:-1], order
