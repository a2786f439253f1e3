"""How maps are shown: alone, and among the sections of a report."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.inference.distributed.engines import has_table_on_spark
from trailwise.inference.rankings import Comparison
from trailwise.report.charts.vega import Spec, headline, whole
from trailwise.report.maps.atlas import is_drawable
from trailwise.report.maps.result import Map
from trailwise.report.maps.shading import sequential
from trailwise.report.maps.subjects import busiest, map_belief, map_visits
from trailwise.report.maps.traffic import arrivals
from trailwise.report.names import state_names
from trailwise.report.table import Column, Row, Table
from trailwise.wording import rounded

_ROWS = 10
_HALF_PAGE = 380
_FAINTEST = 1e-3
"""Of the largest share. All smaller ones get the lightest colour."""


class MapView:
    template = "map.html"

    def __init__(self, result: Map) -> None:
        self.result = result

    def digest(self) -> list[str | Table]:
        return [self.result.finding, self.table()]

    def chart(self) -> Spec:
        sheet = self.result.sheet
        cross = "" if sheet.origin is None else "The cross marks the start. "
        title = headline(self.result.finding, cross + sheet.beyond, sheet.window.width + 60)
        return whole({"title": title, **sheet.chart()})

    def figure(self) -> Spec:
        """For a page, which has a caption of its own."""
        return whole(self.result.sheet.chart(), padding=4)

    def table(self) -> Table:
        table = self.result.table
        top = table.sort(table.to_series(3).abs(), descending=True, maintain_order=True).head(_ROWS)
        names = state_names(self.result.sheet.atlas.states, top["state"])
        rows = [
            Row(
                (
                    names[state],
                    f"{lat:.5f}",
                    f"{lon:.5f}",
                    f"{value:,}" if isinstance(value, int) else rounded(value),
                )
            )
            for state, lat, lon, value in top.iter_rows()
        ]
        numbers = (Column(title.replace("_bayes_", " Bayes "), numeric=True) for title in table.columns[1:])
        return Table([Column("state"), *numbers], rows, "The states that stand out")


class Places(NamedTuple):
    """A comparison's maps: all visits, and then the moves from one state as observed and as believed."""

    visits: MapView
    pair: list[MapView]

    @classmethod
    def of(cls, result: Comparison) -> "Places | None":
        trails = result.trails
        if trails is None or not is_drawable(trails.states):
            return None
        baselines = result.hypotheses.filter(role="baseline")["hypothesis"]
        own = ((name, result.fitted(name)) for name in result.ranking["hypothesis"] if name not in baselines)
        pair = []
        best = next(((name, each) for name, each in own if isinstance(each, Belief)), None)
        if best and not has_table_on_spark(best[1]):
            source = busiest(trails)
            pair = [map_visits(trails, source), map_belief(trails, best[1], source, name=best[0])]
            moves = arrivals(trails, trails.states.to_series().index_of(source)).sum()
            pair = _alike(pair, [pair[0].sheet.values / max(moves, 1), pair[1].sheet.values])
        return cls(MapView(map_visits(trails)), [MapView(each) for each in pair])


def _alike(maps: list[Map], shares: list[Floats]) -> list[Map]:
    """With one window and one key, so that the eye can go back and forth."""
    known = np.concatenate(shares)
    known = known[known > np.nanmax(known, initial=0) * _FAINTEST]
    weights = np.asarray(sum(each.sheet.weights / (each.sheet.weights.sum() or 1) for each in maps))
    both = replace(maps[0].sheet, weights=weights, shading=sequential(known), longest=_HALF_PAGE)
    return [
        replace(each, sheet=replace(both, values=values, key=f"{kind} share of the transitions"))
        for each, values, kind in zip(maps, shares, ("observed", "believed"), strict=True)
    ]
