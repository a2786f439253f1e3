"""Weights without structure that are much quicker to get as a rectangle than pair by pair."""

from abc import abstractmethod
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.low_rank import LowRank
from trailwise.beliefs.shapes.shape import Shape, log, log_total
from trailwise.engines.compiling import kernel
from trailwise.engines.threads import even_blocks, run_blocks

CELLS = 1 << 19
# Up to this far from one, in the logarithm, sums of products need no logarithms.
_EVERYDAY = 300


class Tiled(Shape):
    """w = base ** exponent, where a subclass gives the base."""

    exponent = 1.0
    tile_width: int

    @abstractmethod
    def base(self, sources: Indices, targets: Indices) -> Floats:
        """The base of each pair."""

    @abstractmethod
    def tile(self, rows: Indices, start: int, stop: int) -> Floats:
        """The base at these rows and the columns from start to stop, as a new array."""

    def at(self, sources: Indices, targets: Indices) -> Floats:
        return self.base(sources, targets) ** self.exponent

    def log_at(self, sources: Indices, targets: Indices) -> Floats:
        return log(self.base(sources, targets)) * self.exponent

    def power(self, exponent: float) -> Shape | None:
        raised = copy(self)
        raised.exponent = self.exponent * exponent
        return raised if raised.exponent else None

    def log_sums(self, rows: Indices, log_weights: Floats, itself: bool) -> Floats:
        """For each row i, log of the sum of w[i,j] * weight[j]."""
        everyday = self.exponent == 1 and np.all((abs(log_weights) < _EVERYDAY) | (log_weights == -np.inf))
        weights = np.exp(log_weights) if everyday else None

        def tile_sums(rows: Indices, start: int, stop: int) -> Floats:
            tile = self.tile(rows, start, stop)
            if not itself:
                crossing = np.flatnonzero((start <= rows) & (rows < stop))
                tile[crossing, rows[crossing] - start] = 0
            sums = np.full(len(rows), np.inf)
            if weights is not None:
                sums = log(np.einsum("ij,j->i", tile, weights[start:stop]))
            doubtful = abs(sums) > 2 * _EVERYDAY
            logs = log(tile[doubtful]) * self.exponent + log_weights[start:stop]
            tops = logs.max(axis=1, initial=-np.finfo(np.float64).max)
            sums[doubtful] = tops + log(np.exp(logs - tops[:, None]).sum(axis=1))
            return sums

        def block(first: int, last: int) -> Floats:
            return log_total(
                tile_sums(rows[first:last], *each) for each in even_blocks(self.n, self.tile_width)
            )

        height = max(CELLS // min(self.tile_width, self.n), 1)
        return np.concatenate(run_blocks(block, even_blocks(len(rows), height), "Weighing pairs"))


class Stored(Tiled):
    """The entries of a NumPy matrix, which have been checked."""

    def __init__(self, array: Any) -> None:
        self.array, self.n, self.tile_width = array, len(array), len(array)

    def base(self, sources: Indices, targets: Indices) -> Floats:
        return np.asarray(self.array[sources, targets], np.float64)

    def tile(self, rows: Indices, start: int, stop: int) -> Floats:
        return np.asarray(self.array[rows, start:stop], np.float64)


class Cosines(Tiled):
    """Dot products of unit vectors that have lost their low rank: to a cut at zero, or to a power."""

    plain = False

    def __init__(self, products: LowRank) -> None:
        self.n, self.products = products.n, products
        self.tile_width = self.n if sparse.issparse(products.matrix) else 4096
        # At a right angle, rounding leaves a tiny product, and that would get all of an otherwise empty row.
        self._rounding = 1e-14 if products.signed else 0.0

    def base(self, sources: Indices, targets: Indices) -> Floats:
        return self._cut(self.products.at(sources, targets))

    def tile(self, rows: Indices, start: int, stop: int) -> Floats:
        vectors = self.products.matrix
        if sparse.issparse(vectors):
            return self._cut((vectors[rows] @ self._transposed).toarray()[:, start:stop])
        return self._cut(_all_dot_products(vectors[rows], vectors[start:stop]))

    @cached_property
    def _transposed(self) -> Any:
        return self.products.matrix.T.tocsr()

    def _cut(self, products: Floats) -> Floats:
        np.maximum(products, 0, out=products)
        products *= products > self._rounding
        return products


@kernel(fastmath={"reassoc", "contract"})
def _all_dot_products(left: Floats, right: Floats) -> Floats:
    """left @ right.T, without BLAS, whose own threads would fight ours and take three times as long.

    Three rows meet three columns at a time, so each loaded number is used thrice. An edge repeats its last.
    """
    products = np.empty((len(left), len(right)))
    for j in range(0, len(right), 3):
        j1, j2 = min(j + 1, len(right) - 1), min(j + 2, len(right) - 1)
        x, y, z = right[j], right[j1], right[j2]
        for i in range(0, len(left), 3):
            i1, i2 = min(i + 1, len(left) - 1), min(i + 2, len(left) - 1)
            a, b, c = left[i], left[i1], left[i2]
            ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for k in range(len(a)):
                ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
                bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
                cx, cy, cz = cx + c[k] * x[k], cy + c[k] * y[k], cz + c[k] * z[k]
            products[i, j], products[i, j1], products[i, j2] = ax, ay, az
            products[i1, j], products[i1, j1], products[i1, j2] = bx, by, bz
            products[i2, j], products[i2, j1], products[i2, j2] = cx, cy, cz
    return products
