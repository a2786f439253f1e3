"""A table of pairs of states, such as links, as places among the states. Its text is never held."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Floats
from trailwise.tables import Table, TableLike
from trailwise.tables.growing import Growing
from trailwise.tables.reading import loaded
from trailwise.trails.coding import EMPTY, Index
from trailwise.trails.piles import Pile
from trailwise.trails.pipeline import ahead

_ENDS = ("source", "target")


def placed_pairs(
    table: TableLike, columns: Mapping[str, str], states: pl.Series
) -> tuple[Codes, Floats, pl.Series]:
    """The sources and targets as two rows, the weights, and the ids that are no states and so are `EMPTY`.

    `columns` has the keywords source, target and perhaps weight.
    """
    opened, index = Table(table, columns), Index(states)
    size, numbers = opened.size(), [keyword for keyword in columns if keyword == "weight"]
    ends, weights = [Growing(np.int32, size) for _ in _ENDS], Growing(np.float64, size)
    no_ids = pl.Series(dtype=pl.String)
    unknown = [
        Pile[pl.Series](lambda ids: pl.concat([no_ids, *ids]).unique(maintain_order=True), len) for _ in _ENDS
    ]
    batches = opened.record_batches(list(opened.found.values()))
    for batch in ahead(loaded(opened, frame, rows, _ENDS, numbers) for frame, rows in batches):
        for at, end in enumerate(_ENDS):
            ends[at].extend(len(batch))[:] = found = index.find(batch[end])
            unknown[at].add(batch[end].filter(found == EMPTY).unique(maintain_order=True) + "")
        if numbers:
            weights.extend(len(batch))[:] = batch["weight"].to_numpy()
    del index
    pairs = np.stack([each.finish() for each in ends])
    others = pl.concat([each.merged() for each in unknown]).unique(maintain_order=True)
    return pairs, weights.finish() if numbers else np.broadcast_to(1.0, pairs.shape[1]), others
