"""The tables of beliefs that are on Spark, as parcels with the states' places for their ids."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from trailwise.arrays import Codes
from trailwise.beliefs import States
from trailwise.beliefs.linkage import Links, unknown_ids
from trailwise.engines.spark import Shared, map_partitions, to_polars
from trailwise.errors import InputError
from trailwise.inference.distributed.dealing import BLOCK_ROWS, CELL, PARCELS, summed, table_parcel
from trailwise.inference.distributed.outline import Cells, Dealt, Outline
from trailwise.tables import load_table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def link_parcels(links: Links, outline: Shared[Outline]) -> "DataFrame":
    """Of the links that join two states. Each parcel also tells what it was made from, for `checked`."""
    columns, table = links.spark_columns(), links.spark_table
    quoted = (f"`{name.replace('`', '``')}`" for name in dict.fromkeys(columns.values()))
    task = partial(_link_parcel, outline, repr(links), columns, links.unknown_states == "drop")
    schema = f"{PARCELS}, links long, last int, unknown array<string>"
    return map_partitions(table.select(*quoted), task, schema, BLOCK_ROWS)


def _link_parcel(
    outline: Shared[Outline], formula: str, columns: dict[str, str], drop: bool, rows: pl.DataFrame
) -> pl.DataFrame:
    states = States(outline.value.trails, Dealt(formula, False, 0))
    ids = {end: columns[end] for end in ("source", "target")}
    try:
        links = load_table(rows, ids, {key: name for key, name in columns.items() if key not in ids})
    except InputError as fault:
        raise states.fault(f"in one partition, {fault}") from None
    ends = np.array([outline.value.index.find(links[end]) for end in ids])
    known = (ends >= 0).all(axis=0)
    weights = links["weight"].to_numpy() if "weight" in columns else np.ones(len(links))
    cells = Cells(ends[0][known], ends[1][known], weights[known])
    states.check(cells.weights, cells.sources, cells.targets)
    unknown = pl.concat(links[end].filter(found < 0) for end, found in zip(ids, ends, strict=True))
    unknown = unknown.clear() if drop and known.any() else unknown.unique()
    return table_parcel(cells).with_columns(
        links=len(links), last=ends.max(initial=-1), unknown=unknown.implode()
    )


def checked(links: Links, parcels: "DataFrame", states: States) -> int:
    """The last state that the links name. Unknown ids are refused as they are on one machine."""
    found = to_polars(parcels.select("rows", "links", "last"), "Checking the links")
    known, total = int(found["rows"].sum()), int(found["links"].sum())
    if not known or (links.unknown_states == "error" and known < total):
        ids = parcels.selectExpr("explode(unknown) AS id").distinct()
        some = to_polars(ids.orderBy("id").limit(5), "Checking the links")["id"]
        distinct = to_polars(ids.selectExpr("count(*)"), "Checking the links").item()
        raise states.fault(unknown_ids(states, some, distinct, known, total))
    return int(found["last"].to_numpy().max())


def count_parcel(moved: Shared[Codes] | None, rows: pl.DataFrame) -> pl.DataFrame:
    """Counts as weights. `moved` has each of their states' place among ours, unless they are ours."""
    rows = summed(rows)
    ends = np.array([rows[end].to_numpy() for end in CELL])
    ends = ends if moved is None else moved.value[ends]
    known = (ends >= 0).all(axis=0)
    return table_parcel(
        Cells(ends[0][known], ends[1][known], rows["count"].to_numpy()[known].astype(np.float64))
    )
