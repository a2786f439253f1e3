"""How a sampled null is shown: the samples' distances, and where the subgroup's lies."""

import numpy as np

from trailwise.mining.result import SampledNull
from trailwise.report.charts.flows import MORE
from trailwise.report.charts.vega import Spec, headline, whole
from trailwise.report.palette import NEUTRAL
from trailwise.report.table import Column, Row, Table
from trailwise.wording import decimal, rounded

_WIDTH, _BINS = 600, 30


class SampledNullView:
    template = "sampled_null.html"
    caution = "These p-values are not corrected for a search, and take transitions to be independent."

    def __init__(self, result: SampledNull) -> None:
        self.result, self._row = result, result.figures.row(0, named=True)

    def digest(self) -> list[str | Table]:
        return [self.result.finding, self.table(), self.caution]

    def table(self) -> Table:
        row = self._row
        rows = [
            ("the subgroup's distance", decimal(row["distance"])),
            ("the samples' distances", f"{decimal(row['null_mean'])} ± {decimal(row['null_deviation'])}"),
            ("p-value of their normality (Shapiro-Wilk)", rounded(row["normality_p_value"]) or "none"),
            ("empirical p-value of the subgroup", rounded(row["empirical_p_value"])),
        ]
        return Table([Column("figure"), Column("value", numeric=True)], list(map(Row, rows)))

    def chart(self) -> Spec:
        return whole(
            {
                "title": headline(
                    self.result.finding, "The distances of the samples, and of the subgroup.", _WIDTH
                ),
                **self._histogram(),
            }
        )

    def graph(self) -> Spec:
        return whole(self._histogram(), padding=4)

    def _histogram(self) -> Spec:
        counts, edges = np.histogram(self.result.samples["distance"].to_numpy().round(6), _BINS)
        bins = [
            {"x": x, "to": to, "samples": n}
            for x, to, n in zip(edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), strict=True)
        ]
        x = {
            "field": "x",
            "type": "quantitative",
            "scale": {"zero": False, "padding": 40},
            "axis": {"title": "distance", "tickCount": 8},
        }
        y = {"field": "samples", "type": "quantitative", "title": "random samples"}
        own = {"data": {"values": [{"x": self._row["distance"]}]}, "encoding": {"x": x}}
        layers = [
            {
                "data": {"values": bins},
                "mark": {"type": "rect", "color": NEUTRAL[0].colour},
                "encoding": {"x": x, "x2": {"field": "to"}, "y": y, "y2": {"datum": 0}},
            },
            {**own, "mark": {"type": "rule", "color": MORE, "strokeWidth": 2}},
            {**own, "mark": {"type": "text", "text": "the subgroup", "color": MORE, "y": -9}},
        ]
        return {"width": _WIDTH, "height": 220, "layer": layers}
