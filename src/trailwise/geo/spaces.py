"""What every space can do: turn coordinates into states."""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats
from trailwise.errors import InputError
from trailwise.tables.columns import unused_name

OUTSIDE = -1


class Space(ABC):
    """A way to cut the Earth into states.

    Its states have an id, then `lat` and `lon` in degrees, and last a `geometry` (WKB, in degrees).
    """

    @property
    @abstractmethod
    def fixed(self) -> pl.DataFrame | None:
        """The states, if they do not depend on the points."""

    @abstractmethod
    def locate(self, lat: Floats, lon: Floats, *, neighbours: bool = True) -> tuple[Codes, pl.DataFrame]:
        """Each point's row among the states, or `OUTSIDE`, and the states. NaN is outside.

        Where the points decide the states, `neighbours` adds the cells around the visited ones.
        """

    def around(self, ids: pl.Series) -> pl.DataFrame:
        """The states of data that visit these ids. An id that is not of this space has no row."""
        return self.states

    @property
    def states(self) -> pl.DataFrame:
        """One row for each state."""
        if self.fixed is None:
            raise InputError(f"The states of {self!r} are those that the points visit. Give it bounds=.")
        return self.fixed.clone()


def require_space(space: object) -> None:
    """Refuse what is no space."""
    if not isinstance(space, Space):
        raise InputError(
            f"space is {space!r:.100}, but must be a Grid, Hexagons, Regions or Places, "
            "such as tw.geo.Grid('200m')."
        )


def wrapped(lon: Floats) -> Floats:
    """Longitudes from 0 to 360 as -180 to 180."""
    return np.where(lon > 180, lon - 360, lon)


def with_places(states: pl.DataFrame, lat: Floats, lon: Floats, geometry: pl.Series) -> pl.DataFrame:
    """The states with the columns that every space gives. Their own of those names get a number."""
    own = {"lat": pl.Series(lat), "lon": pl.Series(lon), "geometry": geometry}
    states = states.rename({name: unused_name(name, states.columns) for name in own if name in states})
    return states.with_columns(**own).select(states.columns[0], "lat", "lon", *states.columns[1:], "geometry")
