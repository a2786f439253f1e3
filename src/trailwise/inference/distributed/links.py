"""The tables of beliefs that are on Spark, as parcels with the states' places for their ids."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from trailwise.arrays import Codes
from trailwise.beliefs import States
from trailwise.beliefs.catalogue.links import Links, both_ways, unknown_ids
from trailwise.engines.spark import Shared, map_partitions, to_polars
from trailwise.inference.distributed import dealing
from trailwise.inference.distributed.dealing import CELL, PARCELS, summed, table_parcel
from trailwise.inference.distributed.outline import Cells, Dealt, Outline
from trailwise.tables import Table, TableFile
from trailwise.tables.ids import id_text
from trailwise.tables.reading import loaded
from trailwise.trails import Trails
from trailwise.trails.coding import EMPTY
from trailwise.trails.origin import ROW
from trailwise.trails.shares.reading import state_codes
from trailwise.trails.shares.spark_dealer import SparkDealer
from trailwise.trails.shares.spark_frames import header, plain

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Parcel = Callable[[Table, pl.DataFrame], pl.DataFrame]

LARGE_FILE = 1_000_000
"""Files with more links than this are read by the executors, if the trails are on Spark too."""

_ENDS = ("source", "target")
_SCHEMA = f"{PARCELS}, links long, known long, last int, unknown array<string>"


def link_parcels(links: Links, trails: Trails, outline: Shared[Outline]) -> "DataFrame | None":
    """Of the links that join two states, with what `checked` needs. None if the driver is to read them."""
    parcel = partial(_link_parcel, outline, repr(links), links.unknown_states == "drop", links.directed)
    if links.is_on_spark:
        table = Table(header(links.spark_table, "the links"), links.columns)
        names = {f"_{table.columns.index(name)}": name for name in table.found.values()}
        task = partial(_from_frame, parcel, table, names)
        return map_partitions(plain(links.spark_table).select(*names), task, _SCHEMA, dealing.BLOCK_ROWS)
    if trails.spark is None or not isinstance(links.table, str | os.PathLike | TableFile):
        return None
    table = Table(links.table, links.columns)
    if not table.is_in_files or table.size() <= LARGE_FILE:
        return None
    dealer, columns = SparkDealer(trails.spark, table, None), list(dict.fromkeys(table.found.values()))
    return dealer.stream(columns, partial(parcel, dealer.table), _SCHEMA)


def _from_frame(parcel: Parcel, table: Table, names: dict[str, str], rows: pl.DataFrame) -> pl.DataFrame:
    return parcel(table, rows.rename(names).with_columns(pl.lit(0).alias(ROW)))


def _link_parcel(
    outline: Shared[Outline], formula: str, drop: bool, directed: bool, table: Table, rows: pl.DataFrame
) -> pl.DataFrame:
    states, ids = States(outline.value.trails, Dealt(formula, False, 0)), [table.found[end] for end in _ENDS]
    ends = np.array([state_codes(rows[name], outline.value.index, table.name) for name in ids])
    if not (whole := (ends != EMPTY).all(axis=0)).all():
        _require_blank(table, rows.filter(~whole))
        rows, ends = rows.filter(whole), ends[:, whole]
    known, weights = (ends >= 0).all(axis=0), np.ones(len(rows))
    if column := table.found.get("weight"):
        weights = table.numbers(rows[column], rows[ROW], "weight").to_numpy()
    cells = Cells(ends[0][known], ends[1][known], weights[known])
    states.check(cells.weights, cells.sources, cells.targets)
    if not directed:
        (sources, targets), weights = both_ways(ends[:, known], cells.weights)
        cells = Cells(sources, targets, weights)
    unknown = pl.concat(id_text(rows[name].filter(found < 0)) for name, found in zip(ids, ends, strict=True))
    unknown = unknown.clear() if drop and known.any() else unknown.unique()
    return table_parcel(cells).with_columns(
        links=len(rows), known=int(known.sum()), last=ends.max(initial=-1), unknown=unknown.implode()
    )


def _require_blank(table: Table, rows: pl.DataFrame) -> None:
    """Only a blank line of a file may lack an id."""
    if table.is_text:
        filled = (id_text(rows[name]).is_not_null() for name in table.found.values())
        rows = rows.filter(pl.any_horizontal(filled))
    loaded(table, rows, rows[ROW], _ENDS, ())


def checked(links: Links, parcels: "DataFrame", states: States) -> int:
    """The last state that the links name. Unknown ids are refused as they are on one machine."""
    found = to_polars(parcels.select("known", "links", "last"), "Checking the links")
    known, total = int(found["known"].sum()), int(found["links"].sum())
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
