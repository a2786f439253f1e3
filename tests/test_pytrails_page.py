"""What docs/pytrails.md says of pytrails is so. Its examples on Spark are in spark/test_pytrails_page.py."""

import numpy as np
import pytest
from manual import pairs_that_agree
from pytrails.hyptrails import MarkovChain, markovchain_variants
from pytrails.mixedtrails.mtmc import MTMC
from scipy.sparse import csr_matrix

import trailwise as tw
from trailwise.study.demo import write_demo

COUNTS = np.array([[1, 6, 2], [4, 0, 5], [3, 1, 0]])
PHI = np.array([[0.25, 0.5, 0.25], [0.125, 0.125, 0.75], [0.5, 0.25, 0.25]])


def theirs(counts, pseudo_counts):
    return MarkovChain.marginal_likelihood(csr_matrix(counts), csr_matrix(pseudo_counts))


def test_the_examples_give_the_same_numbers(tmp_path, monkeypatch):
    write_demo(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert pairs_that_agree(lambda code: "sparktrails" not in code) == 6


@pytest.mark.parametrize("name", ["marginal_likelihood_vanilla", "marginal_likelihood_masking"])
def test_the_variants_give_the_same_number(name):
    # The first adds a number to the pseudo-counts, which only a dense matrix allows.
    pseudo_counts = 10 * PHI if name.endswith("vanilla") else csr_matrix(10 * PHI)
    found = getattr(markovchain_variants.MarkovChain, name)(csr_matrix(COUNTS), pseudo_counts)
    assert tw.evidence(COUNTS, PHI, [10]) == pytest.approx([found], rel=1e-9)


def test_only_trailwise_normalises_the_rows():
    weights = PHI * [[1], [20], [300]]
    assert tw.evidence(COUNTS, weights, [10]) == pytest.approx([theirs(COUNTS, 10 * PHI)], rel=1e-9)
    assert abs(theirs(COUNTS, 10 * weights) - theirs(COUNTS, 10 * PHI)) > 0.1


def test_an_empty_row_keeps_the_flat_prior_in_both():
    phi = PHI * [[1], [0], [1]]
    assert tw.evidence(COUNTS, phi, [10]) == pytest.approx([theirs(COUNTS, 10 * phi)], rel=1e-9)


def test_empty_rows_make_a_matrix_square():
    square = [matrix * [[1], [1], [0]] for matrix in (COUNTS, PHI)]
    assert tw.evidence(*square, [10]) == pytest.approx([theirs(COUNTS[:2], 10 * PHI[:2])], rel=1e-9)


def test_only_pytrails_takes_fractions_of_counts():
    assert np.isfinite(theirs(COUNTS / 2, PHI))
    with pytest.raises(tw.TrailwiseError, match="whole numbers"):
        tw.evidence(COUNTS / 2, PHI, [1])


def test_only_pytrails_changes_the_matrices():
    counts = csr_matrix(COUNTS)
    counts.data[0] = 0
    tw.evidence(counts, PHI, [1])
    assert counts.nnz == 7
    MarkovChain.marginal_likelihood(counts, csr_matrix(PHI))
    assert counts.nnz == 6


def test_only_trailwise_keeps_its_digits_at_a_huge_kappa():
    limit = (COUNTS * np.log(PHI)).sum()
    assert tw.evidence(COUNTS, PHI, [1e16]) == pytest.approx([limit], rel=1e-9)
    assert abs(theirs(COUNTS, 1e16 * PHI) - limit) > 1


def test_mixedtrails_is_missing_from_pytrails():
    assert MTMC.marginal_likelihood(COUNTS, None, [PHI], [1]) is None
