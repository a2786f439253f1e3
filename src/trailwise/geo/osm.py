"""The named roads of an OpenStreetMap file."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from trailwise.arrays import Indices
from trailwise.engines.progress import stage
from trailwise.errors import InputError
from trailwise.geo.distances import haversine
from trailwise.geo.extra import library

_FORMATS = {".pbf": "pbf", ".gz": "osm.gz", ".bz2": "osm.bz2"}


@dataclass(frozen=True, eq=False)
class RoadMap:
    """A road is all the ways with a `highway` tag that have one name."""

    names: list[str]
    types: list[str]
    """Each road's value of `highway`: the one that most of its length has."""
    lines: NDArray[np.object_]
    line_road: Indices

    def through(self, areas: NDArray[np.object_]) -> Any:
        """A CSR array with a 1 where an area, the row, has some of a road, the column."""
        lines, found = library("shapely", "roads").STRtree(areas).query(self.lines, "intersects")
        cells = (np.ones(len(found)), (found, self.line_road[lines]))
        return sparse.csr_array(cells, shape=(len(areas), len(self.names))).sign()


def read_roads(path: Path) -> RoadMap:
    """From .osm, .osm.gz, .osm.bz2 or .osm.pbf. A way is broken where the file lacks one of its nodes."""
    osmium, shapely = (library(name, "Reading roads") for name in ("osmium", "shapely"))
    tags: list[tuple[str, str]] = []
    points: list[tuple[float, float, int]] = []
    try:
        # Absolute, since libosmium would take a name such as "http:x" for an address, and "-" for its input.
        file = osmium.io.File(str(path.absolute()), _FORMATS.get(path.suffix.lower(), "osm"))
        # All nodes are read first, since Overpass writes them after the ways.
        locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
        locations.ignore_errors()
        ways = osmium.FileProcessor(file, osmium.osm.WAY)
        for key in ("highway", "name"):
            ways.with_filter(osmium.filter.KeyFilter(key))
        with stage(f"Reading {path.name}"):
            with osmium.io.Reader(file, osmium.osm.NODE) as nodes:
                osmium.apply(nodes, locations)
            for way in ways.with_filter(locations):
                for valid, run in groupby((node.location for node in way.nodes), lambda at: at.valid()):
                    if valid and len(line := [(at.lon, at.lat, len(tags)) for at in run]) > 1:
                        points += line
                        tags.append((way.tags["name"], way.tags["highway"]))
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as fault:
        raise InputError(
            f"{path} cannot be read as an OpenStreetMap file: {fault!s:.200}. "
            "Give a whole .osm, .osm.gz, .osm.bz2 or .osm.pbf file."
        ) from None
    if not tags:
        raise InputError(f"{path} has no named roads. Export ways with highway and name, and their nodes.")
    lon, lat, owner = np.array(points).T
    owner = owner.astype(np.int64)
    steps = haversine(lat[:-1], lon[:-1], lat[1:], lon[1:]) * (owner[:-1] == owner[1:])
    lengths: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, kind), length in zip(tags, np.bincount(owner[:-1], steps), strict=True):
        lengths[name][kind] += length
    place = {name: at for at, name in enumerate(lengths)}
    return RoadMap(
        list(lengths),
        [each.most_common(1)[0][0] for each in lengths.values()],
        shapely.linestrings(lon, lat, indices=owner),
        np.array([place[name] for name, _ in tags]),
    )
