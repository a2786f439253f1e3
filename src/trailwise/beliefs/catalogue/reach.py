"""`reach`: people follow links, but not every step of theirs is recorded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal, require_number
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.beliefs.states import States
from trailwise.engines.progress import stage
from trailwise.engines.threads import weighted_blocks
from trailwise.errors import LimitError, require_whole
from trailwise.trails import Trails

MOST_PAIRS = 50_000_000
_MOST_STEPS = 100
_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class Reach(Belief):
    """w[i,j] = falloff^(k - 1), if the shortest way from i to another state j has k <= `steps` links.

    A link is a pair to which the belief `graph` gives weight.

    >>> from trailwise import beliefs as b
    >>> Reach(b.links("streets.csv", directed=False), steps=3, falloff=0.5)
    reach(links('streets.csv', directed=False), steps=3, falloff=0.5)
    """

    graph: Belief
    steps: int = 2
    falloff: float = 1
    _always_shown = ("steps",)

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Belief):
            raise refusal("The first argument of reach", self.graph, "a belief, as in reach(links(table))")
        require_whole("steps", self.steps, 1, _MOST_STEPS)
        require_number("falloff", self.falloff, "from 0 to 1: the share that each further link keeps", high=1)

    def is_made_from(self, trails: Trails) -> bool:
        return self.graph.is_made_from(trails)

    def shape(self, states: States, *parts: Shape) -> Shape:
        links = self.graph.bind(states.trails).nonzero(MOST_PAIRS).astype(bool)
        with stage("Following links"):
            found = [each.tocoo() for each in _by_steps(states, links, self.steps)]
        sources, targets = np.concatenate([each.coords for each in found], axis=1)
        weights = np.repeat(float(self.falloff) ** np.arange(len(found)), [each.nnz for each in found])
        return Sparse(states, sources, targets, weights)


def _by_steps(states: States, links: Any, steps: int) -> list[Any]:
    """The pairs that are 1, 2, ... links apart, by a breadth-first search from all states at once."""
    seen = sparse.eye_array(len(states), dtype=bool, format="csr")
    levels = [links > seen]
    while len(levels) < steps and (last := levels[-1]).nnz:
        seen, blocks = seen + last, []
        pairs = seen.nnz - len(states)
        # A block of rows at a time, so that the limit is noticed before the memory is taken.
        costs = np.minimum(last @ np.diff(links.indptr).astype(np.int64), len(states))
        for start, stop in weighted_blocks(np.append(0, np.cumsum(costs)), _BLOCK):
            blocks.append(last[start:stop] @ links > seen[start:stop])
            if (pairs := pairs + blocks[-1].nnz) > MOST_PAIRS:
                raise LimitError(
                    f"{states.formula} joins too many pairs of states: the limit is {MOST_PAIRS:,}. "
                    f"Pass steps={len(levels)}, or fewer."
                )
        levels.append(sparse.vstack(blocks, format="csr"))
    return levels
