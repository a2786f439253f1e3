"""Wikimedia's clickstream and SparkTrails' row files, as trails and as beliefs. All are streamed."""

import os
from numbers import Integral
from typing import Any

import polars as pl

from trailwise import beliefs
from trailwise.errors import require_whole
from trailwise.tables import TableFile
from trailwise.trails import Trails
from trailwise.trails.states import StatesLike

Path = str | os.PathLike[str]


def clickstream(path: Path, *, referrers: bool = False, **options: Any) -> Trails:
    """The clicks from article to article in a file of Wikimedia's clickstream, or in a glob of them.

    With `referrers`, the sources outside the wiki, such as other-search, are states too. Each transition has
    the column `type`. `options` are those of every layout. Titles keep their letter case.
    """
    return Trails.from_transitions(
        TableFile(path, format="clickstream-all" if referrers else "clickstream"), **options
    )


def clickstream_links(path: Path, weighted: bool = False, unknown_states: str = "drop") -> beliefs.Belief:
    """The belief in the links that a clickstream shows: all alike, or `weighted` by their clicks."""
    links = TableFile(path, format="clickstream-links")
    return beliefs.links(links, weight="count" if weighted else None, unknown_states=unknown_states)


def sparktrails_counts(path: Path, states: StatesLike | int | None = None, **options: Any) -> Trails:
    """The counts in a row file of SparkTrails, or in a glob such as "counts/part-*".

    `states` may be their number, n, for the ids 0 to n - 1. `options` are as for `clickstream`.
    """
    given: Any = states
    if isinstance(states, Integral):
        given = pl.int_range(require_whole("states", states, 1, 2**31 - 3), eager=True).to_frame("state")
    return Trails.from_transitions(TableFile(path, format="sparktrails"), states=given, **options)


def sparktrails_belief(path: Path, unknown_states: str = "error") -> beliefs.Belief:
    """The belief whose weights are the values in a row file of SparkTrails."""
    return beliefs.links(TableFile(path, format="sparktrails"), weight="count", unknown_states=unknown_states)
