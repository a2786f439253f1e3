"""Cleaning tracks, and finding where they stop. A track is a run of points in order of time."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trailwise.arrays import Flags, Floats, Indices
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.errors import InputError
from trailwise.geo.distances import degrees_of, haversine, squared_chord, unit_vectors
from trailwise.units import metres, metres_per_second, seconds

_BLOCK = 1 << 16


@dataclass(frozen=True)
class Cleaning:
    """Limits in metres and seconds. None is no limit."""

    max_accuracy: float | None = None
    max_gap: float | None = None
    max_jump: float | None = None
    max_speed: float | None = None
    min_stay: float | None = None
    stay_radius: float = 100.0

    @classmethod
    def of(
        cls,
        max_accuracy: str | float | None = None,
        max_gap: str | float | timedelta | None = None,
        max_jump: str | float | None = None,
        max_speed: str | float | None = None,
        min_stay: str | float | timedelta | None = None,
        stay_radius: str | float | None = None,
    ) -> "Cleaning":
        """From limits as people write them."""
        if stay_radius is not None and min_stay is None:
            raise InputError("stay_radius needs min_stay, the least time that makes a stop, such as '10min'.")
        return cls(
            None if max_accuracy is None else metres(max_accuracy, "max_accuracy"),
            None if max_gap is None else seconds(max_gap, "max_gap"),
            None if max_jump is None else metres(max_jump, "max_jump"),
            None if max_speed is None else metres_per_second(max_speed, "max_speed"),
            None if min_stay is None else seconds(min_stay, "min_stay"),
            cls.stay_radius if stay_radius is None else metres(stay_radius, "stay_radius"),
        )

    @property
    def timed(self) -> str | None:
        """The name of a limit that needs the points' times."""
        return next((name for name in ("max_gap", "max_speed", "min_stay") if getattr(self, name)), None)

    @property
    def needs_order(self) -> bool:
        """Whether a limit compares the places of neighbouring points."""
        return bool(self.max_jump or self.max_speed or self.min_stay)


class Tracks(NamedTuple):
    """Points by track, and then by time. A time may be NaN."""

    track: NDArray[np.int32]
    lat: Floats
    lon: Floats
    seconds: Floats

    def take(self, at: Indices | Flags) -> "Tracks":
        return Tracks(self.track[at], self.lat[at], self.lon[at], self.seconds[at])


def faults(tracks: Tracks, limits: Cleaning) -> dict[str, Flags]:
    """For each point, whether the way to the next is a gap, or else a jump, or else too fast."""
    track, lat, lon, time = tracks
    found = {reason: np.zeros(len(track), np.bool_) for reason in ("gap", "jump", "speed")}

    def block(start: int, stop: int) -> None:
        here, there = slice(start, stop), slice(start + 1, stop + 1)
        duration, sound = np.round(time[there] - time[here], 6), track[here] == track[there]
        length = haversine(lat[here], lon[here], lat[there], lon[there])
        # Clocks tick in seconds, so points with one time may be up to a second apart.
        speed = length / np.where(duration == 0, 1, duration)
        measures = {"gap": (duration, limits.max_gap), "jump": (length, limits.max_jump)}
        for reason, (values, limit) in (measures | {"speed": (speed, limits.max_speed)}).items():
            found[reason][here] = sound & (values > (limit or math.inf))
            sound &= ~found[reason][here]

    run_blocks(block, even_blocks(max(len(track) - 1, 0), _BLOCK), "Cleaning tracks")
    return found


def spikes(tracks: Tracks, limits: Cleaning) -> Flags:
    """The lone points out of reach of both neighbours, while those are within reach of each other."""
    found = faults(tracks, limits)
    wild = found["jump"] | found["speed"]
    suspects = np.flatnonzero(wild[:-1] & wild[1:]) + 1
    around = faults(tracks.take(np.column_stack([suspects - 1, suspects + 1]).ravel()), limits)
    lone = np.zeros(len(wild), np.bool_)
    lone[suspects] = ~(around["jump"] | around["speed"])[::2]
    # Between two spikes, a sound point looks like a third. The first of a run is taken for the real one.
    at = np.flatnonzero(lone)
    opens = np.diff(at, prepend=-2) > 1
    lone[at[(at - at[opens][np.cumsum(opens) - 1]) % 2 == 1]] = False
    return lone


class Stays(NamedTuple):
    """Each stop's first and last point, and the mean of its points."""

    first: Indices
    last: Indices
    lat: Floats
    lon: Floats


def stays(tracks: Tracks, radius: float, least: float) -> Stays:
    """The runs of points that keep within `radius` metres of their first for at least `least` seconds."""
    points = unit_vectors(tracks.lat, tracks.lon)
    first, last, sums = _stays(tracks.track, points, tracks.seconds, squared_chord(radius), least - 1e-6)
    return Stays(first, last, *degrees_of(sums))


@kernel
def _stays(
    track: NDArray[np.int32], points: Floats, time: Floats, reach: float, least: float
) -> tuple[Indices, Indices, Floats]:
    most = len(track) // 2
    first, last, sums = np.empty(most, np.int64), np.empty(most, np.int64), np.zeros((most, 3))
    count = i = due = 0
    while i < len(track):
        # A stop that starts here must still be here when its time is due. Most points fail on that alone.
        due = max(due, i + 1)
        while due < len(track) and track[due] == track[i] and not time[due] - time[i] >= least:
            due += 1
        j = i
        if due < len(track) and track[due] == track[i] and _near(points, i, due, reach):
            while j + 1 < len(track) and track[j + 1] == track[i] and _near(points, i, j + 1, reach):
                j += 1
        if j >= due:
            first[count], last[count] = i, j
            for k in range(i, j + 1):
                for axis in range(3):
                    sums[count, axis] += points[k, axis]
            count, i = count + 1, j
        i += 1
    return first[:count], last[:count], sums[:count]


@kernel
def _near(points: Floats, i: int, j: int, reach: float) -> bool:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return x * x + y * y + z * z <= reach  # type: ignore[no-any-return]
