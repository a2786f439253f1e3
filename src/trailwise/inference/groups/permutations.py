"""Permuted labels, so that they keep what they cost and lose what they know.

A label that goes with the source state splits fewer rows of the chain than a random one, and so has the
higher evidence even if it means nothing. So labels move only among the transitions from one source. And users
have habits, so a user's transitions stay together: each user draws one lot, and in each source those with the
lowest lots get the first label. A lot follows from the user's id, so each source can be dealt by itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Indices, Words, run_ends
from trailwise.engines.splitmix import scramble
from trailwise.trails import Trails

# Groups with fixed probabilities have no column, and come out of a shuffle as they went in.
NO_LABELS = {"label": pl.lit(0)}


@dataclass(frozen=True)
class Permutations:
    """One row for each transition. A block is those of one user, from one source, with one label."""

    moves: pl.DataFrame
    labels: pl.DataFrame
    ends: Indices
    """Of the blocks, which are sorted by source and label."""
    owners: Words
    """For each block, a word for the pair of user and label that it belongs to. Each pair draws a lot."""
    is_per_user: bool
    """Whether no user's label ever changes. Where there are no users, each transition is its own."""

    @classmethod
    def of(cls, trails: Trails, columns: dict[str, pl.Expr]) -> "Permutations":
        columns, has_users = columns or NO_LABELS, trails.summary.users is not None
        rows = trails.collect(columns | {"user": pl.col("user")}) if has_users else trails.tally(columns)
        is_per_user = not has_users or rows.n_unique(["user", *columns]) == rows["user"].n_unique()
        return cls.of_rows(rows, list(columns), is_per_user)

    @classmethod
    def of_rows(cls, rows: pl.DataFrame, columns: list[str], is_per_user: bool) -> "Permutations":
        """From the transitions of some sources, in any order."""
        cell = ["source_index", "target_index"]
        has_users = "user" in rows.columns
        rows = (
            rows.with_columns(pl.col("user").cast(pl.String).hash())
            if has_users
            else rows.sort(*cell, *columns)
        )
        rows = rows[np.repeat(np.arange(len(rows)), rows["count"].to_numpy())]
        if not has_users:
            place = pl.int_range(pl.len(), dtype=pl.UInt64).over("source_index")
            rows = rows.with_columns(user=pl.col("source_index").cast(pl.UInt64) * 2**32 + place)
        labels = () if is_per_user else (pl.col(name).cast(pl.String) for name in columns)
        rows = rows.with_columns(owner=pl.struct("user", *labels).hash())
        # A block that is cut must not be cut by the number of the target.
        target = pl.struct("owner", pl.col("target_index").cast(pl.Int64)).hash()
        rows = rows.sort("source_index", *columns, "owner", target)
        ends = run_ends(rows["source_index"].to_numpy(), rows["owner"].to_numpy())
        return cls(
            rows.select(cell), rows.select(columns), ends, rows["owner"].to_numpy()[ends[:-1]], is_per_user
        )

    def tallies(self, shuffles: int, seed: int) -> Iterator[pl.DataFrame]:
        """The transitions with other labels, as `Trails.tally` would give them."""
        rng = np.random.default_rng(seed)
        for _ in range(shuffles):
            dealt = self.moves.hstack(self.labels[self.donors(rng)])
            yield dealt.group_by(dealt.columns).len("count").sort(dealt.columns)

    def donors(self, rng: np.random.Generator) -> Indices:
        """For each transition, the one whose label it gets.

        Labels that users keep throughout are swapped between whole blocks of about one size. Labels that
        change are dealt out transition by transition, which cuts at most one block for each.
        """
        starts, sizes = self.ends[:-1], np.diff(self.ends)
        strata = self.moves["source_index"].to_numpy()[starts].astype(np.int64)
        if self.is_per_user:
            strata = strata * 64 + np.ceil(np.log2(sizes)).astype(np.int64)
        lots = scramble(self.owners + rng.integers(2**64, dtype=np.uint64))
        takers = np.lexsort((lots, strata))
        firsts = np.empty(len(starts), np.int64)
        if self.is_per_user:
            firsts[takers] = starts[np.argsort(strata, kind="stable")]
            return np.repeat(firsts, sizes)
        firsts[takers] = np.cumsum(sizes[takers]) - sizes[takers]
        donors: Indices = np.repeat(firsts - starts, sizes) + np.arange(self.ends[-1])
        return donors
