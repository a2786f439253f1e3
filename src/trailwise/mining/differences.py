"""How one subgroup differs: by source state, by transition, and in example trails."""

from itertools import groupby

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Integers, Words
from trailwise.mining.bits import unpacked
from trailwise.mining.distances import HELLINGER, KL
from trailwise.mining.scoring import DISTANCE, MEAN, SIZE, Scorer
from trailwise.mining.sorted_rows import SortedRows

EXAMPLES, EXAMPLE_STEPS = 5, 6
_ROWS_FOR_EXAMPLES = 200_000


def unweighted_distance(scorer: Scorer, counts: Integers) -> float:
    """The sum over the subgroup's source states of the distance between the two rows of probabilities."""
    figures = scorer.by_source(counts)
    total = float((figures[:, DISTANCE] / np.maximum(figures[:, SIZE], 1)).sum())
    return total if scorer.null.kind in (KL, HELLINGER) else total / 2


def state_table(scorer: Scorer, counts: Integers) -> pl.DataFrame:
    figures, data = scorer.by_source(counts), scorer.data
    table = pl.DataFrame(
        {
            "state": data.trails.states.to_series().gather(data.sources),
            "transitions": figures[:, SIZE].astype(np.int64),
            "distance": figures[:, DISTANCE],
            "null_mean": figures[:, MEAN],
            "score": scorer.scores(figures),
        }
    )
    excess = scorer.sign * (pl.col("distance") - pl.col("null_mean"))
    return table.filter(pl.col("transitions") > 0).sort(excess, descending=True, maintain_order=True)


def cell_table(scorer: Scorer, counts: Integers) -> pl.DataFrame:
    data, ids = scorer.data, scorer.data.trails.states.to_series()
    sizes = data.by_cell(data.by_source(counts))
    usual = sizes * _usual_shares(data)
    table = pl.DataFrame(
        {
            "source": ids.gather(data.by_cell(data.sources)),
            "target": ids.gather(data.targets),
            "count": counts,
            "expected": sizes * scorer.null.shares,
            "usual": usual,
            "difference": counts - usual,
        }
    )
    return table.filter(pl.Series(sizes > 0)).sort(
        pl.col("difference").abs(), descending=True, maintain_order=True
    )


def target_table(cells: pl.DataFrame) -> pl.DataFrame:
    """Without `expected`: a belief also expects arrivals by pairs that nobody took."""
    numbers = cells["target"].rank("dense").to_numpy()
    # NumPy adds in one order on any number of threads.
    sums = {
        name: np.bincount(numbers, cells[name].to_numpy(), 1)[1:] for name in ("count", "usual", "difference")
    }
    table = pl.DataFrame({"target": cells["target"].unique().sort(), **sums}).cast({"count": pl.Int64})
    return table.sort(pl.col("difference").abs(), descending=True, maintain_order=True)


def example_table(data: SortedRows, cover: Words, counts: Integers) -> pl.DataFrame:
    """Stretches of the subgroup's trails that are richest in what it does more often, by different users."""
    schema = pl.Schema({"user": pl.String(), "step": pl.Int64(), "states": pl.List(pl.String)})
    if "step" not in data.trails.columns:
        return pl.DataFrame(schema=schema)
    gains = counts / np.maximum(data.by_cell(data.by_source(counts)), 1) - _usual_shares(data)
    # A transition that one user made once is not typical, however large its share.
    gains *= np.sqrt(counts / (counts + 10))
    members = np.flatnonzero(unpacked(cover, data.size))
    places = data.order[members]
    if len(places) > _ROWS_FOR_EXAMPLES:
        members = members[places < np.partition(places, _ROWS_FOR_EXAMPLES)[_ROWS_FOR_EXAMPLES]]
    members = members[data.order[members].argsort()]
    places, cells, units = (data.order[members], data.rows.cells[members], data.rows.units[members])
    users, steps = (column.gather(places) for column in data.course)
    sources, targets = data.by_cell(data.sources)[cells], data.targets[cells]
    follows = (np.diff(steps.to_numpy()) == 1) & (np.diff(places) == 1) & (sources[1:] == targets[:-1])
    stretch = np.append(0, np.cumsum(~follows))[: len(cells)]
    starts = np.arange(len(cells))
    stops = np.minimum(starts + EXAMPLE_STEPS, np.searchsorted(stretch, stretch, side="right"))
    totals = np.append(0, np.cumsum(gains[cells]))
    ids, shown_units = data.trails.states.to_series(), set[int]()
    examples: dict[tuple[int, ...], tuple[str, int, list[str]]] = {}
    for start in np.argsort((totals[starts] - totals[stops]).round(9), kind="stable")[:5000].tolist():
        if units[start] in shown_units:
            continue
        path = [sources[start], *targets[start : stops[start]]]
        if (outline := tuple(state for state, _ in groupby(path))) not in examples:
            examples[outline] = users[start], steps[start], ids.gather(path).to_list()
            shown_units.add(units[start])
        if len(examples) == EXAMPLES:
            break
    return pl.DataFrame(list(examples.values()), schema=schema, orient="row")


def _usual_shares(data: SortedRows) -> Floats:
    shares: Floats = data.counts / data.by_cell(data.by_source(data.counts))
    return shares
