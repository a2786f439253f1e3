"""Selected points as tables with a column for each channel, a bounded number of rows at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from trailwise.errors import LimitError
from trailwise.sensing.database.schema import sessions
from trailwise.sensing.processors.blocks import LAT, LON, RECORD, SUBMISSION, TIME, VALUES, Block, Shape
from trailwise.sensing.queries.people import user_names
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.views.chunks import load
from trailwise.sensing.views.finding import point_id
from trailwise.sensing.views.sessions import marks

MOST_COLUMNS = 5000

Rename = Callable[[str | None, str], tuple[str | None, str]]  # A user and a source, as they are to be shown.

_CELLS_AT_ONCE = 2_000_000
_FIXED: dict[str, Any] = {
    "id": pl.String,
    "user_id": pl.String,
    "account": pl.String,
    "source": pl.String,
    "session": pl.String,
    "timestamp": pl.Datetime("ms", "UTC"),
    "lat": pl.Float64,
    "lon": pl.Float64,
    "tags": pl.String,
}
_ORDER = ("_turn", "timestamp", "_submission", "_record")


class Frames:
    """Rows come by user, source and time. Tags are joined by commas, which no tag contains.

    `user_id` is who moved: the account, or "account/source" where it has several sources. So the table fits
    `Trails.from_points`, and no transition leads from one device to another.
    """

    def __init__(self, connection: sa.Connection, selection: Selection, rename: Rename | None = None) -> None:
        self._connection, self._selection = connection, selection
        listed = selection.chunks(connection, "user_id", "source", "track", "count")
        names = user_names(connection, {chunk.user_id for chunk in listed})
        owners = {chunk.track: (names[chunk.user_id], chunk.source) for chunk in listed}
        self._owners = {track: rename(*owner) if rename else owner for track, owner in owners.items()}
        self._users = _users(self._owners)
        ordered = sorted(owners, key=lambda track: [name or "" for name in self._owners[track]])
        self._turns = {track: turn for turn, track in enumerate(ordered)}
        self._listed = sorted(listed, key=lambda chunk: (self._turns[chunk.track], chunk.first))
        shapes = [Shape.parse(text) for text in {chunk.shape for chunk in listed}]
        types: dict[str, Any] = {name: pl.Float64 for shape in shapes for name in shape.numbers}
        types |= {name: pl.String for shape in shapes for name in shape.texts}
        if selection.channel is not None:
            types = {selection.channel: types.get(selection.channel, pl.Float64)}
        if len(types) > MOST_COLUMNS:
            raise LimitError(
                f"The points have more than {MOST_COLUMNS:,} channels. Select a source or a channel."
            )
        self._columns = _column_names(sorted(types))
        self.schema = pl.Schema(_FIXED | {column: types[name] for name, column in self._columns.items()})

    def __iter__(self) -> Iterator[pl.DataFrame]:
        held: list[pl.DataFrame] = []
        group, size = [], 0
        for chunk, following in zip(self._listed, [*self._listed[1:], None], strict=False):
            group.append(chunk)
            if (size := size + chunk[-1] * len(self.schema)) < _CELLS_AT_ONCE and following:
                continue
            frame = pl.concat([*held, self._unordered(group)], how="diagonal").sort(_ORDER)
            group, size = [], 0
            if following:
                # Chunks can overlap in time, so the latest rows wait for those of the next group.
                waits = (frame["_turn"] == self._turns[following.track]) & (
                    frame["timestamp"].to_physical() >= following.first
                )
                held, frame = [frame.filter(waits)], frame.filter(~waits)
            if len(frame):
                yield self._finished(frame)

    def _unordered(self, group: list[Any]) -> pl.DataFrame:
        """One table for all the chunks, however many shapes they have."""
        loaded = dict(load(self._connection, {chunk.id: chunk.shape for chunk in group}))
        whole = [loaded[chunk.id] for chunk in group]
        blocks = [block.take(np.flatnonzero(self._selection.mask(block))) for block in whole]
        rows = np.concatenate([block.rows[:, :VALUES] for block in blocks])
        origin = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        rows[~np.array([block.shape.has_place for block in blocks])[origin], LAT : LON + 1] = np.nan
        accounts, sources = zip(*(self._owners[chunk.track] for chunk in group), strict=True)
        tags = [",".join(block.shape.tags) or None for block in blocks]
        columns = {
            "_turn": pl.Series([self._turns[chunk.track] for chunk in group]).gather(origin),
            "_submission": pl.Series(rows[:, SUBMISSION].astype(np.int64)),
            "_record": pl.Series(rows[:, RECORD].astype(np.int64)),
            "user_id": pl.Series([self._users[chunk.track] for chunk in group]).gather(origin),
            "account": pl.Series(accounts, dtype=pl.String).gather(origin),
            "source": pl.Series(sources).gather(origin),
            "session": self._sessions(group, blocks),
            "timestamp": pl.Series(rows[:, TIME].astype(np.int64)).cast(_FIXED["timestamp"]),
            "lat": pl.Series(rows[:, LAT], nan_to_null=True),
            "lon": pl.Series(rows[:, LON], nan_to_null=True),
            "tags": pl.Series(tags, dtype=pl.String).gather(origin),
        }
        return pl.DataFrame(columns | self._channels(blocks, len(rows)))

    def _channels(self, blocks: list[Block], length: int) -> dict[str, pl.Series]:
        numbers: defaultdict[str, Any] = defaultdict(lambda: np.full(length, np.nan))
        texts: defaultdict[str, list[str | None]] = defaultdict(lambda: [None] * length)
        end = 0
        for block in blocks:
            start, end = end, end + len(block)
            for place, name in enumerate(block.shape.numbers):
                if name in self._columns:
                    numbers[name][start:end] = block.rows[:, VALUES + place]
            for place, name in enumerate(block.shape.texts):
                if name in self._columns:
                    texts[name][start:end] = [row[place] for row in block.texts]
        found = {name: pl.Series(values, nan_to_null=True) for name, values in numbers.items()}
        for name, values in texts.items():
            column = pl.Series(values, dtype=pl.String)
            found[name] = column.fill_null(found[name].cast(pl.String)) if name in found else column
        return {
            self._columns[name]: each.cast(self.schema[self._columns[name]]) for name, each in found.items()
        }

    def _sessions(self, group: list[Any], blocks: list[Block]) -> pl.Series:
        """The id of each point's session."""
        query = sa.select(*sessions.c["track", "mark", "submission", "record"]).order_by(
            sessions.c.track, sessions.c.mark
        )
        tracks = sorted({chunk.track for chunk in group})
        found: list[Any] = []
        for start in range(0, len(tracks), 10_000):
            found += self._connection.execute(
                query.where(sessions.c.track.in_(tracks[start : start + 10_000]))
            )
        owners, stored = np.array([row[:2] for row in found]).T.copy()
        places = []
        for chunk, block in zip(group, blocks, strict=True):
            first, end = owners.searchsorted(chunk.track), owners.searchsorted(chunk.track, "right")
            places.append(first + stored[first:end].searchsorted(marks(block).astype(np.int64)))
        return pl.Series([point_id(*row[2:]) for row in found]).gather(np.concatenate(places))

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = frame.with_columns(id=pl.concat_str("_submission", "_record", separator="-"))
        present = set(frame.columns)
        absent = [pl.lit(None, type).alias(name) for name, type in self.schema.items() if name not in present]
        return frame.with_columns(absent).select(self.schema.names())


def _users(owners: dict[int, tuple[str | None, str]]) -> dict[int, str]:
    sources = Counter(account for account, _ in owners.values())
    return {
        track: account if account and sources[account] == 1 else f"{account or '(stranger)'}/{source}"
        for track, (account, source) in owners.items()
    }


def _column_names(channels: list[str]) -> dict[str, str]:
    """A channel keeps its name, unless that is one of ours in any letter case, or a pattern to Polars."""
    columns, taken = {}, {*_FIXED, *_ORDER}
    for channel in channels:
        column = channel
        while column.lower() in taken or column.startswith(("^", "*")):
            column = f"channel_{column}"
        taken.add(column.lower())
        columns[channel] = column
    return columns
