"""What a search for subgroups returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import polars as pl

from trailwise.inference.result import Result

if TYPE_CHECKING:
    import altair as alt

    from trailwise.trails import Trails
    from trailwise.trails.summary import Summary


@dataclass(frozen=True, repr=False, eq=False)
class Subgroup(Result):
    """How one subgroup differs from all the transitions."""

    description: str
    figures: pl.DataFrame
    """Its row of `Subgroups.table`, with share (of all transitions), null_mean and null_deviation."""
    states: pl.DataFrame
    """state, transitions, distance, null_mean, score: its source states, by what they add to the score."""
    cells: pl.DataFrame
    """source, target, count, expected, usual, difference: the pairs that anyone took, by size of difference.

    `expected` is the count by the reference, and `usual` the count if the subgroup moved as all do. They
    are the same unless the reference is a belief. difference = count - usual.
    """
    targets: pl.DataFrame
    """target, count, usual, difference: the sums of `cells` for each target, in the same order."""
    examples: pl.DataFrame
    """user, step, states: stretches of trails that are rich in what the subgroup does more often."""
    finding: str
    search: "Subgroups"

    def tables(self) -> dict[str, pl.DataFrame]:
        return {
            "cells": self.cells,
            "targets": self.targets,
            "states": self.states,
            "figures": self.figures,
            "examples": self.examples,
        }


@dataclass(frozen=True, repr=False, eq=False)
class SampledNull(Result):
    """One subgroup's score by random samples of the transitions, as the thesis has it."""

    figures: pl.DataFrame
    """description, distance, exact_score, null_mean, null_deviation, score, score_error, normality_p_value,
    empirical_p_value. The last is not corrected, and takes transitions to be independent."""
    samples: pl.DataFrame
    """distance: that of each sample."""
    finding: str

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"figures": self.figures, "samples": self.samples}


class Details(Protocol):
    """What a search works out only on request."""

    def explain(self, search: "Subgroups", index: int | str) -> Subgroup: ...

    def check(self, index: int | str, samples: int) -> SampledNull: ...

    def confirm(self, search: "Subgroups", trails: "Trails") -> "Subgroups": ...


@dataclass(frozen=True, repr=False, eq=False)
class Subgroups(Result):
    """Who moves differently."""

    table: pl.DataFrame
    """description, transitions, users, score, distance, unweighted_distance, p_value, significant."""
    finding: str
    """The result in a sentence."""
    notes: tuple[str, ...]
    """What qualifies the finding, a sentence or two each."""
    candidates: int
    """The number of subgroups that `p_value` is corrected for."""
    attributes: tuple[str, ...]
    """The columns that selectors were made from."""
    against: str | None
    """The belief's formula, or None for all the data."""
    direction: str
    distance: str
    unit: str | None
    """What was shuffled: "user", "trail", or None where transitions count as independent."""
    summary: "Summary"
    states: pl.DataFrame
    """The trails' states, with their columns."""
    _details: Details

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"subgroups": self.table}

    def plot(self, index: int | str | None = None) -> "alt.TopLevelMixin":
        """The scores or, for a row of `table`, the graph of how that subgroup differs."""
        return super().plot() if index is None else self.explain(index).plot()

    def explain(self, index: int | str = 0) -> Subgroup:
        """For a row of `table`, by its number or description: what differs most, and example trails."""
        return self._details.explain(self, index)

    def check(self, index: int | str = 0, samples: int = 1000) -> SampledNull:
        """For a row of `table`: its score by random samples, in place of the exact moments."""
        return self._details.check(index, samples)

    def confirm(self, trails: "Trails") -> "Subgroups":
        """The same subgroups, in the same order, tested on other trails and corrected for their number.

        If those share users or transitions with the searched ones, the correction stays the whole search's.
        """
        return self._details.confirm(self, trails)
