"""`compare(by=...)`: one ranking for each value of a column."""

from collections.abc import Callable
from typing import Any

import polars as pl

from trailwise.beliefs.arguments import refusal
from trailwise.engines.progress import stage
from trailwise.engines.spark import to_polars
from trailwise.errors import BeliefError, InputError, LimitError
from trailwise.inference.groups.membership import blind_expression, require_nameable
from trailwise.inference.rankings import Comparison, SideBySide, stacked, subset_name
from trailwise.tables.spill import packed, unpacked
from trailwise.trails import Trails

MOST_SUBSETS = 200


def side_by_side(trails: Trails, by: str | pl.Expr, compare: Callable[[Trails], Comparison]) -> SideBySide:
    if not isinstance(by, str | pl.Expr):
        raise refusal(
            "by", by, 'one column of the transitions, or an expression such as "concat(city, phase)"'
        )
    parsed = blind_expression(trails, by, "by")
    values = _values(trails, parsed)
    require_nameable(values, by)
    values = values.unique().sort(nulls_last=True)
    title = parsed.meta.output_name() if parsed.meta.is_column() else by if isinstance(by, str) else "subset"
    if len(values) > MOST_SUBSETS:
        raise LimitError(
            f"by={title!r:.120} has {'at least ' * trails.is_on_spark}{len(values):,} values, "
            f"and the limit is {MOST_SUBSETS}. "
            "Put the values in classes, or compare split(belief, by=...) with the belief itself."
        )
    parts = {}
    with stage(f"By {title}", len(values)) as progress:
        for value in values:
            try:
                parts[value] = compare(trails.filter(parsed.eq_missing(pl.lit(value, dtype=values.dtype))))
            except (BeliefError, InputError, LimitError) as fault:
                raise type(fault)(f"Where {title} is {subset_name(value)}: {fault}") from None
            progress.done += 1
    first = next(iter(parts.values()))
    column = (
        title
        if parsed.meta.is_column() and title not in first.ranking.columns + first.curves.columns
        else "subset"
    )
    ranking = stacked(values.alias(column), [part.ranking for part in parts.values()])
    curves = stacked(values.alias(column), [part.curves for part in parts.values()])
    return SideBySide(title, ranking, curves, parts, _finding(title, parts))


def _values(trails: Trails, parsed: pl.Expr) -> pl.Series:
    """With repeats. From Spark come only enough to tell that there are too many."""
    if not trails.is_on_spark:
        return trails.tally({"value": parsed})["value"]
    found = to_polars(
        trails.map_on_spark({"value": parsed}, _few_values, "some binary"), "Finding the subsets"
    )
    return pl.concat(map(unpacked, found["some"]), how="vertical_relaxed")["value"]


def _few_values(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({"some": [packed(rows.select("value").unique().head(MOST_SUBSETS + 1))]})


def _finding(title: str, parts: dict[Any, Comparison]) -> str:
    where: dict[str | None, list[str]] = {}
    for value, part in parts.items():
        where.setdefault(part.winner, []).append(subset_name(value))
    if list(where) == [None]:
        return f"By {title}, no hypothesis is decisively best in any subset."
    if len(where) == 1:
        return f"By {title}, the data decisively favour '{next(iter(where))}' in every subset."
    ordered = sorted(where.items(), key=lambda item: (item[0] is None, -len(item[1])))
    phrases = [
        ("none for " if winner is None else f"'{winner}' for ")
        + (", ".join(names) if len(names) <= 3 else f"{len(names)} subsets")
        for winner, names in ordered
    ]
    return f"By {title}, the data decisively favour {'; '.join(phrases)}."
