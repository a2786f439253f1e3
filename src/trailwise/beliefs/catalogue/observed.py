"""`observed`: people go where people went."""

from dataclasses import dataclass

from trailwise.arrays import Codes
from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import refusal
from trailwise.beliefs.shapes import Shape, Sparse
from trailwise.beliefs.states import States
from trailwise.errors import listing
from trailwise.trails import Trails
from trailwise.trails.coding import places


@dataclass(frozen=True, eq=False, repr=False)
class Observed(Belief):
    """w[i,j] = the count of i -> j in other trails, or else in those that the belief is judged on.

    States match by id. Transitions from or to a state that only the other trails have are left out.

    >>> Observed()
    observed()
    """

    trails: Trails | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.trails, Trails | None):
            raise refusal("The argument of observed", self.trails, "Trails, or left out")

    def is_made_from(self, trails: Trails) -> bool:
        return self.trails is None or self.trails.overlaps(trails)

    def weighs_ends(self, states: States) -> bool:
        return self.trails is None or self.trails.has_ends

    def shape(self, states: States, *parts: Shape) -> Shape:
        seen = states.trails if self.trails is None else self.trails
        counts, found = seen.counts(copy=False).tocoo(copy=False), matched(seen, states)
        if found is None:
            return Sparse(states, counts.row, counts.col, counts.data)
        sources, targets = found[counts.row], found[counts.col]
        known = (sources >= 0) & (targets >= 0)
        return Sparse(states, sources[known], targets[known], counts.data[known])


def matched(seen: Trails, states: States) -> Codes | None:
    """The place of each state of those trails among these states, or None if they are the same."""
    ids = seen.states.to_series(0)
    if ids.equals(states.ids):
        return None
    if (found := places(ids, states.ids)).max() < 0:
        raise states.fault(
            f"its trails have the states {listing(ids.head(3))}, ..., and these have "
            f"{listing(states.ids.head(3))}, ..., with none in common. Give both the same ids."
        )
    return found
