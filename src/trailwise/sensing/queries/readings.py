"""Channels: which there are, their latest values, and their course over time."""

from collections import defaultdict
from typing import Any

import numpy as np

from trailwise.errors import InputError, require_whole
from trailwise.sensing.accounts.clock import DAY
from trailwise.sensing.database.connections import Database
from trailwise.sensing.processors.blocks import RECORD, SUBMISSION, TIME, Shape
from trailwise.sensing.queries.cache import BLOCKS
from trailwise.sensing.queries.people import user_names
from trailwise.sensing.queries.pieces import BOUNDS, Measure, records, selected
from trailwise.sensing.queries.selection import Selection
from trailwise.sensing.views.aggregates import QUARTER

MOST_BUCKETS = 5000

_STEPS = [1000 * seconds for seconds in (1, 2, 5, 10, 30, 60, 120, 300, 900, 1800, 3600, 10800, 21600, 43200)]


def channels(db: Database, selection: Selection) -> dict[str, Any]:
    counts: defaultdict[str, int] = defaultdict(int)
    lows, highs = defaultdict(list), defaultdict(list)
    with db.read() as connection:
        for chunk, sums, rows in selected(connection, selection, selection.chunks(connection, *BOUNDS)):
            counts[chunk[1]] += int(sums.count[rows].sum())
            lows[chunk[1]].append(sums.low[:, rows].min(axis=1))
            highs[chunk[1]].append(sums.high[:, rows].max(axis=1))
    parts = defaultdict(list)
    for text, count in counts.items():
        shape = Shape.parse(text)
        ranges = np.min(lows[text], axis=0).tolist(), np.max(highs[text], axis=0).tolist()
        for name, unit, low, high in zip(shape.numbers, shape.units, *ranges, strict=True):
            parts[name, "number"].append((unit, count, low, high))
        for name in shape.texts:
            parts[name, "text"].append(("", count, None, None))
    return {"channels": [_channel(*key, parts[key]) for key in sorted(parts)]}


def _channel(name: str, kind: str, parts: list[tuple[Any, ...]]) -> dict[str, Any]:
    units, counts, lows, highs = zip(*parts, strict=True)
    low, high = (min(lows), max(highs)) if kind == "number" else (None, None)
    unit = " or ".join(sorted(set(units) - {""}))
    return {"name": name, "unit": unit, "kind": kind, "count": sum(counts), "min": low, "max": high}


def latest(db: Database, selection: Selection) -> dict[str, Any]:
    """The last value of each channel of each source, with the newest first. Arrival settles equal times."""
    found: dict[tuple[int, str, str], tuple[int, int, int, str, Any]] = {}
    selection = selection.plausible()
    with db.read() as connection:
        listed = selection.chunks(connection, "newest", "user_id", "source")
        for id, text, _, last, newest, user, source in sorted(listed, key=lambda chunk: chunk[3:5])[::-1]:
            shape = Shape.parse(text)
            names = [selection.channel] if selection.channel else [*shape.numbers, *shape.texts]
            if all(found.get((user, source, name), ())[:2] > (last, newest) for name in names):
                continue
            ((_, block),) = BLOCKS.get(connection, {id: text})
            for row in np.flatnonzero(selection.mask(block))[-1:].tolist():
                time, submission, record = map(int, block.rows[row, [TIME, SUBMISSION, RECORD]])
                values = block.channels(row)
                for name in names:
                    if found.get((user, source, name), ())[:3] < (time, submission, record):
                        unit = shape.units[shape.places[name]] if name in shape.places else ""
                        found[user, source, name] = time, submission, record, unit, values[name]
        users = user_names(connection, {user for user, _, _ in found})
    in_order = sorted(found.items(), key=lambda each: (-each[1][0], *each[0][1:], -each[1][1]))
    rows = [
        {"user": users[user], "source": source, "channel": name, "unit": unit, "time": time, "value": value}
        for (user, source, name), (time, _, _, unit, value) in in_order
    ]
    return {"latest": rows}


def series(db: Database, selection: Selection, buckets: int = 200) -> dict[str, Any]:
    """A channel in at most `buckets` round steps of time. Steps without a reading are left out."""
    buckets, selection = require_whole("buckets", buckets, 2, MOST_BUCKETS), selection.plausible()
    if selection.channel is None:
        raise InputError("A series needs a channel.")
    with db.read() as connection:
        listed = selection.chunks(connection, *BOUNDS)
        measure = Measure(selection.channel, listed)
        listed = [chunk for chunk in listed if chunk[1] in measure.places]
        first, last = selection.first_and_last(connection, listed) or (0, 0)
        step = _step(first, last, buckets)
        count, total = np.zeros((2, buckets))
        low, high = np.full(buckets, np.inf), np.full(buckets, -np.inf)
        for chunk, sums, rows in selected(
            connection, selection, listed, is_whole=lambda _: step % QUARTER == 0
        ):
            bucket = sums.time[rows] // step - first // step
            values = (sums.count, *measure.columns(chunk, sums))
            hows = (np.add, np.add, np.minimum, np.maximum)
            for how, into, each in zip(hows, (count, total, low, high), values, strict=True):
                how.at(into, bucket, each[rows])
    filled = np.flatnonzero(count)
    count, total, low, high = (each[filled] for each in (count, total, low, high))
    mean, time = measure.mean(total, count, low, high), (filled + first // step) * step
    found = records(time=time, count=count.astype(int), mean=mean, min=low, max=high)
    return {"unit": measure.unit, "step": step, "series": found}


def _step(first: int, last: int, buckets: int) -> int:
    days = max(last - first, 0) // DAY // (buckets - 1) + 1
    return next(step for step in (*_STEPS, days * DAY) if last // step - first // step < buckets)
