"""From a chunk of a log to the rows that are dealt, and from a share of those to its transitions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.errors import InputError
from trailwise.tables import Table
from trailwise.tables.ids import id_text, user_text
from trailwise.tables.times import NO_TIME, Clock, Times
from trailwise.tables.values import without_placeholders
from trailwise.tables.witnesses import witnessed_times, witnessed_values
from trailwise.trails.chains import Chain
from trailwise.trails.coding import EMPTY, Index, coded, places
from trailwise.trails.linking import Cuts, Events, link
from trailwise.trails.logs import Log, groups, observed_rows, skipped_rows
from trailwise.trails.origin import ARRIVAL, EVENT, ROW, SLICE, SPREAD, USER, Block, Observation, Seams
from trailwise.trails.row_counts import whole_counts
from trailwise.trails.states import UNKNOWN

# A dealt row has its ids, states and count under their keywords, and these.
TICKS = "ticks"
LATER = "later"
"""For a time in an hour that a clock change repeats, the later instant."""
ATTRIBUTE = "attribute "

_NEEDS_ORDER = (
    "only the order of the rows says which came first, and a Spark DataFrame has none after a join, a "
    "grouping or distinct. Sort it by a column that tells, as in frame.orderBy('event_id')"
)


@dataclass(frozen=True)
class Reading:
    """How a log's chunks are read. Without `cuts`, its rows are transitions."""

    table: Table
    clock: Clock
    cuts: Cuts | None
    witnesses: Sequence[pl.DataFrame] = ()
    text_ids: frozenset[str] = frozenset()

    @property
    def ends(self) -> tuple[str, ...]:
        """The keywords of the columns of states."""
        return ("state",) if self.cuts else ("source", "target")

    @property
    def owners(self) -> list[str]:
        """The keywords of the other ids."""
        return [keyword for keyword in ("user", "trail") if keyword in self.table.found]

    def ids(self, chunk: pl.DataFrame, keyword: str) -> pl.Series:
        """A column of ids, null where one is empty. Whole numbers are not spelled out without need."""
        values = chunk[self.table.found[keyword]]
        if values.dtype.is_integer() and keyword not in self.text_ids:
            return values
        return user_text(values) if keyword in self.owners else id_text(values)

    def records(self, chunk: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int], NDArray[np.int64] | None]:
        """The rows that have a user and a time, with tidy ids, what the others cost, and the counts."""
        found, weights = self.table.found, None
        chunk = chunk.with_columns(**{found[keyword]: self.ids(chunk, keyword) for keyword in self.owners})
        if "count" in found:
            weights = self.table.numbers(chunk[found["count"]], chunk[ROW], "count", whole=True)

        @cache
        def empty(keyword: str) -> NDArray[np.bool_]:
            values = weights if keyword == "count" and weights is not None else self._cells(chunk, keyword)
            return values.is_null().to_numpy() if values.null_count() else np.zeros(len(values), np.bool_)

        def lacks(keyword: str, rows: Any = slice(None)) -> Any:
            return empty(keyword)[rows] if isinstance(rows, slice) or len(rows) else np.zeros(0, np.bool_)

        skipped, left_out = skipped_rows(list(found), lacks, weights)
        kept = np.ones(len(chunk), np.bool_)
        kept[skipped] = False
        counts = None
        if weights is not None:
            unused = ~kept | empty("source") | empty("target")
            counts = whole_counts(self.table.excerpt(chunk[ROW]), weights, unused)[kept]
        return chunk.filter(kept) if len(skipped) else chunk, left_out, counts

    def _cells(self, chunk: pl.DataFrame, keyword: str) -> pl.Series:
        """A column of `records`, null where it is empty."""
        values = chunk[self.table.found[keyword]]
        if keyword != "time":
            return values if keyword in self.owners else self.ids(chunk, keyword)
        if f"\0{TICKS}" in chunk:
            return chunk[f"\0{TICKS}"].set(chunk[f"\0{TICKS}"] == NO_TIME, None)
        if values.dtype == pl.String:
            # What starts with a digit is not empty, and needs no trimming to show it.
            return (
                values if values.is_between(pl.lit("0"), pl.lit(":")).all() else without_placeholders(values)
            )
        return values.fill_nan(None) if values.dtype.is_float() else values

    def times(self, chunk: pl.DataFrame) -> Times:
        """The times of a chunk, read as those of the whole log are."""
        return witnessed_times(
            self.table, self.clock, self.witnesses, chunk.select(self.table.found["time"], ROW)
        )

    def coded(self, chunk: pl.DataFrame, states: Index, attributes: Sequence[str] = ()) -> pl.DataFrame:
        """A chunk's records, as they are dealt."""
        if "time" in self.table.found:
            times = self.times(chunk)
            later = pl.Series(dtype=pl.Int64).clear(len(chunk))
            if times.repeated:
                later = later.scatter(list(times.repeated), list(times.repeated.values()))
            chunk = chunk.with_columns(pl.Series(f"\0{TICKS}", times.ticks), later.alias(f"\0{LATER}"))
        rows, _, counts = self.records(chunk)
        made = {ROW: rows[ROW]} | {ATTRIBUTE + name: rows[name] for name in attributes}
        for keyword in self.owners:
            ids = rows[self.table.found[keyword]]
            made[keyword] = ids.cast(pl.String if keyword in self.text_ids else pl.Int64)
        if self.cuts and not self.owners:
            made["user"] = pl.zeros(len(rows), pl.Int64, eager=True)
        if "time" in self.table.found:
            made[TICKS] = rows[f"\0{TICKS}"]
            if self.clock.zone != "UTC":
                made[LATER] = rows[f"\0{LATER}"]
        if counts is not None:
            made["count"] = pl.Series(counts)
        return pl.DataFrame(made | self._places(rows, states))

    def _places(self, rows: pl.DataFrame, states: Index) -> dict[str, pl.Series]:
        ends = [state_codes(rows[self.table.found[end]], states) for end in self.ends]
        ends[0][ends[-1] == EMPTY] = EMPTY
        ends[-1][ends[0] == EMPTY] = EMPTY
        return {end: pl.Series(codes) for end, codes in zip(self.ends, ends, strict=True)}


def state_codes(values: pl.Series, states: Index, owner: str = "The table") -> Codes:
    """The place of each stored id among the states, or `EMPTY`, or `UNKNOWN`."""

    def placed(ids: pl.Series) -> Codes:
        codes = states.match(ids, owner)
        codes[(codes == EMPTY) & ids.is_not_null().to_numpy()] = UNKNOWN
        return codes

    if values.head(1 << 16).n_unique() > 1 << 15:
        # The states' ids are tidy, so only text that is not among them can need tidying.
        codes = states.find(values if values.dtype == pl.String else id_text(values))
        missed = np.flatnonzero(codes == EMPTY)
        codes[missed] = placed(id_text(values.gather(missed)))
        return codes
    codes, ids = coded(values)
    return np.append(placed(ids), np.int32(EMPTY))[codes]


@dataclass(frozen=True)
class Linking:
    """How a share becomes transitions."""

    table: Table
    cuts: Cuts | None = field(kw_only=True)
    states: int
    times: Times | None
    """Without any ticks."""
    is_ordered: bool
    spread: pl.Series
    """The ids of the users who are in several shares."""
    attributes: Mapping[str, pl.Series] = field(default_factory=dict)
    """For each name, the witnesses of its column, named as that is in a share."""
    halos: Mapping[int, pl.DataFrame] = field(default_factory=dict)
    """For a slice of a busy user's events, the first event of the next."""
    earlier: Mapping[int, int] = field(default_factory=dict)
    """For each slice, how many events those before it have."""
    finish: Callable[[Observation], Observation] | None = None

    def share(self, number: int, rows: pl.DataFrame) -> Observation:
        """The transitions of a share. Its one block has every column that an origin has."""
        seams = Seams(
            self.earlier.get(number, 0) > 0, number in self.halos, number if number in self.earlier else None
        )
        if seams.after:
            rows = pl.concat([rows, self.halos[number]], how="vertical_relaxed", rechunk=True)
        observed, users = self.observed(number, rows)
        observed = replace(observed, seams=seams)
        if seams.after and (
            reason := {EMPTY: "empty state", UNKNOWN: "unknown state"}.get(rows["state"][-1])
        ):
            observed = replace(
                observed, left_out={**observed.left_out, reason: observed.left_out[reason] - 1}
            )
        observed = self.finish(observed) if self.finish else observed
        ids, size, own = observed.users, observed.whole.size, cache(observed.whole.column)

        def column(name: str) -> pl.Series:
            if (witnesses := self.attributes.get(name)) is not None:
                return witnessed_values(self.table, witnesses, rows[witnesses.name].gather(own(ROW)))
            if name == "count" and "count" not in rows:
                return pl.repeat(1, size, dtype=pl.Int64, eager=True)
            if name == SLICE:
                return pl.repeat(seams.number, size, dtype=pl.Int32, eager=True)
            if name == EVENT or (name == ARRIVAL and not self.cuts):
                return rows[ROW].gather(own(ROW))
            if ids is None or name not in ("user", SPREAD, ARRIVAL):
                return own(name)
            if name == "user":
                return ids.gather(own(USER))
            spread = pl.Series(dtype=pl.Int32).clear(len(ids))
            if len(self.spread):
                spread = pl.Series(places(ids, self.spread)).replace(EMPTY, None)
            if name == SPREAD:
                return spread.gather(own(USER))
            # A user who is in several shares has no first row here, and so comes before all others.
            firsts = rows[ROW].gather(pl.Series(users).arg_unique())
            return (-1 - spread.cast(pl.Int64)).fill_null(firsts).gather(own(USER))

        whole = Block(size, column)
        return replace(observed, whole=whole, blocks=[whole])

    def observed(self, number: int, rows: pl.DataFrame) -> tuple[Observation, Codes | None]:
        """What the code for a log in memory makes of those rows, and each row's user."""
        log = self.log(rows)
        # A share must know how many states there are, and nothing else of them.
        observed = self._linked(number, log, rows, pl.DataFrame(height=self.states))
        return observed, log.codes.get("user", log.codes.get("trail"))

    def log(self, rows: pl.DataFrame) -> Log:
        """The users, trails and times of a share."""
        codes, ids = {}, {}
        for keyword in ("user", "trail"):
            if keyword in rows:
                codes[keyword], ids[keyword] = coded(rows[keyword])
        return Log(codes, ids, self._times(rows), None, np.empty(0, np.intp), {}, {})

    def _linked(self, number: int, log: Log, rows: pl.DataFrame, states: pl.DataFrame) -> Observation:
        if self.cuts is None:
            counts = rows["count"].to_numpy() if "count" in rows else np.ones(len(rows), np.int64)
            ends = [rows[end].to_numpy() for end in ("source", "target")]
            return observed_rows(log, ends, counts, states, ("empty state", "unknown state"))
        names, group, group_user, group_name = groups(log, len(rows))
        state = rows["state"].to_numpy(writable=True)
        events = Events(
            self.table.name, states, names, state, group, group_user, {}, group_name, times=log.times
        )
        observed = link(replace(events, earlier=self.earlier.get(number, 0)), self.cuts, is_share=True)
        if not self.is_ordered:
            self._require_no_order(events, observed)
        return observed

    def _times(self, rows: pl.DataFrame) -> Times | None:
        if self.times is None:
            return None
        repeated = {}
        if LATER in rows:
            repeated = dict(zip(rows[LATER].is_not_null().arg_true(), rows[LATER].drop_nulls(), strict=True))
        return replace(self.times, ticks=rows[TICKS].to_numpy(writable=True), repeated=repeated)

    def _require_no_order(self, events: Events, observed: Observation) -> None:
        chain, times, name = observed.chain, events.times, self.table.name
        if times is None:
            raise InputError(f"Without times, {_NEEDS_ORDER}, or name the times with time=.")
        if times.repeated:
            raise InputError(f"{name} has times in the hour that a clock change repeats, so {_NEEDS_ORDER}.")
        assert isinstance(chain, Chain)
        group = events.group[chain.rows]
        tied = (np.diff(times.ticks[chain.rows]) == 0) & (np.diff(group) == 0) & (np.diff(chain.states) != 0)
        if self.cuts and self.cuts.ties != "shuffle" and tied.any():
            at = int(np.argmax(tied))
            raise InputError(
                f"In {name}, the user {events.users[int(events.group_user[group[at]])]!r:.100} is in two "
                f"states at {times.at(chain.rows[at : at + 1])[0]}. Then {_NEEDS_ORDER}, or pass "
                "ties='shuffle'."
            )
