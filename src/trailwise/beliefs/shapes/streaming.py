"""Visit a shape's pairs, a block of rows at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from trailwise.arrays import Floats, Indices, run_ends
from trailwise.beliefs.shapes.shape import Shape, log
from trailwise.beliefs.states import States
from trailwise.engines.threads import run_blocks, weighted_blocks
from trailwise.errors import LimitError

Result = TypeVar("Result")

BLOCK = 1 << 16
MOST_PAIRS = 10**11


def require_few_pairs(states: States, widths: Indices) -> None:
    if (pairs := int(widths.sum())) > MOST_PAIRS:
        raise LimitError(
            f"{states.formula} would have to weigh {pairs:,} pairs of states one by one, and the limit is "
            f"{MOST_PAIRS:,}. Multiply it by a narrow belief, such as links(...) or near(...) with a "
            "smaller sigma, or use fewer states."
        )


def stream(
    states: States, shape: Shape, rows: Indices, visit: Callable[[Indices, Indices], Result]
) -> list[Result]:
    """`visit(sources, targets)` for each block of the pairs of these rows, which ascend."""
    widths = shape.widths(rows)
    require_few_pairs(states, widths)

    def block(start: int, stop: int) -> Result:
        sources, targets = shape.pairs(rows[start:stop])
        if not states.self_transitions:
            moves = sources != targets
            sources, targets = sources[moves], targets[moves]
        return visit(sources, targets)

    return run_blocks(block, weighted_blocks(np.append(0, np.cumsum(widths + 1)), BLOCK), "Weighing pairs")


def streamed_log_sums(states: States, shape: Shape, rows: Indices) -> Floats:
    sums = np.full(len(rows), -np.inf)

    def add_up(sources: Indices, targets: Indices) -> None:
        if not len(sources):
            return
        logs = shape.log_at(sources, targets)
        starts = run_ends(sources)[:-1]
        tops = np.maximum.reduceat(logs, starts)
        tops[tops == -np.inf] = 0
        weights = np.exp(logs - np.repeat(tops, np.diff(starts, append=len(logs))))
        sums[np.searchsorted(rows, sources[starts])] = tops + log(np.add.reduceat(weights, starts))

    stream(states, shape, rows, add_up)
    return sums
