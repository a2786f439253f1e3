"""The origin that has a whole trail in each cell of one column."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Flags, Indices, runs
from trailwise.errors import InputError, LimitError
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import Named
from trailwise.tables.paths import state_lists
from trailwise.tables.reading import require_unrounded
from trailwise.tables.room import room
from trailwise.tables.times import NO_TIME, Clock, TimeReader, Times
from trailwise.trails.chains import Chain
from trailwise.trails.coding import EMPTY, coded
from trailwise.trails.linking import Cuts, Events, link
from trailwise.trails.logs import open_counted, require_local
from trailwise.trails.origin import BACK, Observation, Origin
from trailwise.trails.row_counts import require_countable, whole_counts
from trailwise.trails.sequences import COLUMNS, row_users
from trailwise.trails.states import StateOptions
from trailwise.trails.stray_states import padding

_USUAL_BACK = "<"


def path_origin(
    source: TableLike,
    columns: Mapping[str, Named | None],
    separator: str | None,
    back: str | None,
    states: StateOptions,
    clock: Clock,
) -> Origin:
    """`columns` has the keywords path, user, time and count. A row with a count of 3 is three trails."""
    for keyword, text in (("separator", separator), ("back", back)):
        if text is not None and not (isinstance(text, str) and text):
            raise InputError(f"{keyword} is {text!r:.100}, but must be text, as it stands in the paths.")
    require_local(source, "from_paths")
    table, check = open_counted(source, columns, ("path",), "trail")

    def observe() -> Observation:
        check()
        frame, rows = table.records(list(table.found.values()))
        own, cells = table.excerpt(rows), {keyword: frame[name] for keyword, name in table.found.items()}
        if "user" in cells:
            require_unrounded(cells["user"], table.found["user"], own.place)
        lists = state_lists(cells["path"], separator, table.name)
        state, row, ids, backs = _events(own, lists, back, states)
        found = states.place([state], ids, lambda at: own.place(row[at]))
        lengths = np.bincount(row, minlength=len(rows))

        trail_row, counts, times, left_out = _trails(own, cells, lengths, clock)
        owner, users = row_users(cells["user"].gather(trail_row) if "user" in cells else len(trail_row))
        left_out["no user"] = int(counts[trail_row[owner == EMPTY]].sum())
        order = np.argsort(owner, kind="stable")[np.count_nonzero(owner == EMPTY) :]
        trail_row, sizes = trail_row[order], lengths[trail_row[order]]
        at = runs((np.cumsum(lengths) - lengths)[trail_row], sizes)
        group = np.repeat(np.arange(len(order), dtype=np.int32), sizes)
        events = Events(table.name, found, users, state[at], group, owner[order], left_out)
        events = replace(
            events,
            group_row=rows.cast(pl.Int32).to_numpy()[trail_row],
            group_count=counts[trail_row] if "count" in cells else None,
            times=times and replace(times, ticks=times.ticks[row[at]], repeated={}),
        )
        skipped = np.setdiff1d(np.arange(table.rows_read), rows.to_numpy(), assume_unique=True)
        return replace(
            link(events, Cuts(ties="file")), ties=None, backs=pl.Series(backs[at]), skipped=skipped
        )

    has = (*COLUMNS, *["time"] * ("time" in table.found), *[BACK] * bool(back))
    roles = {name: keyword if keyword in ("user", "time") else "" for keyword, name in table.found.items()}
    origin = Origin(table.name, observe, has, states.given, table, roles, prefix="row")
    if "count" not in table.found:
        return origin
    compact = replace(origin, is_weighted=True)
    return replace(origin, observe=lambda: _spelled_out(compact), compact=compact)


def _spelled_out(compact: Origin) -> Observation:
    """Each trail on its own, for what tells equal ones apart."""
    observed, chain = compact.observed, compact.observed.chain
    assert isinstance(chain, Chain)
    assert chain.group_count is not None
    assert chain.group_row is not None
    assert observed.backs is not None
    if (events := int(chain.group_count @ np.diff(chain.ends))) > room():
        raise LimitError(
            f"This needs each trail of {compact.name} on its own, which makes {events:,} events, and this "
            f"machine has room for about {room():,}. Use fewer of the paths. compare, funnel, counts and "
            "tally take all of them."
        )
    copied = np.repeat(np.arange(len(chain.group_count), dtype=np.int32), chain.group_count)
    sizes = np.diff(chain.ends)[copied]
    at = runs(chain.ends[copied], sizes)
    are_named = "user" in compact.roles.values()
    owner, users = (chain.group_user[copied], observed.users) if are_named else row_users(len(copied))
    chain = Chain(
        np.append(0, np.cumsum(sizes)),
        np.arange(events, dtype=np.int32),
        chain.states[at],
        chain.linked[at],
        owner,
        None,
        chain.group_row[copied],
        chain.times and replace(chain.times, ticks=chain.times.ticks[at]),
    )
    whole, blocks = chain.blocks()
    rows, backs = observed.rows + events - len(observed.backs), pl.Series(observed.backs.to_numpy()[at])
    return replace(observed, whole=whole, blocks=blocks, chain=chain, users=users, rows=rows, backs=backs)


def _events(
    table: Table, lists: pl.Series, back: str | None, states: StateOptions
) -> tuple[Codes, Codes, pl.Series, Flags]:
    """Each event's code and row, the id of each code, and the events that a back click leads away from."""
    from trailwise.trails.kernels import go_back

    lengths = lists.list.len().fill_null(0).cast(pl.Int64)
    state, ids = coded(lists.filter(lengths > 0).explode())
    row = np.repeat(np.arange(len(lists), dtype=np.int32), lengths.to_numpy())
    state[padding(state, row, ids, states.given)] = EMPTY
    # A separator at either end of a path only pads it.
    filled = np.append(0, np.cumsum(state != EMPTY))
    bounds = filled[np.append(0, lengths.cum_sum().to_numpy())]
    kept = (filled[1:] > bounds[row]) & (filled[:-1] < bounds[row + 1])
    backs, mark = np.zeros(len(state), np.bool_), ids.index_of((back or _USUAL_BACK).strip())
    if mark is not None and back:
        go_back(state, row, mark, backs)
        kept &= state != mark
    elif mark is not None and (states.given is None or _USUAL_BACK not in states.given.to_series()):
        raise InputError(
            f"{table.place(row[np.argmax(state == mark)])} has {_USUAL_BACK!r} in its path. If that is a "
            f"back click, pass back={_USUAL_BACK!r}. If it is a state, list the states with states=."
        )
    return state[kept], row[kept], ids, backs[kept]


def _trails(
    table: Table, cells: Mapping[str, pl.Series], lengths: Indices, clock: Clock
) -> tuple[Indices, NDArray[np.int64], Times | None, dict[str, int]]:
    """The rows that are trails, in order of time, the counts and times of all, and what was left out."""
    rows, given = np.arange(len(lengths)), None
    if "count" in cells:
        given = table.numbers(cells["count"], pl.Series(rows), "count", whole=True)
    counts = whole_counts(table, given, lengths == 0)
    require_countable(float(counts @ lengths.astype(np.float64)), table.name)
    left_out, times = {"no path": int(np.maximum(counts, 1)[lengths == 0].sum())}, None
    counts[lengths == 0] = 0
    if "time" in cells:
        (reader := TimeReader(table, table.found["time"], clock)).add(cells["time"])
        times = reader.finish()
        left_out["no time"] = int(counts[times.ticks == NO_TIME].sum())
        counts[times.ticks == NO_TIME] = 0
        rows = np.argsort(times.ticks, kind="stable") if "user" in cells else rows
    return rows[counts[rows] > 0], counts, times, left_out
