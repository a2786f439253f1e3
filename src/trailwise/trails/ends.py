"""The states (start) and (end): where trails are entered, and where people drop out."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from trailwise.arrays import Flags, Words
from trailwise.errors import InputError
from trailwise.tables.instants import instants
from trailwise.tables.times import Times
from trailwise.trails.chains import Chain
from trailwise.trails.origin import SOURCE, TARGET, Observation, Origin
from trailwise.trails.ranks import value_at
from trailwise.units import seconds

if TYPE_CHECKING:
    from trailwise.trails.shares.dealt import Dealt

START, END = "(start)", "(end)"
# Without a timeout, one has left who stays away for longer than this share of the pauses within trails last.
USUAL_PAUSES = 0.95


@dataclass(frozen=True)
class _EndedChain(Chain):
    """The states (start) and (end) have the places `start` and `start + 1`."""

    start: int

    def _column(self, first: int, last: int, name: str) -> pl.Series:
        values = super()._column(first, last, name)
        if name != "duration":
            return values
        source, target = (self._column(first, last, end) for end in (SOURCE, TARGET))
        return values.set((source == self.start) | (target > self.start), None)


def ended(origin: Origin, timeout: str | float | timedelta | None, until: Any) -> Origin:
    """The input with an event (start) before each trail, and an event (end) after each that is over."""
    if "step" not in origin.has:
        raise InputError(
            f"with_ends needs whole trails, and {origin.name} has single transitions. Make the trails from "
            "events, points, sequences, paths or a wide table."
        )
    if origin.drawn_from:
        raise InputError(
            "A sample does not know where its trails end. Call with_ends first, and then sample."
        )
    wait = None if timeout is None else 0.0 if _is_zero(timeout) else seconds(timeout, "timeout")
    if "time" not in origin.has and (wait or until is not None):
        raise InputError(f"{'timeout' if wait else 'until'} needs times. Name their column with time=.")
    if until is not None and (isinstance(until, bool) or not isinstance(until, str | int | float | date)):
        raise InputError(f"until is {until!r:.100}, but must be a time, such as '2024-06-30 23:59'.")
    given = None if origin.states is None else with_two_more(origin.states)
    name = origin.name

    def deal(_: object) -> "Dealt | None":
        if (dealt := origin.dealt) is None:
            return None
        finish = partial(_with_ends, name, wait, until)
        return dealt.then(lambda: partial(finish, _horizon(dealt, wait, until)), with_two_more)

    def observe() -> Observation:
        observed = origin.observed
        return replace(_with_ends(name, wait, until, None, observed), states=with_two_more(observed.states))

    compact = origin.compact and ended(origin.compact, timeout, until)
    return replace(origin, observe=observe, deal=deal, states=given, has_ends=True, compact=compact)


def with_two_more(states: pl.DataFrame) -> pl.DataFrame:
    """The states, and then (start) and (end), which have no other columns."""
    ids = states.to_series()
    if taken := [name for name in (START, END) if name in ids]:
        raise InputError(f"There is a state {taken[0]!r} already, and with_ends needs that name. Rename it.")
    return pl.concat([states, pl.DataFrame({ids.name: [START, END]})], how="diagonal")


def _is_zero(timeout: object) -> bool:
    return timeout in (0, "0", "0s", timedelta(0)) and timeout is not False


def _parted(observed: Observation) -> tuple[Chain, Flags, Words]:
    """The events, where one trail stops and the next starts, and the pauses within trails.

    A trail starts or stops with its user's events, or at a gap. Any other break only hides a step of it.
    """
    chain = observed.chain
    assert isinstance(chain, Chain)
    parted = np.zeros(len(chain.rows) + 1, np.bool_)
    parted[chain.ends] = True
    parted[0] &= not observed.seams.before
    parted[-1] &= not observed.seams.after
    if not (times := chain.times):
        return chain, parted, np.empty(0, np.uint64)
    pauses = np.diff(times.ticks[chain.rows]).view(np.uint64)
    if observed.closing is not None:
        parted[1:-1] |= np.diff(observed.closing[chain.rows]) != 0
    elif observed.max_gap:
        parted[1:-1] |= pauses > int(round(observed.max_gap * times.per_second, 3))
    return chain, parted, pauses[~parted[1:-1]]


def _usual_rank(pauses: int) -> int:
    return int(np.ceil((pauses - 1) * USUAL_PAUSES))


def _horizon(dealt: "Dealt", wait: float | None, until: Any) -> tuple[int, int]:
    """What no share knows alone: the time of the log's last event, and its usual pause."""
    if not dealt.is_timed:
        return 0, 0
    usual = 0
    if wait is None and not dealt.max_gap:
        usual = value_at(lambda task: dealt.run((), lambda share: task(_parted(share)[2])), _usual_rank)
    lasts = [] if until is not None else dealt.run((), _last_time)
    return max((last for last in lasts if last is not None), default=0), usual


def _last_time(observed: Observation) -> int | None:
    """That of the last event, or of the last fix of a stop."""
    chain, closing = observed.chain, observed.closing
    assert isinstance(chain, Chain)
    rows = chain.rows if closing is None else closing[closing >= 0]
    return int(chain.times.ticks[rows].max()) if chain.times and len(rows) else None


def _with_ends(
    name: str, wait: float | None, until: Any, horizon: tuple[int, int] | None, observed: Observation
) -> Observation:
    chain, parted, within = _parted(observed)
    running = np.zeros(len(chain.rows), np.bool_)
    if (times := chain.times) and len(chain.rows):
        seen = times.ticks[chain.rows if observed.closing is None else observed.closing[chain.rows]]
        if wait:
            times.require_seconds(name, wait)
        if wait is not None or observed.max_gap:
            longest = round((wait if wait is not None else observed.max_gap or 0) * times.per_second, 3)
        elif horizon:
            longest = horizon[1]
        else:
            rank = _usual_rank(len(within))
            longest = float(np.partition(within, rank)[rank]) if len(within) else 0
        last = _moment(until, times) if until is not None else horizon[0] if horizon else _last_time(observed)
        running = (last or 0) - seen < longest
    elif observed.last_step is not None and wait is None:
        running = chain.rows >= observed.last_step
    known = chain.states >= 0
    enters, stops = parted[:-1] & known, parted[1:] & known
    left_out = {**observed.left_out, "cut off": chain.total(stops & running)}
    chain = _padded(chain, enters, stops & ~running, len(observed.states))
    whole, blocks = chain.blocks()
    return replace(observed, whole=whole, blocks=blocks, chain=chain, left_out=left_out)


def _moment(until: Any, times: Times) -> int:
    """A time in the ticks of the log's own."""
    read = instants(pl.Series("until", [until]), "with_ends", times.zone or "UTC")
    if (read.zone is None) != (times.zone is None) or read.ticks[0] == np.iinfo(np.int64).min:
        kind = "a plain number" if times.zone is None else "a date, such as '2024-06-30 23:59'"
        raise InputError(f"until is {until!r:.100}, but must be {kind}, like the times of the log.")
    return int(read.ticks[0]) * times.per_second // read.per_second


def _padded(chain: Chain, enters: Flags, leaves: Flags, start: int) -> Chain:
    """The two new events copy the row of the one beside them, and so its time and its attributes."""
    copies = 1 + enters.view(np.int8) + leaves.view(np.int8)
    firsts = np.append(0, np.cumsum(copies, dtype=np.int64))
    states, linked = np.repeat(chain.states, copies), np.repeat(chain.linked, copies)
    entries, exits = firsts[:-1][enters], firsts[1:][leaves] - 1
    states[entries], states[exits] = start, start + 1
    linked[entries] = linked[exits - 1] = True
    rows, groups = np.repeat(chain.rows, copies), (chain.group_user, chain.group_name, chain.group_row)
    return _EndedChain(
        firsts[chain.ends], rows, states, linked, *groups, chain.times, start, group_count=chain.group_count
    )
