"""What a comparison returns: its frozen tables, and what can be asked of them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import polars as pl

from trailwise.errors import InputError, listing
from trailwise.inference.result import Result

if TYPE_CHECKING:
    from trailwise.inference.hypotheses import Hypothesis
    from trailwise.inference.profiles import Profiles
    from trailwise.trails import Trails
    from trailwise.trails.summary import Summary

GROUPS = {"hypothesis": pl.String, "group": pl.String, "belief": pl.String, "transitions": pl.Float64}
PARAMETERS = {
    **dict.fromkeys(["hypothesis", "parameter"], pl.String),
    **dict.fromkeys(["estimate", "low", "high"], pl.Float64),
}


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result):
    """Where the difference between two hypotheses comes from. Positive numbers favour `first`."""

    first: str
    second: str
    kappas: tuple[float, float]
    """The kappa at which each of the two is taken."""
    log_bayes_factor: float
    """The sum over `states`, and also over `cells`."""
    states: pl.DataFrame
    """state, transitions, log_bayes_factor, error: each observed source state, from `first`'s best down."""
    cells: pl.DataFrame
    """source, target, count, expected_first, expected_second, log_bayes_factor, in the same order."""
    finding: str
    sources: int
    """How many source states were observed. With `top`, `states` has fewer."""
    state_table: pl.DataFrame
    """The trails' states, with their columns."""
    hypotheses: pl.DataFrame
    """That of the comparison, whose order gives each hypothesis its colour."""

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"states": self.states, "cells": self.cells}


class Details(Protocol):
    """What a comparison works out only on request."""

    def explain(
        self, first: str | None, second: str | None, kappa: float | None, top: int | None, among: pl.DataFrame
    ) -> Explanation: ...

    def misses(self, hypothesis: str | None, top: int | None) -> pl.DataFrame: ...

    def fitted(self, hypothesis: str) -> "Hypothesis": ...

    def group_sizes(self, hypothesis: str | None) -> pl.DataFrame: ...

    def membership(self, hypothesis: str | None, per: str, kappa: float | None) -> pl.DataFrame: ...

    def shuffled(self, hypothesis: str | None, count: int | None) -> pl.DataFrame: ...


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Which hypothesis the data favours."""

    ranking: pl.DataFrame
    """hypothesis, log_evidence, error, log_bayes_factor, best_kappa, verdict; best first."""
    curves: pl.DataFrame
    """hypothesis, kappa, log_evidence, error. Each curve has points of its own around its peak."""
    references: pl.DataFrame
    """Like `ranking`, for beliefs made from these very trails: drawn in `curves`, but never ranked."""
    hypotheses: pl.DataFrame
    """hypothesis, formula, role ('hypothesis', 'baseline' or 'reference'), in the order given."""
    finding: str
    """The result in a sentence."""
    notes: tuple[str, ...]
    """What qualifies the finding, a sentence or two each."""
    flat_log_evidence: float
    """The log evidence of the ungrouped flat prior, kappa = 0."""
    elicitation: str
    kappas: tuple[float, ...] | None
    """The kappas that the user gave. None where kappa is integrated out."""
    summary: "Summary"
    states: pl.DataFrame
    """The trails' states, with their columns."""
    moves: "Comparison | None"
    """The same comparison without self-transitions, where they are over a quarter of the data."""
    _details: Details
    winner: str | None = None
    """The hypothesis that is decisively best, if one is."""
    groups: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=GROUPS))
    """hypothesis, group, belief, transitions: each group's size, as expected before the targets are seen."""
    gains: pl.DataFrame | None = None
    """The table of `shuffled`, in a result from `with_shuffled`."""
    _profiles: "Profiles | None" = None
    trails: "Trails | None" = None
    """What was compared on."""

    def tables(self) -> dict[str, pl.DataFrame]:
        return _tables(self)

    @property
    def parameters(self) -> pl.DataFrame:
        """hypothesis, parameter, estimate, low, high: each fitted number's peak and 95% interval."""
        return self._profiles.table.select(*PARAMETERS) if self._profiles else pl.DataFrame(schema=PARAMETERS)

    @property
    def profiles(self) -> "Profiles":
        """The fitted parameters with their ranges and posteriors, to print, plot or save."""
        if self._profiles is None:
            raise InputError("No hypothesis has a parameter to fit. Use between(), or mix() without weights.")
        return self._profiles

    def fitted(self, hypothesis: str | None = None) -> "Hypothesis":
        """A hypothesis (by default the best one that has parameters) with its estimates in their place."""
        return self._details.fitted(
            self.profiles.table["hypothesis"][0] if hypothesis is None else hypothesis
        )

    def explain(
        self,
        first: str | None = None,
        second: str | None = None,
        *,
        kappa: float | None = None,
        top: int | None = None,
    ) -> Explanation:
        """The log Bayes factor of `first` over `second`, per source state and per cell.

        Without names, these are the winner and the runner-up. Each is taken at its best kappa, or both at
        `kappa`. `top` keeps only so many rows at each end of the tables, which is quicker on large data.
        """
        return self._details.explain(first, second, kappa, top, self.hypotheses)

    def misses(self, hypothesis: str | None = None, *, top: int | None = None) -> pl.DataFrame:
        """The transitions that happen more often than a hypothesis (by default the winner) expects.

        Columns: source, target, count, expected, surprise; the most surprising first, all or the `top` ones.
        `expected` is the prior's mean count at the best kappa, and
        surprise = count * log(count / expected) - count + expected.
        """
        return self._details.misses(hypothesis, top)

    def group_sizes(self, hypothesis: str | None = None) -> pl.DataFrame:
        """The groups of a hypothesis (by default the best grouped one), before and after seeing the targets.

        Columns: group, belief, users (for a `split` of trails that have them), before, after, sure_before,
        sure_after. The last four are transitions: those expected in the group, and those that are in it with
        a probability of 0.9 or more. They are all equal where membership is certain.
        """
        return self._details.group_sizes(hypothesis)

    def membership(
        self, hypothesis: str | None = None, *, per: str = "transition", kappa: float | None = None
    ) -> pl.DataFrame:
        """Who was in which group of a hypothesis (by default the best grouped one), given where they went.

        The rows of `trails.transitions`, with the likeliest `group`, and each group's posterior probability
        as `p_<name>`, at the best kappa or at `kappa`. With `per="user"`, each user's means.
        """
        return self._details.membership(hypothesis, per, kappa)

    def shuffled(self, hypothesis: str | None = None, *, shuffles: int | None = None) -> pl.DataFrame:
        """What a grouped hypothesis, or each of them, gains over the same labels shuffled among the users.

        Columns: hypothesis, log_evidence, shuffled_mean, shuffled_deviation, gain, shuffles, verdict. By
        default there are 20 shuffles, and down to 3 on large data.
        """
        return self._details.shuffled(hypothesis, shuffles)

    def with_shuffled(self) -> Self:
        """This result, with the table of `shuffled` in what it prints, and first in what it saves."""
        return replace(self, gains=self.shuffled())


@dataclass(frozen=True, repr=False, eq=False)
class SideBySide(Result):
    """One comparison for each value of a column. `result[value]` is that value's own, as in a dict."""

    by: str
    ranking: pl.DataFrame
    """The value, and then the columns of `Comparison.ranking`. Evidence compares only within one value."""
    curves: pl.DataFrame
    """The value, and then the columns of `Comparison.curves`."""
    parts: Mapping[Any, Comparison]
    finding: str
    gains: pl.DataFrame | None = None
    """The table of `shuffled`, in a result from `with_shuffled`."""

    def tables(self) -> dict[str, pl.DataFrame]:
        return _tables(self)

    @property
    def parameters(self) -> pl.DataFrame:
        """The value, and then the columns of `Comparison.parameters`. Each subset has a fit of its own."""
        return self._stacked(lambda part: part.parameters)

    def membership(
        self, hypothesis: str | None = None, *, per: str = "transition", kappa: float | None = None
    ) -> pl.DataFrame:
        """The value, and then `Comparison.membership`. By default, of the best grouped hypothesis overall."""
        if hypothesis is None:
            grouped = next(iter(self.parts.values())).groups["hypothesis"].unique()
            totals = self.ranking.group_by("hypothesis", maintain_order=True).agg(pl.sum("log_evidence"))
            best_first = totals.sort("log_evidence", descending=True, maintain_order=True)["hypothesis"]
            hypothesis = next((name for name in best_first if name in grouped), None)
        return self._stacked(lambda part: part.membership(hypothesis, per=per, kappa=kappa))

    def shuffled(self, hypothesis: str | None = None, *, shuffles: int | None = None) -> pl.DataFrame:
        """The value, and then `Comparison.shuffled`. Labels are shuffled within each subset."""
        return self._stacked(lambda part: part.shuffled(hypothesis, shuffles=shuffles))

    def with_shuffled(self) -> Self:
        """This result, with the table of `shuffled` in what it prints, and first in what it saves."""
        return replace(self, gains=self.shuffled())

    def _stacked(self, table_of: Callable[[Comparison], pl.DataFrame]) -> pl.DataFrame:
        values = self.ranking.to_series(0).unique(maintain_order=True)
        return stacked(values, [table_of(part) for part in self.parts.values()])

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name not in (*dir(Comparison), *Comparison.__annotations__):
                return super().__getattr__(name)
            raise AttributeError(
                f"Each value of {self.by} has its own {name}. Pick a subset first, as in "
                f"result[{next(iter(self.parts))!r:.80}].{name}."
            )

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, value: Any) -> Comparison:
        if value not in self.parts:
            raise InputError(f"{self.by} is never {value!r:.80}. It is {listing(self.parts)}.")
        return self.parts[value]


def stacked(values: pl.Series, tables: list[pl.DataFrame]) -> pl.DataFrame:
    """The subsets' tables as one, with each subset's value as the first column."""
    column = values.gather(np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
    whole = pl.concat(tables)
    if column.name in whole.columns and whole[column.name].equals(column):
        whole = whole.drop(column.name)
    while column.name in whole.columns:
        column = column.alias(f"by_{column.name}")
    return whole.insert_column(0, column)


def _tables(result: Comparison | SideBySide) -> dict[str, pl.DataFrame]:
    asked = {} if result.gains is None else {"shuffled": result.gains}
    fitted = {"parameters": result.parameters} if len(result.parameters) else {}
    return asked | {"ranking": result.ranking, "curves": result.curves} | fitted


def subset_name(value: object) -> str:
    """A value of `by`, for a heading or a sentence."""
    return "(missing)" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
