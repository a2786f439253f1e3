"""A feed's points, and what is worked out from them. Times are milliseconds since 1970."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from trailwise.sensing import queries
from trailwise.sensing.accounts.forms import Line
from trailwise.sensing.accounts.pseudonyms import Pseudonyms
from trailwise.sensing.api.callers import ReadableFeed
from trailwise.sensing.api.pacing import CAUGHT_UP, FEED_DOWNLOAD, FEED_TURN
from trailwise.sensing.api.replies import download, json_reply
from trailwise.sensing.api.selections import Choice
from trailwise.sensing.api.service import Db
from trailwise.sensing.queries.listings import MOST_ROWS
from trailwise.sensing.queries.paging import MOST_POINTS
from trailwise.sensing.queries.readings import MOST_BUCKETS

routes = APIRouter(prefix="/feeds/{name}", tags=["reading"], dependencies=[CAUGHT_UP, FEED_TURN])
# A map that is being moved should not wait for the worker. The live stream tells it when to ask again.
map_routes = APIRouter(prefix="/feeds/{name}", tags=["reading"], dependencies=[FEED_TURN])

Rows = Annotated[int, Query(ge=1, le=MOST_POINTS)]
FewRows = Annotated[int, Query(ge=1, le=MOST_ROWS)]
Buckets = Annotated[int, Query(ge=2, le=MOST_BUCKETS)]
Thinned = Annotated[int, Query(ge=2, le=MOST_POINTS)]
Level = Annotated[int, Query(ge=0, le=24, description="A cell is a map tile of this zoom.")]


@routes.get("/points")
def list_points(
    db: Db, chosen: Choice, limit: Rows = 100, cursor: Line | None = None, newest_first: bool = False
) -> Response:
    """`points`, each with id, time, received, user, source, lat, lon, channels and tags.

    `next` is the cursor of the following page, or null.
    """
    return chosen.reply(queries.points(db, chosen.selection, limit, cursor or None, newest_first))


@routes.get("/points/{id}")
def get_point(db: Db, access: ReadableFeed, id: Line) -> Response:
    """The point as it is now, with its `original` and the `history` of its extensions."""
    return json_reply(Pseudonyms(access).hide(queries.point(db, access.feed, id)))


@routes.get("/sessions")
def list_sessions(db: Db, chosen: Choice, limit: FewRows = 100, cursor: Line | None = None) -> Response:
    """`sessions`, newest first, each with id, name, user, source, start, end, count and tags; and `next`."""
    return chosen.reply(queries.sessions(db, chosen.selection, limit, cursor or None))


@routes.get("/sessions/{id}")
def get_session(db: Db, access: ReadableFeed, id: Line, most: Thinned = 2000) -> Response:
    """The session with its `history`, and its `points` thinned to `most`."""
    return json_reply(Pseudonyms(access).hide(queries.session(db, access.feed, id, most)))


@map_routes.get("/cells")
def map_cells(db: Db, chosen: Choice, level: Level = 16) -> Response:
    """`cells`, each with its bounds, its points' count and centre, and a channel's mean, min and max."""
    return json_reply(queries.cells(db, chosen.selection, level))


@map_routes.get("/tags")
def count_tags(db: Db, chosen: Choice, limit: Rows = 100) -> Response:
    """`tags`, each with its count."""
    return json_reply(queries.tags(db, chosen.selection, limit))


@routes.get("/channels")
def list_channels(db: Db, chosen: Choice) -> Response:
    """`channels`, each with name, unit, kind, count, min and max."""
    return json_reply(queries.channels(db, chosen.selection))


@routes.get("/overview")
def get_overview(db: Db, chosen: Choice) -> Response:
    """The number of `points`, their `first` and `last` time, and their `bounds`."""
    return json_reply(queries.overview(db, chosen.selection))


@routes.get("/series")
def time_series(db: Db, chosen: Choice, buckets: Buckets = 200) -> Response:
    """A channel's `series` of time, count, mean, min and max, at a `step` of so many milliseconds."""
    return json_reply(queries.series(db, chosen.selection, buckets))


@routes.get("/tally")
def count_values(db: Db, chosen: Choice, limit: Rows = 100) -> Response:
    """A channel's most common `values` with their counts, and the count, mean, min and max of all."""
    return json_reply(queries.tally(db, chosen.selection, limit))


@routes.get("/latest")
def latest_values(db: Db, chosen: Choice) -> Response:
    """The `latest` value of each user, source and channel."""
    return chosen.reply(queries.latest(db, chosen.selection))


@routes.get("/statistics")
def get_statistics(db: Db, chosen: Choice, time_zone: Line = "UTC") -> Response:
    """Totals, and the counts `per_day`, `per_hour` and `per_user`."""
    return chosen.reply(queries.statistics(db, chosen.selection, time_zone))


@routes.get("/coverage")
def get_coverage(db: Db, chosen: Choice, level: Level = 18, time_zone: Line = "UTC") -> Response:
    """The `cells` that were measured, at how many hours, on how many days and by how many users."""
    return json_reply(queries.coverage(db, chosen.selection, level, time_zone))


@routes.get("/export", response_class=Response, dependencies=[FEED_DOWNLOAD])
def export_points(db: Db, chosen: Choice, format: Literal["csv", "geojson", "parquet"] = "csv") -> Response:
    """All the chosen points, as a file."""
    rename = None if chosen.access.sees_names else Pseudonyms(chosen.access).rename
    parts = queries.export(db, chosen.selection, format, rename=rename)
    return download(parts, f"{chosen.access.name}.{format}", queries.MEDIA_TYPES[format])
