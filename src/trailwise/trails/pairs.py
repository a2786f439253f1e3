"""A table of pairs of states, such as links, as places among the states. Its text is never held."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats
from trailwise.tables import Table, TableLike
from trailwise.tables.growing import Growing
from trailwise.tables.reading import required_ids
from trailwise.trails.accumulator import Accumulator
from trailwise.trails.coding import EMPTY, Index
from trailwise.trails.pipeline import ahead

_ENDS = ("source", "target")


def placed_pairs(
    table: TableLike, columns: Mapping[str, str], states: pl.Series, letter_case: str | None = None
) -> tuple[Codes, Floats, pl.Series]:
    """The sources and targets as two rows, the weights, and the ids that are no states and so are `EMPTY`.

    `columns` has the keywords source, target and perhaps weight.
    """
    opened, index = Table(table, columns), Index(states, letter_case)
    size, is_weighted = opened.size(), "weight" in columns
    ends, weights = [Growing(np.int32, size) for _ in _ENDS], Growing(np.float64, size)
    no_ids = pl.Series(dtype=pl.String)
    unknown = [
        Accumulator[pl.Series](lambda ids: pl.concat([no_ids, *ids]).unique(maintain_order=True), len)
        for _ in _ENDS
    ]
    for frame, rows in ahead(opened.record_batches(list(opened.found.values()))):
        for at, end in enumerate(_ENDS):
            # Most cells are a state's id as they stand, and only the others need trimming.
            values, found = frame[opened.found[end]], ends[at].extend(len(frame))
            found[:] = index.find(values) if values.dtype == pl.String else EMPTY
            missed = np.flatnonzero(found == EMPTY)
            ids = required_ids(opened, values.gather(missed), rows.gather(missed))
            found[missed] = index.match(ids, opened.name)
            unknown[at].add(ids.filter(found[missed] == EMPTY).unique(maintain_order=True) + "")
        if is_weighted:
            weights.extend(len(frame))[:] = opened.numbers(frame[opened.found["weight"]], rows, "weight")
    del index
    pairs = np.stack([each.finish() for each in ends])
    others = pl.concat([each.merged() for each in unknown]).unique(maintain_order=True)
    return pairs, weights.finish() if is_weighted else np.broadcast_to(1.0, pairs.shape[1]), others
