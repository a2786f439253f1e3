"""How fitted parameters are shown."""

from collections import defaultdict
from collections.abc import Sequence

from trailwise.inference.profiles import Profiles, quantity, with_interval
from trailwise.report.charts.profiles import WIDTH, profile
from trailwise.report.charts.vega import Spec, headline, whole
from trailwise.report.palette import Look, looks
from trailwise.report.table import Column, Row, Table
from trailwise.wording import decimal, without_folders

_ACROSS, _MOST_PANELS = 3, 24


class ProfilesView:
    template = "profiles.html"
    about = "Each curve is a parameter's posterior. The shade is its 95% interval, and the line its estimate."

    def __init__(self, result: Profiles, known: dict[str, Look] | None = None) -> None:
        self.result, self.looks = result, known or looks(result.hypotheses)
        self.left_out = max(len(result.table) - _MOST_PANELS, 0)

    def digest(self) -> list[str | Table]:
        return [self.result.finding, self.table(), self.costs, *self.result.notes]

    def chart(self) -> Spec:
        panels = self._panels()
        rows = [{"hconcat": panels[at : at + _ACROSS]} for at in range(0, len(panels), _ACROSS)]
        about = self.about + f" {self.left_out:,} more are not shown." * bool(self.left_out)
        pixels = max(min(len(panels), _ACROSS) * (WIDTH + 40), 420)
        return whole(
            {"title": headline(without_folders(self.result.finding), about, pixels), "vconcat": rows}
        )

    def panels(self) -> list[Spec]:
        return [whole(panel, padding=4) for panel in self._panels()]

    def _panels(self) -> list[Spec]:
        curves = self.result.curves.partition_by("hypothesis", "parameter", as_dict=True)
        return [
            profile(row, curves[row["hypothesis"], row["parameter"]], self.looks[row["hypothesis"]])
            for row in self.result.table.head(_MOST_PANELS).iter_rows(named=True)
        ]

    @property
    def costs(self) -> str:
        costs = dict(self.result.table["hypothesis", "cost"].iter_rows())
        phrases = ", ".join(f"{decimal(cost)} for '{name}'" for name, cost in costs.items())
        return f"The freedom to be fitted costs log evidence, and the ranking has taken that off: {phrases}."

    def table(self, caption: str = "") -> Table:
        rows, has_remarks = [], any(self.result.table["remark"])
        for each in self.result.table.iter_rows(named=True):
            estimate, low, high = with_interval(each["estimate"], each["low"], each["high"], each["unit"])
            tried = " to ".join(quantity(each[end], each["unit"]) for end in ("lowest", "highest"))
            cells = [each["hypothesis"], each["parameter"], estimate, f"{low} to {high}", tried]
            cells += [each["remark"]] * has_remarks
            rows.append(Row([cells[0], *map(without_folders, cells[1:])], self.looks[each["hypothesis"]]))
        numbers = (Column(title, numeric=True) for title in ("estimate", "95% interval", "range"))
        return Table(
            [Column("hypothesis"), Column("parameter"), *numbers, *[Column("remark")] * has_remarks],
            rows,
            caption,
        )


def stacked(by: str, views: Sequence[tuple[str, ProfilesView]]) -> Table:
    """The estimates of several subsets, with those of one parameter next to each other."""
    tables = [(subset, view.table()) for subset, view in views]
    has_remarks = any(len(table.columns) > 5 for _, table in tables)
    rows = defaultdict(list)
    for subset, table in tables:
        for row in table.rows:
            name, parameter, estimate, interval, _, *remark = row.cells
            cells = [name, parameter, subset, estimate, interval, *(remark or [""] * has_remarks)]
            rows[name, parameter].append(Row(cells, row.look))
    own = tables[0][1].columns
    columns = [*own[:2], Column(by), *own[2:4], *[Column("remark")] * has_remarks]
    return Table(columns, [row for each in rows.values() for row in each], "Fitted parameters")
