"""Origins whose rows are events or transitions. One pass reads the columns that have a role."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.engines.spark import is_spark_frame, session
from trailwise.errors import InputError, LimitError, require_choice
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import Named, matching
from trailwise.tables.growing import Growing
from trailwise.tables.ids import id_text, user_text
from trailwise.tables.reading import require_unrounded
from trailwise.tables.room import room
from trailwise.tables.times import NO_TIME, Clock, TimeReader, Times
from trailwise.trails.coding import EMPTY, Coder, Hashed, hashed, places, recode, require_seed
from trailwise.trails.linking import TIES, Cuts, Events, link
from trailwise.trails.origin import EVENT, ROW, SOURCE, TARGET, USER, Observation, Origin
from trailwise.trails.pipeline import ahead
from trailwise.trails.row_counts import whole_counts
from trailwise.trails.states import UNKNOWN, StateOptions
from trailwise.trails.stray_states import (
    blank_sources,
    margin_rows,
    require_filled_sources,
    require_no_marker,
)
from trailwise.trails.unnamed_counts import require_no_counts

if TYPE_CHECKING:
    from trailwise.trails.shares.dealt import Dealt


NumberReader = Callable[[Table, pl.Series, pl.Series, str], NDArray[np.float64]]


@dataclass(frozen=True)
class Log:
    """The columns with a role, as numbers."""

    codes: dict[str, Codes]
    ids: dict[str, pl.Series]
    times: Times | None
    counts: pl.Series | None
    skipped: NDArray[np.intp]
    """Rows that are blank, or lack a user, a trail or a time."""
    left_out: dict[str, int]
    numbers: dict[str, NDArray[np.float64]]


class Ends(NamedTuple):
    """How the rows of a table give their sources and targets, and why a row may have none."""

    numbers: Mapping[str, NumberReader]
    place: Callable[[Table, Log], tuple[list[Codes], pl.DataFrame]]
    empty: str = "empty state"
    unknown: str = "unknown state"


def event_origin(
    source: TableLike, columns: Mapping[str, Named | None], states: StateOptions, clock: Clock, cuts: Cuts
) -> Origin:
    """`columns` has the keywords user, state, time and trail."""
    require_cuts(cuts, columns["time"])
    table = open_log(source, columns, required=("state",))

    def observe() -> Observation:
        log = read_log(table, clock)
        state = log.codes["state"]
        found = states.place([state], log.ids["state"], table.place)
        users, group, group_user, group_name = groups(log, len(state))
        group[log.skipped] = EMPTY
        events = Events(
            table.name, found, users, state, group, group_user, log.left_out, group_name, times=log.times
        )
        return replace(link(events, cuts), skipped=log.skipped)

    roles = {column: "source" if keyword == "state" else keyword for keyword, column in table.found.items()}
    return _dealable(of_events(table, observe, states.given, roles), source, states, clock, cuts)


def _dealable(
    origin: Origin,
    source: object,
    states: StateOptions,
    clock: Clock,
    cuts: Cuts | None,
    check: Callable[[], None] = lambda: None,
) -> Origin:
    """The origin of a log that need not fit in memory. Without `cuts`, its rows are transitions.

    `check` is what `observe` would ask of the table before it reads it.
    """
    frame = source if is_spark_frame(source) else None

    def deal(spark: Any) -> "Dealt | None":
        from trailwise.trails.shares.dealt import dealt_log

        if dealt := dealt_log(origin, frame, spark, states, clock, cuts):
            check()
        return dealt

    return replace(origin, deal=deal, spark=None if frame is None else session(frame))


def require_cuts(cuts: Cuts, time: Named | None) -> None:
    """Refuse cuts that cannot be made."""
    if cuts.ties is not None:
        require_choice("ties", cuts.ties, TIES)
    require_seed(cuts.seed)
    if time is None and (cuts.max_gap or cuts.ties not in (None, "file")):
        raise InputError(
            f"{'max_gap' if cuts.max_gap else 'ties'} needs times. Name their column with time=."
        )


def of_events(
    table: Table, observe: Callable[[], Observation], states: pl.DataFrame | None, roles: Mapping[str, str]
) -> Origin:
    """The origin of a table with a row for each event."""
    timed = ("time", "duration") if "time" in table.found else ()
    has = ("user", "trail", "step", "source", "target", "count", "previous", *timed)
    return Origin(table.name, observe, has, states, table, roles)


def transition_origin(
    source: TableLike,
    columns: Mapping[str, Named | None],
    states: StateOptions,
    clock: Clock,
    ends: Ends | None = None,
) -> Origin:
    """`columns` has the keywords source, target, count, user and time."""
    table, check = open_counted(source, columns, ("source", "target"), "transition")

    def by_id(table: Table, log: Log) -> tuple[list[Codes], pl.DataFrame]:
        ids = pl.concat([log.ids["source"], log.ids["target"]]).unique(maintain_order=True)
        ends = [recode(log.codes[end], places(log.ids[end], ids)) for end in ("source", "target")]
        require_filled_sources(
            blank_sources(*(pl.Series(each).replace(EMPTY, None) for each in ends)), table.name
        )
        # Half a transition, such as a row of totals, makes no state.
        empty = (ends[0] == EMPTY) | (ends[1] == EMPTY)
        if log.counts is not None:
            empty |= margin_rows(ends, ids, log.counts, states.given)
        ends[0][empty] = ends[1][empty] = EMPTY
        if states.given is None and not table.is_published:
            require_no_marker(ends, ids, table.name)
        return ends, states.place(ends, ids, table.place)

    placing = ends or Ends({}, by_id)

    def observe() -> Observation:
        check()
        log = read_log(table, clock, placing.numbers)
        ends, found = placing.place(table, log)
        counts = whole_counts(table, log.counts, ends[0] == EMPTY)
        return observed_rows(log, ends, counts, found, (placing.empty, placing.unknown))

    has = ("source", "target", "count", *(keyword for keyword in ("user", "time") if keyword in table.found))
    roles = {column: keyword for keyword, column in table.found.items()}
    origin = Origin(
        table.name, observe, has, states.given, table, roles, "count" in table.found, prefix="row"
    )
    if ends is None and type(states) is StateOptions:
        return _dealable(origin, source, states, clock, None, check)
    require_local(source, "from_transitions with a space")
    return origin


def observed_rows(
    log: Log, ends: list[Codes], counts: NDArray[np.int64], states: pl.DataFrame, reasons: tuple[str, str]
) -> Observation:
    """The rows that are transitions. `reasons` are those for a state that is `EMPTY`, and `UNKNOWN`."""
    empty = ends[0] == EMPTY
    unknown = (ends[0] == UNKNOWN) | (ends[1] == UNKNOWN)
    rows = np.flatnonzero(~empty & ~unknown & (counts > 0))
    empty[log.skipped] = False
    stored: dict[str, NDArray[Any]] = {SOURCE: ends[0], TARGET: ends[1], "count": counts}
    if "user" in log.codes:
        stored[USER] = log.codes["user"]
    made = {name: pl.Series(values[rows]) for name, values in stored.items()}
    made |= dict.fromkeys((ROW, EVENT), pl.Series(rows))
    if log.times:
        made["time"] = log.times.at(rows)
    broken = zip(reasons, (empty, unknown), strict=True)
    left_out = log.left_out | {reason: int(counts[at].sum()) for reason, at in broken}
    total = len(counts) - len(log.skipped) + sum(log.left_out.values())
    observed = Observation.of(pl.DataFrame(made), states, log.ids.get("user"), left_out, total)
    return replace(observed, skipped=np.append(log.skipped, np.flatnonzero(empty)))


def require_local(source: object, what: str) -> None:
    """Refuse a Spark DataFrame where its rows would have to come to the driver."""
    if is_spark_frame(source):
        raise InputError(
            f"{what} works on one machine, and takes no Spark DataFrame. Give each row the id of its state "
            "with Spark, and use from_events. Or bring the rows to the driver, with .toArrow()."
        )


def open_log(
    source: TableLike,
    columns: Mapping[str, Named | None],
    required: tuple[str, ...],
    hints: Sequence[str] = (),
) -> Table:
    """The table, with a column of its own for each keyword that names one or is required."""
    wanted = {key: column for key, column in columns.items() if column is not None or key in required}
    opened: Any = source
    if is_spark_frame(source):
        from trailwise.trails.shares.spark_frames import header

        if isinstance(wanted.get("time"), list | tuple):
            raise InputError("In a Spark DataFrame, the time is one column. Join its parts with Spark.")
        opened = header(source)
    table = Table(opened, wanted, hints=hints)  # type: ignore[arg-type]
    keywords: dict[str, str] = {}
    for keyword, column in table.found.items():
        other = keywords.setdefault(column, keyword)
        if other != keyword and {other, keyword} != {"user", "trail"}:
            raise InputError(f"{other} and {keyword} both name the column {column!r}. Give each its own.")
    return table


def open_counted(
    source: TableLike, columns: Mapping[str, Named | None], required: tuple[str, ...], unit: str
) -> tuple[Table, Callable[[], None]]:
    """`open_log` where rows may have a count, and the check for counts that nobody named."""
    once = str(columns.get("count")) == "1"
    table = open_log(source, {**columns, "count": None} if once else columns, required)
    named = [name for name in matching("count", table.columns) if name not in table.found.values()]
    if named and not once:
        table.found.setdefault("count", named[0])
    is_told = once or "count" in table.found
    return table, lambda: None if is_told else require_no_counts(table, source, unit)


def read_log(
    table: Table, clock: Clock, numbers: Mapping[str, NumberReader] | None = None, *, needs_time: bool = True
) -> Log:
    """One pass over the columns with a role. Those in `numbers` are read as floats, and the others as ids."""
    if not table.is_held and table.size() > (most := room(are_points=bool(numbers))):
        raise LimitError(
            f"This needs all of about {table.size():,} rows of {table.name} in memory, and this machine has "
            f"room for about {most:,}. Use a part of them, as in pl.scan_parquet(path).filter(...)."
        )
    found, readers = table.found, numbers or {}
    floats = {keyword: Growing(np.float64, table.expected_rows) for keyword in readers}
    coders = {
        keyword: Coder(table.expected_rows) for keyword in found if keyword not in ("time", "count", *readers)
    }
    reader = TimeReader(table, found["time"], clock) if "time" in found else None
    counts = [pl.Series(dtype=pl.Float64)]

    def prepared() -> Iterator[list[Hashed]]:
        rows = 0
        for batch in ahead(table.batches(list(found.values()))):
            if reader:
                reader.add(batch[found["time"]])
            if "count" in found or readers:
                at = pl.int_range(rows, rows + len(batch), eager=True)
            if "count" in found:
                counts.append(table.numbers(batch[found["count"]], at, "count", whole=True))
            for keyword, read in readers.items():
                floats[keyword].extend(len(batch))[:] = read(table, batch[found[keyword]], at, keyword)
            rows += len(batch)
            yield [hashed(batch[found[keyword]]) for keyword in coders]

    for columns in ahead(prepared()):
        for coder, column in zip(coders.values(), columns, strict=True):
            coder.add(column)
    codes, ids = {}, {}
    for keyword, coder in coders.items():
        codes[keyword], ids[keyword] = coder.finish(user_text if keyword in ("user", "trail") else id_text)
        require_unrounded(ids[keyword], found[keyword], partial(_first_place, table, codes[keyword]))
    times = reader.finish() if reader else None
    values = {keyword: each.finish() for keyword, each in floats.items()}
    weights = pl.concat(counts) if "count" in found else None

    def lacks(keyword: str, rows: slice | NDArray[np.intp] = slice(None)) -> Any:
        if keyword in codes:
            return codes[keyword][rows] == EMPTY
        if keyword in values:
            return np.isnan(values[keyword][rows])
        if times and keyword == "time":
            return times.ticks[rows] == NO_TIME
        assert weights is not None
        return weights.is_null().to_numpy()[rows]

    skipped, left_out = skipped_rows(list(found), lacks, weights, needs_time=needs_time)
    for each in codes.values():
        each[skipped] = EMPTY
    if any(left_out.values()):
        # Users come in the order of their first rows that count, which is all that a share of a log knows.
        for keyword in {"user", "trail"}.intersection(codes):
            order = pl.Series(codes[keyword]).unique(maintain_order=True).replace(EMPTY, None).drop_nulls()
            recode(codes[keyword], places(pl.int_range(len(ids[keyword]), dtype=pl.Int32, eager=True), order))
            ids[keyword] = ids[keyword].gather(order)
    return Log(codes, ids, times, weights, skipped, left_out, values)


def _first_place(table: Table, codes: Codes, code: int) -> str:
    return table.place(int(np.argmax(codes == code)))


def skipped_rows(
    keywords: list[str], lacks: Callable[..., Any], weights: pl.Series | None, *, needs_time: bool = True
) -> tuple[NDArray[np.intp], dict[str, int]]:
    """The rows that are no records, and what they cost. `lacks(keyword, rows)` says which cells are empty."""
    # A lone column's empty cell is an empty state. Otherwise, a row with nothing at all is a blank line.
    first, *others = keywords
    skipped = np.flatnonzero(lacks(first) if others else [])
    for keyword in others:
        skipped = skipped[lacks(keyword, skipped)]
    left_out = {}
    for keyword in ("user", "trail", "time"):
        if keyword in keywords and (needs_time or keyword != "time"):
            rows = np.setdiff1d(np.flatnonzero(lacks(keyword)), skipped, assume_unique=True)
            left_out[f"no {keyword}"] = len(rows) if weights is None else int(weights.gather(rows).sum())
            skipped = np.append(skipped, rows)
    return skipped, left_out


def groups(log: Log, rows: int) -> tuple[pl.Series, Codes, Codes, pl.Series | None]:
    """The users, each row's group, and each group's user and trail id."""
    role = "user" if "user" in log.codes else "trail"
    if role not in log.codes:
        return pl.Series(["0"]), np.zeros(rows, np.int32), np.zeros(1, np.int32), None
    users, user = log.ids[role], log.codes[role]
    if role == "trail" or "trail" not in log.codes:
        return users, user, np.arange(len(users), dtype=np.int32), log.ids.get("trail")
    names = log.ids["trail"]
    pairs = pl.Series(user.astype(np.int64) * len(names) + log.codes["trail"]).set(
        pl.Series(user == EMPTY), None
    )
    distinct = pairs.drop_nulls().unique(maintain_order=True)
    distinct = distinct.gather(np.argsort((distinct // len(names)).to_numpy(), kind="stable"))
    group_user = (distinct // len(names)).cast(pl.Int32).to_numpy()
    return users, places(pairs, distinct), group_user, names.gather(distinct % len(names))
