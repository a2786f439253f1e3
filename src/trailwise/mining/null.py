"""The reference that subgroups are measured against, and a random subgroup's distance from it."""

from typing import Any, NamedTuple

import numpy as np

from trailwise.arrays import Floats, Integers
from trailwise.beliefs import Belief
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import run_blocks
from trailwise.errors import BeliefError
from trailwise.mining.distances import HELLINGER, KL
from trailwise.mining.moments import row_moments, sample_moments
from trailwise.mining.sorted_rows import SortedRows

_SAMPLED_SIZES = 1024
_MOST_SLOTS, _SLOTS_PER_ROW = 1 << 15, 32


class Null(NamedTuple):
    """Each `..._ends` cuts the array after it by source."""

    kind: int
    shares: Floats
    """The reference's probability of each cell."""
    totals: Integers
    """Each source's transitions."""
    class_ends: Integers
    classes: Floats
    """The lines of `row_moments`."""
    sampled_ends: Integers
    sampled: Floats
    """Mean and variance for w = 1, 2, ..., where they have no formula."""
    slot_ends: Integers
    slots: Floats
    """w, mean and variance, once worked out. Only the block that holds a source touches its slots."""


def null_model(data: SortedRows, against: Belief | Floats | None, kind: int, seed: int) -> Null:
    """`against` may also be a belief's probability of each cell."""
    totals, cell_ends = data.by_source(data.counts), data.rows.cell_ends
    if against is None:
        against = data.counts / data.by_cell(totals)
    shares = _believed(data, against, kind) if isinstance(against, Belief) else against
    source = data.by_cell(np.arange(len(totals)))
    order = np.lexsort((shares, data.counts, source))
    lines = np.column_stack([data.counts[order], shares[order], source])
    firsts = np.flatnonzero(np.append(True, (lines[1:] != lines[:-1]).any(axis=1)))
    classes = lines[firsts]
    classes[:, 2] = np.diff(firsts, append=len(lines))

    sampled_ends = _ends(np.minimum(totals, _SAMPLED_SIZES) * (kind == HELLINGER))
    sampled = np.zeros((sampled_ends[-1], 2))
    if kind == HELLINGER:
        seeds = np.random.default_rng(seed).integers(2**63, size=len(data.trails.states))[data.sources]

        def sample(first: int, last: int) -> None:
            for at in range(first, last):
                cells, own = slice(*cell_ends[at : at + 2]), sampled[sampled_ends[at] : sampled_ends[at + 1]]
                sample_moments(kind, data.counts[cells], shares[cells], seeds[at], own)

        run_blocks(sample, data.blocks(), "Sampling the null")
    room = np.minimum(_SLOTS_PER_ROW * np.diff(data.rows.row_ends[cell_ends]), _MOST_SLOTS)
    slot_ends = _ends(np.minimum(totals + 1, room))
    class_ends, slots = np.searchsorted(firsts, cell_ends), np.zeros((slot_ends[-1], 3))
    return Null(kind, shares, totals, class_ends, classes, sampled_ends, sampled, slot_ends, slots)


@kernel(inline="always")
def null_moments(null: Null, source: int, w: int) -> tuple[float, float]:
    """The mean and variance of the distance of w > 0 random transitions from a source."""
    room = null.slot_ends[source + 1] - null.slot_ends[source]
    slot = null.slot_ends[source] + (w if w < room else w % room)
    if null.slots[slot, 0] != w:
        at = null.sampled_ends[source] + w - 1
        if at < null.sampled_ends[source + 1]:
            mean, variance = null.sampled[at, 0], null.sampled[at, 1]
        else:
            cells = null.classes[null.class_ends[source] : null.class_ends[source + 1]]
            mean, variance = row_moments(null.kind, float(null.totals[source]), float(w), cells)
        null.slots[slot, 0], null.slots[slot, 1], null.slots[slot, 2] = w, mean, variance
    return null.slots[slot, 1], null.slots[slot, 2]


def _believed(data: SortedRows, belief: Belief, kind: int) -> Floats:
    """A row that the belief leaves empty is uniform, as its flat prior is."""
    trails, sources = data.trails, data.by_cell(data.sources)
    shares, filled = belief.bind(trails).probabilities(sources, data.targets)
    shares = np.where(filled, shares, 1 / (len(trails.states) - (not trails.self_transitions)))
    if kind == KL and len(ruled_out := np.flatnonzero(shares < 1e-290)):
        ids, cell = trails.states.to_series(), ruled_out[0]
        source, target = ids[int(sources[cell])], ids[int(data.targets[cell])]
        raise BeliefError(
            f"The belief rules out {source!r:.60} -> {target!r:.60}, which happens, so the KL distance is "
            "infinite. Use distance='total_variation', or leave room for surprises: "
            "mix(belief, uniform(), weights=[0.99, 0.01])."
        )
    return shares


def _ends(sizes: Any) -> Integers:
    return np.append(0, np.cumsum(sizes, dtype=np.int64))
