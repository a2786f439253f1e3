"""The aggregate of a chunk: its points summed by map tile and quarter of an hour.

Each chunk has its own, made when the chunk is. So a late point, a correction or an erasure costs one chunk's
worth of work, nothing is ever subtracted, and adding up step by step equals adding up at once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trailwise.sensing.processors.blocks import LAT, LON, TIME, VALUES, Block, Matrix, Shape

BITS = 30  # Places are tiles of this zoom level, 4 cm wide at most.
QUARTER = 900_000  # Milliseconds. The hours and days of every time zone start on a quarter.

_FINEST = 22
_FEWEST_POINTS = 128
_SHRINKING = 12  # An aggregate has at most this fraction of its chunk's rows.
_LAST_LATITUDE = 85.0511287798


@dataclass(slots=True)
class Sums:
    """Points, or groups of them, in columns. The last four have a row for each numeric channel.

    `x` and `y` are the groups' mean places, which lie in the same tiles as their points up to zoom `level`.
    """

    level: int
    time: NDArray[np.int64]
    x: NDArray[np.int32]
    y: NDArray[np.int32]
    count: Matrix
    total: Matrix
    energy: Matrix  # The sum of 10^(L / 10) for channels in decibels, and else the total.
    low: Matrix
    high: Matrix

    @property
    def nbytes(self) -> int:
        arrays = (self.time, self.x, self.y, self.total, self.energy, self.low, self.high)
        return 1000 + sum({id(array): array.nbytes for array in arrays}.values())

    def encoded(self) -> bytes:
        parts = (self.time, self.x, self.y, self.count, self.total, self.energy, self.low, self.high)
        return np.vstack(parts).astype("<f8").tobytes()

    @classmethod
    def decoded(cls, shape: Shape, level: int, numbers: bytes) -> "Sums":
        channels = len(shape.numbers)
        table = np.frombuffer(numbers, "<f8").reshape(4 + 4 * channels, -1).copy()
        time, x, y = table[0].astype(np.int64), table[1].astype(np.int32), table[2].astype(np.int32)
        return cls(level, time, x, y, table[3], *table[4:].reshape(4, channels, len(time)))


_ONES = np.ones(1 << 16)


def of_points(block: Block) -> Sums:
    """Each point as a group of its own."""
    rows = block.rows
    values = energy = rows[:, VALUES:].T.copy()
    if any(block.shape.in_decibels):
        energy = values.copy()
        for place in np.flatnonzero(block.shape.in_decibels):
            energy[place] = np.exp(values[place].clip(-1000, 1000) * (np.log(10) / 10))
    time = rows[:, TIME].astype(np.int64)
    x, y = projected(rows[:, LAT], rows[:, LON])
    return Sums(BITS, time, x, y, _ONES[: len(rows)], values, energy, values, values)


def aggregate(block: Block) -> Sums | None:
    """The finest aggregate that is much smaller than the block, if there is one."""
    if len(block) < _FEWEST_POINTS:
        return None
    points, most = of_points(block), len(block) // _SHRINKING
    quarter = points.time // QUARTER
    turn = np.concatenate([[0], (quarter[1:] != quarter[:-1]).cumsum()])
    # With the bits of x and y interleaved, one sort brings together the points of each tile of each zoom.
    keys = turn << 2 * _FINEST | _spread(points.x) << 1 | _spread(points.y)
    order = keys.argsort(kind="stable")
    steps = (keys := keys[order])[1:] ^ keys[:-1]
    coarser = (int(np.partition(steps, -most)[-most]).bit_length() + 1) // 2
    if coarser > _FINEST:
        return None
    starts = np.concatenate([[0], (steps >> 2 * coarser).nonzero()[0] + 1])
    count = np.diff(starts, append=len(order))

    def reduced(how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(how.reduceat(values.take(order, axis=-1), starts, axis=-1))

    x, y = (
        (reduced(np.add, each.astype(np.int64)) // count).astype(np.int32) for each in (points.x, points.y)
    )
    return Sums(
        _FINEST - coarser,
        quarter[order[starts]] * QUARTER,
        x,
        y,
        count.astype(np.float64),
        reduced(np.add, points.total),
        reduced(np.add, points.energy),
        reduced(np.minimum, points.low),
        reduced(np.maximum, points.high),
    )


def projected(lat: Any, lon: Any) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Web Mercator tiles of zoom `BITS`."""
    north = np.arcsinh(np.tan(np.radians(np.clip(lat, -_LAST_LATITUDE, _LAST_LATITUDE))))
    x, y = (np.asarray(lon) / 360 + 0.5) * 2**BITS, (0.5 - north / (2 * np.pi)) * 2**BITS
    return x.clip(0, 2**BITS - 1).astype(np.int32), y.clip(0, 2**BITS - 1).astype(np.int32)


def degrees(x: Any, y: Any, level: int = BITS) -> tuple[Any, Any]:
    """The latitude and longitude of tiles' north-west corners."""
    return np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * y / 2**level)))), x / 2**level * 360 - 180


_HALF = _FINEST // 2
_SPREAD = np.array([int(f"{number:b}", 4) for number in range(1 << _HALF)])


def _spread(places: NDArray[np.int32]) -> Any:
    """The tiles of zoom `_FINEST`, with a zero before each bit."""
    tiles = places >> BITS - _FINEST
    return _SPREAD.take(tiles >> _HALF) << 2 * _HALF | _SPREAD.take(tiles & (1 << _HALF) - 1)
