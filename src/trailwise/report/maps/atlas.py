"""Where the states are, and which part of the world a map of them shows."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError
from trailwise.geo.coordinates import coordinate_pairs
from trailwise.geo.distances import EARTH_RADIUS, check_coordinates, haversine, unit_vectors
from trailwise.tables.ids import id_text
from trailwise.tables.values import numbers

_DEGREE = math.radians(EARTH_RADIUS)
_MOST, _BEYOND = 0.9, 2.5
"""A map shows that share of the weight, and whatever is up to so many times as far out."""


def coordinates(states: pl.DataFrame) -> tuple[pl.Series, pl.Series] | None:
    """The states' latitudes and longitudes, from columns such as lat and lon, or poiLat and poiLon."""
    return located(states)[0]


def why_unplaced(states: pl.DataFrame) -> str | None:
    """What keeps states off the map though they have columns such as lat and lon."""
    return located(states)[1]


def located(states: pl.DataFrame) -> tuple[tuple[pl.Series, pl.Series] | None, str | None]:
    """The first pair of columns that holds coordinates, or else the fault of the first that should."""
    first_fault = None
    for pair in coordinate_pairs(states.columns[1:]):
        try:
            return _degrees(states, pair), None
        except InputError as fault:
            first_fault = first_fault or str(fault)
    return None, first_fault


def _degrees(states: pl.DataFrame, pair: tuple[str, str]) -> tuple[pl.Series, pl.Series]:
    lat, lon = (_numbers(states, name).fill_nan(None) for name in pair)
    if not len(placed := (lat + lon).is_not_null().arg_true()):
        raise InputError(f"No state has a value in both {pair[0]!r} and {pair[1]!r}. Fill them in.")
    check_coordinates(
        lat.gather(placed).to_numpy(),
        lon.gather(placed).to_numpy(),
        lambda at: f"The state {states.item(placed[at], 0)!r:.100}",
    )
    return lat, lon


def _numbers(states: pl.DataFrame, name: str) -> pl.Series:
    if states[name].dtype.is_numeric():
        return states[name].cast(pl.Float64)
    text = id_text(states[name])
    found = numbers(text, None)
    if len(odd := (found.is_null() & text.is_not_null()).arg_true()):
        raise InputError(
            f"The state {states.item(odd[0], 0)!r:.100} has {text[odd[0]]!r:.60} in {name!r}. "
            "Give degrees as a plain number, such as 52.52."
        )
    return found


def is_drawable(states: pl.DataFrame) -> bool:
    """Whether a report should have maps."""
    return coordinates(states) is not None


@dataclass(frozen=True)
class Window:
    """A box in degrees, drawn so that a metre is as long in both directions at its middle."""

    west: float
    south: float
    east: float
    north: float
    width: int
    height: int

    def pixels(self, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
        x = (lon - self.west) / (self.east - self.west) * self.width
        return x, (self.north - lat) / (self.north - self.south) * self.height

    def turns(self, lon: Floats) -> Floats:
        """What to add to longitudes, so that those across the date line come to lie beside the others."""
        return np.asarray(360 * np.rint(((self.west + self.east) / 2 - lon) / 360))

    @property
    def metres_per_pixel(self) -> float:
        return (self.north - self.south) * _DEGREE / self.height


class Atlas:
    """The states that have a place."""

    def __init__(self, states: pl.DataFrame) -> None:
        found, fault = located(states)
        if found is None:
            remedy = "Make the trails with from_points, or give the states the columns lat and lon."
            raise InputError(f"A map needs states that have places. {fault or remedy}")
        placed = (found[0] + found[1]).is_not_null()
        self.states = states.filter(placed)
        self.ids = self.states.to_series()
        self.lat, self.lon = (values.filter(placed).to_numpy() for values in found)

    def aligned(self, ids: pl.Series, values: pl.Series) -> Floats:
        """A value for each of these states, and NaN for one that `ids` lacks."""
        table = pl.DataFrame({"id": ids, "value": values.cast(pl.Float64)})
        return (
            self.ids.to_frame("id")
            .join(table, on="id", how="left", maintain_order="left")["value"]
            .to_numpy()
        )

    def focus(self, weights: Floats) -> Indices:
        """The states to bring into view: those with weight, but for a few that lie far from the rest."""
        at = np.flatnonzero(weights > 0)
        at, weights = (at, weights[at]) if len(at) else (np.arange(len(weights)), np.ones(len(weights)))
        lat, lon = self.lat[at], self.lon[at]
        x, y, z = (_quantile(axis, weights, 0.5) for axis in unit_vectors(lat, lon).T)
        far = haversine(
            math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x)), lat, lon
        )
        reach = _BEYOND * max(_quantile(far, weights, _MOST), _quantile(far, np.sqrt(weights), 0.5))
        # A fix at 0, 0 or a trip abroad can be over a tenth of a small data set.
        steps = np.sort(far[far >= _quantile(far, weights, 0.6)])
        if len(leaps := np.flatnonzero(steps[1:] > np.maximum(30 * steps[:-1], 300_000))):
            reach = min(reach, steps[leaps[0]])
        return at[far <= reach]


def window_around(lat: Floats, lon: Floats, longest: int) -> Window:
    """The window that holds these points, with a margin. Its longer side has so many pixels."""
    lon = lon + 360 * np.rint((lon[0] - lon) / 360)
    middle = (lat.min() + lat.max()) / 2
    narrowing = max(math.cos(math.radians(middle)), 0.05)
    wide, high = float(np.ptp(lon)) * narrowing, float(np.ptp(lat))
    longer = max(wide, high, 100 / _DEGREE)
    wide, high = max(wide, 0.75 * longer) + 0.1 * longer, max(high, 0.5 * longer) + 0.1 * longer
    west, scale = (lon.min() + lon.max() - wide / narrowing) / 2, longest / max(wide, high)
    east, south, north = west + wide / narrowing, middle - high / 2, middle + high / 2
    return Window(
        float(west), float(south), float(east), float(north), round(wide * scale), round(high * scale)
    )


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
