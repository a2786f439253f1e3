"""Points of interest, from a table or a SPARQL endpoint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.errors import InputError, LimitError, listing
from trailwise.explorer.points import web_address
from trailwise.geo.coordinates import coordinate_pairs, degrees, place_degrees
from trailwise.report.names import name_column
from trailwise.study.paths import Folder
from trailwise.study.schema import PoisSection
from trailwise.tables import Table, TableFile, TableLike
from trailwise.tables.columns import find_column, matching
from trailwise.tables.ids import id_text
from trailwise.wording import shortened

MOST_POIS = 100_000
_UNNAMED = "(no name)"
Box = Sequence[float]


class Poi(NamedTuple):
    name: str
    lat: float
    lon: float
    size: float | None
    link: str | None


@dataclass(frozen=True)
class PoiLayer:
    """`fetch` gives the table for the box of the states. `size` is its column of page views or the like."""

    fetch: Callable[[Box], TableLike]
    size: str | None = None

    @classmethod
    def of_section(cls, section: PoisSection, folder: Folder) -> "PoiLayer":
        if (section.table is None) == (section.sparql is None):
            raise InputError('Each [[explore.pois]] takes either table = "pois.csv" or sparql = "dbpedia".')
        if not section.contact and (section.sparql or section.views):
            raise InputError('A service asks who is asking. Add contact = "you@example.org".')
        options = {"path": section.table} if isinstance(section.table, str) else section.table
        told = dict(options if isinstance(options, dict) else options.given()) if options else None
        file = told and TableFile(**told | {"path": folder.resolve(told["path"])})

        def fetch(box: Box) -> TableLike:
            from trailwise.geo import page_views, points_of_interest

            contact, where = section.contact or "", section.where
            table: TableLike = file or points_of_interest(
                section.bounds or box,
                str(section.sparql),
                contact=contact,
                endpoint=section.endpoint,
                where=where,
            )
            if section.views and section.views_endpoint:
                return page_views(table, *section.views, contact=contact, endpoint=section.views_endpoint)
            return page_views(table, *section.views, contact=contact) if section.views else table

        return cls(fetch, section.size)

    def within(self, box: Box) -> tuple[str | None, list[Poi]]:
        """The column that sizes them, and the points, largest first."""
        table = Table(self.fetch(box), name="The table of points of interest")
        records, rows = table.records()
        if len(records) > MOST_POIS:
            raise LimitError(f"{table.name} has over {MOST_POIS:,} rows, too many to draw. Keep the largest.")
        if records.is_empty():
            return None, []
        if not (pairs := coordinate_pairs(table.columns)):
            raise InputError(f"{table.name} needs the columns lat and lon. It has {listing(table.columns)}.")
        ends = dict(zip(("lat", "lon"), pairs[0], strict=True))
        lat, lon = (degrees(table, records[name], rows, key) for key, name in ends.items())
        placed = ~np.isnan(lat + lon)
        records, rows = records.filter(placed), rows.filter(placed)
        size = self.size or next(iter(matching("views", records.columns)), None)
        size = size and find_column(size, records.columns, owner=table.name, keyword="size")
        sizes = table.numbers(records[size], rows, "size") if size else [None] * len(records)
        names = _names(records.drop(*pairs[0], *[size] if size else []), len(records))
        links = (next(filter(None, map(web_address, row[::-1])), None) for row in records.iter_rows())
        places = (each.tolist() for each in place_degrees(table, records, rows, ends))
        pois = map(Poi, names, *places, sizes, links)
        return size, sorted(pois, key=lambda poi: -(poi.size or 0))


def _names(others: pl.DataFrame, rows: int) -> list[str]:
    """Each point's name, or else what the first of these columns says of it."""
    plain = others.select(~pl.selectors.nested())
    if not plain.width:
        return [_UNNAMED] * rows
    first = id_text(plain.to_series())
    names = id_text(plain[column]).fill_null(first) if (column := name_column(plain)) else first
    return [shortened(name, 80) for name in names.fill_null(_UNNAMED)]
