"""One space's states, and all about them that no filter changes."""

from functools import cached_property

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices
from trailwise.errors import did_you_mean
from trailwise.explorer.shapes import Shapes
from trailwise.report.names import state_names
from trailwise.tables.columns import unused_name
from trailwise.trails import Trails
from trailwise.web import Refusal

MOST_CATEGORIES = 11
_OWN = (
    *("id", "index", "label", "visits", "users", "points"),
    *("in_degree", "out_degree", "arrivals", "departures"),
)


class StateTable:
    def __init__(self, trails: Trails) -> None:
        self.frame = trails.states
        self.ids = self.frame.to_series()
        self.shapes = Shapes(self.frame)
        own = self.frame.drop(self.ids.name).select(pl.exclude(pl.Binary, pl.Object))
        taken = [*_OWN, *own.columns]
        self.columns = own.rename({name: unused_name(f"state_{name}", taken) for name in _OWN if name in own})
        """The states' own columns, renamed where a statistic has their name."""

    @cached_property
    def labels(self) -> pl.Series:
        """What readers call each state: its name, or else a short text that tells it from the others."""
        texts = [values for values in self.frame.get_columns()[1:] if values.dtype == pl.String]
        if not texts:
            return self.ids
        labels = pl.Series(list(state_names(self.frame, self.ids).values()), dtype=pl.String)
        if labels.equals(self.ids) and (telling := next(filter(_tells_apart, texts), None)) is not None:
            named = pl.DataFrame({"id": self.ids, "name": telling})
            labels = pl.Series(list(state_names(named, self.ids).values()), dtype=pl.String)
        return labels

    @cached_property
    def categories(self) -> dict[str, list[str]]:
        """For each column that sorts the states into kinds, the commonest of those."""
        found = {}
        for values in self.columns.select(pl.col(pl.String, pl.Boolean, pl.Categorical, pl.Enum)):
            sizes = values.cast(pl.String).drop_nulls().alias("value").value_counts()
            if len(sizes) and (len(sizes) <= MOST_CATEGORIES or len(sizes) < values.count() * 0.75):
                commonest = sizes.sort("count", "value", descending=[True, False]).head(MOST_CATEGORIES)
                found[values.name] = commonest["value"].to_list()
        return found

    def column(self, name: str) -> Floats:
        """A column as numbers. A category is its place among `categories`, and any other comes last."""
        values = self.columns[name]
        if name in self.categories:
            codes = {value: place for place, value in enumerate(self.categories[name])}
            coded = values.cast(pl.String).replace_strict(codes, default=len(codes), return_dtype=pl.Float64)
            values = coded.set(values.is_null(), None)
        return values.cast(pl.Float64).to_numpy()

    def index(self, state: str) -> int:
        if (found := self.ids.index_of(state)) is None:
            raise Refusal(404, f"There is no state {state!r:.100}.{did_you_mean(state, self.ids.head(2000))}")
        return found

    def search(self, text: str, weights: Floats) -> Indices:
        """The states whose label or id has each word: exact matches first, and then by weight."""
        labels, ids = (each.str.to_lowercase() for each in (self.labels, self.ids))
        found = np.ones(len(ids), np.bool_)
        for word in text.lower().split():
            found &= (
                labels.str.contains(word, literal=True) | ids.str.contains(word, literal=True)
            ).to_numpy()
        at, whole = np.flatnonzero(found), text.strip().lower()
        is_exact = ((labels == whole) | (ids == whole)).to_numpy()
        return at[np.lexsort((-weights[at], ~is_exact[at]))]

    def aligned(self, ids: pl.Series, values: pl.Series) -> Floats:
        """A value for each state, and NaN for one that `ids` lacks."""
        return self.ids.replace_strict(ids, values, default=None, return_dtype=pl.Float64).to_numpy()


def _tells_apart(texts: pl.Series) -> bool:
    is_short = (texts.str.len_chars() <= 60).all() and not texts.str.contains("://", literal=True).any()
    # The few genres of a few songs may all differ by chance.
    return len(texts) >= 20 and is_short and texts.n_unique() >= 0.95 * len(texts)
