import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.dirichlet.kappas import Kappas


@given(st.floats(-2, 21), st.floats(-3, 7))
def test_the_integral_finds_a_peak_of_any_width_anywhere(centre, sharpness):
    def evidence(kappas):
        x = np.log(np.maximum(kappas, 1e-9)) - centre
        return -(10**sharpness) * (np.sqrt(1 + x * x) - 1) - 5000, np.zeros(len(kappas))

    highest = np.log(1e6 * 100)
    near = np.clip(centre, 0, highest) + np.concatenate(
        [-np.geomspace(1e-10, 30, 5000), np.geomspace(1e-10, 30, 5000)]
    )
    x = np.unique(np.clip(near, 0, highest))
    expected = logsumexp(evidence(np.exp((x[1:] + x[:-1]) / 2))[0], b=np.diff(x) / highest)
    assert Kappas.of(None, 100, 1).curve(evidence).log_evidence == pytest.approx(expected, abs=0.1)


def test_the_integral_finds_a_second_peak_between_points_that_only_climb():
    def evidence(kappas):
        x = np.log(np.maximum(kappas, 1e-9))
        peaks = np.logaddexp(2 - 150 * (x - 12) ** 2, -5 * (x - 14.7) ** 2)
        return peaks - 500 * np.maximum(11.5 - x, 0) ** 2, np.zeros(len(kappas))

    assert (np.diff(evidence(10 ** np.arange(0, 7, 0.5))[0]) > 0).all()
    fine = evidence(np.geomspace(1, 1e8, 5000))[0]
    expected = logsumexp(fine) - np.log(len(fine))
    assert Kappas.of(None, 100, 1).curve(evidence).log_evidence == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("elicitation", ["rows", "scaled"])
@pytest.mark.parametrize(("n", "per_row", "kappa"), [(5, 3, 10), (300, 5000, 700), (100, 10**6, 1e4)])
def test_the_ranking_matches_a_fine_grid(n, per_row, kappa, elicitation):
    rng = np.random.default_rng(n)
    belief = rng.dirichlet(np.ones(n), n)
    counts = np.array([rng.multinomial(per_row, rng.dirichlet(1 + kappa * row)) for row in belief])
    result = tw.compare(tw.Trails.from_matrix(counts), {"it": b.matrix(belief)}, elicitation=elicitation)
    fine = tw.evidence(counts, belief, np.geomspace(1, 1e6 * n, 5000))
    found = result.ranking.filter(hypothesis="it")["log_evidence"].item()
    assert found == pytest.approx(logsumexp(fine) - np.log(len(fine)), abs=0.1)
    shown = result.curves.filter(hypothesis="it")["kappa"] * (1 if elicitation == "rows" else n)
    assert shown.gather([0, 1, -1]).to_list() == pytest.approx([0, 1, 1e6 * n])


def test_given_kappas_are_averaged():
    counts, belief, kappas = [[1, 9], [4, 2]], [[1, 3], [1, 1]], [100, 0, 10]
    result = tw.compare(tw.Trails.from_matrix(counts), {"it": b.matrix(belief)}, kappas)
    values = tw.evidence(counts, belief, kappas)
    row = result.ranking.filter(hypothesis="it").row(0, named=True)
    assert row["log_evidence"] == pytest.approx(np.log(np.exp(values).mean()))
    assert row["best_kappa"] == kappas[values.argmax()]
    assert result.curves.filter(hypothesis="it")["kappa"].to_list() == kappas
