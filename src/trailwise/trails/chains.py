"""Events in order, from which the columns of their transitions are made on demand."""

from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Flags
from trailwise.engines.threads import weighted_blocks
from trailwise.tables.times import Times
from trailwise.trails.origin import EVENT, ROW, SOURCE, TARGET, TRAIL, USER, Block

BLOCK_EVENTS = 1 << 19


@dataclass(frozen=True)
class Chain:
    """Events by group and then by time. Group g runs from `ends[g]` to `ends[g + 1]`."""

    ends: NDArray[np.int64]
    rows: Codes
    """Each event's place in the input."""
    states: Codes
    linked: NDArray[np.bool_]
    """Whether an event and the next make a transition."""
    group_user: Codes
    group_name: pl.Series | None
    group_row: Codes | None
    times: Times | None
    group_count: NDArray[np.int64] | None = field(default=None, kw_only=True)
    """How many equal groups each stands for, if not just for itself."""

    def total(self, flags: Flags) -> int:
        """How many events the flagged ones stand for."""
        if self.group_count is None:
            return int(np.count_nonzero(flags))
        return int(self.group_count @ np.diff(np.searchsorted(np.flatnonzero(flags), self.ends)))

    def blocks(self) -> tuple[Block, list[Block]]:
        """All transitions as one block, and as many."""
        groups = len(self.group_user)
        firsts = [first for first, _ in weighted_blocks(self.ends, BLOCK_EVENTS)]
        cuts = sorted({0, groups, *np.searchsorted(self.group_user, self.group_user[firsts]).tolist()})
        blocks, total = [], 0
        for first, last in pairwise(cuts):
            size = int(np.count_nonzero(self.linked[self.ends[first] : self.ends[last]]))
            blocks.append(Block(size, partial(self._column, first, last)))
            total += size
        whole = Block(total, partial(self._column, 0, groups))
        return whole, blocks or [whole]

    def users_and_trails(self) -> tuple[int, int]:
        """How many have a transition."""
        firsts = np.flatnonzero(self.linked[1:] > self.linked[:-1]) + 1
        firsts = np.append(np.flatnonzero(self.linked[:1]), firsts)
        users = self.group_user[np.diff(np.searchsorted(firsts, self.ends)) > 0]
        return int(np.count_nonzero(np.diff(users, prepend=-1))), len(firsts)

    def _column(self, first: int, last: int, name: str) -> pl.Series:
        span = slice(self.ends[first], self.ends[last])
        linked, rows = self.linked[span], self.rows[span]

        def of_source(values: NDArray[Any]) -> pl.Series:
            return pl.Series(values).filter(pl.Series(linked[: len(values)]))

        def of_group(values: NDArray[Any]) -> pl.Series:
            return of_source(np.repeat(values, np.diff(self.ends[first : last + 1])))

        if name in (SOURCE, TARGET):
            return of_source(self.states[span][int(name == TARGET) :])
        if name == USER:
            return of_group(self.group_user[first:last])
        if name == ROW and self.group_row is not None:
            return of_group(self.group_row[first:last])
        if name == "count" and self.group_count is not None:
            return of_group(self.group_count[first:last])
        if name in (ROW, EVENT):
            return of_source(rows)
        if name == TRAIL:
            opens = linked.copy()
            opens[1:] &= ~linked[:-1]
            return of_source(opens).cum_sum()
        if name == "trail" and self.group_name is not None:
            return self.group_name.gather(of_group(np.arange(first, last, dtype=np.int32)))
        if name == "trail":
            running, user = self._column(first, last, TRAIL).cast(pl.Int64), self._column(first, last, USER)
            return running - (running * user.ne_missing(user.shift())).cum_max() + 1
        assert self.times is not None
        if name == "time":
            return self.times.at(rows[linked])
        return of_source(np.diff(self.times.ticks[rows]) / self.times.per_second)
