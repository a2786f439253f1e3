"""What can be mapped: visits, a belief, an explanation, and a subgroup's differences."""

from dataclasses import replace

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs import Belief
from trailwise.engines.progress import stage
from trailwise.errors import InputError, did_you_mean
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.rankings import Explanation
from trailwise.mining.result import Subgroup
from trailwise.report.charts.flows import FEWER, MORE
from trailwise.report.maps import traffic
from trailwise.report.maps.atlas import Atlas
from trailwise.report.maps.result import Map
from trailwise.report.maps.shading import diverging, sequential
from trailwise.report.maps.sheet import Sheet
from trailwise.report.names import state_names
from trailwise.report.palette import Look, looks
from trailwise.tables.frames import python_text
from trailwise.trails import Trails
from trailwise.wording import counted, plain, shortened, without_folders

_FAINTEST = 1e-4
"""Of the largest probability. Smaller ones are in the table, but do not widen the view."""


@stage("Making the map")
def map_visits(trails: Trails, source: object = None) -> Map:
    """A map of how many transitions arrive at each state: all of them, or those from the state `source`."""
    _require(trails, Trails, "map_visits")
    atlas, ids = Atlas(trails.states), trails.states.to_series()
    row = None if source is None else _row(trails, source)
    arrivals = traffic.arrivals(trails, row)
    values = _positive(atlas.aligned(ids, pl.Series(arrivals)))
    sheet = _amounts(atlas, values, "transitions that arrive", None if row is None else ids[row])
    onward = _without_ends(arrivals.astype(np.float64), trails)
    subject = counted(int(onward.sum()), "transition") + (
        "" if row is None else f" from {_name(trails, row)}"
    )
    return Map.of(sheet, "visits", f"Of {subject}, half go to {_half(onward)}.", pl.Int64)


@stage("Making the map")
def map_belief(trails: Trails, belief: Belief, source: object = None, *, name: str | None = None) -> Map:
    """A map of where a belief expects people to go from the state `source`, by default the busiest one."""
    _require(trails, Trails, "map_belief")
    if isinstance(belief, Mixed | Split):
        raise InputError(
            "A map shows one belief, and this hypothesis has groups. Map the belief of one group."
        )
    _require(belief, Belief, "map_belief")
    atlas, ids = Atlas(trails.states), trails.states.to_series()
    row = _row(trails, busiest(trails) if source is None else source)
    shares, _ = belief.bind(trails).probabilities(np.full(len(ids), row), np.arange(len(ids)))
    values = _positive(atlas.aligned(ids, pl.Series(shares)))
    sheet = _amounts(atlas, values, "probability of going there next", ids[row])
    sheet = replace(sheet, weights=np.where(sheet.weights >= _FAINTEST * shares.max(), sheet.weights, 0))
    subject = f"'{name}'" if name else shortened(without_folders(repr(belief)), 100)
    onward, which = _without_ends(shares, trails), "onward transitions" if trails.has_ends else "transitions"
    expects = "expects all to leave" if shares.any() else "says nothing"
    if onward.any():
        expects = f"expects half of the {which} to go to {_half(onward)}"
    return Map.of(sheet, "probability", f"From {_name(trails, row)}, {subject} {expects}.")


@stage("Making the map")
def map_explanation(explanation: Explanation, sides: tuple[Look, Look] | None = None) -> Map:
    """A map of `result.explain(first, second)`: from which states each of two hypotheses does better."""
    _require(explanation, Explanation, "map_explanation")
    atlas, states, known = Atlas(explanation.state_table), explanation.states, looks(explanation.hypotheses)
    values, weights = (
        atlas.aligned(states["state"], states[each]) for each in ("log_bayes_factor", "transitions")
    )
    first, second = sides or (known[explanation.first], known[explanation.second])
    shading = diverging(values[~np.isnan(values)], second.colour, first.colour)
    names = [shortened(plain(name), 20) for name in (explanation.second, explanation.first)]
    key = f"← for {names[0]}  |  log Bayes factor  |  for {names[1]} →"
    return Map.of(
        Sheet(atlas, values, np.nan_to_num(weights), shading, key), "log_bayes_factor", explanation.finding
    )


@stage("Making the map")
def map_subgroup(subgroup: Subgroup, source: object = None) -> Map:
    """A map of `found.explain(0)`: where a subgroup goes more and less often than is usual.

    With `source`, only the transitions from that state count.
    """
    _require(subgroup, Subgroup, "map_subgroup")
    atlas, cells, origin = Atlas(subgroup.search.states), subgroup.cells, python_text(source)
    if origin is not None and (cells := cells.filter(pl.col("source") == origin)).is_empty():
        raise InputError(f"source is {source!r:.100}, but the subgroup never leaves such a state.")
    sums = cells.group_by("target", maintain_order=True).agg(pl.col("difference", "count", "usual").sum())
    values = atlas.aligned(sums["target"], sums["difference"])
    weights = np.nan_to_num(atlas.aligned(sums["target"], sums["count"] + sums["usual"]))
    key = "← fewer  |  arrivals, against the usual  |  more →"
    shading = diverging(values[~np.isnan(values)], FEWER, MORE)
    sheet = Sheet(
        atlas, values, weights, shading, key, None if origin is None else atlas.ids.index_of(origin)
    )
    start = "" if origin is None else f" from {state_names(atlas.states, [origin])[origin]}"
    finding = f"Where the subgroup {subgroup.description} goes more often than usual{start}, and where less."
    return Map.of(sheet, "difference", finding)


def busiest(trails: Trails) -> str:
    """The state with a place that is left most often for another."""
    atlas, moves = Atlas(trails.states), pl.Series(traffic.departures(trails))
    return str(atlas.ids[int(np.argmax(atlas.aligned(trails.states.to_series(), moves)))])


def _amounts(atlas: Atlas, values: Floats, key: str, origin: str | None) -> Sheet:
    marked = None if origin is None else atlas.ids.index_of(origin)
    return Sheet(atlas, values, np.nan_to_num(values), sequential(values[values > 0]), key, marked)


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)


def _without_ends(amounts: Floats, trails: Trails) -> Floats:
    """(start) and (end) are on no map."""
    return amounts[:-2] if trails.has_ends else amounts


def _half(amounts: Floats) -> str:
    """How few states have half of it all."""
    running = np.cumsum(np.sort(amounts)[::-1])
    few = 1 + int(np.searchsorted(running, running[-1] / 2 * (1 - 1e-12)))
    return f"{few:,} of {counted(len(amounts), 'state')}"


def _row(trails: Trails, source: object) -> int:
    ids = trails.states.to_series()
    row = ids.index_of(python_text(source))
    if row is None:
        hint = did_you_mean(str(source), ids.head(2000)) or f" Give an id, such as {ids[0]!r:.100}."
        raise InputError(f"There is no state {source!r:.100} to start from.{hint}")
    return row


def _name(trails: Trails, row: int) -> str:
    own = trails.states.item(row, 0)
    name = state_names(trails.states, [own])[own]
    return f"state {name}" if name == own else name


def _require(value: object, kind: type, function: str) -> None:
    if not isinstance(value, kind):
        hints = {Explanation: " Make it with result.explain().", Subgroup: " Make it with found.explain(0)."}
        raise InputError(
            f"{function} needs {kind.__name__} here, not {type(value).__name__}.{hints.get(kind, '')}"
        )
