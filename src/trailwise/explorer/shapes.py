"""Where the states are drawn: as compact arrays for the page, and as GeoJSON for everyone else."""

from typing import Any, Literal

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.geo.outlines import Rings, rings
from trailwise.report.maps.atlas import Atlas, located

Kind = Literal["areas", "points", "graph"]


class Shapes:
    """The places of some states. A state without one has NaN."""

    def __init__(self, states: pl.DataFrame) -> None:
        self._states, nowhere = states, np.full(len(states), np.nan)
        found, self.problem = located(states)
        self.lat: Floats
        self.lon: Floats
        self.lat, self.lon = (each.to_numpy() for each in found) if found else (nowhere, nowhere)
        self._rings = self._rings_of(np.arange(len(states))) if found else None
        self.kind: Kind = "areas" if self._rings else "points" if found else "graph"

    def bounds(self, weights: Floats) -> list[float] | None:
        """West, south, east and north of the states that matter. Across the date line, east is over 180."""
        if self.kind == "graph":
            return None
        placed = np.flatnonzero(~np.isnan(self.lat + self.lon))
        shown = placed[Atlas(self._states).focus(weights[placed])]
        lat, lon = self.lat[shown], self.lon[shown]
        if self._rings:
            corners = np.isin(self._rings.owner, shown, kind="table")
            lat, lon = np.append(lat, self._rings.lat[corners]), np.append(lon, self._rings.lon[corners])
        lon = lon + 360 * np.rint((lon[0] - lon) / 360)
        return [float(lon.min()), float(lat.min()), float(lon.max()), float(lat.max())]

    def packed(self, bounds: list[float] | None) -> bytes:
        """The arrays that `GET /api/shapes` describes."""
        west, south, east, north = bounds or (0, 0, 0, 0)
        origin = np.array([(west + east) / 2, (south + north) / 2])

        def offsets(lat: Floats, lon: Floats) -> Any:
            # Near the origin, single precision is good to a millimetre.
            return np.column_stack([(lon - origin[0] + 180) % 360 - 180, lat - origin[1]]).astype("<f4")

        arrays, sizes = [offsets(self.lat, self.lon)], [len(self.lat), 0, 0]
        if found := self._rings:
            starts = found.starts
            ends = np.append(starts[1:], len(found.lat))
            owners = np.where(found.holes[found.ring[starts]], -1, found.owner[starts])
            arrays += [ends.astype("<i4"), owners.astype("<i4"), offsets(found.lat, found.lon)]
            sizes[1:] = len(starts), len(found.lat)
        return b"".join(each.tobytes() for each in (origin.astype("<f8"), np.array(sizes, "<i4"), *arrays))

    def geometries(self, at: Indices) -> list[dict[str, Any] | None]:
        """GeoJSON for these states."""
        polygons: dict[int, list[list[Any]]] = {}
        if self._rings and len(at) and (found := self._rings_of(at)):
            corners = np.split(np.column_stack([found.lon, found.lat]), found.starts[1:])
            for start, ring in zip(found.starts, corners, strict=True):
                own = polygons.setdefault(int(found.owner[start]), [])
                is_hole = found.holes[found.ring[start]]
                # GeoJSON wants outlines anticlockwise, and holes clockwise.
                (x, y), (next_x, next_y) = (ring[:-1] - ring[0]).T, (ring[1:] - ring[0]).T
                turned = ring[:: -1 if (x @ next_y > y @ next_x) == is_hole else 1].tolist()
                own[-1].append(turned) if is_hole else own.append([turned])
        return [self._geometry(int(state), polygons.get(place)) for place, state in enumerate(at)]

    def _geometry(self, state: int, polygons: list[list[Any]] | None) -> dict[str, Any] | None:
        if polygons and len(polygons) > 1:
            return {"type": "MultiPolygon", "coordinates": polygons}
        if polygons:
            return {"type": "Polygon", "coordinates": polygons[0]}
        place = [float(self.lon[state]), float(self.lat[state])]
        return None if np.isnan(place).any() else {"type": "Point", "coordinates": place}

    def _rings_of(self, at: Indices) -> Rings | None:
        if self._states.schema.get("geometry") != pl.Binary:
            return None
        geometry = self._states["geometry"].gather(at)
        drawn = geometry.is_not_null().arg_true().to_numpy()
        found = rings(geometry.drop_nulls())
        return found and found._replace(owner=drawn[found.owner].astype(np.int64))
