"""How often each value of a channel occurs, as for a questionnaire's results."""

from collections import Counter
from heapq import nsmallest
from typing import Any

import numpy as np

from trailwise.errors import InputError, LimitError, require_whole
from trailwise.sensing.database.connections import Database
from trailwise.sensing.processors.blocks import VALUES
from trailwise.sensing.queries.selection import Selection

MOST_DISTINCT = 1_000_000


def tally(db: Database, selection: Selection, limit: int = 100) -> dict[str, Any]:
    """The most common `values`. `count`, and the numbers' plain `mean`, `min` and `max`, are of all."""
    limit, channel = require_whole("limit", limit, 1), selection.channel
    if channel is None:
        raise InputError("A tally needs a channel.")
    counts: Counter[float | str] = Counter()
    with db.read() as connection:
        for block in selection.blocks(connection, selection.chunks(connection)):
            if channel in block.shape.places:
                counts.update(block.rows[:, VALUES + block.shape.places[channel]].tolist())
            else:
                place = block.shape.texts.index(channel)
                counts.update(texts[place] for texts in block.texts)
            if len(counts) > MOST_DISTINCT:
                raise LimitError(f"The channel has over {MOST_DISTINCT:,} values. Ask for its series.")
    numbers = {value: count for value, count in counts.items() if not isinstance(value, str)}
    common = nsmallest(limit, counts.items(), key=lambda each: (-each[1], str(each[0])))
    return {
        "count": counts.total(),
        "mean": float(np.average(list(numbers), weights=list(numbers.values()))) if numbers else None,
        "min": min(numbers, default=None),
        "max": max(numbers, default=None),
        "values": [{"value": value, "count": count} for value, count in common],
    }
