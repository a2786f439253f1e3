"""Dealing the users into folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError
from trailwise.inference.dirichlet.cells import Observed
from trailwise.trails import Trails
from trailwise.trails.coding import lots


@dataclass(frozen=True)
class Folds:
    """The transitions by unit, with some label columns. Unit u is in fold u % folds.

    A unit is a user, numbered by lot. Without users, the transitions are dealt at random to two units a fold.
    """

    trails: Trails
    observed: Observed
    rows: pl.DataFrame
    units: Indices
    users: pl.Series | None
    """Their ids, in the order of the units."""
    folds: int

    @classmethod
    def of(cls, trails: Trails, labels: Mapping[str, pl.Expr], folds: int, seed: int) -> "Folds":
        observed = Observed.of(trails.counts())
        if trails.summary.users is None:
            rows, rng = trails.tally(labels), np.random.default_rng(seed)
            dealt = rng.multinomial(rows["count"].to_numpy(), np.full(2 * folds, 0.5 / folds))
            entries, units = np.nonzero(dealt)
            deal = cls(
                trails, observed, rows[entries].with_columns(count=dealt[entries, units]), units, None, folds
            )
            if len(np.unique(units)) < 2 * folds:
                raise InputError(f"There are too few transitions for {folds} folds. Pass fewer folds.")
            return deal
        rows = trails.collect({**labels, "user": pl.col("user")})
        users = rows["user"].unique(maintain_order=True)
        if len(users) < folds:
            raise InputError(
                f"Each of {folds} folds needs a user, and these trails have {len(users)}. "
                + (
                    "Pass fewer folds."
                    if len(users) > 1
                    else "Make them with user=None and trail=, to deal trails."
                )
            )
        users = users.gather(np.argsort(lots(users, seed), kind="stable"))
        units = rows["user"].cast(pl.Enum(users)).to_physical().to_numpy().astype(np.int64)
        return cls(trails, observed, rows.drop("user"), units, users, folds)

    @cached_property
    def cells(self) -> Indices:
        return self.observed.place_of(
            self.rows["source_index"].to_numpy(), self.rows["target_index"].to_numpy()
        )

    @cached_property
    def counts(self) -> Floats:
        return self.rows["count"].to_numpy().astype(np.float64)

    def part(self, units: Indices) -> "Part":
        is_in = np.zeros(int(self.units.max()) + 1, np.bool_)
        is_in[units] = True
        return Part(self, units, np.flatnonzero(is_in[self.units]))

    def split(self, fold: int) -> tuple["Part", "Part"]:
        """Those to learn from, and those to predict."""
        units = np.arange(int(self.units.max()) + 1)
        return self.part(units[units % self.folds != fold]), self.part(units[units % self.folds == fold])


@dataclass(frozen=True)
class Part:
    """Some units, and their places among the deal's rows."""

    deal: Folds
    units: Indices
    entries: Indices

    @cached_property
    def cell_counts(self) -> Floats:
        """For each cell that was observed in any fold."""
        deal = self.deal
        size = len(deal.observed.counts)
        return np.bincount(deal.cells[self.entries], deal.counts[self.entries], size).astype(np.float64)

    @cached_property
    def observed(self) -> Observed:
        return self.deal.observed.recounted(self.cell_counts)

    @cached_property
    def trails(self) -> Trails:
        """Only a belief that learns from trails needs them."""
        whole, seen = self.deal.trails, self.observed
        if self.deal.users is not None:
            return whole.filter(pl.col("user").is_in(self.deal.users.gather(self.units).implode()))
        counts = sparse.csr_array((seen.counts, (seen.sources, seen.targets)), shape=(seen.n, seen.n))
        return Trails.from_matrix(
            counts,
            states=whole.states,
            letter_case=whole.letter_case,
            self_transitions=whole.self_transitions,
        )

    @cached_property
    def halves(self) -> tuple["Part", "Part"]:
        if len(self.units) < 2:
            raise InputError("It learns from the trails, so each fold must leave two users. Pass more folds.")
        return self.deal.part(self.units[::2]), self.deal.part(self.units[1::2])
