"""Origins whose rows hold coordinates: points, and trips from one point to another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from trailwise.arrays import Codes
from trailwise.errors import InputError
from trailwise.geo.coordinates import degrees
from trailwise.geo.tracks import Cleaning
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import Named
from trailwise.tables.times import Clock
from trailwise.trails.coding import EMPTY
from trailwise.trails.fixes import open_points, read_fixes
from trailwise.trails.linking import Cuts
from trailwise.trails.logs import Ends, Log, of_events, require_cuts, transition_origin
from trailwise.trails.origin import Observation, Origin
from trailwise.trails.placing import CELL_COLUMNS, Placing
from trailwise.trails.states import UNKNOWN

if TYPE_CHECKING:
    from trailwise.trails.shares.dealt import Dealt

End = str | Sequence[str]

_COORDINATES = ("source_lat", "source_lon", "target_lat", "target_lon")
_ROWS_TO_A_POINT = 4
"""Points are dealt from a size so many times smaller, as cleaning and placing them takes much memory."""


def point_origin(
    source: TableLike,
    columns: Mapping[str, Named | None],
    placing: Placing,
    clock: Clock,
    cuts: Cuts,
    cleaning: Cleaning,
) -> Origin:
    """`columns` has the keywords user, lat, lon, time, trail and accuracy."""
    require_cuts(cuts, columns["time"])
    table = open_points(source, columns, cleaning)
    if table.is_ordered:
        cuts = replace(cuts, ties=cuts.ties or "file")

    def observe() -> Observation:
        fixes = read_fixes(table, clock, placing, cleaning)
        return fixes.linked(table.name, *placing.locate(*fixes.kept_points(), table.place), cuts)

    def deal(_: object) -> "Dealt | None":
        from trailwise.trails.shares.dealers import DiskDealer
        from trailwise.trails.shares.dealt import Dealt, is_best_held
        from trailwise.trails.shares.points import PointDealings, PointReading

        if is_best_held(table, _ROWS_TO_A_POINT):
            return None
        reading = PointReading(table, clock, cuts, placing=placing)
        return Dealt(PointDealings(DiskDealer(table), reading, cleaning, origin.attributes), None)

    roles = {column: key for key, column in table.found.items() if key in ("user", "time", "trail")}
    roles |= dict.fromkeys((table.found["lat"], table.found["lon"]), "")
    origin = of_events(table, observe, placing.given, roles)
    return replace(origin, state_columns=CELL_COLUMNS, deal=deal, deals_on_spark=False)


def trip_origin(
    table: TableLike,
    source: End,
    target: End,
    columns: Mapping[str, Named | None],
    placing: Placing,
    clock: Clock,
) -> Origin:
    """`columns` has the keywords count, user and time. Each end is a column of ids, or (lat, lon)."""
    if isinstance(source, str) and isinstance(target, str):
        origin = transition_origin(table, {"source": source, "target": target, **columns}, placing, clock)
        return replace(origin, state_columns=CELL_COLUMNS)
    if not all(isinstance(end, list | tuple) and len(end) == 2 for end in (source, target)):
        raise InputError(
            f"source is {source!r:.100} and target is {target!r:.100}, but both must name a column of ids, "
            "or both a latitude and a longitude, as in source=('start_lat', 'start_lon')."
        )

    def located(opened: Table, log: Log) -> tuple[list[Codes], pl.DataFrame]:
        lat, lon = (np.column_stack([log.numbers[key] for key in _COORDINATES[at::2]]) for at in (0, 1))
        lat[log.skipped] = np.nan
        lat[np.isnan(lat + lon).any(axis=1)] = np.nan

        def where(point: int) -> str:
            return opened.place(point // 2)

        lat, lon = placing.in_degrees(lat.ravel(), lon.ravel(), where)
        codes, states = placing.locate(lat, lon, where)
        codes[(codes == EMPTY) & ~np.isnan(lat)] = UNKNOWN
        return [codes[0::2], codes[1::2]], states

    named = dict(zip(_COORDINATES, [*source, *target], strict=True))
    ends = Ends(dict.fromkeys(_COORDINATES, degrees), located, "no coordinates", "outside")
    origin = transition_origin(table, {**named, **columns}, placing, clock, ends)
    roles = {column: "" if role in _COORDINATES else role for column, role in origin.roles.items()}
    return replace(origin, roles=roles, state_columns=CELL_COLUMNS)
