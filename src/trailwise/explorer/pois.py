"""Points of interest, from a table or a SPARQL endpoint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from trailwise.errors import InputError, LimitError, listing
from trailwise.explorer.points import web_address
from trailwise.report.maps.atlas import coordinates
from trailwise.report.names import state_names
from trailwise.study.paths import Folder
from trailwise.study.schema import PoisSection
from trailwise.tables import Table, TableFile, TableLike
from trailwise.tables.columns import find_column, matching
from trailwise.tables.ids import id_text

MOST_POIS = 100_000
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
        stored = table.records()[0]
        frame = pl.DataFrame([table.typed(values) for values in stored])
        if len(frame) > MOST_POIS:
            raise LimitError(f"{table.name} has over {MOST_POIS:,} rows, too many to draw. Keep the largest.")
        if frame.is_empty():
            return None, []
        if (found := coordinates(frame.select(pl.lit(0).alias("\0"), pl.all()))) is None:
            raise InputError(f"{table.name} needs the columns lat and lon. It has {listing(frame.columns)}.")
        size = self.size or next(iter(matching("views", frame.columns)), None)
        size = size and find_column(size, frame.columns, owner=table.name, keyword="size")
        rows = pl.int_range(len(frame), eager=True)
        sizes = table.numbers(stored[size], rows, "size") if size else pl.Series([None] * len(frame))
        ids = id_text(stored.to_series()).fill_null("")
        names = state_names(frame.with_columns(ids.alias(frame.columns[0])), ids)
        pois = [
            Poi(names[each], lat, lon, weight, next(filter(None, map(web_address, row[::-1])), None))
            for each, lat, lon, weight, row in zip(ids, *found, sizes, frame.iter_rows(), strict=True)
            if lat is not None and lon is not None
        ]
        return size, sorted(pois, key=lambda poi: -(poi.size or 0))
