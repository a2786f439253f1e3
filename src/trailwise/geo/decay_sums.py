"""For each point, the sum over all points of their weight times a decay of the distance, in n log n time.

Seen from afar, the decay is smooth across a box of points, and a polynomial matches it. So the box's weights
are moved onto a Chebyshev grid of proxies, which stands in for all its points. A sum is good to 1e-9.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from trailwise.arrays import Floats, Indices, Integers
from trailwise.engines.compiling import fastmath_kernel, subkernel, unsigned
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.geo.distances import EARTH_RADIUS, unit_vectors
from trailwise.geo.trees import Tree, node_sums, tree_of
from trailwise.geo.vectorised import exponentiate, take_logarithms

_SIDE = 14
_PROXIES = _SIDE**2
_LEAF = 2 * _PROXIES
_BLOCK = 1 << 10
_NEGLIGIBLE = 1e-14  # A box that can add no more than this share of a sum is passed over.
_SMALLEST = 1e-250
# angle^2 / chord^2, as a series in chord^2. It is good to 1e-14 up to _SHORT.
_ARC_SERIES: Any = (1 / 16632, 1 / 3150, 1 / 560, 1 / 90, 1 / 12, 1.0)
_SHORT = 0.2


class Decay(NamedTuple):
    """max(d, floor)^-power * exp(-rate * d - bend * d^2), with d in metres."""

    power: float = 0.0
    rate: float = 0.0
    floor: float = 1e-3
    bend: float = 0.0


def log_decay_sums(points: Floats, rows: Indices, log_weights: Floats, decay: Decay, itself: bool) -> Floats:
    """For each row i, log of the sum of weight[j] times the decay from i to j.

    `points` are unit vectors. A sum that is too small beside the largest weight to be trusted is NaN.
    """
    if (top := log_weights.max()) == -np.inf:
        return np.full(len(rows), top)
    # The kernels take distances as angles, and the power law as 1 at the floor.
    tree, (power, rate, floor, bend) = tree_of(points, _LEAF), decay
    decay = Decay(float(power), rate * EARTH_RADIUS, floor / EARTH_RADIUS, bend * EARTH_RADIUS**2)
    weights = np.exp(log_weights[tree.order] - top)
    table, proxies = _with_proxies(tree, weights)
    totals, sums = node_sums(tree.nodes, weights), np.empty(len(rows))
    # Rows that follow each other in the tree need the same boxes, which then stay in the processor's cache.
    visits = np.argsort(tree.places[rows])
    places = tree.places[rows[visits]]

    def block(start: int, stop: int) -> None:
        sums[visits[start:stop]] = _sums(tree, table, proxies, totals, decay, places[start:stop], itself)

    run_blocks(block, even_blocks(len(rows), _BLOCK), "Sources")
    return np.log(np.where(sums > _SMALLEST, sums, np.nan)) + top - power * math.log(floor)  # type: ignore[no-any-return]


def _with_proxies(tree: Tree, weights: Floats) -> tuple[Floats, Integers]:
    """Rows of x, y, z and weight for the places and then the proxies, and where each node's proxies start."""
    starts, stops, _ = tree.nodes.T
    large = np.flatnonzero(stops - starts > _PROXIES)
    grid, boxes = chebyshev.chebpts1(_SIDE), tree.boxes[large]
    lat, lon = (np.degrees(boxes[:, [axis]] + boxes[:, [2 + axis]] * grid) for axis in range(2))
    # These weights give each polynomial of the grid's degrees the sum that the points give it.
    inverse = np.linalg.inv(chebyshev.chebvander(grid, _SIDE - 1))
    shares = inverse.T @ _moments(tree.angles, weights, starts[large], stops[large], boxes) @ inverse
    table = np.empty((4, len(weights) + shares.size))
    table[:3, : len(weights)], table[3] = tree.axes, np.append(weights, shares)
    table[:3, len(weights) :] = unit_vectors(lat[:, :, None], lon[:, None, :]).reshape(-1, 3).T
    proxies = np.zeros(len(starts), np.int64)
    proxies[large] = len(weights) + _PROXIES * np.arange(len(large))
    return table, proxies


@fastmath_kernel
def _moments(angles: Floats, weights: Floats, starts: Integers, stops: Integers, boxes: Floats) -> Floats:
    """For each box, the sums of weight * T_a(latitude) * T_b(longitude), with the box scaled to -1..1."""
    moments, terms = np.zeros((len(boxes), _SIDE, _SIDE)), np.ones((2, _SIDE))
    for box in range(len(boxes)):
        for at in range(starts[box], stops[box]):
            for axis in range(2):
                x = (angles[axis, at] - boxes[box, axis]) / max(boxes[box, 2 + axis], 1e-300)
                terms[axis, 1] = x = min(max(x, -1.0), 1.0)
                for k in range(2, _SIDE):
                    terms[axis, k] = 2 * x * terms[axis, k - 1] - terms[axis, k - 2]
            for a in range(_SIDE):
                weight = weights[at] * terms[0, a]
                for b in range(_SIDE):
                    moments[box, a, b] += weight * terms[1, b]
    return moments


@fastmath_kernel
def _sums(
    tree: Tree,
    table: Floats,
    proxies: Integers,
    totals: Floats,
    decay: Decay,
    places: Integers,
    itself: bool,
) -> Floats:
    sums, waiting, room = np.empty(len(places)), np.empty(len(totals), np.int64), np.empty((2, _LEAF))
    for row, place in enumerate(places):
        total, count, waiting[0] = 0.0, 1, 0
        while count:
            count -= 1
            node = waiting[count]
            start, stop, child = tree.nodes[node, 0], tree.nodes[node, 1], tree.nodes[node, 2]
            chord, radius = _chord(tree, place, node), tree.balls[node, 3]
            roughness = _roughness(tree, node, chord, decay)
            if decay.rate or decay.bend:
                # Far boxes add little to an exponential, so their share need not be as exact.
                gap = max(chord - radius, decay.floor)
                steepness = decay.rate + decay.bend * (gap - decay.floor)
                most = (gap / decay.floor) ** -decay.power * math.exp(-steepness * (gap - decay.floor))
                if totals[node] * most <= _NEGLIGIBLE * total:
                    continue
                roughness *= min(100 * totals[node] * most / total, 1.0) ** (1 / _SIDE) if total else 1.0
            if proxies[node] and roughness <= 1:
                start, stop = proxies[node], proxies[node] + _PROXIES
            elif child:
                # The nearer child goes first, so that the total soon tells what is negligible.
                nearer = int(_chord(tree, place, child + 1) < _chord(tree, place, child))
                waiting[count], waiting[count + 1] = child + 1 - nearer, child + nearer
                count += 2
                continue
            for first in range(start, stop, _LEAF):
                last = min(first + _LEAF, stop)
                total += _run_sum(table, place, first, last, chord + radius, decay, itself, room)
        sums[row] = total
    return sums


@subkernel
def _chord(tree: Tree, place: int, node: int) -> float:
    square = 0.0
    for axis in range(3):
        square += (tree.axes[axis, place] - tree.balls[node, axis]) ** 2
    return math.sqrt(square)


@subkernel
def _roughness(tree: Tree, node: int, chord: float, decay: Decay) -> float:
    """At 1, the proxies of a box at this distance err by up to 1e-10. That grows with the 14th power."""
    half_side, radius = tree.half_sides[node], tree.balls[node, 3]
    # The distance is not smooth at the point itself, nor at its antipode, and the decay not at the floor.
    antipode = math.sqrt(max(4 - chord**2, 0.0))
    if min(chord, antipode) <= 2.2 * half_side or chord - radius <= decay.floor:
        return np.inf
    # Its square, which is all that a Gaussian takes, is smooth at the point.
    clear = min(chord, antipode) if decay.power or decay.rate else antipode
    steepness = decay.rate + 2 * decay.bend * (2 * math.asin(min(chord / 2, 1.0)) + radius)
    by_decay = half_side * ((2.5 + decay.power / 2) / clear + steepness / 1.8)
    return by_decay + tree.boxes[node, 3]  # type: ignore[no-any-return]


@subkernel
def _run_sum(
    table: Floats,
    place: int,
    start: int,
    stop: int,
    furthest: float,
    decay: Decay,
    itself: bool,
    room: Floats,
) -> float:
    """The sum over the table's columns from start to stop. Each loop compiles to vector instructions."""
    x, y, z, weights = table[0, start:stop], table[1, start:stop], table[2, start:stop], table[3, start:stop]
    own, size = (table[0, place], table[1, place], table[2, place]), unsigned(stop - start)
    squares, values = room[0, : stop - start], room[1, : stop - start]
    for k in range(size):
        squares[k] = (x[k] - own[0]) ** 2 + (y[k] - own[1]) ** 2 + (z[k] - own[2]) ** 2
    scale, longest = decay.floor**-2, min(furthest, 2.0)
    while longest > _SHORT:
        # The chord of half the angle.
        for k in range(size):
            squares[k] /= 2 + math.sqrt(abs(4 - squares[k]))
        scale, longest = 4 * scale, longest / math.sqrt(2 + math.sqrt(4 - longest**2))
    for k in range(size):
        series = 0.0
        for term in range(6):
            series = series * squares[k] + _ARC_SERIES[term]
        squares[k] = square = scale * squares[k] * series
        values[k] = square if square > 1 else 1.0
    if decay.power == 2 and not (decay.rate or decay.bend):
        for k in range(size):
            values[k] = 1 / values[k]
    else:
        if decay.power:
            take_logarithms(values)
        for k in range(size):
            values[k] = -decay.power / 2 * values[k] - decay.bend * decay.floor**2 * squares[k]
        for k in range(size if decay.rate else unsigned(0)):
            values[k] -= decay.rate * decay.floor * math.sqrt(squares[k])
        exponentiate(values)
    if start <= place < stop and not itself:
        values[place - start] = 0.0
    total = 0.0
    for k in range(size):
        total += weights[k] * values[k]
    return total
