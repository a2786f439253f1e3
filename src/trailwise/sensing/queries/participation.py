"""How much was measured, by whom, when and where."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, cast
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import sqlalchemy as sa

from trailwise.errors import InputError, require_whole
from trailwise.sensing.database.connections import Database
from trailwise.sensing.database.schema import chunks, sessions
from trailwise.sensing.processors.blocks import LAT, LON, TIME
from trailwise.sensing.queries.people import user_names
from trailwise.sensing.queries.pieces import BOUNDS, records, selected, tile_bounds
from trailwise.sensing.queries.selection import Box, Selection
from trailwise.sensing.views.aggregates import BITS, QUARTER

MOST_CELLS = 20_000

_PIECES_AT_ONCE = 1000
_VISIT = ("user", "source", "x", "y", "quarter")


def overview(db: Database, selection: Selection) -> dict[str, Any]:
    """The number of points, their first and last plausible time, and the box around them."""
    is_filtered = selection != Selection(selection.feed, selection.user, selection.source)
    with db.read() as connection:
        count, span, bounds = (_read_overview if is_filtered else _stored_overview)(connection, selection)
    first, last = span or (None, None)
    return {"points": int(count or 0), "first": first, "last": last, "bounds": bounds and list(bounds)}


def _stored_overview(connection: sa.Connection, selection: Selection) -> tuple[Any, Any, Any]:
    totals = sa.func.sum(chunks.c["count"]), sa.func.min(chunks.c.first), sa.func.max(chunks.c.last)
    count, first, last = connection.execute(sa.select(*totals).where(*selection.owned(chunks))).one()
    dated = selection.plausible()
    is_plausible = not count or (dated.start <= first and last < dated.end)
    span = (first, last) if is_plausible else dated.first_and_last(connection, dated.chunks(connection))
    return count, span, bounds_of(connection, selection)


def _read_overview(connection: sa.Connection, selection: Selection) -> tuple[Any, Any, Any]:
    count, times, corners, dated = 0, [], [], selection.plausible()
    for block in selection.blocks(connection, selection.chunks(connection)):
        count += len(block)
        if len(own := block.rows[dated.mask(block), TIME]):
            times += [int(own[0]), int(own[-1])]
        if block.shape.has_place:
            corners += [[how(block.rows[:, side]) for side in (LON, LAT)] for how in (np.min, np.max)]
    bounds = [*np.min(corners, axis=0).tolist(), *np.max(corners, axis=0).tolist()] if corners else None
    return count, times and (min(times), max(times)), bounds


def bounds_of(connection: sa.Connection, selection: Selection) -> Box | None:
    sides: list[Any] = [sa.func.min(chunks.c.west), sa.func.min(chunks.c.south)]
    sides += [sa.func.max(chunks.c.east), sa.func.max(chunks.c.north)]
    row = connection.execute(sa.select(*sides).where(*selection.owned(chunks))).one()
    return None if row[0] is None else cast(Box, tuple(row))


def statistics(db: Database, selection: Selection, time_zone: str = "UTC") -> dict[str, Any]:
    """Totals, and the same by day, by hour of the day and by user. Sessions count if they touch the times.

    A point without a plausible time counts in `points`, but for no day or hour.
    """
    by_user = sa.select(sessions.c.user_id, sa.func.count()).group_by(sessions.c.user_id)
    with db.read() as connection:
        visits = _visits(connection, selection, 0, time_zone)
        rows = connection.execute(by_user.where(*selection.owned(sessions), *selection.during(sessions)))
        counts = dict(rows.all())
        names = user_names(connection, visits["user"].unique().to_list())
    points, days = pl.col("points").sum(), pl.col("day").drop_nulls().n_unique().alias("days")
    span = pl.col("first").min(), pl.col("last").max()
    per_user = (
        visits.group_by("user").agg(points, days, *span).sort("points", "user", descending=[True, False])
    )
    dated = visits.drop_nulls("day")
    per_day = dated.group_by("day").agg(points, users=pl.col("user").n_unique()).sort("day")
    return {
        **visits.select(points, days, *span).row(0, named=True),
        "users": len(names),
        "sources": visits["source"].n_unique(),
        "sessions": sum(counts.get(user, 0) for user in names),
        "per_day": per_day.cast({"day": pl.String}).to_dicts(),
        "per_hour": np.bincount(dated["hour"], dated["points"], 24).astype(int).tolist(),
        "per_user": [
            row | {"user": names[row["user"]], "sessions": counts.get(row["user"], 0)}
            for row in per_user.to_dicts()
        ],
    }


def coverage(db: Database, selection: Selection, level: int = 18, time_zone: str = "UTC") -> dict[str, Any]:
    """The map tiles of zoom `level` that have points, and how their number grew.

    For each of the fullest tiles: in how many hours of the day, on how many days, and by how many users.
    """
    level = require_whole("level", level, 0, 24)
    with db.read() as connection:
        visits = _visits(connection, selection, level, time_zone, chunks.c.west.is_not(None))
    distinct = {f"{name}s": pl.col(name).drop_nulls().n_unique() for name in ("hour", "day", "user")}
    tiles = visits.group_by("x", "y").agg(count=pl.col("points").sum(), since=pl.col("day").min(), **distinct)
    growth = (
        tiles.drop_nulls("since")
        .group_by(day="since")
        .len("cells")
        .sort("day")
        .with_columns(pl.col("cells").cum_sum())
    )
    fullest = tiles.sort("count", "y", "x", descending=[True, False, False]).head(MOST_CELLS).drop("since")
    columns = {name: fullest[name].to_numpy() for name in fullest.columns}
    return {
        "level": level,
        "covered": len(tiles),
        "growth": growth.cast({"day": pl.String}).to_dicts(),
        "cells": records(**columns, bounds=tile_bounds(columns["x"], columns["y"], level).round(7)),
    }


def _visits(
    connection: sa.Connection, selection: Selection, level: int, time_zone: str, where: Any = True
) -> pl.DataFrame:
    """The points by user, source, tile and quarter of an hour, with the local day and hour if plausible."""
    try:
        ZoneInfo(time_zone)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"time_zone is {time_zone!r:.60}, but must be a name such as 'Europe/Berlin'."
        ) from None
    listed = selection.chunks(connection, "user_id", "track", *BOUNDS, where=where)

    def between(start: int, end: int) -> pl.DataFrame:
        part = replace(selection, start=start, end=end)
        own = [chunk for chunk in listed if start <= chunk[3] and chunk[2] < end] if start < end else []
        # A chunk that the times cut comes as points, as its own first and last time would be wrong.
        found = selected(connection, part, own, level, lambda chunk: start <= chunk[2] and chunk[3] < end)
        return pl.concat(list(_summed(found, level)))

    (first, last), (start, end) = selection.span, selection.plausible().span
    visits = between(start, end)
    local = (pl.col("quarter") * QUARTER).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(time_zone)
    quarters = visits.select(pl.col("quarter").unique()).with_columns(
        day=local.dt.date(), hour=local.dt.hour()
    )
    undated = pl.concat([between(first, min(start, last)), between(max(end, first), last)])
    return pl.concat([visits.join(quarters, on="quarter"), undated.drop("first", "last")], how="diagonal")


def _summed(found: Iterator[tuple[Any, Any, Any]], level: int) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=dict.fromkeys((*_VISIT, "points", "first", "last"), pl.Int64))
    while group := list(islice(found, _PIECES_AT_ONCE)):
        times = [sums.time[rows] for _, sums, rows in group]
        lengths = [len(each) for each in times]
        spans = [
            (each[0], each[-1]) if sums.level == BITS else chunk[2:4]
            for (chunk, sums, _), each in zip(group, times, strict=True)
        ]
        owners = np.array([(*chunk[4:6], *span) for (chunk, _, _), span in zip(group, spans, strict=True)])
        user, source, first, last = owners.T.repeat(lengths, axis=1)
        x, y, points = (
            np.concatenate([getattr(sums, name)[rows] for _, sums, rows in group]).astype(np.int64)
            for name in ("x", "y", "count")
        )
        keys = user, source, x >> BITS - level, y >> BITS - level, np.concatenate(times) // QUARTER
        frame = pl.DataFrame(
            {**dict(zip(_VISIT, keys, strict=True)), "points": points, "first": first, "last": last}
        )
        yield frame.group_by(_VISIT).agg(pl.col("points").sum(), pl.col("first").min(), pl.col("last").max())
