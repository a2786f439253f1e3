"""From texts and lists to vectors, and from vectors to their cosines."""

from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from trailwise.arrays import Floats, Indices
from trailwise.beliefs.shapes import LowRank, Shape
from trailwise.beliefs.shapes.products import Cosines
from trailwise.beliefs.states import States
from trailwise.engines.compiling import kernel
from trailwise.engines.progress import stage
from trailwise.engines.threads import weighted_blocks
from trailwise.errors import MissingExtraError
from trailwise.trails.coding import Coder, hashed

# Entries of a unit vector below this count as zero, so that no product of them underflows.
_NEGLIGIBLE = 1e-100
_WORD = r"[\p{L}\p{N}_]{2,}"
_BYTES = 1 << 22


def tf_idf(states: States, texts: pl.Series, options: dict[str, Any]) -> Any:
    """What scikit-learn's TfidfVectorizer gives with these options. Polars counts the words in its place."""
    try:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
    except ImportError:
        raise MissingExtraError("similar() on a column of text", "text") from None
    counts, words = _word_counts(texts.cast(pl.String))
    stop_words = ENGLISH_STOP_WORDS if options["stop_words"] == "english" else options["stop_words"] or ()
    fewest, most = (
        float(limit) * (1 if isinstance(limit, Integral) else len(texts))
        for limit in (options["min_df"], options["max_df"])
    )
    spread = np.bincount(counts.indices, minlength=len(words))
    kept = (fewest <= spread) & (spread <= most) & ~words.is_in([*map(str.lower, stop_words)]).to_numpy()
    if not kept.any():
        raise states.fault(
            "no word is left to compare. A word has two or more letters or digits. "
            "Check the column, raise max_df, or lower min_df."
        )
    weigher = TfidfTransformer(norm=None, sublinear_tf=options["sublinear_tf"])
    return weigher.fit_transform(counts if kept.all() else counts[:, kept])


def _word_counts(texts: pl.Series) -> tuple[Any, pl.Series]:
    """A CSR array with a row for each text and a column for each word, and those words."""
    coder, lengths = Coder(len(texts)), []
    blocks = weighted_blocks(
        np.append(0, np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)), _BYTES
    )
    with stage("Counting words", len(blocks)) as progress:
        for start, stop in blocks:
            lists = texts[start:stop].str.to_lowercase().str.extract_all(_WORD)
            lengths.append(lists.list.len().to_numpy())
            coder.add(hashed(lists.explode().drop_nulls()))
            progress.done += 1
    codes, words = coder.finish()
    ends = np.append(0, np.cumsum(np.concatenate(lengths), dtype=np.int64))
    counts = sparse.csr_array((np.ones(len(codes)), codes, ends), shape=(len(texts), max(len(words), 1)))
    counts.sum_duplicates()
    return counts, words


def stacked(states: States, lists: pl.Series) -> Floats:
    """A column of equally long lists of numbers, as a matrix."""
    dtype = lists.dtype
    if not (
        isinstance(dtype, pl.List | pl.Array) and (dtype.inner.is_numeric() or dtype.inner == pl.Boolean)
    ):
        raise states.fault(
            f"{lists.name!r} holds {dtype} values. Name a column of text or of lists of numbers, "
            "or several columns, as in similar(['x', 'y'])."
        )
    lengths = lists.list.len() if isinstance(dtype, pl.List) else lists.arr.len()
    if len(odd := ((lengths != lengths[0]) | (lengths == 0)).arg_true()):
        raise states.fault(
            f"state {states.name(odd[0])} has a vector of {lengths[odd[0]]:,} numbers. "
            f"Give all states the same number, above zero; the first has {lengths[0]:,}."
        )
    return lists.explode().cast(pl.Float64).to_numpy().reshape(len(lists), -1)


def cosines(states: States, vectors: Any) -> Shape:
    """The shape of the cosines between the rows of a matrix, which stays unchanged."""
    if vectors.shape[0] != len(states):
        raise states.fault(
            f"the trails have {len(states):,} states. Give one row per state, in the order of trails.states."
        )
    units = _unit_rows(states, vectors)
    values = units.data if sparse.issparse(units) else units
    return LowRank(units) if values.min(initial=0) >= 0 else Cosines(LowRank(units, signed=True))


def _unit_rows(states: States, vectors: Any) -> Any:
    """Each row over its length. A row of zeros stays that."""
    if sparse.issparse(vectors):
        units = sparse.csr_array(vectors, dtype=np.float64, copy=True)
        units.sum_duplicates()
        if units.shape[1] > units.nnz:
            # Hashed features leave most columns empty, and each column costs memory.
            used, features = np.unique(units.indices, return_inverse=True)
            units = sparse.csr_array((units.data, features, units.indptr), (len(states), len(used) + 1))
        values, ends = units.data, units.indptr
    else:
        units = np.array(vectors, np.float64, order="C")
        values, ends = units.ravel(), np.arange(len(units) + 1) * units.shape[1]
    if (row := _normalise(values, ends.astype(np.int64))) >= 0:
        raise states.fault(f"the vector of state {states.name(row)} has a missing or infinite entry. Fix it.")
    return units


@kernel
def _normalise(values: Floats, ends: Indices) -> int:
    """Give each row the length one, in place. Returns the first row that is not finite, or else -1."""
    for row in range(len(ends) - 1):
        vector, largest, squares = values[ends[row] : ends[row + 1]], 0.0, 0.0
        for value in vector:
            if not abs(value) < np.inf:
                return row
            largest = max(largest, abs(value))
        if largest:
            for value in vector:
                squares += (value / largest) ** 2
            for k in range(len(vector)):
                unit = vector[k] / largest / np.sqrt(squares)
                vector[k] = unit if abs(unit) >= _NEGLIGIBLE else 0.0
    return -1
