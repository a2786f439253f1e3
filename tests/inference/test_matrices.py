from collections import Counter

import mpmath
import numpy as np
import pytest
import slow_evidence
from hypothesis import given
from hypothesis import strategies as st
from pytrails.hyptrails.markovchain import MarkovChain
from scipy import sparse

import trailwise as tw
from trailwise import beliefs as b

KAPPAS = [0, 0.5, 30, 1e7]


def random_pair(seed, n, observed, believed):
    rng = np.random.default_rng(seed)
    counts = np.minimum(rng.zipf(1.6, (n, n)), 300) * (rng.random((n, n)) < observed)
    return counts, rng.random((n, n)) * (rng.random((n, n)) < believed)


@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 1), st.floats(0, 1))
def test_agrees_with_the_formula(seed, n, observed, believed):
    counts, belief = random_pair(seed, n, observed, believed)
    expected = [slow_evidence.evidence(counts, belief, kappa) for kappa in KAPPAS]
    np.testing.assert_allclose(tw.evidence(counts, belief, KAPPAS), expected, rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize("overlap", [0.1, 0.9, 1])
def test_agrees_with_pytrails_on_many_blocks(overlap, monkeypatch):
    rng, n, size = np.random.default_rng(3), 2**17, 300_000
    cells = rng.integers(0, 9000, size), rng.integers(0, 96, size) * 1300
    counts = sparse.csr_matrix((rng.zipf(2, size) * (rng.random(size) < overlap) * 1.0, cells), (n, n))
    belief = sparse.csr_matrix((rng.random(size) * (rng.random(size) < 0.95), cells), (n, n))
    counts.eliminate_zeros()
    belief.eliminate_zeros()
    normalised = belief.copy()
    normalised.data /= np.repeat(np.asarray(belief.sum(axis=1)), np.diff(belief.indptr))
    expected = [MarkovChain.marginal_likelihood(counts.copy(), normalised * kappa) for kappa in KAPPAS]
    found = []
    for threads in "1", "2", "5":
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        found.append(tw.evidence(counts, belief, KAPPAS).tolist())
    np.testing.assert_allclose(found[0], expected, rtol=1e-8)
    assert found[0] == found[1] == found[2]


def test_stays_within_a_thousandth_of_mpmath_on_500_000_states():
    rng, n, degree = np.random.default_rng(5), 500_000, 4
    kappa = 1e5 * n
    sources = np.repeat(np.arange(n), degree)
    targets = (sources + np.tile([1, 7, 50, 999], n)) % n
    weights = rng.integers(0, 6, (n, degree)) + np.eye(degree, dtype=int)[0]
    counts = np.minimum(rng.zipf(2, (n, degree)), 5000)
    row_sums = np.repeat(weights.sum(axis=1), degree)
    cells = Counter(zip(weights.ravel().tolist(), row_sums.tolist(), counts.ravel().tolist(), strict=True))
    with mpmath.workdps(50):

        def rising(a, m):
            return mpmath.loggamma(a + m) - mpmath.loggamma(a)

        big = mpmath.mpf(kappa)
        expected = sum(times * rising(1 + big * w / total, m) for (w, total, m), times in cells.items())
        expected -= sum(
            times * rising(n + big, m) for m, times in Counter(counts.sum(axis=1).tolist()).items()
        )

    counts, weights = (sparse.csr_array((values.ravel(), (sources, targets))) for values in (counts, weights))
    assert tw.evidence(counts, weights, kappa)[0] == pytest.approx(float(expected), abs=1e-3)
    result = tw.compare(tw.Trails.from_matrix(counts), {"it": b.matrix(weights)}, [1e5], "scaled")
    assert result.ranking["log_evidence"][0] == pytest.approx(float(expected), abs=1e-3)


@pytest.mark.parametrize(
    "form",
    [sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array, np.asarray],
)
@pytest.mark.parametrize("kind", [np.float32, np.int16, np.int64])
def test_any_matrix_form_gives_the_same(form, kind):
    counts, belief = random_pair(1, 9, 0.5, 0.5)
    belief = np.ceil(belief * 9)
    found = tw.evidence(form(counts.astype(kind)), form(belief.astype(kind)), KAPPAS)
    np.testing.assert_allclose(found, tw.evidence(counts, belief, KAPPAS), rtol=1e-13)


@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_arrays_that_are_columns_of_a_table_give_the_same(part):
    counts, belief = random_pair(1, 20, 0.6, 0.5)
    matrices = [sparse.csr_array(each.astype(float)) for each in (counts, belief)]
    for matrix in matrices:
        array = getattr(matrix, part)
        setattr(matrix, part, np.column_stack([array, array[::-1]])[:, 0])
    expected = [slow_evidence.evidence(counts, belief, kappa) for kappa in KAPPAS]
    np.testing.assert_allclose(tw.evidence(*matrices, KAPPAS), expected, rtol=1e-9)


def test_repeated_and_unsorted_entries_add_up_and_stay_untouched():
    messy = sparse.csr_array((np.array([100, 3, 100], np.int8), [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    expected = slow_evidence.evidence([[3, 200], [0, 0]], [[3, 200], [0, 0]], 10)
    assert tw.evidence(messy, messy, 10)[0] == pytest.approx(expected)
    assert messy.indices.tolist() == [1, 0, 1]
    assert messy.data.tolist() == [100, 3, 100]


@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e307])
def test_the_size_of_the_weights_does_not_matter(scale):
    counts, belief = [[1, 5], [2, 0]], np.array([[8.0, 16], [16, 0]]) / 2
    found = tw.evidence(counts, belief * scale, KAPPAS)
    np.testing.assert_allclose(found, tw.evidence(counts, belief, KAPPAS), rtol=1e-12)


@pytest.mark.parametrize(
    ("counts", "belief", "kappas", "message"),
    [
        ([[1, -1], [0, 1]], np.eye(2), 1, r"counts\[0, 1\] is -1"),
        ([[1, 0], [0.5, 1]], np.eye(2), 1, r"counts\[1, 0\] is 0.5"),
        ([[1, 0], [0, 0]], [[1, 0], [0, np.nan]], 1, r"belief\[1, 1\] is nan"),
        (np.eye(2), [[1, -2], [0, 1]], 1, r"belief\[0, 1\] is -2"),
        (np.eye(2), [[1, np.inf], [0, 1]], 1, r"belief\[0, 1\] is inf"),
        (np.eye(2), np.eye(3), 1, "2 states and belief has 3"),
        (np.ones((2, 3)), np.eye(2), 1, "has the shape"),
        (np.eye(2), b.uniform(), 1, r"use compare\(\)"),
        (np.eye(2), np.eye(2), [1, -1], "kappas holds -1"),
        (np.eye(2), np.eye(2), [np.nan], "kappas holds nan"),
        (np.eye(2), np.eye(2), [], "at least one"),
        (np.eye(2), np.eye(2), "many", "Pass numbers"),
        (np.eye(2), np.eye(2), range(20_000), "at most 10,000"),
    ],
)
def test_bad_input_names_the_place(counts, belief, kappas, message):
    with pytest.raises(tw.TrailwiseError, match=message):
        tw.evidence(counts, belief, kappas)


@given(st.lists(st.lists(st.integers(0, 19), max_size=25), min_size=1, max_size=6), st.booleans())
def test_rows_of_any_length_and_order_agree_with_their_dense_form(rows, wide):
    n, kind = 20, np.int64 if wide else np.int32
    ends = np.cumsum([0, *map(len, rows), *[0] * (n - len(rows))])
    columns = np.array([column for row in rows for column in row], kind)
    odd = sparse.csr_array((np.arange(1.0, len(columns) + 1), columns, ends.astype(kind)), shape=(n, n))
    other = np.arange(n * n).reshape(n, n) % 7
    for counts, belief in (odd, other), (other, odd), (odd, odd):
        dense = [each.toarray() if sparse.issparse(each) else each for each in (counts, belief)]
        np.testing.assert_allclose(
            tw.evidence(counts, belief, KAPPAS), tw.evidence(*dense, KAPPAS), rtol=1e-12
        )
