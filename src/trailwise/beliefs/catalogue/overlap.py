"""`overlap`: people choose among what is on offer at the same time."""

from dataclasses import dataclass

from trailwise.beliefs.catalogue.after import Available


@dataclass(frozen=True, eq=False, repr=False)
class Overlap(Available):
    """w[i,j] = 1 if the intervals from `start` to `end` of i and j share a moment.

    >>> Overlap()
    overlap()
    """

    _overlap = True
