"""What the beliefs about places share: their checks, and where the states are."""

import math
from typing import Any

import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.arguments import refusal, require_column, require_number
from trailwise.beliefs.states import States
from trailwise.geo.coordinates import coordinate_pairs, usual_coordinates
from trailwise.geo.distances import check_coordinates
from trailwise.tables.columns import matching
from trailwise.units import metres

FURTHEST = 100_000  # metres. A point that is further from every state is taken for a mistake.


def require_length(what: str, value: Any) -> None:
    if not 1e-3 <= metres(value, what) <= 1e15:
        raise refusal(what, value, "from a millimetre to 1e12 km, such as '500m'")


def require_coordinates(lat: object, lon: object) -> None:
    require_column("lat", lat, "latitude")
    require_column("lon", lon, "longitude")


def require_cutoff(cutoff: object) -> None:
    require_number("cutoff", cutoff, "a weight from 0 to below 1", high=math.nextafter(1, 0))


def gaussian_radius(sigma: float, cutoff: float) -> float:
    """The distance at which exp(-d^2 / (2 sigma^2)) falls to the cutoff."""
    return sigma * math.sqrt(-2 * math.log(cutoff)) if cutoff else math.inf


def located(states: States, lat: str | pl.Expr, lon: str | pl.Expr) -> tuple[Floats, Floats]:
    """Each state's latitude and longitude."""
    if isinstance(lat, str) and isinstance(lon, str) and (lat, lon) == ("lat", "lon"):
        lat, lon = usual_coordinates(columns := states.frame.columns)
        if not matching(lat, columns) and (pairs := coordinate_pairs(columns)):
            raise states.fault(
                f"the states have several pairs of coordinates. Pass lat={pairs[0][0]!r}, "
                f"lon={pairs[0][1]!r}, or another pair."
            )
    degrees = states.numbers(lat), states.numbers(lon)
    check_coordinates(*degrees, lambda state: f"{states.formula}: state {states.name(state)}")
    return degrees
