"""Weights that depend on how much lies nearer to the source than the target does.

Each law gives a ring of equally distant states F(inside) - F(inside + ring), which they share by mass. So a
row's sum telescopes. The masses come from a tree, whose boxes are opened only where a ring crosses them,
or, for a source with many targets, from sorting all states by their distance.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends
from trailwise.beliefs.shapes.shape import every_pair, log
from trailwise.beliefs.shapes.summed import Cofactors, Summed
from trailwise.beliefs.shapes.tiled import Tiled, Tiles
from trailwise.engines.compiling import kernel, subkernel, unsigned
from trailwise.engines.threads import run_blocks, weighted_blocks
from trailwise.geo.distances import EARTH_RADIUS
from trailwise.geo.trees import Tree, node_sums, tree_of

# Of the source's mass, the mass inside a ring and the ring's own: log of the ring's weight per unit of mass.
Law = Callable[[Floats, Floats, Floats], Floats]

# Distances are compared in whole millimetres, so that rounding breaks none of a grid's ties.
_STEPS = EARTH_RADIUS * 1000
_LEAF = 64
_BLOCK = 1 << 12
# In the tree, a ring around k states costs as much as sorting this many times sqrt(k) states.
TREE_COST = 3
_OVERHEAD = 1000  # What starting a sort costs, in states.
# A state is sorted as one number: its millimetres, and then this many bits for the state itself.
_BITS = 29


class Rings(Summed, Tiled):
    """w[i,j] = masses[j] * exp(law(masses[i], inside, ring)), and zero on the diagonal."""

    plain = False

    def __init__(self, points: Floats, masses: Floats, law: Law) -> None:
        self.n, self.masses, self.law, self.tree = len(masses), masses, law, tree_of(points, _LEAF)
        self._by_place = masses[self.tree.order]
        self._by_node = node_sums(self.tree.nodes, self._by_place)
        self.tile_width = self.n

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return np.exp(self.log_at(sources, targets))

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        logs = np.full(len(sources), -np.inf)
        live = np.flatnonzero((sources != targets) & (self.masses[targets] > 0))
        live = live[np.argsort(self.tree.places[sources[live]], kind="stable")]
        sources, targets = sources[live], targets[live]
        ends, pairs = run_ends(sources), (self.tree.places[sources], self.tree.places[targets])
        inside, ring = np.empty(len(live)), np.empty(len(live))

        def block(first: int, last: int) -> None:
            part = slice(ends[first], ends[last])
            # The gap in the tree's order is a guess at how many states lie inside a pair's ring.
            cost = TREE_COST * np.sqrt(abs(pairs[0][part] - pairs[1][part])).sum()
            if cost < (last - first) * (self.n + _OVERHEAD):
                _masses_within(
                    self.tree, self._by_place, self._by_node, *pairs, ends[first : last + 1], inside, ring
                )
                return
            for start, stop in pairwise(ends[first : last + 1]):
                whole = self._whole_rows(sources[start : start + 1])
                inside[start:stop], ring[start:stop] = (each[0, targets[start:stop]] for each in whole)

        run_blocks(block, weighted_blocks(ends, _BLOCK), "Ranking by distance")
        logs[live] = self._log_weights(sources, targets, inside, ring)
        return logs

    def log_tiles(self, columns: Indices) -> Tiles:
        if TREE_COST * len(columns) < np.sqrt(self.n):
            return lambda rows: self.log_at(*every_pair(rows, columns)).reshape(len(rows), -1)

        def tile(rows: Indices) -> Floats:
            inside, ring = (each.take(columns, axis=1) for each in self._whole_rows(rows))
            logs = self._log_weights(rows[:, None], columns, inside, ring)
            logs[rows[:, None] == columns] = -np.inf
            return logs

        return tile

    def _log_weights(self, sources: Indices, targets: Indices, inside: Floats, ring: Floats) -> Floats:
        logs = self.law(self.masses[sources], inside, ring)
        logs += log(self.masses[targets])
        logs *= self.exponent
        return logs

    def _whole_rows(self, sources: Indices) -> tuple[Floats, Floats]:
        keys = _distance_keys(self.tree, self.tree.places[sources])
        keys.sort()
        return _masses_in_order(keys, self.masses, sources)  # type: ignore[no-any-return]

    def log_sums(self, rows: Indices, times: Cofactors) -> Floats | None:
        if times.blocks or times.vectors or times.log_weights.any() or self.exponent != 1:
            return None
        before = np.append(0, np.cumsum(self.masses[:-1]))
        after = np.append(np.cumsum(self.masses[:0:-1])[::-1], 0)
        others, sums = (before + after)[rows], np.full(len(rows), -np.inf)
        some = others > 0
        sums[some] = self.law(self.masses[rows[some]], np.zeros(some.sum()), others[some])
        sums += log(others)
        return sums


@kernel
def _distance_keys(tree: Tree, places: Indices) -> Indices:
    x, y, z = tree.axes[0], tree.axes[1], tree.axes[2]
    keys = np.empty((len(places), len(x)), np.int64)
    for row, place in enumerate(places):
        own = x[place], y[place], z[place]
        for k in range(unsigned(len(x))):
            keys[row, k] = np.int64(_millimetres(own, x[k], y[k], z[k])) << _BITS | tree.order[k]
    return keys


@kernel
def _masses_in_order(keys: Indices, masses: Floats, sources: Indices) -> tuple[Floats, Floats]:
    """From each source's sorted keys, what `_masses_within` gives for all states. An empty ring gives 1."""
    inside, ring, n = np.empty(keys.shape), np.empty(keys.shape), unsigned(keys.shape[1])
    for row, source in enumerate(sources):
        passed, held, first = 0.0, 0.0, unsigned(0)
        for k in range(n):
            state, past = keys[row, k] % (1 << _BITS), k + unsigned(1)
            held += masses[unsigned(state)] * (state != source)
            if past == n or keys[row, past] >> _BITS != keys[row, k] >> _BITS:
                for each in range(first, past):
                    state = keys[row, each] % (1 << _BITS)
                    inside[row, unsigned(state)], ring[row, unsigned(state)] = passed, held or 1.0
                passed, held, first = passed + held, 0.0, past
    return inside, ring


@kernel
def _masses_within(
    tree: Tree,
    masses: Floats,
    totals: Floats,
    sources: Indices,
    targets: Indices,
    ends: Indices,
    inside: Floats,
    ring: Floats,
) -> None:
    """For each pair of places, the mass of the others nearer than the target, and of those as near."""
    waiting, apart = np.empty((len(totals), 3), np.int64), np.empty(len(masses))
    for run in range(len(ends) - 1):
        first, last, source = ends[run], ends[run + 1], sources[ends[run]]
        own, wanted = (
            (tree.axes[0, source], tree.axes[1, source], tree.axes[2, source]),
            np.empty(last - first),
        )
        for k, j in enumerate(targets[first:last]):
            wanted[k] = _millimetres(own, tree.axes[0, j], tree.axes[1, j], tree.axes[2, j])
        radii = np.append(np.sort(wanted), np.inf)
        # Slot 2 r holds what lies just inside radii[r], and slot 2 r + 1 what lies on it.
        slots, count = np.zeros(2 * len(radii)), 1
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, 0, len(wanted)
        while count:
            count -= 1
            node, low, high = waiting[count, 0], waiting[count, 1], waiting[count, 2]
            start, stop, child = tree.nodes[node, 0], tree.nodes[node, 1], tree.nodes[node, 2]
            middle = _millimetres(own, tree.balls[node, 0], tree.balls[node, 1], tree.balls[node, 2])
            reach = tree.balls[node, 3] * _STEPS + 2
            # The rings that cross this box.
            low, high = (
                _first_from(radii, low, high, middle - reach),
                _first_from(radii, low, high, middle + reach),
            )
            if low == high and not start <= source < stop:
                slots[2 * low] += totals[node]
            elif child:
                for each in (child, child + 1):
                    waiting[count, 0], waiting[count, 1], waiting[count, 2] = each, low, high
                    count += 1
            else:
                x, y, z = tree.axes[0, start:stop], tree.axes[1, start:stop], tree.axes[2, start:stop]
                for k in range(unsigned(stop - start)):
                    apart[k] = _millimetres(own, x[k], y[k], z[k])
                if high == low + 1 and not start <= source < stop:
                    _add_across(apart, masses[start:stop], radii[low], slots[2 * low :])
                    continue
                for k in range(stop - start):
                    r = _first_from(radii, low, high, apart[k])
                    slots[2 * r + (apart[k] == radii[r])] += masses[start + k] * (start + k != source)
        within = np.cumsum(slots)
        for k in range(len(wanted)):
            r = _first_from(radii, 0, len(wanted), wanted[k])
            inside[first + k], ring[first + k] = within[2 * r], slots[2 * r + 1]


@subkernel
def _add_across(apart: Floats, masses: Floats, radius: float, slots: Floats) -> None:
    """For a box that just one ring crosses, as most do: what lies inside that, on it and outside."""
    inside = on = outside = 0.0
    for k in range(unsigned(len(masses))):
        inside += masses[k] * (apart[k] < radius)
        on += masses[k] * (apart[k] == radius)
        outside += masses[k] * (apart[k] > radius)
    slots[0] += inside
    slots[1] += on
    slots[2] += outside


@kernel
def _millimetres(own: tuple[float, float, float], x: float, y: float, z: float) -> float:
    return np.rint(np.sqrt((x - own[0]) ** 2 + (y - own[1]) ** 2 + (z - own[2]) ** 2) * _STEPS)  # type: ignore[no-any-return]


@kernel(inline="always")
def _first_from(radii: Floats, low: int, high: int, radius: float) -> int:
    """The first place from `low` that has at least this radius, or else `high`. It does not branch."""
    width = high - low + 1
    while width > 1:
        half = width // 2
        low, width = low + half * (radii[unsigned(low + half - 1)] < radius), width - half
    return low
