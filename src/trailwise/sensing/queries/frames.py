"""Selected points as tables with a column for each channel, a bounded number of rows at a time."""

from collections import defaultdict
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
    "source": pl.String,
    "session": pl.String,
    "timestamp": pl.Datetime("ms", "UTC"),
    "lat": pl.Float64,
    "lon": pl.Float64,
    "tags": pl.String,
}
_ORDER = ("_turn", "timestamp", "_submission", "_record")


class Frames:
    """Rows come by user, source and time. Tags are joined by commas, which no tag contains."""

    def __init__(self, connection: sa.Connection, selection: Selection, rename: Rename | None = None) -> None:
        self._connection, self._selection = connection, selection
        listed = selection.chunks(connection, "user_id", "source", "track", "count")
        names = user_names(connection, {chunk.user_id for chunk in listed})
        owners = {chunk.track: (names[chunk.user_id], chunk.source) for chunk in listed}
        self._owners = {track: rename(*owner) if rename else owner for track, owner in owners.items()}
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
            frame = pl.concat([*held, *self._unordered(group)], how="diagonal").sort(_ORDER)
            group, size = [], 0
            if following:
                # Chunks can overlap in time, so the latest rows wait for those of the next group.
                waits = (frame["_turn"] == self._turns[following.track]) & (
                    frame["timestamp"].to_physical() >= following.first
                )
                held, frame = [frame.filter(waits)], frame.filter(~waits)
            if len(frame):
                yield self._finished(frame)

    def _unordered(self, group: list[Any]) -> Iterator[pl.DataFrame]:
        by_id, by_shape = {chunk.id: chunk for chunk in group}, defaultdict(list)
        starts = self._sessions({chunk.track for chunk in group})
        for id, block in load(self._connection, {chunk.id: chunk.shape for chunk in group}):
            by_shape[block.shape].append((by_id[id], block.take(np.flatnonzero(self._selection.mask(block)))))
        for shape, parts in by_shape.items():
            block = Block.joined([block for _, block in parts])
            owner = np.repeat(np.arange(len(parts)), [len(block) for _, block in parts])
            rows = block.rows
            users, sources = zip(*(self._owners[chunk.track] for chunk, _ in parts), strict=True)
            columns = {
                "_turn": pl.Series([self._turns[chunk.track] for chunk, _ in parts]).gather(owner),
                "_submission": pl.Series(rows[:, SUBMISSION].astype(np.int64)),
                "_record": pl.Series(rows[:, RECORD].astype(np.int64)),
                "user_id": pl.Series(users, dtype=pl.String).gather(owner),
                "source": pl.Series(sources).gather(owner),
                "session": pl.concat([_session_of(starts[chunk.track], each) for chunk, each in parts]),
                "timestamp": pl.Series(rows[:, TIME].astype(np.int64)).cast(_FIXED["timestamp"]),
            }
            if shape.has_place:
                columns |= {"lat": pl.Series(rows[:, LAT]), "lon": pl.Series(rows[:, LON])}
            if shape.tags:
                columns["tags"] = pl.repeat(",".join(shape.tags), len(block), eager=True)
            values: dict[str, Any] = dict(zip(shape.numbers, rows[:, VALUES:].T, strict=True))
            values |= {name: [row[place] for row in block.texts] for place, name in enumerate(shape.texts)}
            for name in values.keys() & self._columns.keys():
                columns[self._columns[name]] = pl.Series(values[name]).cast(self.schema[self._columns[name]])
            yield pl.DataFrame(columns)

    def _sessions(self, tracks: set[int]) -> dict[int, tuple[Any, pl.Series]]:
        """For each track, the marks of its sessions, and their ids."""
        found: defaultdict[int, tuple[list[int], list[str]]] = defaultdict(lambda: ([], []))
        query = sa.select(sessions.c.track, sessions.c.mark, sessions.c.submission, sessions.c.record)
        wanted = list(tracks)
        for start in range(0, len(wanted), 10_000):
            part = query.where(sessions.c.track.in_(wanted[start : start + 10_000])).order_by(sessions.c.mark)
            for track, mark, submission, record in self._connection.execute(part):
                found[track][0].append(mark)
                found[track][1].append(point_id(submission, record))
        return {track: (np.array(own), pl.Series(ids)) for track, (own, ids) in found.items()}

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = frame.with_columns(id=pl.concat_str("_submission", "_record", separator="-"))
        present = set(frame.columns)
        absent = [pl.lit(None, type).alias(name) for name, type in self.schema.items() if name not in present]
        return frame.with_columns(absent).select(self.schema.names())


def _session_of(sessions: tuple[Any, pl.Series], block: Block) -> pl.Series:
    stored, ids = sessions
    return ids.gather(np.searchsorted(stored, marks(block)))


def _column_names(channels: list[str]) -> dict[str, str]:
    """A channel keeps its name, unless that is one of ours in any letter case, or a pattern to Polars."""
    columns, taken = {}, {*_FIXED, *_ORDER, "account"}
    for channel in channels:
        column = channel
        while column.lower() in taken or column.startswith(("^", "*")):
            column = f"channel_{column}"
        taken.add(column.lower())
        columns[channel] = column
    return columns
