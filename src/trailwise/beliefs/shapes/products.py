"""Weights that are a function of dot products, and so have lost their low rank."""

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes.blocks import Blocks
from trailwise.beliefs.shapes.low_rank import LowRank
from trailwise.beliefs.shapes.shape import Pairs
from trailwise.beliefs.shapes.tiled import InFloats, Tiles
from trailwise.engines.compiling import kernel, unsigned


class Products(InFloats):
    """The base is the dot product. A subclass measures it in another way, which keeps its zeros."""

    plain = False
    symmetric = True

    def __init__(self, vectors: LowRank) -> None:
        self.n, self.vectors = vectors.n, vectors

    def measure(self, products: Floats, sources: Indices, targets: Indices) -> Floats:
        """The base, which may overwrite the products. The states broadcast against them."""
        return products

    def base(self, sources: Indices, targets: Indices) -> Floats:
        return self.measure(self.vectors.at(sources, targets), sources, targets)

    def base_tiles(self, columns: Indices) -> Tiles:
        matrix, right = self.vectors.matrix, self.vectors.matrix[columns]
        if not sparse.issparse(matrix):
            return lambda rows: self.measure(_all_dot_products(matrix[rows], right), rows[:, None], columns)
        right = right.tocsc()
        holders = (right.indptr.astype(np.int64), right.indices.astype(np.uint32), right.data.astype(float))

        def tile(rows: Indices) -> Floats:
            products = _all_sparse_dot_products(*self.vectors.entries[:3], rows, *holders, len(columns))
            return self.measure(products, rows[:, None], columns)

        return tile

    def widths(self, rows: Indices) -> Indices:
        return self.vectors.widths(rows)

    def pairs(self, rows: Indices) -> Pairs:
        return self.vectors.pairs(rows)


class Cosines(Products):
    """Of unit vectors with negative entries, cut at zero."""

    def measure(self, products: Floats, sources: Indices, targets: Indices) -> Floats:
        np.maximum(products, 0, out=products)
        # At a right angle, rounding leaves a tiny product, and that would get all of an otherwise empty row.
        products *= products > 1e-14
        return products


class Sets(Products):
    """Of a CSR matrix with a 1 for each state and member: Jaccard's index, or else 1 for any in common."""

    def __init__(self, members: LowRank, jaccard: bool) -> None:
        super().__init__(members)
        self._jaccard, self._sizes = jaccard, np.maximum(np.diff(members.matrix.indptr), 1.0)

    def measure(self, products: Floats, sources: Indices, targets: Indices) -> Floats:
        if not self._jaccard:
            return np.minimum(products, 1, out=products)
        either = self._sizes[targets] - products
        either += self._sizes[sources]
        products /= either
        return products

    def twins(self) -> Blocks:
        cells, labels = self.vectors.matrix.tocoo(), np.zeros(self.n, np.int64)
        sets = pl.DataFrame({"state": cells.row, "members": cells.col}).group_by("state").agg("members")
        states, firsts = sets.select("state", first=pl.col("state").min().over("members"))
        labels[states] = firsts + 1
        return Blocks(labels)


@kernel
def _all_sparse_dot_products(
    ends: Indices,
    features: Indices,
    values: Floats,
    rows: Indices,
    holder_ends: Indices,
    holders: Indices,
    held: Floats,
    width: int,
) -> Floats:
    """Each entry of a row meets the columns that hold its feature."""
    products = np.zeros((len(rows), width))
    for i, row in enumerate(rows):
        for entry in range(ends[row], ends[row + 1]):
            feature, value = features[entry], values[entry]
            for k in range(unsigned(holder_ends[feature]), unsigned(holder_ends[feature + 1])):
                products[i, holders[k]] += value * held[k]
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
