"""`matrix`: weights that were worked out elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from trailwise.beliefs.algebra import Belief
from trailwise.beliefs.arguments import own_matrix, refusal
from trailwise.beliefs.copies import copies_counts
from trailwise.beliefs.shapes import Dense, Shape, Sparse
from trailwise.beliefs.shapes.streaming import stream
from trailwise.beliefs.shapes.tiled import Stored
from trailwise.beliefs.states import States
from trailwise.trails import Trails

_MOST_SHOWN = 100


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(Belief):
    """w[i,j] = array[i,j], with rows and columns in the order of `trails.states`.

    >>> Matrix([[0, 1], [2, 0]])
    matrix([[0, 1], [2, 0]])
    """

    array: Any

    def __post_init__(self) -> None:
        what, expected = "The argument of matrix", "a square NumPy array or SciPy sparse matrix of numbers"
        if hasattr(self.array, "columns"):
            # Its labels would be ignored, and its rows silently given to other states.
            remedy = "Pass its .to_numpy() in the order of trails.states, or list its pairs for links"
            raise refusal(what, self.array, f"{expected}. {remedy}")
        array = own_matrix(what, self.array, expected)
        if array.shape[0] != array.shape[1]:
            raise refusal(what, array, expected)
        object.__setattr__(self, "array", array)

    def __repr__(self) -> str:
        is_small = isinstance(self.array, np.ndarray) and self.array.size <= _MOST_SHOWN
        return f"matrix({self.array.tolist()})" if is_small else super().__repr__()

    def is_made_from(self, trails: Trails) -> bool:
        return self._may_copy(trails) and copies_counts(self, trails)

    def _may_copy(self, trails: Trails) -> bool:
        """A look at one row, which spares nearly all matrices a second binding."""
        array, counts = self.array, trails.counts()
        if array.shape != counts.shape:
            return True
        row = int(np.argmax(np.diff(counts.indptr)))
        own = (
            array.col[(array.row == row) & (array.data > 0)]
            if sparse.issparse(array)
            else array[row].nonzero()[0]
        )
        return set(np.setxor1d(own, counts[[row]].indices)) <= {row}

    def weighs_ends(self, states: States) -> bool:
        return bool(self.array.shape[0] != len(states) - 2)

    def shape(self, states: States, *parts: Shape) -> Shape:
        array, n = self.array, len(states)
        if array.shape[0] != n:
            raise states.fault(
                f"the trails have {n:,} states. Give one row and one column per state, "
                "in the order of trails.states."
            )
        if sparse.issparse(array):
            return Sparse(states, array.row, array.col, array.data)
        if not (array.min() >= 0 and array.max() < np.inf):
            # This names the pair, and passes if the fault is on a diagonal that is dropped.
            checked = Dense(states, lambda sources, targets: array[sources, targets])
            stream(states, checked, np.arange(n), lambda *pairs: len(checked.at(*pairs)))
        return Stored(array)
