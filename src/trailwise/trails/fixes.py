"""A table of points, read and cleaned."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.arrays import Codes, Floats, Indices
from trailwise.errors import InputError
from trailwise.geo import tracks
from trailwise.geo.coordinates import degrees, usual_coordinates
from trailwise.geo.tracks import Cleaning, Tracks
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import Named
from trailwise.tables.recordings import SEGMENT
from trailwise.tables.times import NO_TIME, Clock, Times
from trailwise.trails.coding import EMPTY
from trailwise.trails.linking import Cuts, Events, in_order, link
from trailwise.trails.logs import Log, NumberReader, groups, open_log, read_log, require_local
from trailwise.trails.origin import Observation
from trailwise.trails.placing import Placing

NUMBERS = ("lat", "lon", "accuracy")
_PASSING = "on the way"


@dataclass
class Fixes:
    """The rows of a table of points. Groups are as in `Events`, and one that is left out has none."""

    users: pl.Series
    group: Codes
    group_user: Codes
    group_name: pl.Series | None
    lat: Floats
    lon: Floats
    times: Times | None
    skipped: NDArray[np.intp]
    left_out: dict[str, int]
    piece: Codes | None = None
    """Where cleaning cut the tracks, the piece that each row is in."""
    closing: Codes | None = None
    """Likewise, each row's last fix before a gap or its track's end. `EMPTY` for a row that is left out."""
    cuts: dict[str, int] = field(default_factory=dict)
    skips: bool = False
    """Whether a trail goes on past a fix that is in no state."""

    def leave_out(self, rows: Indices, reason: str) -> None:
        """Drop those of the rows that are still there. A trail goes on without them."""
        self.left_out[reason] = self.left_out.get(reason, 0) + int(
            np.count_nonzero(self.group[rows] != EMPTY)
        )
        self.group[rows] = EMPTY

    @property
    def kept(self) -> int:
        return int(np.count_nonzero(self.group != EMPTY))

    @property
    def passing(self) -> int:
        """How many were left out as they are in no stop."""
        return self.left_out.get(_PASSING, 0)

    def kept_points(self) -> tuple[Floats, Floats]:
        """The coordinates. From here on, a fix that is left out has none."""
        self.lat[self.group == EMPTY] = np.nan
        return self.lat, self.lon

    def linked(
        self,
        name: str,
        state: Codes,
        states: pl.DataFrame,
        cuts: Cuts,
        *,
        is_share: bool = False,
    ) -> Observation:
        """The transitions, given each fix's place among the states."""
        if self.skips:
            # A row without coordinates may hide a state, so it still breaks the trail.
            self.leave_out(np.flatnonzero((state == EMPTY) & ~np.isnan(self.lat)), "outside")
        own = (self.group, self.group_user, self.left_out, self.group_name)
        events = Events(name, states, self.users, state, *own, times=self.times, piece=self.piece)
        # A gap is one between fixes, and cleaning has cut there. Stops may be hours apart without one.
        observed = link(
            events, cuts if self.piece is None else replace(cuts, max_gap=None), is_share=is_share
        )
        lost = int(np.count_nonzero(np.isnan(self.lat) & (self.group != EMPTY)))
        left_out = {**observed.left_out, **self.cuts}
        left_out["outside"] = left_out.get("outside", 0) + left_out.pop("empty state") - lost
        left_out["no coordinates"] = left_out.get("no coordinates", 0) + lost
        observed = replace(observed, max_gap=cuts.max_gap, closing=self.closing)
        return replace(observed, left_out=left_out, skipped=self.skipped)


def open_points(source: TableLike, columns: Mapping[str, Named | None], cleaning: Cleaning) -> Table:
    """`columns` has the keywords user, lat, lon, time, trail and accuracy."""
    require_local(source, "from_points")
    if cleaning.timed and columns["time"] is None:
        raise InputError(f"{cleaning.timed} needs times. Name their column with time=.")
    needed = ("lat", "lon", "accuracy") if cleaning.max_accuracy else ("lat", "lon")
    wanted = {
        keyword: name for keyword, name in columns.items() if keyword != "accuracy" or keyword in needed
    }
    if (wanted["lat"], wanted["lon"]) == ("lat", "lon"):
        del wanted["lat"], wanted["lon"]
        table = open_log(source, wanted, needed, hints=("lat", "lon"))
        table.require(dict(zip(("lat", "lon"), usual_coordinates(table.columns), strict=True)))
    else:
        table = open_log(source, wanted, needed)
    if table.is_ordered:
        table.found.setdefault("trail", SEGMENT)
    return table


def read_fixes(table: Table, clock: Clock, placing: Placing, cleaning: Cleaning) -> Fixes:
    """The rows with a user and a time, less those that `cleaning` drops."""
    numbers: dict[str, NumberReader] = {key: degrees for key in table.found if key in NUMBERS}
    log = read_log(table, clock, numbers, needs_time=not table.is_ordered)
    log.numbers["lat"][log.skipped] = np.nan
    lat, lon = placing.in_degrees(log.numbers["lat"], log.numbers["lon"], table.place, table.crs)
    fixes = cleaned_fixes(
        table, replace(log, numbers=log.numbers | {"lat": lat, "lon": lon}), cleaning, placing.skips
    )
    require_stops(cleaning, fixes.kept, fixes.passing)
    return fixes


def require_stops(cleaning: Cleaning, kept: int, passing: int) -> None:
    """Refuse limits that leave no stop."""
    if passing and not kept:
        raise InputError(
            f"Nobody stays within {cleaning.stay_radius:g} m for {cleaning.min_stay:g} s, so there are "
            "no stops. Lower min_stay, or raise stay_radius or max_gap."
        )


def cleaned_fixes(table: Table, log: Log, cleaning: Cleaning, skips: bool) -> Fixes:
    """`read_fixes` for whole users' rows, whose coordinates are checked degrees."""
    lat, lon = log.numbers["lat"], log.numbers["lon"]
    users, group, group_user, group_name = groups(log, len(lat))
    group[log.skipped] = EMPTY
    fixes = Fixes(
        users, group, group_user, group_name, lat, lon, log.times, log.skipped, log.left_out, skips=skips
    )
    if log.times and cleaning.timed:
        log.times.require_seconds(table.name, cleaning.max_gap or 0)
    if cleaning.max_accuracy:
        # Phones write a negative accuracy for a fix that is not valid.
        accuracy = log.numbers["accuracy"]
        fixes.leave_out(
            np.flatnonzero(~((accuracy >= 0) & (accuracy <= cleaning.max_accuracy))), "inaccurate"
        )
    if cleaning.min_stay:
        fixes.leave_out(np.flatnonzero(np.isnan(lat)), "no coordinates")
    timeless = (
        np.flatnonzero(log.times.ticks == NO_TIME) if log.times and table.is_ordered else np.empty(0, np.intp)
    )
    if cleaning.timed and len(timeless) == len(lat) > 0:
        raise InputError(
            f"{cleaning.timed} needs times, and no point of {table.name} has one. Leave it out, or name "
            "their column with time=."
        )
    if log.times and len(timeless):
        fixes.times = _filled(log.times, group)
    if cleaning.needs_order or (skips and cleaning.max_gap):
        _clean(fixes, cleaning, timeless)
    return fixes


def _filled(times: Times, group: Codes) -> Times:
    """A point of a line that has no time keeps its place, with the time of the point before it."""
    frame = pl.DataFrame({"group": group, "ticks": pl.Series(times.ticks).replace(NO_TIME, None)})
    ticks = frame.select(pl.col("ticks").forward_fill().backward_fill().over("group").fill_null(NO_TIME))
    return replace(times, ticks=ticks.to_series().to_numpy(writable=True))


def _clean(fixes: Fixes, cleaning: Cleaning, timeless: NDArray[np.intp]) -> None:
    rows = in_order(fixes.group, len(fixes.group_user), fixes.times).astype(np.int64)
    seconds = np.full(len(fixes.group), np.nan)
    if fixes.times and len(timed := np.flatnonzero(fixes.times.ticks != NO_TIME)):
        ticks = fixes.times.ticks[timed]
        seconds[timed] = (ticks - ticks[0]) / fixes.times.per_second
        seconds[timeless] = np.nan
    found = Tracks(fixes.group, fixes.lat, fixes.lon, seconds).take(rows)
    if cleaning.max_jump or cleaning.max_speed:
        fixes.leave_out(rows[lone := tracks.spikes(found, cleaning)], "spike")
        if lone.any():
            rows, found = rows[~lone], found.take(~lone)
    ends = np.append(found.track[1:] != found.track[:-1], True)[: len(rows)]
    faults = tracks.faults(found, cleaning)
    lasts = np.flatnonzero(ends | faults["gap"])
    fixes.closing = np.full(len(fixes.group), EMPTY, np.int32)
    fixes.closing[rows] = np.repeat(rows[lasts], np.diff(lasts, prepend=-1))
    for reason, faulty in faults.items():
        fixes.cuts[reason] = int(faulty.sum())
        ends |= faulty
    pieces = (np.cumsum(ends) - ends).astype(np.int32)
    fixes.piece = np.zeros(len(fixes.group), np.int32)
    fixes.piece[rows] = pieces
    if cleaning.min_stay:
        stops = tracks.stays(found._replace(track=pieces), cleaning.stay_radius, cleaning.min_stay)
        fixes.left_out[_PASSING] = len(rows) - int((stops.last - stops.first + 1).sum())
        fixes.group[np.delete(rows, stops.first)] = EMPTY
        fixes.lat[rows[stops.first]], fixes.lon[rows[stops.first]] = stops.lat, stops.lon
