"""Where the states are, and which part of the world a map of them shows."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError
from trailwise.geo.coordinates import coordinate_pairs
from trailwise.geo.distances import EARTH_RADIUS, haversine, unit_vectors

_DEGREE = math.radians(EARTH_RADIUS)
_MOST, _BEYOND = 0.9, 2.5
"""A map shows that share of the weight, and whatever is up to so many times as far out."""


def coordinates(states: pl.DataFrame) -> tuple[pl.Series, pl.Series] | None:
    """The states' latitudes and longitudes, from columns such as lat and lon, or poiLat and poiLon."""
    numeric = (values.name for values in states.get_columns()[1:] if values.dtype.is_numeric())
    for pair in coordinate_pairs(numeric):
        lat, lon = (states[name].cast(pl.Float64).fill_nan(None) for name in pair)
        if (lat.abs() <= 90).all() and (lon.abs() <= 360).all() and (lat + lon).count():
            return lat, lon
    return None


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
        found = coordinates(states)
        if found is None:
            raise InputError(
                "A map needs states that have places. Make the trails with from_points, "
                "or give the states the columns lat and lon."
            )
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
