"""`attraction`: people go to where the points of interest are."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import require_flag
from trailwise.beliefs.placement import (
    FURTHEST,
    gaussian_radius,
    located,
    require_coordinates,
    require_cutoff,
    require_length,
)
from trailwise.beliefs.shapes import RankOne, Shape
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import Held
from trailwise.engines.progress import stage
from trailwise.engines.threads import weighted_blocks
from trailwise.errors import BeliefError
from trailwise.geo.coordinates import place_columns, place_degrees
from trailwise.geo.layers import has_layers, read_points
from trailwise.geo.neighbours import Neighbours
from trailwise.tables import Table, TableLike
from trailwise.units import metres

_BLOCK = 1 << 20
_USUAL = {"poi_lat": "lat", "poi_lon": "lon"}


@dataclass(frozen=True, eq=False, repr=False)
class Attraction(Belief):
    """w[i,j] = the sum over the points q of a table of weight[q] * exp(-d(q, j)^2 / (2 sigma^2)).

    `weight` is a column of the table, and `log` takes its logarithm, with values below 1 as 1. A point does
    not reach where its Gaussian is below `cutoff`. `poi_lat` and `poi_lon` are columns of the table.

    >>> Attraction("pois.csv", sigma="400m", weight="views", log=True)
    attraction('pois.csv', sigma='400m', weight='views', log=True)
    """

    table: TableLike
    sigma: str | float = "200m"
    weight: str | None = None
    log: bool = False
    poi_lat: str = "lat"
    poi_lon: str = "lon"
    lat: str | pl.Expr = "lat"
    lon: str | pl.Expr = "lon"
    cutoff: float = 0.01
    _points: Held[Floats] = field(init=False)
    _always_shown = ("sigma",)

    def __post_init__(self) -> None:
        require_length("sigma", self.sigma)
        require_coordinates(self.lat, self.lon)
        require_cutoff(self.cutoff)
        require_flag("log", self.log)
        if self.log and self.weight is None:
            raise BeliefError("log takes the logarithm of a weight. Name its column, as in weight='views'.")
        named = {"poi_lat": self.poi_lat, "poi_lon": self.poi_lon}
        columns = {"weight": self.weight} | ({} if named == _USUAL else named)
        table = read_points(self.table) if has_layers(self.table) else self.table
        object.__setattr__(self, "_points", Held(table, _read, columns, optional=("weight",)))

    def shape(self, states: States, *parts: Shape) -> Shape:
        (lat, lon), sigma = located(states, self.lat, self.lon), metres(self.sigma)
        points = self._points.get()
        weights = np.log(np.maximum(points[2], 1)) if self.log else points[2]
        both = np.append(lat, points[0]), np.append(lon, points[1])
        pull = _pull(Neighbours(*both, gaussian_radius(sigma, self.cutoff)), weights, sigma)
        if not pull.any() and not _pull(Neighbours(*both, FURTHEST), np.ones(len(weights)), FURTHEST).any():
            raise states.fault(
                f"no point of interest is within {FURTHEST // 1000} km of a state. "
                "Check that both are of one region, and that no latitude and longitude are swapped."
            )
        return RankOne(states, pull)


def _read(table: Table) -> Floats:
    """Three rows: latitudes, longitudes and weights."""
    columns = place_columns(table, {key: table.found.get(key, name) for key, name in _USUAL.items()})
    frame, rows = table.records([*columns.values(), *table.found.values()])
    if frame.is_empty():
        raise BeliefError(f"{table.name} has no points of interest. Give one row to each.")
    points = np.ones((3, len(frame)))
    points[:2] = place_degrees(table, frame, rows, columns)
    if weight := table.found.get("weight"):
        points[2] = table.numbers(frame[weight], rows, "weight").to_numpy()
    if not (valid := (points[2] >= 0) & (points[2] < np.inf)).all():
        at = int(np.argmin(valid))
        value = "empty" if np.isnan(points[2, at]) else f"{points[2, at]:g}"
        raise BeliefError(
            f"{table.place(rows[at])}: {table.found['weight']!r} is {value}. Give a finite number, from 0 up."
        )
    return points


def _pull(neighbours: Neighbours, weights: Floats, sigma: float) -> Floats:
    """The neighbours are the states and then the points. The fewer of the two look for the others."""
    n = len(neighbours.points) - len(weights)
    rows = np.arange(n) if n < len(weights) else np.arange(n, n + len(weights))
    pull = np.zeros(n)
    with stage("Points of interest"):
        for start, stop in weighted_blocks(np.append(0, np.cumsum(neighbours.candidates(rows))), _BLOCK):
            ends = neighbours.pairs(rows[start:stop])
            states, points = ends if n < len(weights) else ends[::-1]
            kept = (states < n) & (points >= n)
            states, points = states[kept], points[kept]
            gaussians = np.exp(-0.5 * neighbours.squared_distances(states, points) / sigma**2)
            np.add.at(pull, states, weights[points - n] * gaussians)
    return pull
