"""Allowing for a subgroup whose users are busier than the others, or keep to fewer states.

Shuffles keep a subgroup's number of users, and so they differ from such a subgroup in two ways. They have
another share of the transitions, which changes the score where counts are sparse. And a habit repeats each
time a user leaves a state, so it moves a few frequent visitors further than many rare ones. If user u has
n[u] of a source's N transitions, and g[u] of them are in a subgroup that has the share f, then habits add to
the variance of its counts in proportion to

    exposure = sum over u of (g[u] - f n[u])^2 / (N f (1 - f)) - 1

which is about 0 for random transitions. Habits also make counts lumpy, so a subgroup in which few repeat
them is closer to a belief than random transitions are. That goes by

    repeats = sum over u of (g[u]^2 - (f n[u])^2) / (N f (1 - f)) - 1

The shuffles show what habits do at their own exposure and repeats.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from trailwise.arrays import Floats, Integers, Words
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import run_blocks
from trailwise.mining.bits import ONE, bit
from trailwise.mining.distances import KL
from trailwise.mining.scoring import Scorer
from trailwise.mining.shuffles import single_blocks
from trailwise.mining.sorted_rows import Rows

_LANES = 16
# Shuffles with less exposure than this show too little of habits to scale up.
_LEAST_EXPOSURE = 0.05
# Users count as equally busy up to this ratio of their mean numbers of transitions.
_ALIKE = 1.25


def users_for_share(sizes: Integers) -> int | None:
    """How many random users with one block have as many transitions as those who are wholly inside.

    None if that is about as many as there are inside.
    """
    outside, inside = single_blocks(sizes)
    if not (inside and outside):
        return None
    own, others = sizes[sizes[:, 0] == 0, 1].sum(), sizes[sizes[:, 1] == 0, 0].sum()
    if 1 / _ALIKE < (own / inside) / (others / outside) < _ALIKE:
        return None
    return min(max(round((inside + outside) * own / (own + others)), 1), inside + outside - 1)


@dataclass(frozen=True)
class Habits:
    """How many times the exposure, and the repeats, of its shuffles a subgroup has."""

    exposure: float
    repeats: float

    @classmethod
    def of(cls, scorer: Scorer, cover: Words, labels: Words, least: float) -> "Habits":
        """With an exposure of at least `least`."""
        # The first lane is given to the subgroup itself.
        labels = (labels << ONE) | np.array([0, 1], np.uint64)
        task = partial(exposure_sums, scorer.data.rows, cover, labels)
        sums = np.sum(run_blocks(task, scorer.blocks, "Shuffling"), axis=0)
        means = sums[:2] / np.maximum(sums[2], 1e-9)
        exposure, repeats = means[:, 0] / np.maximum(means[:, 1:].mean(axis=1), _LEAST_EXPOSURE)
        return cls(max(float(exposure), least), float(repeats))

    def scaled(self, shuffled: Floats, kind: int, sign: int, offset: float) -> Floats:
        """The shuffles' scores, had they the subgroup's habits. `offset` is the null's mean / deviation.

        Habits scale a distance, and its spread, as they do the counts' deviation or, for KL, their variance.
        """
        power, centre = 1 if kind == KL else 2, float(shuffled.mean())

        def growth(scale: float) -> float:
            return float((1 + self.exposure * (max(scale, 1) ** power - 1)) ** (1 / power) / max(scale, 1))

        if sign > 0:
            shift = (centre + offset) * (growth(1 + centre / offset) - 1)
        else:
            shift = max(centre * (self.repeats - 1), 0) if centre < 0 else 0
        return centre + shift + (shuffled - centre) * growth(float(shuffled.std()))


@kernel
def exposure_sums(rows: Rows, cover: Words, labels: Words, first: int, last: int) -> Floats:
    """For the first lanes: exposure, repeats and 1, summed over sources with weights sqrt(N f (1 - f))."""
    cell_ends, row_ends, _, weights, units = rows
    sizes, visitors, sums = np.zeros((len(labels), 2)), np.empty(len(labels), np.int32), np.zeros((3, _LANES))
    inside, squares, products = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    for source in range(first, last):
        seen, total, total_squares = 0, 0.0, 0.0
        for row in range(row_ends[cell_ends[source]], row_ends[cell_ends[source + 1]]):
            user = units[row]
            if sizes[user, 0] + sizes[user, 1] == 0:
                visitors[seen], seen = user, seen + 1
            sizes[user, bit(cover, row)] += weights[row] if len(weights) else 1
        inside[:] = squares[:] = products[:] = 0.0
        for user in visitors[:seen]:
            out, within = sizes[user, 0], sizes[user, 1]
            out_label, within_label = labels[user, 0], labels[user, 1]
            sizes[user, 0] = sizes[user, 1] = 0.0
            total, total_squares = total + out + within, total_squares + (out + within) ** 2
            for lane in range(_LANES):
                mask = ONE << np.uint64(lane)
                own = (out if out_label & mask else 0.0) + (within if within_label & mask else 0.0)
                inside[lane] += own
                squares[lane] += own * own
                products[lane] += own * (out + within)
        for lane in range(_LANES):
            share = inside[lane] / total
            weight = math.sqrt(inside[lane] * (1 - share))
            if weight > 0:
                spread = squares[lane] - 2 * share * products[lane] + share**2 * total_squares
                sums[0, lane] += spread / weight - weight
                sums[1, lane] += (squares[lane] - share**2 * total_squares) / weight - weight
                sums[2, lane] += weight
    return sums
