"""Reading the views. Every query is about one feed, and its result depends on no other."""

from trailwise.sensing.queries.exports import MEDIA_TYPES, export
from trailwise.sensing.queries.listings import failures, point, session, sessions
from trailwise.sensing.queries.maps import cells, tags, warm_up
from trailwise.sensing.queries.paging import follow, points
from trailwise.sensing.queries.participation import coverage, overview, statistics
from trailwise.sensing.queries.readings import channels, latest, series
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.queries.tallies import tally

__all__ = [
    "MEDIA_TYPES",
    "Selection",
    "cells",
    "channels",
    "coverage",
    "export",
    "failures",
    "follow",
    "latest",
    "overview",
    "point",
    "points",
    "series",
    "session",
    "sessions",
    "statistics",
    "tags",
    "tally",
    "warm_up",
]
