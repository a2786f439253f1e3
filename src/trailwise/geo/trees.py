"""A k-d tree of points on the sphere, for sums over them. SciPy's gives kernels no way to its nodes."""

from typing import NamedTuple

import numpy as np

from trailwise.arrays import Floats, Integers
from trailwise.engines.compiling import kernel
from trailwise.geo.distances import degrees_of, unit_vectors


class Tree(NamedTuple):
    """The points are sorted so that each node has a run of them. Node 0 has all. Angles are in radians."""

    order: Integers
    """The point at each place."""
    places: Integers
    """The place of each point."""
    axes: Floats
    """x, y and z of each place."""
    angles: Floats
    """The latitude and longitude of each place."""
    nodes: Integers
    """Each node's start and stop, and its first child, or 0. The second child follows the first."""
    boxes: Floats
    """The latitude and longitude of the middle of each node's box, and half its height and its width."""
    balls: Floats
    """x, y and z of that middle, and a radius that takes in the box."""
    half_sides: Floats
    """Half the longer side of each box."""


def tree_of(points: Floats, leaf: int) -> Tree:
    """Of unit vectors. A box is halved until it holds at most `leaf` points, or they all coincide."""
    angles = np.radians(np.array(degrees_of(points)))
    order, nodes, boxes, widths = _split(angles, leaf)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    balls = np.column_stack([unit_vectors(*np.degrees(boxes[:, :2].T)), np.hypot(boxes[:, 2], widths)])
    axes = np.ascontiguousarray(points[order].T)
    return Tree(order, places, axes, angles, nodes, boxes, balls, np.maximum(boxes[:, 2], widths))


@kernel
def _split(angles: Floats, leaf: int) -> tuple[Integers, Integers, Floats, Floats]:
    """Sorts `angles` in place. Last comes half of each box's true width, where it is widest."""
    n = angles.shape[1]
    order, nodes = np.arange(n), np.zeros((2 * n, 3), np.int64)
    boxes, widths = np.empty((2 * n, 4)), np.empty(2 * n)
    nodes[0, 1], node, count = n, 0, 1
    while node < count:
        start, stop = nodes[node, 0], nodes[node, 1]
        for axis in range(2):
            low = high = angles[axis, start]
            for at in range(start, stop):
                low, high = min(low, angles[axis, at]), max(high, angles[axis, at])
            boxes[node, axis], boxes[node, 2 + axis] = (low + high) / 2, (high - low) / 2
        widths[node] = boxes[node, 3] * np.cos(max(abs(boxes[node, 0]) - boxes[node, 2], 0.0))
        axis, cut = int(widths[node] > boxes[node, 2]), start
        for at in range(start, stop if stop - start > leaf else start):
            if angles[axis, at] < boxes[node, axis]:
                order[at], order[cut] = order[cut], order[at]
                for each in range(2):
                    angles[each, at], angles[each, cut] = angles[each, cut], angles[each, at]
                cut += 1
        if cut > start:
            nodes[node, 2] = count
            nodes[count, 0], nodes[count, 1], nodes[count + 1, 0], nodes[count + 1, 1] = start, cut, cut, stop
            count += 2
        node += 1
    return order, nodes[:count].copy(), boxes[:count].copy(), widths[:count].copy()


@kernel
def node_sums(nodes: Integers, values: Floats) -> Floats:
    """The sum of the values at each node's places. Nothing is subtracted, so no small sum is lost."""
    sums = np.zeros(len(nodes))
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, 2]
        if child:
            sums[node] = sums[child] + sums[child + 1]
        else:
            for at in range(nodes[node, 0], nodes[node, 1]):
                sums[node] += values[at]
    return sums
