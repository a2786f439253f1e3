"""How the rankings of several subsets are shown."""

import math

from trailwise.inference.rankings import SideBySide, subset_name
from trailwise.report.charts.key import key
from trailwise.report.charts.standings import WIDTH, is_labelled, standings
from trailwise.report.charts.vega import Spec, headline, whole
from trailwise.report.palette import looks
from trailwise.report.table import Column, Row, Table
from trailwise.report.views.comparison import ESTIMATES, ComparisonView
from trailwise.report.views.groups import gains_table
from trailwise.report.views.profiles import stacked
from trailwise.wording import counted, decimal, give_or_take, shortened

_MOST_COLUMNS, _MOST_IN_FULL = 7, 6
_LONGEST = 40
_PIXELS = WIDTH + 260


class SideBySideView:
    template = "side_by_side.html"

    def __init__(self, result: SideBySide) -> None:
        self.result, self.by = result, shortened(result.by, _LONGEST)
        # A belief can be a reference in one subset alone, and still keeps one look.
        known = looks(next(iter(result.parts.values())).hypotheses)
        self.parts = [
            (subset_name(value), ComparisonView(part, known)) for value, part in result.parts.items()
        ]
        ranked = set(result.ranking["hypothesis"])
        given = self.parts[0][1].result.hypotheses["hypothesis"]
        self.looks = {name: known[name] for name in given if name in ranked}
        self.in_full = len(self.parts) <= _MOST_IN_FULL
        self.has_estimates = any(part.has_estimates or part.profiles for _, part in self.parts)

    def digest(self) -> list[str | Table]:
        blocks: list[str | Table] = [self.result.finding, self.overview(), *self.factors()]
        if self.has_estimates:
            blocks.append(ESTIMATES)
        blocks += self.parameters()
        if self.result.gains is not None:
            blocks.append(gains_table(self.result.gains, self.by))
        return [*blocks, self.size]

    def chart(self) -> Spec:
        about = (
            self.size
            + " Bars, often hidden by their markers, span two standard errors each way." * self.has_estimates
        )
        return whole({"title": headline(self.result.finding, about, _PIXELS), "vconcat": self._pictures()})

    def picture(self) -> Spec:
        """The chart without its title."""
        return whole({"vconcat": self._pictures()}, padding=4)

    def _pictures(self) -> list[Spec]:
        subsets = [(name, part.result.ranking) for name, part in self.parts]
        picture = standings(self.by, subsets, self.looks)
        if is_labelled([ranking for _, ranking in subsets]):
            return [picture]
        return [
            picture,
            key("Hypotheses", [(name, "", look) for name, look in self.looks.items()], _PIXELS - 100),
        ]

    @property
    def size(self) -> str:
        total = sum(part.result.summary.transitions for _, part in self.parts)
        return (
            f"{counted(total, 'transition')} in {counted(len(self.parts), 'subset')}. "
            "Evidence compares only within a subset."
        )

    def overview(self) -> Table:
        """Each subset's size, and its best hypothesis."""
        has_moves, rows = any(part.moves for _, part in self.parts), []
        for name, part in self.parts:
            ranking = part.result.ranking
            lead = decimal(-ranking["log_bayes_factor"][1]) if len(ranking) > 1 else ""
            verdict = ranking["verdict"][0].partition("; on the moves alone")[0]
            cells = [name, f"{part.result.summary.transitions:,}", part.winner, lead, verdict]
            if has_moves:
                cells.append((part.moves.result.winner or "none decisively") if part.moves else "")
            rows.append(Row(cells))
        columns = [Column(self.by), Column("transitions", True), Column("best"), Column("lead", True)]
        return Table([*columns, Column("verdict"), *[Column("best on the moves alone")] * has_moves], rows)

    def parameters(self) -> list[Table]:
        """One table, if anything was fitted."""
        fitted = [(name, part.profiles) for name, part in self.parts if part.profiles]
        return [stacked(self.by, fitted)] if fitted else []

    def factors(self) -> list[Table]:
        """The log Bayes factors. The fewer of subsets and hypotheses go across, a few to a table."""
        grid = []
        for _, part in self.parts:
            ranking = part.result.ranking["hypothesis", "log_bayes_factor", "error"]
            found = {
                name: decimal(factor, True) + give_or_take(error) for name, factor, error in ranking.rows()
            }
            grid.append([found.get(name, "") for name in self.looks])
        subsets, names = [name for name, _ in self.parts], list(self.looks)
        corner, down, across = self.by, subsets, names
        if is_turned := len(subsets) <= len(names):
            corner, down, across, grid = "hypothesis", names, subsets, [*map(list, zip(*grid, strict=True))]
        tables, each = [], math.ceil(len(across) / math.ceil(len(across) / _MOST_COLUMNS))
        for start in range(0, len(across), each):
            span = slice(start, start + each)
            columns = [Column(corner), *(Column(shortened(title, _LONGEST), True) for title in across[span])]
            rows = [
                Row((label, *cells[span]), self.looks[label] if is_turned else None)
                for label, cells in zip(down, grid, strict=True)
            ]
            caption = f"Log Bayes factors against the best, by {self.by}{', continued' * (start > 0)}"
            tables.append(Table(columns, rows, caption))
        return tables
