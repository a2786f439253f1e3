"""An invented street plan, and how loud and how sooty each spot of it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

Floats = NDArray[np.float64]

CENTRE = (49.7913, 9.9534)
_METRES_PER_DEGREE = 111_195
_COLUMNS, _ROWS, _BLOCK = 23, 15, 130.0
_MAIN_ROW, _MAIN_COLUMN = 6, 15


@dataclass(frozen=True)
class Landmark:
    """A place that people walk to. It lies `east` and `north` metres from the centre."""

    east: float
    north: float
    decibels: float
    tags: tuple[str, ...]


LANDMARKS = (
    Landmark(-250, 250, 14, ("market", "voices", "music")),
    Landmark(900, -420, 20, ("station", "trains", "announcements")),
    Landmark(-950, 560, -11, ("park", "birds", "wind")),
    Landmark(150, -650, -9, ("garden", "birds", "water")),
    Landmark(1050, 560, 22, ("construction", "machines")),
    Landmark(-900, -520, 11, ("school", "children", "voices")),
    Landmark(250, 620, 8, ("cafe", "music", "bells")),
)


class Town:
    """Crossings on a bent grid, with two main roads. Positions are metres east and north of the centre."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        row, column = np.divmod(np.arange(_ROWS * _COLUMNS), _COLUMNS)
        east, north = (column - _COLUMNS // 2) * _BLOCK, (row - _ROWS // 2) * _BLOCK
        bent = np.column_stack([east + 90 * np.sin(north / 420), north + 110 * np.sin(east / 650)])
        self.crossings: Floats = bent + random.normal(0, 16, bent.shape)
        eastward, northward = np.flatnonzero(column < _COLUMNS - 1), np.flatnonzero(row < _ROWS - 1)
        self._streets = np.r_[eastward, northward], np.r_[eastward + 1, northward + _COLUMNS]
        roads = (self.crossings[row == _MAIN_ROW], self.crossings[column == _MAIN_COLUMN])
        self._main_roads = np.concatenate([along(road, 25) for road in roads])
        self._landmarks = np.array([(each.east, each.north) for each in LANDMARKS])

    def traffic(self, spots: Floats) -> Floats:
        """1 on a main road, and falling to 0 away from it."""
        return np.asarray(np.exp(-_distances(spots, self._main_roads).min(axis=1) / 110))

    def nearness(self, spots: Floats) -> Floats:
        """For each spot and landmark: 1 at the landmark, and falling to 0 away from it."""
        return np.exp(-((_distances(spots, self._landmarks) / 260) ** 2))

    def loudness(self, spots: Floats) -> Floats:
        return 49 + 27 * self.traffic(spots) + self.nearness(spots) @ [each.decibels for each in LANDMARKS]

    def crossing_at(self, landmark: int) -> int:
        return int(_distances(self._landmarks, self.crossings)[landmark].argmin())

    def route(self, start: int, end: int) -> Floats:
        """The crossings on the way of someone who dislikes noise, and has whims."""
        first, second = (self.crossings[ends] for ends in self._streets)
        effort = np.hypot(*(first - second).T) * self._random.uniform(0.6, 1.6, len(first))
        effort *= self.loudness((first + second) / 2) / 50
        streets = coo_array((effort, self._streets), shape=(len(self.crossings),) * 2)
        _, toward_end = dijkstra(streets, directed=False, indices=end, return_predecessors=True)
        way = [start]
        while way[-1] != end:
            way.append(toward_end[way[-1]])
        return self.crossings[way]


def along(corners: Floats, step: float) -> Floats:
    """A spot every `step` metres along a line."""
    covered = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    marks = np.arange(0, covered[-1], step)
    return np.column_stack([np.interp(marks, covered, axis) for axis in corners.T])


def degrees(spots: Floats) -> Floats:
    """Latitude and longitude."""
    scale = _METRES_PER_DEGREE * np.array([1, np.cos(np.radians(CENTRE[0]))])
    return np.asarray((CENTRE + spots[:, ::-1] / scale).round(6))


def _distances(spots: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(spots[:, None] - others[None], axis=2))
