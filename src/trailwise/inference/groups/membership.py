"""Which group each transition is in, or may be in: read from the trails, and checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.arguments import shown
from trailwise.errors import BeliefError, listing
from trailwise.inference.groups.definitions import Group, Mixed, Split
from trailwise.trails import Trails
from trailwise.wording import counted

_ROUNDING = 5.001e-5  # What writing a probability with four decimals can do to it.
_NEGLIGIBLE = 1e-100
_HOW_ENDS_SHOW = "With ends, an aggregate over a user or a window tells where a trail stops. "


def blind_expression(trails: Trails, text: str | pl.Expr, keyword: str) -> pl.Expr:
    """An expression that sorts transitions without seeing where they go."""
    owner = f"{keyword}={shown(text):.120}"
    parsed = trails.expression(text, owner=owner)
    if seen := trails.foresight(parsed):
        which = ""
        if not trails.is_on_spark:
            frame = trails.tally({"value": parsed})
            which = f" for {_count(frame)}, such as {_example(trails, {'value': parsed}, frame.head(1))}"
        raise BeliefError(
            f"{owner} depends on the target, through {listing(seen)}, so it would see the answer{which}. "
            f"{_HOW_ENDS_SHOW * trails.has_ends}"
            "Use what is known before the move: the user, the source, step or previous."
        )
    return parsed


def require_nameable(values: pl.Series, by: str | pl.Expr) -> None:
    """Each value of `by` names a subset or a group."""
    if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object):
        raise BeliefError(
            f"by={shown(by):.120} has values of type {values.dtype.base_type()}, but needs text, numbers or "
            "times. Make such a column from it first."
        )


def label_names(labels: pl.Series) -> pl.Series:
    """The values of `by` as text."""
    return labels.dt.to_string("polars") if labels.dtype == pl.Duration else labels.cast(pl.String)


def label_columns(hypothesis: Mixed | Split, trails: Trails) -> dict[str, pl.Expr]:
    """The columns that decide a transition's group."""
    if isinstance(hypothesis, Split):
        return {"label": blind_expression(trails, hypothesis.by, "by")}
    return {
        f"{keyword} of group {name}": blind_expression(trails, text, keyword)
        for name, group in zip(hypothesis.names, hypothesis.groups, strict=True)
        for keyword, text in (("when", group.when), ("probability", group.probability))
        if isinstance(text, str | pl.Expr)
    }


@dataclass(frozen=True)
class Labels:
    """A hypothesis's label columns, for the rows of `Trails.tally` or `Trails.collect`."""

    hypothesis: Mixed
    trails: Trails
    frame: pl.DataFrame

    def probabilities(self) -> Floats:
        """Rows by groups, with each group contiguous. Each row adds up to one."""
        groups, names = self.hypothesis.groups, self.hypothesis.names
        gamma = np.stack([self._of(name, group) for name, group in zip(names, groups, strict=True)]).T
        sums, slack = gamma.sum(axis=1), _ROUNDING * len(groups)
        if all(group.probability is None for group in groups):
            self._refuse(
                sums > 1,
                "The groups' conditions overlap",
                lambda row: f"is in the groups {listing(np.array(names)[gamma[row] > 0].tolist())}",
                "Make the conditions exclude each other.",
            )
            self._refuse(
                (sums < 1) & (not groups[-1].takes_the_rest),
                "No group's condition holds",
                lambda _: "is in no group",
                "A condition on a missing value is false. Add a last group without when=, to take the rest.",
            )
        self._refuse(
            (sums > 1 + slack) | ((sums < 1 - slack) & (not groups[-1].takes_the_rest)),
            "The groups' probabilities do not add up to 1",
            lambda row: f"has {sums[row]:.6g} in all",
            "They may fall short only if a last group without probability= takes the rest.",
        )
        if groups[-1].takes_the_rest:
            gamma[:, -1] = np.where(sums < 1 - 2e-16 * len(groups), 1 - sums, 0)
        gamma[gamma < _NEGLIGIBLE] = 0
        gamma /= gamma.sum(axis=1, keepdims=True)
        return gamma

    def _of(self, name: str, group: Group) -> Floats:
        meets = np.full(len(self.frame), not group.takes_the_rest)
        if group.when is not None:
            column = self.frame[f"when of group {name}"]
            if column.dtype not in (pl.Boolean, pl.Null):
                raise BeliefError(
                    f"when={shown(group.when):.120} gives values, not true or false. "
                    "Compare them, as in 'age >= 18', or pass them as probability=."
                )
            meets = column.cast(pl.Boolean).fill_null(False).to_numpy()
        if not isinstance(group.probability, str | pl.Expr):
            return np.where(meets, 1.0 if group.probability is None else float(group.probability), 0.0)
        column, owner = (
            self.frame[f"probability of group {name}"],
            f"probability={shown(group.probability):.120}",
        )
        if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
            column = column.cast(pl.String, strict=False)
            self._refuse(
                meets & (column.cast(pl.Float64, strict=False).is_null() & column.is_not_null()).to_numpy(),
                f"{owner} is not a number",
                lambda row: f"has {column[row]!r:.80}",
                "Give numbers from 0 to 1, or a condition as when=.",
            )
        values = np.where(meets, column.cast(pl.Float64, strict=False).to_numpy(), 0.0)
        self._refuse(
            np.isnan(values),
            f"{owner} is missing",
            lambda _: "has none",
            "Fill it in, as in 'coalesce(share, 0.5)', or filter those transitions out.",
        )
        self._refuse(
            (values < -1e-12) | (values > 1 + 1e-12),
            f"{owner} is negative or above 1",
            lambda row: f"has {values[row]:.6g}",
            "A probability lies from 0 to 1.",
        )
        clipped: Floats = np.clip(values, 0, 1)
        return clipped

    def _refuse(self, bad: Any, fault: str, detail: Callable[[int], str], remedy: str) -> None:
        if not bad.any():
            return
        row, count = int(np.argmax(bad)), _count(self.frame.filter(bad))
        if isinstance(self.trails, Trails):
            example = _example(self.trails, label_columns(self.hypothesis, self.trails), self.frame[row])
        else:
            # An executor has one block of the transitions, and not their users.
            count, example = f"at least {count}", _move(self.trails, self.frame.row(row, named=True))
        raise BeliefError(f"{fault} for {count}. For example, {example} {detail(row)}. {remedy}")


def _count(frame: pl.DataFrame) -> str:
    return counted(int(frame["count"].sum()), "transition")


def _example(trails: Trails, columns: dict[str, pl.Expr], row: pl.DataFrame) -> str:
    """One of the transitions that a tallied row stands for."""
    who = {name: pl.col(name) for name in ("user", "step") if name in trails.columns}
    keys = ["source_index", "target_index", *columns]
    rows = trails.collect(columns | who).join(
        row, on=keys, how="semi", nulls_equal=True, maintain_order="left"
    )
    found = rows.row(0, named=True)
    place = ", ".join(f"{name} {found[name]!r:.80}" for name in who if found[name] is not None)
    return f"{_move(trails, found)} ({place})" if place else _move(trails, found)


def _move(trails: Trails, row: dict[str, Any]) -> str:
    ids = trails.states.to_series(0)
    return f"{ids[row['source_index']]!r:.80} -> {ids[row['target_index']]!r:.80}"
