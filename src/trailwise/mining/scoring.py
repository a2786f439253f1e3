"""The distance of many subgroups, and its null mean and variance: all are sums over the source states."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from trailwise.arrays import Codes, Floats, Integers, Words
from trailwise.engines.compiling import kernel
from trailwise.engines.progress import stage
from trailwise.engines.threads import Block, even_blocks, run_blocks
from trailwise.mining.bits import ONE, below, ones
from trailwise.mining.distances import gain, row_distance
from trailwise.mining.null import Null, null_moments
from trailwise.mining.sorted_rows import Rows, SortedRows

SIZE, DISTANCE, MEAN, VARIANCE = range(4)
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Candidate:
    description: str
    cover: Words
    figures: Floats
    score: float
    selectors: Codes = field(default_factory=lambda: np.empty(0, np.int32))


class Scoring(Protocol):
    """What a search needs: a `Scorer`, or its like on a cluster."""

    @property
    def transitions(self) -> int: ...

    @property
    def work_of_one(self) -> float:
        """Of a candidate, in steps of about a nanosecond."""

    def figures(self, covers: Words, candidates: Codes) -> Floats: ...

    def scores(self, figures: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Scorer:
    data: SortedRows
    null: Null
    sign: int
    """1 to look for large distances, and -1 for small ones."""

    @cached_property
    def blocks(self) -> list[Block]:
        return self.data.blocks()

    @property
    def transitions(self) -> int:
        return self.data.transitions

    @property
    def work_of_one(self) -> float:
        data = self.data
        rows = data.size / 4 if len(data.rows.weights) else min(len(data.counts), data.size / 4)
        return 100 + data.size / 64 + 3 * rows + 30 * len(data.sources)

    def figures(self, covers: Words, candidates: Codes) -> Floats:
        """Size, distance, mean and variance of each line of `candidates`: the rows in all of those covers."""
        figures = np.zeros((len(candidates), 4))
        with stage("Scoring", len(candidates)) as progress:
            for start, stop in even_blocks(len(candidates), _BATCH):
                task = partial(block_figures, self.data.rows, self.null, covers, candidates[start:stop])
                figures[start:stop] = sum(run_blocks(task, self.blocks, "batch"))
                progress.done = stop
        return figures

    def scores(self, figures: Floats) -> Floats:
        return scores(figures, self.sign)

    def by_source(self, counts: Integers) -> Floats:
        """The four figures of each source, for a subgroup with these counts in the cells."""
        figures: Floats = source_figures(self.data.rows.cell_ends, self.null, counts)
        return figures


def scores(figures: Floats, sign: int) -> Floats:
    """(distance - mean) / deviation, and 0 where a random subgroup could not differ."""
    excess, variance = figures[..., DISTANCE] - figures[..., MEAN], figures[..., VARIANCE]
    return np.divide(sign * excess, np.sqrt(variance), out=np.zeros_like(excess), where=variance > 0)


@kernel
def block_figures(rows: Rows, null: Null, covers: Words, candidates: Codes, first: int, last: int) -> Floats:
    """What the sources from `first` to `last` add to each candidate's figures."""
    cell_ends, row_ends, cells, weights, _ = rows
    kind, shares, figures = null.kind, null.shares, np.zeros((len(candidates), 4))
    origin = row_ends[cell_ends[first]] >> 6
    span = (row_ends[cell_ends[last]] >> 6) + 1 - origin
    words, before = np.empty(span, np.uint64), np.zeros(span + 1, np.int64)
    counts, found = np.zeros(cell_ends[last] - cell_ends[first] + 1, np.int64), np.empty(64 * span, np.int32)

    def rank(row: int) -> int:
        """How many of the candidate's rows in this block come before that one."""
        word = np.uint64((row >> 6) - origin)
        return before[word] + ones(words[word] & below(row))  # type: ignore[no-any-return]

    for candidate in range(len(candidates)):
        for depth in range(candidates.shape[1]):
            cover = covers[candidates[candidate, depth], origin : origin + span]
            for at in range(span):
                words[at] = words[at] & cover[at] if depth else cover[at]
        so_far = 0
        for at in range(span):
            before[at] = so_far
            so_far += ones(words[at])
        for source in range(first, last):
            low, high = cell_ends[source], cell_ends[source + 1]
            start, stop = row_ends[low], row_ends[high]
            passed = rank(start)
            w = members = rank(stop) - passed
            if w == 0:
                continue
            if len(weights) == 0 and 2 * w > high - low:
                # Many rows to a cell: count them a word at a time.
                filled = high - low
                for at in range(filled):
                    reached = rank(row_ends[np.uint64(low + at + 1)])
                    found[at], counts[at], passed = low + at, reached - passed, reached
            else:
                at = (start >> 6) - origin
                word, filled, w, count, cell = words[at] & ~below(start), 0, 0, 0, -1
                for _ in range(members):
                    while word == 0:
                        at += 1
                        word = words[at]
                    row = np.uint64(64 * (origin + at) + ones(~word & (word - ONE)))
                    word &= word - ONE
                    weight, is_same, cell = (
                        weights[row] if len(weights) else 1,
                        cells[row] == cell,
                        cells[row],
                    )
                    w, count, filled = w + weight, count * is_same + weight, filled + 1 - is_same
                    found[np.uint64(filled - 1)], counts[np.uint64(filled - 1)] = cell, count
            gains = 0.0
            for at in range(filled):
                gains += gain(kind, float(counts[at]), w * shares[np.uint64(found[at])])
            mean, variance = null_moments(null, source, w)
            distance = row_distance(kind, gains, float(w))
            figures[candidate, SIZE] += w
            figures[candidate, DISTANCE] += distance
            figures[candidate, MEAN] += mean
            figures[candidate, VARIANCE] += variance
    return figures


@kernel
def source_figures(cell_ends: Integers, null: Null, counts: Integers) -> Floats:
    figures = np.zeros((len(cell_ends) - 1, 4))
    for source in range(len(figures)):
        w, gains = 0, 0.0
        for cell in range(cell_ends[source], cell_ends[source + 1]):
            w += counts[cell]
        for cell in range(cell_ends[source], cell_ends[source + 1]):
            gains += gain(null.kind, float(counts[cell]), w * null.shares[cell])
        if w:
            figures[source, SIZE], figures[source, DISTANCE] = w, row_distance(null.kind, gains, float(w))
            figures[source, MEAN], figures[source, VARIANCE] = null_moments(null, source, w)
    return figures
