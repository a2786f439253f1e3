"""Who is to walk: each simulated trail's user, start, length and attributes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Indices, runs
from trailwise.errors import LimitError
from trailwise.inference.memory.histories import Histories
from trailwise.trails import Trails

MOST_TRANSITIONS = 100_000_000
_USERS, _STEPS = 1_000, 10
_MADE_ANEW = {"user", "trail", "step", "source", "target", "previous", "count", "time", "duration"}


@dataclass(frozen=True)
class TrailPlans:
    """One entry for each trail."""

    owners: Indices
    starts: Indices
    lengths: Indices
    attributes: list[pl.Series]

    @classmethod
    def of(cls, n: int, users: int | None, steps: int | None, rng: np.random.Generator) -> "TrailPlans":
        """One trail for each user, from any of n states."""
        users, steps = users or _USERS, steps or _STEPS
        require_few(users * steps)
        return cls(np.arange(users), rng.integers(n, size=users), np.full(users, steps), [])

    @classmethod
    def like(
        cls, trails: Trails, users: int | None, steps: int | None, rng: np.random.Generator
    ) -> "TrailPlans":
        """Another number of users copies some of these at random."""
        require_few(trails.summary.transitions)
        histories = Histories.of(trails, with_users=True)
        firsts = np.flatnonzero(histories.opens)
        lengths = (
            np.diff(firsts, append=len(histories.opens)) if steps is None else np.full(len(firsts), steps)
        )
        # A row of a table of transitions stands for `count` trails of one step.
        copies = histories.counts[firsts].astype(np.int64)
        firsts, lengths = np.repeat(firsts, copies), np.repeat(lengths, copies)
        owners = np.arange(len(firsts)) if histories.users is None else histories.users[firsts]
        if users is not None:
            order, sizes = np.argsort(owners, kind="stable"), np.bincount(owners)
            chosen = np.resize(rng.permutation(len(sizes)), users)
            require_few(int(np.bincount(owners, lengths)[chosen].sum()))
            taken = order[runs((np.cumsum(sizes) - sizes)[chosen], sizes[chosen])]
            owners, firsts, lengths = (
                np.repeat(np.arange(users), sizes[chosen]),
                firsts[taken],
                lengths[taken],
            )
        require_few(int(lengths.sum()))
        starts = np.full(len(firsts), histories.n - 2) if trails.has_ends else histories.sources[firsts]
        attributes = [column.gather(firsts) for column in _steady(trails, pl.Series(histories.opens))]
        return cls(owners.astype(np.int64), starts.astype(np.int64), lengths, attributes)


def _steady(trails: Trails, opens: pl.Series) -> list[pl.Series]:
    """The attributes that stay the same all along each trail, and do not tell where it goes."""
    names = [name for name in trails.columns if name not in _MADE_ANEW and not trails.foresight(pl.col(name))]
    if not names:
        return []
    rows = trails.collect({f"_{name}": pl.col(name) for name in names})
    columns = (rows[f"_{name}"].alias(name) for name in names)
    return [each for each in columns if (each.eq_missing(each.shift()) | opens).all()]


def require_few(transitions: int) -> None:
    if transitions > MOST_TRANSITIONS:
        raise LimitError(
            f"That would be {transitions:,} transitions, and simulate makes up to {MOST_TRANSITIONS:,}. "
            "Ask for fewer users or steps."
        )
