"""From events to transitions: put each user's events in order, and link the neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes
from trailwise.engines.threads import run_blocks, weighted_blocks
from trailwise.errors import InputError
from trailwise.tables.times import Times
from trailwise.trails.chains import Chain
from trailwise.trails.coding import EMPTY, lots
from trailwise.trails.origin import Observation
from trailwise.trails.states import UNKNOWN

TIES = ("file", "break", "shuffle")
_MOST_TIES, _MOST_TIED_SHARE = 1000, 0.05
_BLOCK_EVENTS = 1 << 16
_LARGEST = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Events:
    """Events as numbers. A group is a user's events, or those of one named trail of theirs."""

    name: str
    states: pl.DataFrame
    users: pl.Series
    state: Codes
    """Each event's place among the states, or `EMPTY` or `UNKNOWN`."""
    group: Codes
    """Each event's group, or `EMPTY` if it is left out."""
    group_user: Codes
    """Each group's user, in rising order."""
    left_out: dict[str, int]
    group_name: pl.Series | None = None
    group_row: Codes | None = None
    """Each group's row of attributes, where events have no rows of their own."""
    times: Times | None = None
    piece: Codes | None = None
    """Where a group was cut beforehand, each event's piece of it."""
    earlier: int = 0
    """Where these are a slice of one group's events, how many come before it."""
    group_count: NDArray[np.int64] | None = None
    """How many equal groups each stands for, if not just for itself."""


@dataclass(frozen=True)
class Cuts:
    """Where trails end, beside at a change of user or trail."""

    max_gap: float | None = None
    ties: str | None = None
    seed: int = 0


def link(events: Events, cuts: Cuts, *, is_share: bool = False) -> Observation:
    """The transitions between neighbouring events, by user and then in order of time."""
    from trailwise.trails.kernels import gather, link_events

    (ends, rows), times = _grouped(events.group, len(events.group_user)), events.times
    states, linked = np.empty(len(rows), np.int32), np.zeros(len(rows), np.bool_)
    max_gap = -1  # The kernel reads it without a sign, as the longest gap there is.
    if times and cuts.max_gap:
        times.require_seconds(events.name, cuts.max_gap)
        max_gap = min(int(round(cuts.max_gap * times.per_second, 3)), _LARGEST)
    if times and times.repeated:
        _settle_repeated_hours(events.group, times)
    shuffled = _shuffler(events, cuts.seed) if cuts.ties == "shuffle" else None

    def link_block(first: int, last: int) -> tuple[int, ...]:
        block, own_ends = slice(ends[first], ends[last]), ends[first : last + 1] - ends[first]
        own = rows[block]
        if shuffled:
            own[:] = shuffled(own)
        found, ticks, opens = states[block], own.astype(np.int64), np.zeros(len(own) + 1, np.bool_)
        opens[own_ends] = True
        while True:
            gather(events.state, own, found)
            if times:
                gather(times.ticks, own, ticks)
            backward, *cut = link_events(opens, found, ticks, max_gap, cuts.ties == "break", linked[block])
            if not backward:
                if events.piece is not None:
                    linked[block][:-1] &= np.diff(events.piece[own]) == 0
                return *cut, *(int(np.count_nonzero(found == code)) for code in (EMPTY, UNKNOWN))
            own[:] = own[_time_order(own_ends, ticks)]

    totals = run_blocks(link_block, weighted_blocks(ends, _BLOCK_EVENTS), "Ordering events")
    gaps, ties, tied_moves, moves, empty, unknown = map(sum, zip((0,) * 6, *totals, strict=True))
    moves += tied_moves * (cuts.ties == "break")
    if not is_share:
        require_tie_choice(events.name, cuts, tied_moves, moves)
    groups = events.group_user, events.group_name, events.group_row
    chain = Chain(ends, rows, states, linked, *groups, times, group_count=events.group_count)
    if events.group_count is not None:
        empty, unknown = (chain.total(states == code) for code in (EMPTY, UNKNOWN))
    left_out = {
        "empty state": empty,
        "unknown state": unknown,
        "gap": gaps,
        "tie": ties * (cuts.ties == "break"),
    }
    return Observation(
        *chain.blocks(),
        states=events.states,
        users=events.users,
        left_out=events.left_out | left_out,
        rows=len(rows) + sum(events.left_out.values()),
        ties=(tied_moves, moves) if times else None,
        chain=chain,
        max_gap=cuts.max_gap,
    )


def require_tie_choice(name: str, cuts: Cuts, tied_moves: int, moves: int) -> None:
    """Refuse to let the order of the rows settle many ties, unless that was asked for."""
    if cuts.ties is None and tied_moves > max(_MOST_TIES, _MOST_TIED_SHARE * moves):
        raise InputError(
            f"In {name}, {tied_moves:,} moves ({tied_moves / moves:.0%}) are between events with "
            "equal times, so only the order of the rows says which came first, and a sorted export invents "
            "that. Pass ties='file' to trust it, ties='break' to leave those moves out, or ties='shuffle' "
            "for a random order."
        )


def in_order(group: Codes, groups: int, times: Times | None) -> Codes:
    """The rows that have a group, by group and then by time. Ties keep their order."""
    ends, rows = _grouped(group, groups)
    if times is None:
        return rows
    _settle_repeated_hours(group, times)

    def order_block(first: int, last: int) -> None:
        own = rows[ends[first] : ends[last]]
        ticks = times.ticks[own]
        if ((ticks[1:] < ticks[:-1]) & (np.diff(group[own]) == 0)).any():
            own[:] = own[_time_order(ends[first : last + 1] - ends[first], ticks)]

    run_blocks(order_block, weighted_blocks(ends, _BLOCK_EVENTS), "Ordering events")
    return rows


def _grouped(group: Codes, groups: int) -> tuple[NDArray[np.int64], Codes]:
    """Group g has `rows[ends[g]:ends[g + 1]]`."""
    from trailwise.engines.sorting import group_rows

    ends, rows = np.zeros(groups + 2, np.int64), np.empty(len(group), np.int32)
    group_rows(group, ends, rows)
    return ends[:-1], rows[: ends[-1]]


def _time_order(ends: NDArray[np.int64], ticks: NDArray[np.int64]) -> NDArray[Any]:
    """The stable order by time within each group."""
    groups, size = np.repeat(np.arange(len(ends) - 1), np.diff(ends)), len(ticks)
    if len(ends) * size * size >= _LARGEST:
        return np.lexsort((ticks, groups))
    # One number for group, time and place sorts several times faster than three keys do.
    ranks = np.unique(ticks, return_inverse=True)[1]
    return np.sort((groups * size + ranks) * size + np.arange(size)) % size


def _settle_repeated_hours(groups: Codes, times: Times) -> None:
    """Where a user's clock steps back once in the hour that autumn repeats, its second run starts."""
    runs: dict[tuple[int, int], list[int]] = {}
    for row in sorted(times.repeated):
        night = (times.repeated[row] // times.per_second + 43_200) // (30 * 86_400)
        runs.setdefault((int(groups[row]), night), []).append(row)
    for rows in runs.values():
        steps = np.diff(times.ticks[rows])
        if (steps < 0).sum() == 1:
            for row in rows[int(np.argmin(steps)) + 1 :]:
                times.ticks[row] = times.repeated[row]


def _shuffler(events: Events, seed: int) -> Callable[[Codes], Codes]:
    """Orders rows by group and time, and ties by lots that do not depend on the order of the rows."""
    from trailwise.engines.splitmix import scramble

    group_lots = lots(events.users, seed)[events.group_user]
    if events.group_name is not None:
        group_lots = scramble(group_lots) ^ lots(events.group_name, seed)

    def shuffled(rows: Codes) -> Codes:
        assert events.times is not None
        rows = rows[np.lexsort((events.state[rows], events.times.ticks[rows], events.group[rows]))]
        groups = events.group[rows]
        within = (np.arange(len(rows)) - np.searchsorted(groups, groups) + events.earlier).astype(np.uint64)
        return rows[np.lexsort((scramble(group_lots[groups] + within), events.times.ticks[rows], groups))]

    return shuffled
