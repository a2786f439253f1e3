"""How a comparison is shown."""

from functools import cached_property

import polars as pl

from trailwise.inference.rankings import Comparison
from trailwise.report.charts.curves import WIDTH, Curves
from trailwise.report.charts.key import key
from trailwise.report.charts.vega import Spec, headline, whole
from trailwise.report.maps.atlas import is_drawable
from trailwise.report.names import state_names
from trailwise.report.palette import Look, looks
from trailwise.report.table import Column, Row, Table
from trailwise.report.views.explanation import STATES, ExplanationView
from trailwise.report.views.groups import GroupsView, gains_table, sizes_in_brief
from trailwise.report.views.map import Places
from trailwise.report.views.profiles import ProfilesView
from trailwise.wording import (
    counted,
    decimal,
    give_or_take,
    rounded,
    short_formula,
)

_MISSES = 10
_BOTH_PANELS = 2 * WIDTH + 100
ESTIMATES = "A number with ± is an estimate, with its standard error. The verdicts allow for it."


class ComparisonView:
    template = "comparison.html"

    def __init__(self, result: Comparison, inherited: dict[str, Look] | None = None) -> None:
        self.result = result
        self.looks = looks(result.hypotheses) | (inherited or {})
        self.winner: str = result.ranking["hypothesis"][0]

    def digest(self) -> list[str | Table]:
        result = self.result
        blocks: list[str | Table] = [result.finding, *self.rankings(), *result.notes]
        if self.has_estimates or self.profiles:
            blocks.append(ESTIMATES)
        if self.profiles:
            blocks.append(self.profiles.table("Fitted parameters"))
        blocks += sizes_in_brief(result.groups)
        if result.gains is not None:
            blocks.append(gains_table(result.gains))
        if self.moves:
            blocks += self.moves.rankings("The moves alone")
            if self.moves.profiles:
                blocks.append(self.moves.profiles.table("Fitted to the moves alone"))
        left_out = dict(result.summary.rows()).get("Left out")
        return [*blocks, f"{self.size} Left out: {left_out}." if left_out else self.size]

    def chart(self) -> Spec:
        parts = self._parts()
        if self.moves:
            heading = headline("The moves alone", self.moves.size, _BOTH_PANELS) | {"fontSize": 15}
            parts.append({"title": heading, "vconcat": self.moves._parts()})
        about = f"{self.size} A large marker is a curve's highest point."
        if self.has_estimates:
            about += " ± is a standard error. Bands, often thinner than their lines, span two each way."
        if self.profiles:
            about += " A fitted hypothesis is drawn at its estimates, but ranked over their whole range."
        return whole({"title": headline(self.result.finding, about, _BOTH_PANELS + 60), "vconcat": parts})

    def _parts(self) -> list[Spec]:
        keys = [key(title, entries, _BOTH_PANELS) for title, entries in self.keys().items()]
        return [{"hconcat": self.curves.panels()}, *keys]

    @property
    def size(self) -> str:
        """How much data there is, in a sentence."""
        summary = self.result.summary
        users = f", made by {counted(summary.users, 'user')}" if summary.users else ""
        return (
            f"{counted(summary.transitions, 'transition')} among {counted(summary.states, 'state')}{users}."
        )

    @property
    def has_estimates(self) -> bool:
        return bool((self.result.curves["error"] > 0).any())

    @cached_property
    def groups(self) -> list[GroupsView]:
        """One for each grouped hypothesis, the best first."""
        grouped = set(self.result.groups["hypothesis"].unique())
        names = (name for name in self.curves.looks if name in grouped)
        return [GroupsView(self.result, name, self.looks[name]) for name in names]

    @cached_property
    def profiles(self) -> ProfilesView | None:
        return ProfilesView(self.result.profiles, self.looks) if len(self.result.parameters) else None

    @cached_property
    def moves(self) -> "ComparisonView | None":
        return ComparisonView(self.result.moves, self.looks) if self.result.moves else None

    @cached_property
    def curves(self) -> Curves:
        result = self.result
        references = result.references["hypothesis"]
        return Curves(
            result.curves,
            {name: self.looks[name] for name in (*result.ranking["hypothesis"], *references)},
            frozenset(references),
            result.flat_log_evidence,
            integrated=result.kappas is None,
        )

    def panels(self) -> list[Spec]:
        return [whole(panel, padding=4) for panel in self.curves.panels()]

    def keys(self) -> dict[str, list[tuple[str, str, Look]]]:
        """Under each heading, the curves' names, log Bayes factors and looks."""
        tables = {
            "Ranking, with the log Bayes factor against the best": self.result.ranking,
            "References, which are made from these trails and not ranked": self.result.references,
        }
        return {
            title: [
                (name, decimal(factor, signed=True) + give_or_take(error), self.looks[name])
                for name, factor, error in table["hypothesis", "log_bayes_factor", "error"].iter_rows()
            ]
            for title, table in tables.items()
            if len(table)
        }

    def rankings(self, caption: str = "") -> list[Table]:
        """The ranking, and below it the references, if there are any."""
        tables = [self._ranking(self.result.ranking, "hypothesis", caption)]
        if len(self.result.references):
            tables.append(self._ranking(self.result.references, "reference", ""))
        return tables

    def _ranking(self, table: pl.DataFrame, subject: str, caption: str) -> Table:
        formulas = dict(self.result.hypotheses["hypothesis", "formula"].iter_rows())
        rows = []
        for each in table.iter_rows(named=True):
            name, error = each["hypothesis"], give_or_take(each["error"])
            numbers = (
                decimal(each["log_evidence"]) + error,
                decimal(each["log_bayes_factor"], signed=True),
                rounded(each["best_kappa"]),
            )
            formula = short_formula(formulas[name])
            # The moves have a table of their own.
            verdict = each["verdict"].partition("; on the moves alone")[0]
            rows.append(Row((name, *numbers, verdict), self.looks[name], formula))
        titles = ("log evidence", "log Bayes factor", "best kappa")
        columns = [Column(subject), *(Column(title, numeric=True) for title in titles), Column("verdict")]
        return Table(columns, rows, caption)

    @cached_property
    def explanation(self) -> ExplanationView | None:
        """The winner against the runner-up, if there is one."""
        if len(self.result.ranking) < 2:
            return None
        # A map shows every state, and the tables only a few.
        top = None if is_drawable(self.result.states) else STATES
        return ExplanationView(self.result.explain(top=top), self.looks)

    @cached_property
    def places(self) -> Places | None:
        return Places.of(self.result)

    def misses(self) -> Table:
        top = self.result.misses(top=_MISSES)
        names = state_names(self.result.states, [*top["source"], *top["target"]])
        most = max(top["surprise"], default=0) or 1
        rows = [
            Row(
                (f"{names[source]} → {names[target]}", f"{count:,}", rounded(expected), decimal(surprise)),
                self.looks[self.winner],
                bar=surprise / most,
            )
            for source, target, count, expected, surprise in top[
                "source", "target", "count", "expected", "surprise"
            ].iter_rows()
        ]
        titles = ("observed", "expected at best kappa", "surprise")
        numbers = (Column(title, numeric=True) for title in titles)
        return Table([Column("transition"), *numbers], rows)
