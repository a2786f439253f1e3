"""Which share each row goes to: by its user, unless that user is too busy for one share."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trailwise.arrays import Integers
from trailwise.tables.times import Times
from trailwise.trails.origin import ROW
from trailwise.trails.shares.reading import TICKS

_CLOCK_CHANGE_SECONDS = 3 * 3600


@dataclass(frozen=True)
class Sliced:
    """The events of one user or trail, cut by time. They fill the shares from `first` on."""

    key: dict[str, object]
    first: int
    cuts: Integers

    @property
    def shares(self) -> range:
        return range(self.first, self.first + len(self.cuts) + 1)


@dataclass(frozen=True)
class Partitioning:
    """Rows go to one of `common` shares by the hash of `by`. Those of `busy` users go by that of `finer`."""

    common: int
    by: list[str]
    finer: list[str] = field(default_factory=list)
    busy: pl.Series = field(default_factory=pl.Series)
    sliced: list[Sliced] = field(default_factory=list)
    busiest: int = 0
    """About how many rows the busiest user has."""

    @classmethod
    def of(
        cls, sample: pl.DataFrame, every: int, rows: int, size: int, times: Times | None
    ) -> "Partitioning":
        """For shares of about `size` rows, from a sample of one in `every` of a log's dealt rows."""
        common, owners = max(-(-rows // size), 1), [name for name in ("user", "trail") if name in sample]
        if not owners:
            return cls(common, [])
        is_busy, are_events = pl.len() * every > size, "state" in sample
        users = sample.group_by(owners[0]).len().filter(pl.col("len") * every > size).sort(owners[0])
        sliced: list[Sliced] = []
        busy = sample.filter(is_busy.over(owners)).sort(owners) if are_events else sample.clear()
        for key, events in busy.group_by(owners, maintain_order=True):
            moments, step = _moments(events), max(size // every, 1)
            cuts = _off_clock_changes(np.unique(np.sort(moments)[step::step]), times)
            first = sliced[-1].shares.stop if sliced else common
            sliced.append(Sliced(dict(zip(owners, key, strict=True)), first, cuts))
        busiest = int(users["len"].to_numpy().max(initial=0)) * every
        return cls(common, owners[:1], owners if are_events else [ROW], users[owners[0]], sliced, busiest)

    @property
    def shares(self) -> int:
        return self.sliced[-1].shares.stop if self.sliced else self.common

    def with_whole_users(self) -> "Partitioning":
        return Partitioning(self.common, self.by, busiest=self.busiest)

    def dealt(self, rows: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
        """The rows of a chunk, by share."""
        if rows.is_empty():
            return
        if not self.by:
            # Any rows will do as a share, and runs of them cost least.
            size = max(len(rows) // self.common, min(len(rows) // 8, 1 << 14), 1)
            yield from ((run[ROW].head(1).hash()[0] % self.common, run) for run in rows.iter_slices(size))
            return
        shares = self._hashed(rows, self.by)
        if len(self.busy):
            is_busy = rows[self.by[0]].is_in(self.busy.implode())
            theirs = rows.filter(is_busy)
            own, moments = self._hashed(theirs, self.finer), _moments(theirs)
            for each in self.sliced:
                at = np.logical_and.reduce(
                    [(theirs[name] == key).to_numpy() for name, key in each.key.items()]
                )
                own[at] = each.first + np.searchsorted(each.cuts, moments[at], side="right")
            shares[is_busy.to_numpy()] = own
        # NumPy sorts the smallest whole numbers by counting them.
        order = shares.astype(np.min_scalar_type(self.shares)).argsort(kind="stable")
        rows, start = rows.rechunk()[order], 0
        for share, size in enumerate(np.bincount(shares).tolist()):
            if size:
                yield share, rows.slice(start, size)
            start += size

    def _hashed(self, rows: pl.DataFrame, columns: list[str]) -> Integers:
        hashes = rows[columns[0]].hash() if len(columns) == 1 else rows.select(columns).hash_rows()
        shares: Integers = (
            (hashes.to_numpy() >> np.uint64(32)) * np.uint64(self.common) >> np.uint64(32)
        ).view(np.int64)
        return shares


def _moments(rows: pl.DataFrame) -> Integers:
    return rows[TICKS if TICKS in rows else ROW].to_numpy()


def _off_clock_changes(cuts: Integers, times: Times | None) -> Integers:
    """The events of an hour that repeats are put in order together."""
    if times is None or times.zone in (None, "UTC"):
        return cuts
    reach = _CLOCK_CHANGE_SECONDS * times.per_second
    before, after = (
        Times(cuts + by, times.per_second, times.zone).at(np.arange(len(cuts))) for by in (-reach, reach)
    )
    return np.extract((before.dt.dst_offset() == after.dt.dst_offset()).to_numpy(), cuts)
