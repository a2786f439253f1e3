"""Who was in which group, as tables: per transition, per user and per group."""

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.inference.groups.definitions import Split
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.groups.membership import label_columns
from trailwise.trails import Trails

SURE = 0.9


def beside_transitions(trails: Trails, posterior: pl.DataFrame) -> pl.DataFrame:
    """A column of the user's own that is named like one of the posterior's gets `input_` before it."""
    rows = trails.transitions
    for name in set(posterior.columns) & set(rows.columns):
        free = name
        while free in rows.columns:
            free = f"input_{free}"
        rows = rows.rename({name: free})
    return rows.hstack(posterior)


def per_user(rows: pl.DataFrame, probabilities: list[str]) -> pl.DataFrame:
    count = pl.col("count")
    if not probabilities:
        sizes = rows.group_by("user", "group", maintain_order=True).agg(transitions=count.sum())
        return sizes.select("user", "transitions", "group")
    means = rows.group_by("user", maintain_order=True).agg(
        count.sum().alias("transitions"),
        *((pl.col(name) * count).sum() / count.sum() for name in probabilities),
    )
    names = pl.Series("group", [name.removeprefix("p_") for name in probabilities])
    return means.insert_column(2, names.gather(means[probabilities].to_numpy().argmax(axis=1)))


def users_per_label(grouping: Grouping) -> pl.Series | None:
    """For a split of trails that have users, in the order of `Grouping.sizes`."""
    hypothesis, trails = grouping.hypothesis, grouping.priors.trails
    if not isinstance(hypothesis, Split) or trails.summary.users is None:
        return None
    rows = trails.collect(label_columns(hypothesis, trails) | {"user": pl.col("user")})
    return rows.group_by("label").agg(pl.n_unique("user")).sort("label", nulls_last=True)["user"]


def shifts(grouping: Grouping, kappa: float) -> Floats:
    """For `mixed`, a line each of `after`, `sure_before` and `sure_after`. These add up over blocks."""
    counts, updated = grouping.counts, grouping.updated(kappa)
    # 1 - 0.1 may round to just under 0.9.
    return np.array(
        [counts @ updated, *(counts @ (each >= SURE - 1e-12) for each in (grouping.gamma, updated))]
    )


def group_sizes(sizes: pl.DataFrame, users: pl.Series | None, shifted: Floats | None) -> pl.DataFrame:
    """See `Comparison.group_sizes`. `shifted` are the `shifts`, where membership is uncertain."""
    before = sizes["transitions"].to_numpy()
    after, sure_before, sure_after = [before] * 3 if shifted is None else shifted
    return sizes.select("group", "belief").with_columns(
        users=pl.lit(users).cast(pl.Int64),
        before=before,
        after=after,
        sure_before=sure_before,
        sure_after=sure_after,
    )
