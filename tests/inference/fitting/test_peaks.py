"""The stated error holds where the evidence has several peaks."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp
from slow_fitting import families, gaussian, log_evidence, middles, town

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.dirichlet.kappas import Kappas
from trailwise.inference.fitting import tuning
from trailwise.inference.fitting.sampler import Effort, integrate
from trailwise.inference.fitting.space import Space
from trailwise.inference.fitting.valleys import valley_in


def near(low=50, high=5000):
    return b.near(tw.between(low, high), cutoff=0)


def fit(trails, hypothesis, seed=0):
    result = tw.compare(trails, {"x": hypothesis}, seed=seed)
    return *result.ranking.filter(hypothesis="x").row(0)[1:3], result.parameters


@pytest.fixture(scope="module")
def trails():
    truth = b.mix(*(b.near(sigma, cutoff=0) for sigma in (200, 900)), weights=[1, 1])
    return tw.simulate(truth, town(30), users=3000, self_transitions=False)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("join", "ends", "peaks"),
    [
        (b.mix, (50, 5000), 2),
        (b.mix, (100, 2000), 2),
        (b.mix, (500, 2000), 1),
        (lambda *both: b.mix(*both, weights=[1, 1]), (50, 5000), 2),
    ],
)
def test_twins_have_a_peak_in_each_order(trails, join, ends, peaks, seed):
    one, *_ = fit(trails, join(near(100, 400), near(500, 2000)))
    share = math.log(4) ** 2 / (math.log(100) * math.log(ends[1] / ends[0]))
    found, error, _ = fit(trails, join(near(), near(*ends)), seed)
    assert found == pytest.approx(one + math.log(peaks * share), abs=0.12)
    assert error < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_twins_that_are_alike_come_in_ascending_order(trails, seed):
    *_, parameters = fit(trails, b.mix(near(), near()), seed)
    assert parameters["estimate"].to_list() == pytest.approx([200, 900, 0.5, 0.5], rel=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_the_higher_of_two_unequal_peaks_is_found(trails, seed):
    def hypothesis(first, second):
        return b.mix(first, second * b.target("views") ** 0.2)

    apart = [near(100, 400), near(500, 2000)]
    both = logsumexp([fit(trails, hypothesis(*order))[0] for order in (apart, apart[::-1])])
    found, *_ = fit(trails, hypothesis(near(), near()), seed)
    assert found == pytest.approx(both + 2 * math.log(math.log(4) / math.log(100)), abs=0.15)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("others", "effort"), [(0, Effort(16, 12, 300)), (3, Effort(64, 100, 900))])
def test_the_highest_tooth_of_a_saw_is_found(others, effort, seed):
    cells, width = 20_000, 0.002
    x = (np.arange(cells) + 0.5) / cells
    saw = np.cumsum(np.random.default_rng(seed).normal(0, 1.5, cells)) - ((x - 0.5) / 0.01) ** 2 / 2

    def log_evidence(points):
        crest = 0.5 + 0.4 * (points[:, :1] - 0.5)
        across = np.square((points[:, 1:] - crest) / width).sum(axis=1)
        return saw[(points[:, 0] * cells).astype(int)] - across / 2

    space = Space(tuple(tw.between(0, 1) for _ in range(1 + others)))
    found = integrate(log_evidence, space, space, effort, np.random.default_rng(0))
    exact = logsumexp(saw) - math.log(cells) + others * math.log(width * math.sqrt(2 * math.pi))
    assert found.error < 0.3
    assert found.log_evidence == pytest.approx(exact, abs=4 * found.error)


def test_a_shaky_integral_is_repeated_and_its_error_has_the_spread(trails, monkeypatch):
    hypothesis, shifts = b.mix(near(100, 400), near(500, 2000)), iter([0, 1, -2])
    sound, *_ = fit(trails, hypothesis)

    def shaky(*arguments):
        found, shift = integrate(*arguments), next(shifts)
        return replace(
            found, log_evidence=found.log_evidence + shift, volumes=found.volumes + shift, error=0.2
        )

    monkeypatch.setattr(tuning, "integrate", shaky)
    found, error, _ = fit(trails, hypothesis)
    assert found == pytest.approx(sound + logsumexp([0, 1, -2]) - math.log(3), abs=0.1)
    assert error == pytest.approx(stats.sem([0, 1, -2]), abs=0.05)


def test_the_error_holds_on_a_bent_ridge():
    popular = b.target("views")
    truth = b.mix(b.near(400) * popular, b.same("kind"), weights=[0.9, 0.1])
    trails = tw.simulate(truth, town(), users=500, kappa=300, self_transitions=False)
    # Only the sum of the two exponents matters, so a curve along that gives the whole integral.
    fixed, sums, axis = (
        gaussian(trails.states, 400),
        np.linspace(0.1, 4, 200),
        0.05 * 40 ** middles(0, 1, 2000),
    )
    curve = [
        log_evidence(trails, fixed * trails.states["views"].to_numpy() ** each, trails.counts())
        for each in sums
    ]
    exact = logsumexp(CubicSpline(sums, curve)(axis[:, None] + axis)) - 2 * math.log(len(axis))
    # With these seeds, the first search misses one end of the ridge.
    for seed in 12, 13:
        found, error, _ = fit(trails, families(trails)["a bent ridge"][0], seed)
        assert abs(found - exact) < 2.5 * error < 0.25


@pytest.mark.parametrize(
    ("quiet", "busy", "their_kappa"),
    [
        (120, 1e6, 1e12),
        (240, 1e6, 1e12),
        (315, 1e6, 1e12),
        (600, 1e6, 1e12),
        (120, 1e7, 1e5),
        (120, 2e4, 1e12),
    ],
)
def test_busy_states_have_a_peak_of_their_own_at_a_large_kappa(quiet, busy, their_kappa):
    """The two peaks are about level where quiet states have 315 transitions, and at 600 theirs is higher."""
    rng = np.random.default_rng(0)
    belief = rng.dirichlet(np.full(20, 3), 20)
    counts = [rng.multinomial(int(busy), rng.dirichlet(their_kappa * row)) for row in belief[:10]]
    counts = np.array(counts + [rng.multinomial(quiet, rng.dirichlet(20 * row)) for row in belief[10:]])
    offsets = np.geomspace(1e-4, 0.1, 40)
    powers = np.unique([*np.linspace(0.2, 3, 71), *(1 - offsets), *(1 + offsets)])
    grid = np.array([tw.evidence(counts, belief**power, np.geomspace(1, 2e7, 200)) for power in powers])
    masses = logsumexp(grid, axis=1, b=1 / 200) + np.log(np.gradient(powers) / 2.8)
    median = powers[np.searchsorted(np.logaddexp.accumulate(masses), logsumexp(masses) - math.log(2))]
    hypothesis = b.matrix(belief) ** tw.between(0.2, 3, log=False)
    found, _, parameters = fit(tw.Trails.from_matrix(counts), hypothesis)
    assert found == pytest.approx(logsumexp(masses), abs=0.15)
    assert parameters["estimate"].item() == pytest.approx(median, abs=0.1)


def test_a_valley_that_the_curve_shows_needs_no_second_fit():
    kappas = Kappas.of(None, 100, 1)

    def evidence(at):
        x = np.log10(np.maximum(at, 1e-9))
        return np.logaddexp(-40 - 9 * (x - 1) ** 2, -9 * (x - 6) ** 2), np.zeros(len(at))

    assert kappas.shared[valley_in(kappas.shared, kappas.curve(evidence), None)] == pytest.approx(1000)


def test_a_curve_that_falls_straight_from_its_peak_needs_no_second_fit():
    """Transitions past a cutoff cost the same in each decade of kappa."""
    kappas = Kappas.of(None, 100, 1)
    curve = kappas.curve(lambda at: (100 * np.log1p(at) - 300 * np.log(at + 1000), np.zeros(len(at))))
    assert valley_in(kappas.shared, curve, None) is None
