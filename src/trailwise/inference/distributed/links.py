"""The tables of beliefs that are on Spark, with the states' places for their ids."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from trailwise.beliefs import States
from trailwise.beliefs.linkage import Links, coded_links, unknown_ids
from trailwise.engines.spark import Shared, map_partitions, to_polars
from trailwise.errors import InputError
from trailwise.inference.distributed.outline import Dealt, Outline
from trailwise.trails.coding import places

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_CELLS = "source_index int, target_index int, weight double"
_KNOWN = "source_index >= 0 AND target_index >= 0"


def placed_links(links: Links, outline: Shared[Outline]) -> "DataFrame":
    """`_CELLS`, and the ids that are no states, whose places are negative."""
    columns = links.spark_columns()
    table = links.spark_table
    chosen = table.select(
        *(table[f"`{name.replace('`', '``')}`"] for name in dict.fromkeys(columns.values()))
    )
    task = partial(_placed, outline, repr(links), columns)
    return map_partitions(chosen, task, f"{_CELLS}, unknown_source string, unknown_target string")


def _placed(
    outline: Shared[Outline], formula: str, columns: dict[str, str], rows: pl.DataFrame
) -> pl.DataFrame:
    states = States(outline.value.trails, Dealt(formula, False, 0))
    try:
        ids, codes, weights = coded_links(rows, columns)
    except InputError as fault:
        raise states.fault(f"in one partition, {fault}") from None
    found = places(ids, states.ids)
    ends, unknown = found[codes], ids.clone().scatter(np.flatnonzero(found >= 0), None)
    known = (ends >= 0).all(axis=0)
    states.check(weights[known], ends[0][known], ends[1][known])
    placed = {"source_index": ends[0], "target_index": ends[1], "weight": np.ascontiguousarray(weights)}
    return pl.DataFrame(placed | {"unknown_source": unknown[codes[0]], "unknown_target": unknown[codes[1]]})


def known_links(links: Links, placed: "DataFrame", states: States) -> tuple["DataFrame", int]:
    """The `_CELLS` that join two states, if the others may be dropped, and the last state that is named."""
    counted = placed.selectExpr(
        "count(*)", f"count_if({_KNOWN})", "max(greatest(source_index, target_index))"
    )
    total, known, last = to_polars(counted, "Checking the links").row(0)
    if not known or (links.unknown_states == "error" and known < total):
        ids = placed.selectExpr("explode(array(unknown_source, unknown_target)) AS id").dropna().distinct()
        some = to_polars(ids.orderBy("id").limit(5), "Checking the links")["id"]
        distinct = to_polars(ids.selectExpr("count(*)"), "Checking the links").item()
        raise states.fault(unknown_ids(states, some, distinct, known, total))
    return placed.where(_KNOWN).select("source_index", "target_index", "weight"), last


def counts_as_weights(tally: "DataFrame", moved: Shared[np.ndarray] | None) -> "DataFrame":
    """The `_CELLS` of a tally. `moved` has each of its states' place among ours, unless they are ours."""
    cells = tally.selectExpr("source_index", "target_index", "CAST(count AS double) AS weight")
    return cells if moved is None else map_partitions(cells, partial(_moved, moved), _CELLS).where(_KNOWN)


def _moved(moved: Shared[np.ndarray], cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(
        pl.Series(end, moved.value[cells[end].to_numpy()]) for end in ("source_index", "target_index")
    )
