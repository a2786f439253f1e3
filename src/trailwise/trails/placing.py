"""The states of trails whose input is coordinates, or the ids of a space."""

from collections.abc import Callable
from copy import copy

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats
from trailwise.errors import InputError, listing, require_choice
from trailwise.geo.distances import check_coordinates
from trailwise.geo.places import Places
from trailwise.geo.projections import to_degrees
from trailwise.geo.spaces import Space, require_space
from trailwise.trails.coding import EMPTY, places
from trailwise.trails.states import StateOptions, StatesLike

CELL_COLUMNS = ("state", "lat", "lon", "geometry")
EXAMPLES = 1000
"""How many points are tried the other way round, if none is in the space."""


class Placing(StateOptions):
    """The options `space`, `crs` and `outside`, with those of the states."""

    def __init__(
        self,
        space: Space,
        crs: object = None,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        outside: str | None = None,
        letter_case: str | None = "keep",
    ) -> None:
        require_space(space)
        if outside is not None:
            require_choice("outside", outside, ("break", "skip"))
        # Areas touch, so a point outside them hides a state. Between places, there is only the way.
        self.skips = isinstance(space, Places) if outside is None else outside == "skip"
        super().__init__(states, unknown_states, letter_case)
        self.space, self._is_listed = space, self.given is not None
        self._unproject = None if crs is None else to_degrees(crs)
        if self.given is None:
            self._name, self.given = repr(space), space.fixed
        else:
            self.given = self._described(self.given)

    def _described(self, given: pl.DataFrame) -> pl.DataFrame:
        """The user's states, with those columns of the space that they lack."""
        ids = given.to_series()
        own = self.space.around(ids)
        rows = places(ids, own.to_series())
        if (rows == EMPTY).any():
            raise InputError(
                f"{self._name} has {listing(ids.filter(rows == EMPTY), most=3)}, but {self.space!r} has no "
                "such state. List ids of the space, or leave states= out."
            )
        return given.with_columns(
            values.gather(rows) for values in own.get_columns()[1:] if values.name not in given
        )

    def in_degrees(
        self, lat: Floats, lon: Floats, where: Callable[[int], str], stated: str | None = None
    ) -> tuple[Floats, Floats]:
        """Checked coordinates. If one of a pair is missing, both are NaN. `stated` is the file's own crs."""
        if unproject := self._unproject or (to_degrees(stated) if stated else None):
            missing = np.isnan(lat) | np.isnan(lon)
            lon, lat = unproject(lon, lat)
            lat[missing] = np.nan
        # The extremes are NaN as soon as one value is.
        if not len(lat) or (-90 <= lat.min() <= lat.max() <= 90 and -180 <= lon.min() <= lon.max() <= 360):
            return lat, lon
        missing = np.isnan(lat) | np.isnan(lon)
        try:
            check_coordinates(np.where(missing, 0, lat), np.where(missing, 0, lon), where)
        except InputError as fault:
            hint = "" if "swapped" in str(fault) else " For metres or feet, name the projection with crs=."
            raise InputError(f"{fault}{hint}") from None
        return np.where(missing, np.nan, lat), np.where(missing, np.nan, lon)

    def locate(
        self, lat: Floats, lon: Floats, where: Callable[[int], str], *, neighbours: bool = True
    ) -> tuple[Codes, pl.DataFrame]:
        """Each point's place among the states, or `EMPTY` or `UNKNOWN`, and the states."""
        codes, found = self.space.locate(lat, lon, neighbours=neighbours)
        if len(codes) and codes.max() == EMPTY and len(known := np.flatnonzero(~np.isnan(lat))):
            raise self.all_outside(lat[known], lon[known], where(int(known[0])))
        return codes, self.place([codes], found.to_series(), where) if self._is_listed else found

    def place(self, columns: list[Codes], ids: pl.Series, where: Callable[[int], str]) -> pl.DataFrame:
        options = copy(self)
        options.given = self.space.around(ids) if self.given is None else self.given
        return StateOptions.place(options, columns, ids, where)

    def all_outside(self, lat: Floats, lon: Floats, first: str) -> InputError:
        """The error for points of which none is in the space. `first` is where the first is written."""
        lat, lon = lat[:EXAMPLES], lon[:EXAMPLES]
        swapped = np.where(np.abs(lon) <= 90, lon, np.nan), lat
        centre = self.space.states.select(pl.col("lat", "lon").median()).row(0)
        remedy = "Check the columns lat and lon, and the order of any bounds: west, south, east, north."
        if self.space.locate(*swapped)[0].max() != EMPTY:
            remedy = "Are latitude and longitude swapped? Then some would be inside."
        return InputError(
            f"No point lies in {self.space!r}, which is around the latitude {centre[0]:.4f} and the "
            f"longitude {centre[1]:.4f}. {first} has {lat[0]:.4f} and {lon[0]:.4f}. {remedy}"
        )
