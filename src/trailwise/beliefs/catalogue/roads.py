"""`roads`: people follow the streets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_number, shown
from trailwise.beliefs.catalogue.adjacent import areas, outlines
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.beliefs.states import States
from trailwise.beliefs.tables import from_file
from trailwise.errors import BeliefError, did_you_mean, listing
from trailwise.geo.borders import touching
from trailwise.geo.osm import RoadMap, read_roads
from trailwise.tables import TableFile


@dataclass(frozen=True, eq=False, repr=False)
class Roads(Belief):
    """w[i,j] = the sum of the weights of the named roads that run through both of two adjacent areas.

    `path` is an OpenStreetMap file. `weights` goes by a road's type, its `highway` tag, and the types that it
    leaves out weigh `other`.

    >>> Roads("turin.osm.pbf", weights={"residential": 2})
    roads('turin.osm.pbf', weights={'residential': 2})
    """

    path: str | os.PathLike[str]
    weights: Mapping[str, float] | None = None
    other: float = 1

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike):
            raise refusal("The first argument of roads", self.path, "the path of an OpenStreetMap file")
        require_number("other", self.other, "a finite number, from 0 up")
        if self.weights is not None:
            if not isinstance(self.weights, Mapping) or not all(isinstance(key, str) for key in self.weights):
                raise refusal("weights", self.weights, "a number for each road type, as in {'footway': 2}")
            for kind, weight in self.weights.items():
                require_number(f"The weight of {kind!r:.100}", weight, "a finite number, from 0 up")
            object.__setattr__(self, "weights", dict(self.weights))

    def shape(self, states: States, *parts: Shape) -> Shape:
        read, weights = outlines(states), self.weights or {}
        roads = from_file(TableFile(self.path), _read)
        if unknown := [kind for kind in weights if kind not in roads.types]:
            types = sorted(set(roads.types))
            raise states.fault(
                f"no named road is of the type {unknown[0]!r:.100}.{did_you_mean(unknown[0], types)} "
                f"The file has {listing(types, 30)}."
            )

        def crossings() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            shapes = areas(states)
            inside = roads.through(shapes)
            if not inside.nnz:
                raise states.fault("no road runs through any state. Give a file of the trails' region.")
            served = np.flatnonzero(np.diff(inside.indptr))
            sources, targets = (served[end] for end in touching(shapes[served], corners=True))
            return sources, targets, inside[sources].multiply(inside[targets])

        # Kept with the map, so that beliefs with other weights find it too.
        sources, targets, common = States(states.trails, roads).remember(read, crossings)
        each = np.array([weights.get(kind, self.other) for kind in roads.types], np.float64)
        return Sparse(states, sources, targets, common @ each)


def _read(file: TableFile) -> RoadMap:
    if len(files := file.files()) > 1:
        raise BeliefError(
            f"The path of roads, {shown(file.path):.200}, matches {len(files):,} files. Name one."
        )
    return read_roads(files[0].path)
