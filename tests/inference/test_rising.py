import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trailwise.inference.dirichlet.rising import LARGEST_KAPPA, chain_evidence, log_rising, log_rising_sums


def exact(a, m):
    with mpmath.workdps(60):
        return float(mpmath.loggamma(mpmath.mpf(a) + m) - mpmath.loggamma(a))


counts = st.one_of(st.integers(0, 20), st.integers(0, 10**6), st.integers(0, 2**53))
kappas = st.one_of(st.just(0.0), st.floats(-6, 30).map(lambda exponent: min(10**exponent, LARGEST_KAPPA)))


@given(kappas, counts)
def test_one_rising_factorial_agrees_with_mpmath(kappa, m):
    assert log_rising(1 + kappa, float(m)) == pytest.approx(exact(1 + kappa, m), rel=1e-11, abs=1e-14)


@given(st.lists(st.tuples(st.floats(0, 1), counts), max_size=30), kappas, st.sampled_from([1.0, 7.0, 1e9]))
def test_sums_agree_with_mpmath(cells, kappa, base):
    phi, m = np.array(cells).reshape(-1, 2).T.copy()
    expected = sum(exact(base + kappa * share, int(count)) for share, count in zip(phi, m, strict=True))
    assert log_rising_sums(base, phi, m, np.array([kappa]))[0] == pytest.approx(
        expected, rel=1e-11, abs=1e-12
    )


@pytest.mark.parametrize("size", [1, 63, 2039, 2040, 2041, 9000])
@pytest.mark.parametrize("highest", [1, 8, 9, 200])
def test_every_cell_counts_once_across_chunks(size, highest):
    rng = np.random.default_rng(size)
    phi, m = (
        rng.random(size),
        rng.integers(max(highest - 60, highest // 8 * 8 - 1, 0), highest + 1, size) * 1.0,
    )
    strengths, many = rng.choice([0, 1, 1, 1, 2.5], size), np.array([0, 3, 1e8, LARGEST_KAPPA])
    totals = rng.integers(0, 600, size) * 1.0
    each = np.vectorize(log_rising)
    expected = [each(1 + kappa * phi, m).sum() - each(5 + kappa * strengths, totals).sum() for kappa in many]
    np.testing.assert_allclose(chain_evidence(phi, m, 5.0, strengths, totals, many), expected, rtol=1e-11)
