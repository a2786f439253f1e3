"""Which points a query is about."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from trailwise.errors import InputError
from trailwise.sensing.database.schema import chunks
from trailwise.sensing.processors.blocks import LAT, LON, TIME, Block, Shape
from trailwise.sensing.processors.fields import LAST_TIME
from trailwise.sensing.raw.submissions import storable
from trailwise.sensing.views.generations import LIVE_ID

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Selection:
    """The points of a feed that have all of what is given. Times are milliseconds, and `end` is left out.

    `box` is west, south, east and north. It may cross the date line, and reach past the map's edges.
    """

    feed: int
    user: int | None = None
    source: str | None = None
    channel: str | None = None
    tag: str | None = None
    start: int | None = None
    end: int | None = None
    box: Box | None = None

    def __post_init__(self) -> None:
        if self.box is not None:
            object.__setattr__(self, "box", _on_earth(self.box))
        if self.tag is not None:
            object.__setattr__(self, "tag", " ".join(self.tag.lower().split()))

    @property
    def span(self) -> tuple[int, int]:
        start, end = self.start or 0, LAST_TIME + 1 if self.end is None else self.end
        return int(min(max(start, 0), LAST_TIME + 1)), int(min(max(end, 0), LAST_TIME + 1))

    def owned(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        """The conditions on feed, user and source, for any table of the views."""
        conditions = [table.c.generation == LIVE_ID, table.c.feed == self.feed]
        if self.user is not None:
            conditions.append(table.c.user_id == self.user)
        if self.source is not None:
            conditions.append(table.c.source == storable(self.source))
        return conditions

    def during(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        start, end = self.span
        return [table.c.last >= start, table.c.first < end]

    def chunks(self, connection: sa.Connection, *columns: str, where: Any = True) -> list[Any]:
        """The id, shape, first, last and further columns of the chunks that may hold such points."""
        query = sa.select(*(chunks.c[name] for name in ("id", "shape", "first", "last", *columns)))
        query = query.where(*self.owned(chunks), *self.during(chunks), where)
        if self.box is not None:
            west, south, east, north = self.box
            sides = chunks.c.east >= west, chunks.c.west <= east
            across = sa.and_(*sides) if west <= east else sa.or_(*sides)
            query = query.where(across, chunks.c.north >= south, chunks.c.south <= north)
        if self.tag is not None:
            query = query.where(chunks.c.tagged)
        rows = connection.execute(query).all()
        fitting = {text for text in {row[1] for row in rows} if self._fits(Shape.parse(text))}
        return [row for row in rows if row[1] in fitting]

    def mask(self, block: Block) -> NDArray[np.bool_]:
        """Which points of a fitting chunk are selected."""
        rows, (start, end) = block.rows, self.span
        chosen = (start <= rows[:, TIME]) & (rows[:, TIME] < end)
        if self.box is not None:
            west, south, east, north = self.box
            sides = west <= rows[:, LON], rows[:, LON] <= east
            chosen &= sides[0] & sides[1] if west <= east else sides[0] | sides[1]
            chosen &= (south <= rows[:, LAT]) & (rows[:, LAT] <= north)
        return chosen

    def _fits(self, shape: Shape) -> bool:
        return self.channel in (None, *shape.numbers, *shape.texts) and self.tag in (None, *shape.tags)


def _on_earth(box: Box) -> Box:
    if len(box) != 4 or not np.isfinite(box).all() or box[1] > box[3]:
        raise InputError("The box must be four numbers: west, south, east and north.")
    west, south, east, north = map(float, box)
    if east - west >= 360:
        west, east = -180, 180
    west, east = (side if abs(side) <= 180 else (side + 180) % 360 - 180 for side in (west, east))
    return west, max(south, -90), east, min(north, 90)
