"""What the transitions can be filtered by, as conditions that are ready to use."""

from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.explorer.points import ID_COLUMN
from trailwise.mining import sql
from trailwise.trails import Trails
from trailwise.trails.standard import CALENDAR

MOST_VALUES = 24
_RANGES = 8


class Choice(NamedTuple):
    label: str
    condition: str
    transitions: int


def attribute_names(trails: Trails) -> list[str]:
    """The trails' own columns first, then the calendar's, and then those of the states."""
    usual = ("user", "trail", "step", "source", "target", "previous", "time")
    own = [name for name in trails.columns if name not in (*usual, "count")]
    own.sort(key=lambda name: bool(ID_COLUMN.search(name)) or name.lower().endswith("time"))
    calendar = [name for name in CALENDAR if name != "local_time" and "time" in trails.columns]
    columns = [values.name for values in trails.states.get_columns()[1:] if values.dtype != pl.Binary]
    of_states = [f"{end}_{name}" for end in ("source", "target") for name in columns]
    return list(
        dict.fromkeys([*own, *calendar, *(name for name in usual if name in trails.columns), *of_states])
    )


def choices(trails: Trails, name: str, search: str = "") -> list[Choice]:
    """The commonest values of an attribute that hold the text, or ranges of numbers and times."""
    rows = trails.collect({"value": pl.col(name)})
    sizes = rows.group_by("value").agg(pl.col("count").sum())
    known, column, kind = sizes.drop_nulls().sort("value"), sql.name(name), sizes["value"].dtype
    found: list[Choice] = []
    if kind in (pl.Date, pl.Datetime):
        # A condition reads `time` in its own zone, and casts any other column.
        day = pl.col("value").dt.date() if name == "time" else pl.col("value").cast(pl.Date)
        days = known.group_by(day).agg(pl.col("count").sum()).sort("value")
        column = column if name in ("time", "date") else f"CAST({column} AS DATE)"
        found = _ranges(days, column, [f"DATE '{each}'" for each in days["value"]])
    elif kind.is_numeric() and len(known) > MOST_VALUES:
        known = known.filter(pl.col("value").cast(pl.Float64).is_finite())
        found = _ranges(known, column, None)
    elif kind.is_numeric() or kind in (pl.String, pl.Boolean):
        if kind == pl.String:
            known = known.filter(
                pl.col("value").str.to_lowercase().str.contains(search.lower(), literal=True)
            )
            known = known.sort("count", descending=True, maintain_order=True).head(MOST_VALUES)
        found = [
            Choice(
                value if kind == pl.String else sql.literal(value), f"{column} = {sql.literal(value)}", size
            )
            for value, size in known.iter_rows()
        ]
    if missing := sizes.filter(pl.col("value").is_null())["count"].sum():
        found.append(Choice("(missing)", f"{column} IS NULL", int(missing)))
    return found


def _ranges(sizes: pl.DataFrame, column: str, literals: list[str] | None) -> list[Choice]:
    """Ranges with about as many transitions each, of values in rising order."""
    if sizes.is_empty():
        return []
    values, running = sizes["value"], np.append(0, np.cumsum(sizes["count"].to_numpy()))
    starts = np.unique(np.searchsorted(running, np.arange(_RANGES) * running[-1] / _RANGES)).tolist()
    starts = [start for start in starts if start < len(values)]
    found = []
    for start, stop in zip(starts, [*starts[1:], len(values)], strict=True):
        low, high = (literals[at] if literals else sql.literal(values[at]) for at in (start, stop - 1))
        shown = (str(values[at]) if literals else f"{values[at]:,.10g}" for at in (start, stop - 1))
        condition = (
            f"{column} >= {low} AND {column} < {literals[stop]}" if literals and stop < len(values) else None
        )
        condition = condition or (f"{column} >= {low}" + ("" if literals else f" AND {column} <= {high}"))
        found.append(
            Choice(" to ".join(dict.fromkeys(shown)), condition, int(running[stop] - running[start]))
        )
    return found
