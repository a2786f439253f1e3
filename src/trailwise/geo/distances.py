"""Distances on the sphere.

A point is a unit vector. The chord between two of them is the haversine formula in other words,
chord^2 = 4 hav(angle), and it has no seam at the date line or the poles.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from trailwise.arrays import Floats
from trailwise.errors import InputError

EARTH_RADIUS = 6_371_008.8


def check_coordinates(lat: Floats, lon: Floats, name: Callable[[int], str]) -> None:
    """Refuse what is no place on Earth. `name(i)` is the subject of the message about point i."""
    valid = (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360)
    if valid.all():
        return
    i = int(np.argmin(valid))
    if np.isnan(lat[i]) or np.isnan(lon[i]):
        missing = "latitude" if np.isnan(lat[i]) else "longitude"
        raise InputError(f"{name(i)} has no {missing}. Fill it in, or leave it out.")
    remedy = "Give degrees: a latitude is from -90 to 90, and a longitude from -180 to 180 or 0 to 360."
    if abs(lon[i]) <= 90 and -180 <= lat[i] <= 360:
        remedy = "A latitude is from -90 to 90. Are the columns lat and lon swapped?"
    elif 1000 < max(abs(lat[i]), abs(lon[i])) < np.inf:
        remedy += " Places and from_points take a projection's y and x too, if you name it with crs=."
    raise InputError(f"{name(i)} has the latitude {lat[i]:.10g} and the longitude {lon[i]:.10g}. {remedy}")


def unit_vectors(lat: Any, lon: Any) -> Floats:
    """Degrees as points of the unit sphere, with x, y and z along the last axis."""
    lat, lon = np.broadcast_arrays(np.radians(lat, dtype=np.float64), np.radians(lon, dtype=np.float64))
    ring = np.cos(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(lat)], axis=-1)


def degrees_of(vectors: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes that vectors point to. A sum of unit vectors points to their mean."""
    x, y, z = vectors.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def squared_chord(metres: float) -> float:
    """The squared chord of the unit sphere for a distance. Infinite if that takes in the whole Earth."""
    angle = metres / EARTH_RADIUS
    return (2 * math.sin(angle / 2)) ** 2 if angle < math.pi else math.inf


def haversine(lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Floats:
    """The great-circle distance in metres between points in degrees.

    >>> round(float(haversine(0, 179.999, 0, -179.999)))
    222
    """
    first, second = unit_vectors(lat1, lon1), unit_vectors(lat2, lon2)
    apart, together = np.linalg.norm(first - second, axis=-1), np.linalg.norm(first + second, axis=-1)
    return np.asarray(2 * EARTH_RADIUS * np.arctan2(apart, together))
