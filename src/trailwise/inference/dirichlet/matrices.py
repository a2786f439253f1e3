"""`evidence`: matrices in, a curve out."""

from typing import Any

import numpy as np
from scipy import sparse

from trailwise.arrays import Floats
from trailwise.engines.progress import stage
from trailwise.engines.threads import balanced_blocks, run_blocks
from trailwise.errors import BeliefError, InputError, listing
from trailwise.inference.dirichlet.kappas import checked_kappas
from trailwise.inference.dirichlet.lookup import block_evidence
from trailwise.tables.frames import is_pandas, labels

_TYPES = (np.dtype(np.float64), np.dtype(np.int64))


def evidence(counts: Any, belief: Any, kappas: Any) -> Floats:
    """The log evidence of transition counts under a belief, for each kappa.

    With phi the belief's rows normalised, row i has the Dirichlet prior 1 + kappa * phi[i]. A row that the
    belief leaves empty keeps the flat prior. Both matrices are square, NumPy or SciPy, and stay unchanged.
    Two pandas frames are aligned by their labels.

    >>> evidence([[0, 3], [1, 0]], [[0, 1], [1, 0]], [0, 10]).round(3)
    array([-2.079, -0.328])
    """
    kappas = checked_kappas(kappas)
    if not (_is_ready(counts) and _is_ready(belief)):
        with stage("Converting the matrices"):
            counts, belief = _aligned(counts, belief)
            counts, belief = _square(counts, "counts"), _square(belief, "belief")
    if counts.shape != belief.shape:
        raise InputError(
            f"counts has {counts.shape[0]:,} states and belief has {belief.shape[0]:,}. "
            "Give both one row and one column per state, in the same order."
        )
    # The kernel checks as it goes, which is nearly free. Only matrices that it declines are copied.
    parts = _block_evidences(counts, belief, kappas)
    if not all(map(len, parts)):
        with stage("Tidying the matrices"):
            parts = _block_evidences(_tidy_counts(counts), _tidy_belief(belief), kappas)
    return sum(parts[1:], parts[0])


def _is_ready(matrix: Any) -> bool:
    """Whether the kernel takes the matrix as it is."""
    if not isinstance(matrix, sparse.csr_array | sparse.csr_matrix):
        return False
    return matrix.data.dtype in _TYPES and matrix.shape == (len(matrix.indptr) - 1,) * 2 != (0, 0)


def _aligned(counts: Any, belief: Any) -> tuple[Any, Any]:
    """Labelled frames in the order of the belief's rows. A state that the counts lack was never seen."""
    both = {"counts": labels(counts), "belief": labels(belief)}
    for name, axes in both.items():
        if axes and any(len(set(axis)) < len(axis) for axis in axes):
            raise InputError(f"{name} has a label twice. Give each state one row and one column.")
    if not (both["counts"] and both["belief"]):
        for name, axes in both.items():
            if axes and (axes[0] != axes[1] or (is_pandas(counts) and is_pandas(belief))):
                raise InputError(
                    f"{name} has labels, which cannot be matched as the other matrix has none. Label both, "
                    "or put all rows and columns in one order, and pass .to_numpy()."
                )
        return counts, belief
    ids, columns = both["belief"]
    odd = (set(ids) ^ set(columns)) | {label for axis in both["counts"] for label in axis}.difference(ids)
    if odd:
        raise InputError(
            f"belief lacks a row or a column for {listing(sorted(odd, key=str))}. Each state needs both."
        )
    counts, belief = (
        frame.set_axis(axes[0]).set_axis(axes[1], axis=1).reindex(index=ids, columns=ids, fill_value=0)
        for frame, axes in ((counts, both["counts"]), (belief, both["belief"]))
    )
    return counts, belief


def _block_evidences(counts: Any, belief: Any, kappas: Floats) -> list[Floats]:
    n = counts.shape[0]
    # SciPy keeps the arrays that it is given, even a column of a table, whose numbers lie apart.
    matrices = [
        tuple(map(np.ascontiguousarray, (matrix.indptr, matrix.indices, matrix.data)))
        for matrix in (counts, belief)
    ]
    blocks = balanced_blocks((counts if len(counts.data) > len(belief.data) else belief).indptr)
    return run_blocks(
        lambda start, stop: block_evidence(*matrices, n, start, stop, kappas), blocks, "Evidence"
    )


def _square(matrix: Any, name: str) -> Any:
    """The matrix as CSR, of a type that the kernel takes, sharing the caller's arrays where it can."""
    remedy = "Pass a square NumPy array or SciPy sparse matrix of numbers, or use compare()."
    if not sparse.issparse(matrix):
        try:
            matrix = np.asarray(matrix, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{name} is a {type(matrix).__name__}, and no matrix. {remedy}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"{name} has the shape {matrix.shape}. {remedy}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {matrix.dtype} values. {remedy}")
    if matrix.dtype not in _TYPES:
        # Before repeated entries add up: they would overflow a narrow type.
        matrix = matrix.tocoo() if matrix.format != "csr" else matrix
        matrix = _with_data(matrix, matrix.data.astype(np.float64))
    return matrix if getattr(matrix, "format", None) == "csr" else sparse.csr_array(matrix)


def _with_data(matrix: Any, data: Floats) -> Any:
    if matrix.format == "csr":
        return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
    return sparse.coo_array((data, matrix.coords), shape=matrix.shape)


def _tidy_counts(counts: Any) -> Any:
    counts = _canonical(counts)
    values = counts.data
    if fault := _first_fault(counts, (values >= 0) & (values <= 2.0**53) & (values == np.floor(values))):
        raise InputError(f"counts{fault}. Counts are whole numbers, from 0 to 2**53.")
    return counts


def _tidy_belief(belief: Any) -> Any:
    belief = _canonical(belief)
    if fault := _first_fault(belief, (belief.data >= 0) & (belief.data < np.inf)):
        raise BeliefError(f"belief{fault}. A weight is a finite number, from 0 up.")
    # Rows of extremely large or small weights are brought near 1, so that their sums have an inverse.
    belief.eliminate_zeros()
    belief.data /= np.repeat(belief.max(axis=1).toarray(), np.diff(belief.indptr))
    return belief


def _canonical(matrix: Any) -> Any:
    copy = _with_data(matrix, matrix.data.astype(np.float64, copy=False)).copy()
    copy.sum_duplicates()
    return copy


def _first_fault(matrix: Any, valid: Any) -> str:
    if valid.all():
        return ""
    place = int(np.argmin(valid))
    row = np.searchsorted(matrix.indptr, place, side="right") - 1
    return f"[{row}, {matrix.indices[place]}] is {matrix.data[place]:g}"
