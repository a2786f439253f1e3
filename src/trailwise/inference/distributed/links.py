"""The tables of beliefs that are on Spark, as parcels with the states' places for their ids."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from trailwise.arrays import Codes
from trailwise.beliefs import States
from trailwise.beliefs.linkage import Links, unknown_ids
from trailwise.engines.spark import Shared, map_partitions, to_polars
from trailwise.engines.spark.tasks import Task
from trailwise.errors import InputError
from trailwise.inference.distributed import dealing
from trailwise.inference.distributed.dealing import CELL, PARCELS, summed, table_parcel
from trailwise.inference.distributed.outline import Cells, Dealt, Outline
from trailwise.tables import Table, TableFile, load_table
from trailwise.tables.ids import id_text
from trailwise.tables.reading import loaded
from trailwise.trails import Trails
from trailwise.trails.origin import ROW
from trailwise.trails.shares.spark_dealer import SparkDealer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


LARGE_FILE = 10_000_000
"""Files with more links than this are read by the executors, if the trails are on Spark too."""

_ENDS = ("source", "target")
_SCHEMA = f"{PARCELS}, links long, last int, unknown array<string>"


def link_parcels(links: Links, trails: Trails, outline: Shared[Outline]) -> "DataFrame | None":
    """Of the links that join two states, with what `checked` needs. None if the driver is to read them."""
    parcel = partial(_link_parcel, outline, repr(links), links.unknown_states == "drop")
    if links.is_on_spark:
        columns = links.spark_columns()
        quoted = (f"`{name.replace('`', '``')}`" for name in dict.fromkeys(columns.values()))
        task = partial(_from_frame, parcel, columns)
        return map_partitions(links.spark_table.select(*quoted), task, _SCHEMA, dealing.BLOCK_ROWS)
    if trails.spark is None or not isinstance(links.table, str | os.PathLike | TableFile):
        return None
    table = Table(links.table, links.columns)
    if not table.is_in_files or table.size() <= LARGE_FILE:
        return None
    dealer, shares = SparkDealer(trails.spark, table, None), table.size() // dealing.BLOCK_ROWS + 1
    store = dealer.deal(list(dict.fromkeys(table.found.values())), partial(_in_turn, shares), shares)
    return store.stream(partial(_from_file, parcel, dealer.table), _SCHEMA)


def _from_frame(parcel: Task, columns: dict[str, str], rows: pl.DataFrame) -> pl.DataFrame:
    ids = {end: columns[end] for end in _ENDS}
    try:
        links = load_table(rows, ids, {key: name for key, name in columns.items() if key not in ids})
    except InputError as fault:
        raise InputError(f"In one partition of the links, {fault}") from None
    return parcel(links)


def _in_turn(shares: int, rows: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    for (share,), own in rows.group_by((pl.col(ROW) // 1024 % shares).alias("\0share")):
        yield share, own


def _from_file(parcel: Task, table: Table, _: int, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(pl.any_horizontal(id_text(rows[name]).is_not_null() for name in table.found.values()))
    return parcel(loaded(table, rows, rows[ROW], _ENDS, [key for key in table.found if key not in _ENDS]))


def _link_parcel(outline: Shared[Outline], formula: str, drop: bool, links: pl.DataFrame) -> pl.DataFrame:
    states = States(outline.value.trails, Dealt(formula, False, 0))
    ends = np.array([outline.value.index.find(links[end]) for end in _ENDS])
    known = (ends >= 0).all(axis=0)
    weights = links["weight"].to_numpy() if "weight" in links.columns else np.ones(len(links))
    cells = Cells(ends[0][known], ends[1][known], weights[known])
    states.check(cells.weights, cells.sources, cells.targets)
    unknown = pl.concat(links[end].filter(found < 0) for end, found in zip(_ENDS, ends, strict=True))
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
