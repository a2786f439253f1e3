"""A log in shares, and when a log is dealt at all."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from trailwise.errors import InputError, LimitError
from trailwise.tables import Table
from trailwise.tables.room import room
from trailwise.tables.times import Clock
from trailwise.trails.linking import Cuts, require_tie_choice
from trailwise.trails.origin import Observation, Origin
from trailwise.trails.shares.dealers import Dealer, DiskDealer, Store
from trailwise.trails.shares.dealing import Dealings
from trailwise.trails.shares.reading import Reading
from trailwise.trails.shares.spark_dealer import SparkDealer, SparkStore
from trailwise.trails.shares.spark_frames import doubt_of_times
from trailwise.trails.spark_results import require_collectable
from trailwise.trails.states import StateOptions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import StructType

Result = TypeVar("Result")
Finish = Callable[[Observation], Observation]

HELD_ROWS = 50_000_000
"""A log of up to so many rows is faster in memory, where it takes about 1 GB."""
HELD_STATES = 5_000_000
"""With more states than these, it is the ids of a log that would fill the memory."""


def is_best_held(table: Table, weight: int = 1) -> bool:
    """Whether a log is small enough not to be dealt. Each row takes the memory of `weight` events."""
    return table.is_held or weight * table.size() <= min(HELD_ROWS, room() // 2)


def dealt_log(
    origin: Origin,
    frame: "DataFrame | None",
    spark: "SparkSession | None",
    states: StateOptions,
    clock: Clock,
    cuts: Cuts | None,
) -> "Dealt | None":
    """The shares of a log, unless it is best held in memory."""
    table, has_many_states = origin.table, origin.states is not None and len(origin.states) > HELD_STATES
    assert table is not None
    if spark is None and is_best_held(table) and (table.is_held or not has_many_states):
        return None
    dealer: Dealer = DiskDealer(table) if spark is None else SparkDealer(spark, table, frame)
    log = Dealings(dealer, Reading(dealer.table, clock, cuts), states, origin.attributes)
    doubt = doubt_of_times(frame, table) if frame is not None and clock.zone == "UTC" else ""
    return Dealt(log, spark, doubt)


@dataclass(frozen=True, eq=False)
class Dealt:
    """Runs work on each share of a log. A share is an `Observation` with one block."""

    _log: Dealings
    spark: "SparkSession | None"
    _doubt_of_times: str = ""
    """Why the times serve for order and gaps alone, if so."""
    _finish: Callable[[], Finish | None] = lambda: None
    _extended: Callable[[pl.DataFrame], pl.DataFrame] = lambda states: states

    @cached_property
    def states(self) -> pl.DataFrame:
        return self._extended(self._log.states)

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that are in no share."""
        return dict(self._log.survey.left_out)

    @property
    def rows(self) -> int:
        return self._log.survey.rows + sum(self.left_out.values())

    @property
    def is_timed(self) -> bool:
        return "time" in self._log.plain.table.found

    @property
    def max_gap(self) -> float | None:
        return cuts.max_gap if (cuts := self._log.plain.cuts) else None

    def then(self, finish: Callable[[], Finish], extended: Callable[[pl.DataFrame], pl.DataFrame]) -> "Dealt":
        """The same shares, each changed by what `finish` makes when it is due, and with further states."""
        return replace(self, _finish=cache(finish), _extended=extended)

    def run(
        self, needs: Collection[str], work: Callable[[Observation], Result], *, by_user: bool = False
    ) -> list[Result]:
        """`work` for each share, which has the attributes among `needs`. Slices come in the order of time."""
        store, task = self._task(needs, work, by_user)
        return store.run(task)

    def has_shares_of(self, other: "Dealt") -> bool:
        """Whether the two differ at most in their ends."""
        return self._log is other._log

    def run_beside(
        self,
        other: "Dealt",
        needs: Collection[str],
        work: Callable[[Observation, Observation], Result],
        *,
        by_user: bool,
    ) -> list[Result]:
        """As `run`, with each share as both have it."""
        (store, mine), (_, theirs) = (
            each._task(needs, lambda share: share, by_user) for each in (self, other)
        )
        return store.run(lambda number, rows: work(mine(number, rows), theirs(number, rows)))

    def run_slices(self, work: Callable[[Observation], Result]) -> list[Result]:
        """As `run`, for the slices of busy users' events alone."""
        if not (partitioning := self._log.partitioning).sliced:
            return []
        store, task = self._task((), work, by_user=False)
        return store.run(task, range(partitioning.common, partitioning.shares))

    def stream(
        self,
        needs: Collection[str],
        work: Callable[[Observation], pl.DataFrame],
        schema: "StructType | str",
        *,
        by_user: bool,
    ) -> "DataFrame":
        """As `run`, for frames that stay on Spark's executors."""
        store, task = self._task(needs, work, by_user)
        assert isinstance(store, SparkStore)
        return store.stream(task, schema)

    def _task(
        self, needs: Collection[str], work: Callable[[Observation], Any], by_user: bool
    ) -> tuple[Store, Callable[[int, pl.DataFrame], Any]]:
        if self._doubt_of_times and "time" in needs:
            raise InputError(self._doubt_of_times)
        finish, dealing = self._finish(), self._log.dealing(needs, by_user)
        linking = replace(dealing.linking, finish=finish)
        return dealing.store, lambda number, rows: work(linking.share(number, rows))

    def checked_ties(self, shares: list[tuple[int, int] | None]) -> tuple[int, int] | None:
        """The sum of the shares' ties, unless they are too many to pass over."""
        reading = self._log.plain
        if not reading.cuts or not self.is_timed:
            return None
        tied, moves = (sum(each[at] for each in shares if each) for at in (0, 1))
        require_tie_choice(reading.table.name, reading.cuts, tied, moves)
        return tied, moves

    def why_not_held(self) -> str:
        """What keeps all of the log from being read into memory after all, if anything."""
        if self.spark:
            return "which no executor of Spark has"
        return f"and {self.rows:,} rows do not fit in this machine's memory" if self.rows > room() else ""

    def require_room(self, transitions: Callable[[], int]) -> None:
        """Refuse to bring so many transitions into this process."""
        if self.spark:
            require_collectable(transitions(), "transitions")
        elif self.rows > room() and (size := transitions()) > room():
            raise LimitError(
                f"This needs each of {size:,} transitions in memory, and this machine has room for about "
                f"{room():,}. Use trails.sample(1_000_000) or a filter. compare, funnel, counts and tally "
                "take all of them."
            )
