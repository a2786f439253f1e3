"""Distances, spaces, tracks and coverage. Knows points, not trails."""

from trailwise.geo.grids import Grid
from trailwise.geo.hexagons import Hexagons
from trailwise.geo.outlines import geometries
from trailwise.geo.places import Places
from trailwise.geo.regions import Regions
from trailwise.geo.spaces import Space
from trailwise.geo.sparql import points_of_interest
from trailwise.geo.wikipedia import page_views

__all__ = ["Grid", "Hexagons", "Places", "Regions", "Space", "geometries", "page_views", "points_of_interest"]
