"""Shuffles that keep each user's transitions together, 64 at a time.

A user has one or two blocks: their transitions outside a subgroup (side 0), and those inside (side 1). A
block's label is a word whose 64 bits, the lanes, say in which of 64 shuffles it is inside.
"""

from functools import partial

import numpy as np

from trailwise.arrays import Floats, Integers, Words
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import run_blocks
from trailwise.mining.bits import ONE, bit, random_below, random_word
from trailwise.mining.distances import gain, row_distance
from trailwise.mining.null import Null, null_moments
from trailwise.mining.scoring import DISTANCE, MEAN, SIZE, VARIANCE, Scorer
from trailwise.mining.sorted_rows import Rows

LANES = 64
_EACH_BYTE = np.uint64(0x0101010101010101)


@kernel
def block_sizes(rows: Rows, cover: Words, users: int) -> Integers:
    """The transitions of each user on each side."""
    sizes, units, weights = np.zeros(2 * users, np.int64), rows.units, rows.weights
    for row in range(len(units)):
        sizes[np.uint64(2 * units[row]) + bit(cover, row)] += weights[row] if len(weights) else 1
    return sizes.reshape(users, 2)


@kernel
def shuffle_labels(sizes: Integers, inside: int, seed: int, labels: Words) -> None:
    """Put `inside` of the users with one block inside, and swap the labels within those with two."""
    single, sides, n = np.empty(len(sizes), np.int64), np.empty(len(sizes) + LANES, np.uint64), 0
    for user in range(len(sizes)):
        is_single = (sizes[user, 0] == 0) | (sizes[user, 1] == 0)
        word = np.uint64(0) if is_single else random_word(seed, user)
        labels[user, 0], labels[user, 1] = word, ~word
        single[n], sides[n] = user, n < inside
        n += is_single
    # Each rotation of a random order is a random order too, and with many users they are all but independent.
    rotations = 1
    while rotations < LANES and 32 * rotations <= n:
        rotations *= 2
    for lane in range(0, LANES if n else 0, rotations):
        for at in range(n - 1):
            other = at + random_below(seed, (lane + 1) * len(sizes) + at, n - at)
            sides[at], sides[other] = sides[other], sides[at]
        window = np.uint64(0)
        for at in range(rotations - 1):
            sides[n + at] = sides[at]
            window = (window >> ONE) | (sides[at] << np.uint64(rotations - 1))
        for at in range(n):
            window = (window >> ONE) | (sides[at + rotations - 1] << np.uint64(rotations - 1))
            labels[single[at], 0] |= window << np.uint64(lane)
            labels[single[at], 1] = labels[single[at], 0]


def single_blocks(sizes: Integers) -> tuple[int, int]:
    """How many users are wholly outside, and how many wholly inside."""
    return int(np.count_nonzero(sizes[:, 1] == 0)), int(np.count_nonzero(sizes[:, 0] == 0))


def labels_without_one(sizes: Integers) -> Words:
    """In each lane, one of the largest users who are wholly on the rarer side goes over to the other."""
    labels, (outside, inside) = np.zeros(sizes.shape, np.uint64), single_blocks(sizes)
    labels[:, 1], side = ~np.uint64(0), int(inside <= outside)
    users = np.flatnonzero(sizes[:, 1 - side] == 0)
    largest = users[np.argsort(-sizes[users, side], kind="stable")[:LANES]]
    labels[largest, side] ^= ONE << np.arange(len(largest), dtype=np.uint64)
    return labels


def lane_scores(scorer: Scorer, covers: Words, labels: Words) -> Floats:
    """The scores of each cover's 64 relabellings."""
    task = partial(lane_figures, scorer.data.rows, scorer.null, covers, labels)
    return scorer.scores(np.sum(run_blocks(task, scorer.blocks, "Shuffling"), axis=0))


@kernel
def lane_figures(rows: Rows, null: Null, covers: Words, labels: Words, first: int, last: int) -> Floats:
    """What the sources from `first` to `last` add to the figures of each cover's 64 relabellings.

    Lane 8j + k comes back at place 8k + j.
    """
    cell_ends, row_ends, _, weights, units = rows
    kind, figures, widest = null.kind, np.zeros((len(covers), LANES, 4)), 0
    for source in range(first, last):
        widest = max(widest, cell_ends[source + 1] - cell_ends[source])
    counts, sizes, gains = np.empty((widest, LANES)), np.empty(LANES), np.empty(LANES)
    # Eight words hold a counter of one byte for each lane, so a row costs eight additions and not 64.
    words, counters = np.empty(255, np.uint64), np.empty(8, np.uint64)
    lanes = counters.view(np.uint8)
    for at in range(len(covers)):
        cover, label = covers[at], labels[at].reshape(-1)
        for source in range(first, last):
            low, high = cell_ends[source], cell_ends[source + 1]
            for lane in range(LANES):
                sizes[lane] = gains[lane] = 0.0
            for cell in range(high - low):
                row, stop = row_ends[low + cell], row_ends[low + cell + 1]
                for lane in range(LANES):
                    counts[cell, lane] = 0.0
                while row < stop:
                    end, weight = min(row + 255, stop), 1
                    if len(weights):
                        weight, most, end = weights[row], end, row + 1
                        while end < most and weights[end] == weight:
                            end += 1
                    for each in range(end - row):
                        unit = np.uint64(2 * units[np.uint64(row + each)])
                        words[each] = label[unit + bit(cover, row + each)]
                    for shift in range(8):
                        counter = np.uint64(0)
                        for each in range(end - row):
                            counter += (words[each] >> np.uint64(shift)) & _EACH_BYTE
                        counters[shift] = counter
                    for lane in range(LANES):
                        counts[cell, lane] += float(weight) * lanes[lane]
                    row = end
                for lane in range(LANES):
                    sizes[lane] += counts[cell, lane]
            for cell in range(high - low):
                share = null.shares[low + cell]
                for lane in range(LANES):
                    gains[lane] += gain(kind, counts[cell, lane], sizes[lane] * share)
            for lane in range(LANES):
                w = int(sizes[lane])
                if w:
                    mean, variance = null_moments(null, source, w)
                    distance = row_distance(kind, gains[lane], sizes[lane])
                    figures[at, lane, SIZE] += w
                    figures[at, lane, DISTANCE] += distance
                    figures[at, lane, MEAN] += mean
                    figures[at, lane, VARIANCE] += variance
    return figures
