"""The rows of the input, as they were before any cleaning or filter, each at its place."""

import re
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import InputError
from trailwise.explorer.records import records
from trailwise.explorer.shapes import Shapes
from trailwise.geo.bounds import Bounds
from trailwise.geo.coordinates import degrees
from trailwise.tables.columns import find_column
from trailwise.tables.ids import id_text, whole_spelling
from trailwise.trails import Trails
from trailwise.trails.chains import Chain
from trailwise.trails.origin import ROW, SOURCE

ID_COLUMN = re.compile(r"(^|[_ ])(?i:id)$|[a-z]I[dD]$")
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_SLOT = re.compile(r"\{([^{}]+)\}")
_PICTURE_COLUMN = re.compile("picture|photo|image|img|url|link", re.IGNORECASE)


class Point(NamedTuple):
    id: str
    lat: float | None
    lon: float | None
    state: int | None
    picture: str | None
    attributes: dict[str, Any]


def has_points(trails: Trails) -> bool:
    """Whether the input has a row for each event or transition, and fits in memory."""
    origin = trails.without_ends()._plan.origin
    if origin.table is None or origin.dealt:
        return False
    return not {"state", "lat", "source", "source_lat"}.isdisjoint(origin.table.found)


class Points:
    """A row without coordinates of its own is at its state's, and a transition is where it starts.

    `id` names the column of the ids. `picture` is a column of links, or a link with columns in braces.
    """

    def __init__(self, trails: Trails, id: str | None = None, picture: str | None = None) -> None:
        if not has_points(trails):
            raise InputError(
                "These trails have no single points. Read them from events, points or transitions."
            )
        trails = trails.without_ends()
        self._origin, self._recoded, self._n = (
            trails._plan.origin,
            trails._state_set.recoded,
            len(trails.states),
        )
        assert self._origin.table is not None
        self._table = table = self._origin.table
        spare = [name for name in table.columns if name not in table.found.values()]
        guess = next((name for name in spare if ID_COLUMN.search(name)), None)
        self._id = find_column(id, table.columns, owner=table.name, keyword="point_id") if id else guess
        self._is_id_told = bool(id)
        template = picture if not picture or _SLOT.search(picture) else f"{{{picture}}}"
        self._picture = template and _SLOT.sub(
            lambda slot: f"{{{find_column(slot[1], table.columns, owner=table.name, keyword='picture')}}}",
            template,
        )

    @cached_property
    def _placed(self) -> tuple[Indices, Indices]:
        """The rows that were read, and each one's place among the input's states, or a negative number."""
        if isinstance(chain := self._origin.observed.chain, Chain):
            return chain.rows, chain.states
        rows, states = self._origin.frame([ROW, SOURCE])
        return rows.to_numpy(), states.to_numpy()

    @cached_property
    def per_state(self) -> Floats:
        states = self._coarse(self._placed[1])
        return np.bincount(states[states >= 0], minlength=self._n).astype(np.float64)

    @cached_property
    def _frame(self) -> tuple[pl.DataFrame, pl.Series]:
        return self._table.records()

    @cached_property
    def _states(self) -> Indices:
        rows, states = self._placed
        kept = self._frame[1].to_numpy()
        by_row = np.full(max(int(kept.max()), int(rows.max())) + 1, -1, np.int32)
        by_row[rows] = states
        return np.asarray(by_row[kept])

    @cached_property
    def _coordinates(self) -> tuple[Floats, Floats]:
        (frame, rows), found = self._frame, self._table.found
        for keys in (("lat", "lon"), ("source_lat", "source_lon")):
            if keys[0] in found:
                lat, lon = (degrees(self._table, frame[found[key]], rows, key) for key in keys)
                # Projected coordinates are no degrees, and their states' centres stand in.
                if not (np.abs(lat) > 90).any():
                    return lat, lon
        shapes, states = Shapes(self._origin.observed.states), self._states
        lat, lon = (
            np.where(states >= 0, each[np.maximum(states, 0)], np.nan) for each in (shapes.lat, shapes.lon)
        )
        return lat, lon

    @cached_property
    def _ids(self) -> pl.Series:
        frame, rows = self._frame
        if self._id:
            ids = _as_typed(frame[self._id])
            # A guess such as VendorID, which few values share, tells no point from another.
            if self._is_id_told or ids.head(10_000).n_unique() > min(len(ids), 10_000) / 2:
                return ids
        return (rows + 1).cast(pl.String)

    def find(self, id: str | None = None, box: Bounds | None = None, state: int | None = None) -> Indices:
        """The rows with that id, in that box and at that state."""
        kept = np.ones(len(self._frame[0]), np.bool_)
        if id is not None:
            kept &= (self._ids == id.strip()).fill_null(False).to_numpy()
        if box is not None:
            kept &= box.contains(*self._coordinates)
        if state is not None:
            kept &= self._coarse(self._states) == state
        return np.flatnonzero(kept)

    def at(self, rows: Indices) -> list[Point]:
        stored = self._frame[0][rows]
        lat, lon = (pl.Series(each[rows]).fill_nan(None) for each in self._coordinates)
        states = [state if state >= 0 else None for state in self._coarse(self._states[rows]).tolist()]
        slots = (_as_typed(stored[name]) for name in set(_SLOT.findall(self._picture or "")))
        pictures = [self._link(row) for row in stored.with_columns(slots).iter_rows(named=True)]
        columns = (self._ids.gather(rows).fill_null(""), lat, lon, states, pictures, records(stored))
        return [Point(*each) for each in zip(*columns, strict=True)]

    def _coarse(self, states: Indices) -> Indices:
        if self._recoded is None:
            return states
        return np.where(states >= 0, self._recoded.fill_null(-1).to_numpy()[np.maximum(states, 0)], -1)

    def _link(self, row: dict[str, Any]) -> str | None:
        if not self._picture:
            links = [value for name, value in row.items() if _PICTURE_COLUMN.search(name)]
        elif any(row[name] is None for name in _SLOT.findall(self._picture)):
            return None
        elif whole := _SLOT.fullmatch(self._picture):
            links = [row[whole[1]]]
        else:
            links = [_SLOT.sub(lambda slot: quote(row[slot[1]], safe="@"), self._picture)]
        return next((link for each in links if (link := web_address(each))), None)


def _as_typed(ids: pl.Series) -> pl.Series:
    return whole_spelling(id_text(ids))


def web_address(text: object) -> str | None:
    """The text, if it is safe as a link's target."""
    return text.strip() if isinstance(text, str) and _WEB_ADDRESS.fullmatch(text.strip()) else None
