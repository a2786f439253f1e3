"""Which points a query is about."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from trailwise.errors import InputError, did_you_mean, listing
from trailwise.sensing.accounts import clock
from trailwise.sensing.database.schema import chunks
from trailwise.sensing.processors.blocks import LAT, LON, TIME, Block, Shape
from trailwise.sensing.processors.fields import LAST_TIME, milliseconds
from trailwise.sensing.raw.submissions import storable
from trailwise.sensing.views.aggregates import QUARTER
from trailwise.sensing.views.chunks import load
from trailwise.sensing.views.generations import LIVE_ID

Box = tuple[float, float, float, float]
Time = str | date | int

_YEAR_1971 = 365 * clock.DAY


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
    def is_by_content(self) -> bool:
        """Whether it asks for more than whose the points are, and when they were taken."""
        return (self.channel, self.tag, self.box) != (None, None, None)

    @property
    def span(self) -> tuple[int, int]:
        start, end = self.start or 0, LAST_TIME + 1 if self.end is None else self.end
        return int(min(max(start, 0), LAST_TIME + 1)), int(min(max(end, 0), LAST_TIME + 1))

    def plausible(self) -> Self:
        """Without the times that only a wrong clock gives, unless `start` or `end` asks for them.

        A clock that was never set starts in 1970. One in the wrong time zone is less than a day ahead.
        """
        in_a_day = (clock.now() // QUARTER + 1) * QUARTER + clock.DAY
        start = _YEAR_1971 if self.start is None else self.start
        return replace(self, start=start, end=in_a_day if self.end is None else self.end)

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

    def blocks(self, connection: sa.Connection, listed: list[Any]) -> Iterator[Block]:
        """The selected points of each listed chunk that has any."""
        for _, block in load(connection, {chunk.id: chunk.shape for chunk in listed}):
            if len(rows := np.flatnonzero(self.mask(block))):
                yield block if len(rows) == len(block) else block.take(rows)

    def first_and_last(self, connection: sa.Connection, listed: list[Any]) -> tuple[int, int] | None:
        """The range of the listed chunks' times within the span. Only a chunk that the span cuts is read."""
        start, end = self.span
        times = [time for chunk in listed for time in chunk[2:4] if start <= time < end]
        cut = [chunk for chunk in listed if chunk[2] < start or chunk[3] >= end]
        for block in replace(self, box=None).blocks(connection, cut):
            times += block.rows[[0, -1], TIME].astype(int).tolist()
        return (min(times), max(times)) if times else None

    def check_names(self, connection: sa.Connection, *, shows_sources: bool = True) -> None:
        """A misspelt name must not pass for a feed without such points."""
        source = self.source if shows_sources else None
        if (source, self.channel, self.tag) == (None, None, None):
            return
        listed = Selection(self.feed).chunks(connection, "source")
        shapes = [Shape.parse(text) for text in {chunk.shape for chunk in listed}]
        for what, name, known in (
            ("source", source, {chunk.source for chunk in listed}),
            ("channel", self.channel, {each for shape in shapes for each in (*shape.numbers, *shape.texts)}),
            ("tag", self.tag, {each for shape in shapes for each in shape.tags}),
        ):
            if name is not None and name not in known:
                others = did_you_mean(name, known) or f" It has {listing(sorted(known)) or 'none'}."
                raise InputError(f"The feed has no {what} {name!r:.80}.{others}")

    def _fits(self, shape: Shape) -> bool:
        return self.channel in (None, *shape.numbers, *shape.texts) and self.tag in (None, *shape.tags)


def time_filter(keyword: str, time: Time | None) -> int | None:
    """`start` or `end` in milliseconds. It is read like a point's time."""
    if time is None or time == "":
        return None
    if re.fullmatch(r"(19|20)\d\d(\d{4})?", str(time)):
        raise InputError(f"{keyword} is {time!r}. Write a date like 2024-05-01.")
    return int(
        milliseconds(str(time) if isinstance(time, date | np.datetime64) else time, keyword, -1e16, 1e16)
    )


def box_filter(box: Box | str | None) -> Box | None:
    """From four numbers, or from a text that has commas between them."""
    if box is None or (isinstance(box, str) and not box):
        return None
    with suppress(TypeError, ValueError):
        west, south, east, north = map(float, box.split(",") if isinstance(box, str) else box)
        if -90 <= south <= north <= 90 and abs(west) <= 1e4 and abs(east) <= 1e4:
            return west, south, east, north
    raise InputError(f"box is {box!r:.80}, but must be west,south,east,north in degrees.")


def _on_earth(box: Box) -> Box:
    west, south, east, north = map(float, box)
    if east - west >= 360:
        west, east = -180, 180
    west, east = (side if abs(side) <= 180 else (side + 180) % 360 - 180 for side in (west, east))
    return west, max(south, -90), east, min(north, 90)
