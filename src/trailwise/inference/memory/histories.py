"""The transitions in order, and the contexts of each length that were observed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.trails import Trails


@dataclass(frozen=True)
class Tally:
    """The counts of one order: per observed pair of context and target, and per observed context."""

    cells: Floats
    contexts: Floats
    cell_contexts: Indices
    """Each cell's place among the contexts."""
    shorter_cells: Indices
    """Each cell's place among those of the order below, whose context lacks the oldest state."""


@dataclass(frozen=True)
class Histories:
    """One entry for each row of `Trails.transitions`."""

    n: int
    sources: Indices
    targets: Indices
    counts: Floats
    opens: Indices
    """True where the row before is not the step before."""
    users: Indices | None
    """Numbered from 0."""

    @classmethod
    def of(cls, trails: Trails, with_users: bool = False) -> "Histories":
        columns: dict[str, str | pl.Expr] = {}
        if is_ordered := "step" in trails.columns:
            columns = {"trail": pl.col("trail"), "step": pl.col("step")}
            if not trails.self_transitions:
                columns["stayed"] = pl.col("previous").eq_missing(pl.col("source"))
        if with_users and trails.summary.users is not None:
            columns["user"] = pl.col("user")
        rows = trails.collect(columns)
        follows = pl.lit(False)
        if is_ordered:
            # A filter leaves gaps, which start a history afresh. Stays that were taken out leave none.
            is_next = pl.col("step").diff() == 1
            follows = (
                pl.col("trail").eq_missing(pl.col("trail").shift())
                & (pl.col("source_index") == pl.col("target_index").shift())
                & (
                    is_next | (pl.col("stayed") & (pl.col("step").diff() > 0))
                    if "stayed" in columns
                    else is_next
                )
            )
        return cls(
            trails.summary.states,
            rows["source_index"].to_numpy(),
            rows["target_index"].to_numpy(),
            rows["count"].to_numpy().astype(np.float64),
            rows.with_columns(opens=~follows.fill_null(False))["opens"].to_numpy(),
            rows["user"].rank("dense").to_numpy().astype(np.int64) - 1 if "user" in columns else None,
        )

    def without_entries(self) -> "Histories":
        """Of trails with ends: without (start) and the transitions from it. (end) takes its place."""
        start = self.n - 2
        kept = self.sources != start
        opens = self.opens | ~np.roll(kept, 1)
        targets = np.minimum(self.targets[kept], start)
        return Histories(self.n - 1, self.sources[kept], targets, self.counts[kept], opens[kept], None)

    def tallies(self) -> Iterator[Tally]:
        """Those of order 0, 1, 2 and so on. The cells of order 0 are all the states.

        A context of order k + 1 is the cell of order k that the step before fell in. At the start of a trail
        it is the source with padding, which no later context equals.
        """
        arrivals = np.bincount(self.targets, self.counts, self.n).astype(np.float64)
        yield Tally(arrivals, arrivals.sum(keepdims=True), np.zeros(self.n, np.int64), np.empty(0, np.int64))
        contexts, shorter = self.sources.astype(np.int64), self.targets
        while True:
            cells = pl.Series(contexts * self.n + self.targets).rank("dense").to_numpy().astype(np.int64) - 1
            counts = np.bincount(cells, self.counts).astype(np.float64)
            totals = np.bincount(contexts, self.counts).astype(np.float64)
            example = np.empty(len(counts), np.int64)
            example[cells] = np.arange(len(cells))
            places = np.cumsum(totals > 0) - 1
            yield Tally(counts, totals[totals > 0], places[contexts[example]], shorter[example])
            contexts, shorter = np.where(self.opens, self.sources, self.n + np.roll(cells, 1)), cells
