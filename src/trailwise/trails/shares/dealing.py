"""The passes over a log that end with its rows in shares."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, chain, pairwise

import numpy as np
import polars as pl

from trailwise.errors import LimitError
from trailwise.tables.times import Times
from trailwise.tables.witnesses import type_witnesses
from trailwise.trails.chains import Chain
from trailwise.trails.coding import EMPTY, Index, places
from trailwise.trails.origin import ARRIVAL, ROW
from trailwise.trails.row_counts import require_countable
from trailwise.trails.shares.dealers import Dealer, Store
from trailwise.trails.shares.partitioning import Partitioning
from trailwise.trails.shares.reading import ATTRIBUTE, LATER, TICKS, Linking, Reading
from trailwise.trails.shares.survey import Survey, survey_accumulator, surveyed
from trailwise.trails.states import StateOptions
from trailwise.trails.stray_states import require_filled_sources, require_no_margins, require_no_marker

SHARE_ROWS = 1 << 21
LEAST_SHARE_ROWS = 1 << 16
SAMPLE_EVERY = 1 << 11
MOST_USER_ROWS = 50_000_000
"""Where all rows of a user must be in one share."""


@dataclass(frozen=True)
class Dealing:
    """One dealing of a log."""

    store: Store
    linking: Linking


class Dealings:
    """A log is surveyed once. It is dealt again for a further column, or to keep a busy user whole."""

    def __init__(
        self, dealer: Dealer, reading: Reading, options: StateOptions, attributes: dict[str, str]
    ) -> None:
        self.dealer, self.plain, self._options, self._attributes = dealer, reading, options, attributes
        self._columns = list(dict.fromkeys(reading.table.found.values()))
        self._dealt: dict[bool, Dealing] = {}
        # Any question about letter case is asked with the states, where it can name the line.
        self._letter_case = options.letter_case or "keep"
        self._index = None if options.given is None else Index(options.given.to_series(), self._letter_case)

    @cached_property
    def survey(self) -> Survey:
        options, table = self._options, self.plain.table
        known = None if options.needs_known_ids else self._index
        task = partial(surveyed, self.plain, known, SAMPLE_EVERY)
        survey = self.dealer.scan(self._columns, task, partial(survey_accumulator, table.mark))
        require_countable(survey.transitions, table.name)
        require_filled_sources(survey.blanks, table.name)
        require_no_margins(survey.margins, options.given, table.name)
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
        codes = places(seen["id"], ids)
        if not self.plain.cuts and self._options.given is None and not table.is_published:
            require_no_marker([codes[seen["end"].to_numpy() == end] for end in (0, 1)], ids, table.name)
        return self._options.place([codes], ids, table.excerpt(seen[ROW]).place)

    @cached_property
    def partitioning(self) -> Partitioning:
        return self._partitioning()

    def _partitioning(self) -> Partitioning:
        survey, no_states = self.survey, Index.empty()
        size = min(SHARE_ROWS, max(-(-survey.rows // self.dealer.workers), LEAST_SHARE_ROWS))
        sample = pl.concat(
            [self.reading.coded(rows, no_states) for rows in survey.sample] or [pl.DataFrame()]
        )
        return Partitioning.of(sample, SAMPLE_EVERY, survey.rows, size, self.times)

    def dealing(self, needs: Collection[str], by_user: bool) -> Dealing:
        """A dealing that has those columns."""
        cuts, partitioning = self.plain.cuts, self.partitioning
        # Transitions that are collected come in the order of a log in memory, unless that is too costly.
        by_user |= cuts is not None and ARRIVAL in needs and 5 * partitioning.busiest <= MOST_USER_ROWS
        by_user &= not partitioning.busy.is_empty()
        if by_user and partitioning.busiest > MOST_USER_ROWS:
            raise LimitError(
                f"One user of {self.plain.table.name} has about {partitioning.busiest:,} rows, and "
                f"with_user_columns takes up to {MOST_USER_ROWS:,} of each. Leave that user out of the "
                "table, or name a finer unit, such as the session, with user=."
            )
        names = {name for name in needs if name in self._attributes}
        if (old := self._dealt.get(by_user)) is None or not names.issubset(old.linking.attributes):
            names.update(self._dealt.pop(by_user).linking.attributes if old else ())
            del old
            self._dealt[by_user] = self._deal(
                partitioning.with_whole_users() if by_user else partitioning, sorted(names)
            )
        return self._dealt[by_user]

    def _deal(self, partitioning: Partitioning, names: list[str]) -> Dealing:
        reading, table, index = self.reading, self.plain.table, self._state_index()
        columns = [self._attributes[name] for name in names]
        store = self.dealer.deal(
            [*self._columns, *columns],
            lambda chunk: partitioning.dealt(reading.coded(chunk, index, columns)),
            partitioning.shares,
        )
        linking = self._linking(store, partitioning)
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
        return Dealing(store, linking)

    def _state_index(self) -> Index:
        # An index of millions of states is too large to keep for a dealing that may never come.
        index, self._index = self._index or Index(self.states.to_series(), self._letter_case), None
        return index

    def _linking(self, store: Store, partitioning: Partitioning) -> Linking:
        reading, spread = self.plain, partitioning.busy.cast(pl.String)
        linking = Linking(
            reading.table, len(self.states), self.times, self.dealer.is_ordered, spread, cuts=reading.cuts
        )
        return _with_halos(linking, store, partitioning) if partitioning.sliced else linking


def _of_records(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of totals has no say in a column's type."""
    return rows.filter(pl.col("source") != EMPTY) if "source" in rows else rows


def _with_halos(linking: Linking, store: Store, partitioning: Partitioning) -> Linking:
    """Each slice of a busy user's events gets the first event of the next, and so the transition to it."""
    slices = range(partitioning.common, partitioning.shares)
    sizes = dict(store.run(lambda share, rows: (share, len(rows)), slices))
    filled = [[share for share in each.shares if share in sizes] for each in partitioning.sliced]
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
