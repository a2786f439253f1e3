"""A log in shares, and when a log is dealt at all."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from trailwise.errors import LimitError
from trailwise.tables.times import Clock, Times
from trailwise.tables.witnesses import type_witnesses
from trailwise.trails.chains import Chain
from trailwise.trails.coding import EMPTY, MOST_ROWS, Index, places
from trailwise.trails.linking import Cuts, require_tie_choice
from trailwise.trails.logs import refuse_likely_counts, repeats_a_pair, require_countable
from trailwise.trails.origin import ARRIVAL, ROW, Observation, Origin
from trailwise.trails.shares.dealers import Dealer, DiskDealer, Store
from trailwise.trails.shares.reading import ATTRIBUTE, LATER, TICKS, Linking, Reading
from trailwise.trails.shares.seating import Seating
from trailwise.trails.shares.spark_dealer import SparkDealer, SparkStore
from trailwise.trails.shares.survey import Survey, survey_pile, surveyed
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
SHARE_ROWS = 1 << 21
LEAST_SHARE_ROWS = 1 << 16
SAMPLE_EVERY = 1 << 11
MOST_USER_ROWS = 50_000_000
"""Where all rows of a user must be in one share."""
_BYTES_TO_A_HELD_ROW = 80


def dealt_log(
    origin: Origin,
    frame: "DataFrame | None",
    spark: "SparkSession | None",
    states: StateOptions,
    clock: Clock,
    cuts: Cuts | None,
    may_be_flows: bool,
) -> "Dealt | None":
    """The shares of a log, unless it is best held in memory."""
    table, dealer = origin.table, None
    assert table is not None
    if spark is not None:
        dealer = SparkDealer(spark, table, frame)
    elif table.is_held or (
        table.size() <= HELD_ROWS and (origin.states is None or len(origin.states) <= HELD_STATES)
    ):
        return None
    chosen: Dealer = dealer or DiskDealer(table)
    others = [name for name in table.columns if name not in origin.roles] if may_be_flows else []
    return Dealt(_Log(chosen, Reading(chosen.table, clock, cuts, others), states, origin.attributes), spark)


@dataclass(frozen=True)
class _Dealing:
    """One dealing of a log."""

    store: Store
    linking: Linking


class _Log:
    """A log is surveyed once. It is dealt again for a further column, or to keep a busy user whole."""

    def __init__(
        self, dealer: Dealer, reading: Reading, options: StateOptions, attributes: dict[str, str]
    ) -> None:
        self.dealer, self.plain, self._options, self._attributes = dealer, reading, options, attributes
        self._columns = list(dict.fromkeys(reading.table.found.values()))
        self._dealt: dict[bool, _Dealing] = {}
        self._index = None if options.given is None else Index(options.given.to_series())

    @cached_property
    def survey(self) -> Survey:
        options, table = self._options, self.plain.table
        known = None if options.needs_known_ids else self._index
        task = partial(surveyed, self.plain, known, SAMPLE_EVERY)
        survey = self.dealer.scan(
            [*self._columns, *self.plain.others], task, partial(survey_pile, table.mark)
        )
        require_countable(survey.transitions, table.name)
        return survey

    @cached_property
    def reading(self) -> Reading:
        return replace(self.plain, witnesses=self.survey.witnesses, text_ids=frozenset(self.survey.text_ids))

    @cached_property
    def times(self) -> Times | None:
        if not (column := self.plain.table.found.get("time")):
            return None
        return self.reading.times(pl.DataFrame(schema={column: pl.Null, ROW: pl.Int64}))

    @cached_property
    def states(self) -> pl.DataFrame:
        self.times  # noqa: B018 - As in memory, a fault of the times is named first.
        seen, table = self.survey.seen.sort(ROW, "end"), self.plain.table
        ids = seen.sort("end", maintain_order=True)["id"].unique(maintain_order=True)
        return self._options.place([places(seen["id"], ids)], ids, table.excerpt(seen[ROW]).place)

    @cached_property
    def seating(self) -> Seating:
        survey, no_states = self.survey, Index(pl.Series(dtype=pl.String))
        size = min(SHARE_ROWS, max(-(-survey.rows // self.dealer.workers), LEAST_SHARE_ROWS))
        sample = pl.concat(
            [self.reading.coded(rows, no_states) for rows in survey.sample] or [pl.DataFrame()]
        )
        seating = Seating.of(sample, SAMPLE_EVERY, survey.rows, size, self.times)
        # To see whether any pair of states comes twice, equal pairs must meet.
        return Seating(seating.common, ["source", "target"]) if self._may_have_counts else seating

    @property
    def _may_have_counts(self) -> bool:
        return bool(self.plain.others) and not self.survey.repeats and self.survey.rows > 1

    def dealing(self, needs: Collection[str], by_user: bool) -> _Dealing:
        """A dealing that has those columns."""
        cuts, seating = self.plain.cuts, self.seating
        # Transitions that are collected come in the order of a log in memory, unless that is too costly.
        by_user |= cuts is not None and ARRIVAL in needs and 5 * seating.busiest <= MOST_USER_ROWS
        by_user &= not seating.busy.is_empty()
        if by_user and seating.busiest > MOST_USER_ROWS:
            raise LimitError(
                f"One user of {self.plain.table.name} has about {seating.busiest:,} rows, and "
                f"with_user_columns takes up to {MOST_USER_ROWS:,} of each. Leave that user out of the "
                "table, or name a finer unit, such as the session, with user=."
            )
        names = {name for name in needs if name in self._attributes}
        if (old := self._dealt.get(by_user)) is None or not names.issubset(old.linking.attributes):
            names.update(self._dealt.pop(by_user).linking.attributes if old else ())
            del old
            self._dealt[by_user] = self._deal(
                seating.with_whole_users() if by_user else seating, sorted(names)
            )
        return self._dealt[by_user]

    def _deal(self, seating: Seating, names: list[str]) -> _Dealing:
        reading, table = self.reading, self.plain.table
        # An index of millions of states is too large to keep for a dealing that may never come.
        index, self._index = self._index or Index(self.states.to_series()), None
        columns = [self._attributes[name] for name in names]
        store = self.dealer.deal(
            [*self._columns, *columns],
            lambda chunk: seating.dealt(reading.coded(chunk, index, columns)),
            seating.shares,
        )
        if self._may_have_counts and not any(store.run(_repeats_a_pair)):
            head = self.survey.head[0]
            refuse_likely_counts(table, head.drop(ROW), head[ROW].to_numpy())
        spread = seating.busy.cast(pl.String)
        linking = Linking(table, reading.cuts, len(self.states), self.times, self.dealer.is_ordered, spread)
        if seating.sliced:
            linking = _with_halos(linking, store, seating)
        if names:
            stored = [ATTRIBUTE + column for column in columns]
            shares = store.run(
                lambda _, rows: [type_witnesses(_of_records(rows)[name], table) for name in stored]
            )
            witnesses = (
                pl.concat([values.to_frame() for values in each], how="vertical_relaxed").to_series()
                for each in zip(*shares, strict=True)
            )
            found = {
                name: type_witnesses(values, table) for name, values in zip(names, witnesses, strict=False)
            }
            linking = replace(linking, attributes=found)
        return _Dealing(store, linking)


def _of_records(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of totals has no say in a column's type."""
    return rows.filter(pl.col("source") != EMPTY) if "source" in rows else rows


def _repeats_a_pair(_: int, rows: pl.DataFrame) -> bool:
    pairs = rows.filter(pl.col("source") >= 0, pl.col("target") >= 0)
    return repeats_a_pair(pairs["source"].to_numpy(), pairs["target"].to_numpy())


def _with_halos(linking: Linking, store: Store, seating: Seating) -> Linking:
    """Each slice of a busy user's events gets the first event of the next, and so the transition to it."""
    slices = range(seating.common, seating.shares)
    sizes = dict(store.run(lambda share, rows: (share, len(rows)), slices))
    filled = [[share for share in each.shares if share in sizes] for each in seating.sliced]
    earlier = (
        zip(each, accumulate((sizes[share] for share in each), initial=0), strict=False) for each in filled
    )
    linking = replace(linking, earlier=dict(chain.from_iterable(earlier)))

    def first_event(share: int, rows: pl.DataFrame) -> tuple[int, pl.DataFrame]:
        events = linking.observed(share, rows)[0].chain
        assert isinstance(events, Chain)
        at = int(events.rows[0])
        first = rows[np.array([at])].with_columns(pl.col(pl.String) + "")
        if events.times and LATER in first:
            first = first.with_columns(
                pl.Series(TICKS, events.times.ticks[at : at + 1]), first[LATER].clear(1)
            )
        return share, first

    firsts = dict(store.run(first_event, slices))
    return replace(
        linking, halos={share: firsts[following] for each in filled for share, following in pairwise(each)}
    )


@dataclass(frozen=True, eq=False)
class Dealt:
    """Runs work on each share of a log. A share is an `Observation` with one block."""

    _log: _Log
    spark: "SparkSession | None"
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
        return Dealt(self._log, self.spark, cache(finish), extended)

    def run(
        self, needs: Collection[str], work: Callable[[Observation], Result], *, by_user: bool = False
    ) -> list[Result]:
        """`work` for each share, which has the attributes among `needs`. Slices come in the order of time."""
        store, task = self._task(needs, work, by_user)
        return store.run(task)

    def run_slices(self, work: Callable[[Observation], Result]) -> list[Result]:
        """As `run`, for the slices of busy users' events alone."""
        if not (seating := self._log.seating).sliced:
            return []
        store, task = self._task((), work, by_user=False)
        return store.run(task, range(seating.common, seating.shares))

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
        return f"and {self.rows:,} rows do not fit in this machine's memory" if self.rows > _room() else ""

    def require_room(self, transitions: Callable[[], int]) -> None:
        """Refuse to bring so many transitions into this process."""
        if self.spark:
            require_collectable(transitions(), "transitions")
        elif self.rows > _room() and (size := transitions()) > _room():
            raise LimitError(
                f"This needs each of {size:,} transitions in memory, and this machine has room for about "
                f"{_room():,}. Use trails.sample(1_000_000) or a filter. compare, funnel, counts and tally "
                "take all of them."
            )


def _room() -> int:
    """How many rows fit in this machine's memory, with what is worked out of them."""
    if not hasattr(os, "sysconf"):
        return MOST_ROWS
    return min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _BYTES_TO_A_HELD_ROW, MOST_ROWS)
