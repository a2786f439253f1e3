"""A hub is a state whose cells are dealt to several blocks.

The evidence is a sum over cells, less one term R(A, total) for each row of each chain. A block works that
term out for its own piece of a hub. Here that is taken back, for the piece's share of the whole row's term.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.arrays import Flags, Floats, Indices
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.models import Certain, mean_counts
from trailwise.inference.dirichlet.priors import Proportional
from trailwise.inference.dirichlet.rising import log_rising_each
from trailwise.inference.groups.definitions import Split
from trailwise.inference.groups.grouping import Grouping

# A row of a chain: `group` says whose belief it has, and `label` which of a split's chains it is in.
CHAIN_ROW = ["source", "group", "label"]


def hub_entries(made: Certain | Grouping, is_hub: Flags) -> pl.DataFrame:
    """`CHAIN_ROW`, cell and count, for a block's transitions from hubs. Their groups must be certain."""
    if isinstance(made, Certain):
        cells: Indices = np.flatnonzero(is_hub[made.observed.sources])
        entries = {
            "source": made.observed.sources[cells],
            "cell": cells,
            "count": made.observed.counts[cells],
        }
        return pl.DataFrame(entries).with_columns(group=0, label=0)
    own = np.flatnonzero(is_hub[made.tallied["source_index"].to_numpy()])
    rows = made.tallied[own]
    sources, targets = rows["source_index"].to_numpy(), rows["target_index"].to_numpy()
    cells = made.priors.observed.place_of(sources, targets)
    table = pl.DataFrame({"source": sources, "cell": cells, "count": made.counts[own]})
    if isinstance(made.hypothesis, Split):
        return table.with_columns(group=0, label=rows["label"])
    return table.with_columns(group=made.gamma[own].argmax(axis=1), label=0)


def row_totals(entries: pl.DataFrame) -> pl.DataFrame:
    """`CHAIN_ROW` and count."""
    return entries.group_by(CHAIN_ROW).agg(pl.col("count").sum())


class Pieces(NamedTuple):
    """A block's pieces of hubs, one for each row of a chain."""

    cells: Indices
    counts: Floats
    pieces: Indices
    """These three are per entry, and the next four per piece."""
    rows: Indices
    groups: Indices
    own: Floats
    whole: Floats
    elsewhere: dict[int, Floats]
    """For each group: per observed row, the transitions in other blocks."""

    @classmethod
    def of(cls, observed: Observed, entries: pl.DataFrame, totals: pl.DataFrame) -> "Pieces":
        """`totals` are the `row_totals` of all blocks together."""
        own = row_totals(entries).rename({"count": "own"}).sort(CHAIN_ROW).with_row_index("piece")
        rows = totals.filter(pl.col("source").is_in(own["source"].implode()))
        rows = rows.join(own, on=CHAIN_ROW, how="left", nulls_equal=True)
        rows = rows.with_columns(row=np.searchsorted(observed.states, rows["source"].to_numpy()))
        elsewhere = {
            group: np.bincount(part["row"], part["count"] - part["own"].fill_null(0), len(observed.states))
            for (group,), part in rows.sort("group").group_by("group", maintain_order=True)
        }
        entries = entries.join(own, on=CHAIN_ROW, nulls_equal=True, maintain_order="left")
        columns = (
            *entries["cell", "count", "piece"],
            *rows.drop_nulls("piece").sort("piece")["row", "group", "own", "count"],
        )
        return cls._make([*(column.to_numpy(writable=True) for column in columns), elsewhere])


@dataclass(frozen=True)
class Pieced:
    """A block's share of a model."""

    certain: Certain
    priors: list[Proportional]
    """One for each group."""
    pieces: Pieces

    def evidence(self, kappas: Floats) -> tuple[Floats, Floats]:
        values, errors = self.certain.evidence(kappas)
        return values + [self._corrections(kappa).sum() for kappa in kappas], errors

    def terms(self, kappa: float) -> tuple[Floats, Floats]:
        (cells, variances), pieces = self.certain.terms(kappa), self.pieces
        per_transition = (self._corrections(kappa) / pieces.own)[pieces.pieces]
        return cells + np.bincount(pieces.cells, pieces.counts * per_transition, len(cells)), variances

    def expected(self, kappa: float) -> Floats:
        observed, elsewhere = self.certain.observed, self.pieces.elsewhere.items()
        more = (
            mean_counts(observed, self.priors[group], kappa, departures) for group, departures in elsewhere
        )
        return sum(more, self.certain.expected(kappa))

    def _corrections(self, kappa: float) -> Floats:
        _, _, _, rows, groups, own, whole, _ = self.pieces
        strengths = np.array([prior.filled[rows] * prior.scale for prior in self.priors])
        strength = self.certain.observed.n + kappa * strengths[groups, np.arange(len(rows))]
        corrections: Floats = log_rising_each(strength, own) - own / whole * log_rising_each(strength, whole)
        return corrections
