import json

import numpy as np
import polars as pl
import pytest
import slow_evidence
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy.special import gammaln, logsumexp
from slow_groups import by_enumeration, by_polynomials

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.uncertain import exact, laws, model, sampled
from trailwise.inference.uncertain.particles import fill_uniform

KINDS = ["equal", "alike", "any", "sharp", "two values", "some certain"]


def one_row(seed, groups, n, size, kind):
    """Transitions from state 0: their targets and probabilities, and beliefs that made them half the time."""
    rng = np.random.default_rng(seed)
    spread = {"alike": 8, "sharp": 0.05}.get(kind, 1)
    gamma = rng.dirichlet(np.full(groups, spread), size) + 1e-15
    if kind == "equal":
        gamma[:] = 1
    elif kind == "two values":
        gamma = gamma[rng.integers(0, min(2, size), size)]
    elif kind == "some certain":
        gamma = gamma * (rng.random(gamma.shape) < 0.6) + np.eye(groups)[rng.integers(0, groups, size)]
    gamma /= gamma.sum(axis=1, keepdims=True)
    phi = rng.dirichlet(np.ones(n), groups)
    targets = np.array([rng.choice(n, p=probabilities @ phi) for probabilities in gamma])
    return targets, gamma, phi if seed % 2 else rng.dirichlet(np.ones(n), groups)


def compared(targets, gamma, phi, kappas, seed=0, sources=0, counts=1):
    columns = {f"p{g}": gamma[:, g] for g in range(len(phi))}
    frame = pl.DataFrame({"target": targets, **columns}).with_columns(source=sources, times=counts)
    trails = tw.Trails.from_transitions(frame, count="times", states=range(phi.shape[1]))
    rows = [np.tile(row, (len(row), 1)) for row in phi]
    groups = (tw.group(b.matrix(row), probability=name) for row, name in zip(rows, columns, strict=True))
    return tw.compare(trails, {"it": tw.mixed(*groups)}, kappas, seed=seed)


def curve(result):
    return result.curves.filter(hypothesis="it")["log_evidence", "error"].to_numpy().T


def posterior(result, kappa):
    return result.membership(kappa=kappa).select("^p_.*$").to_numpy()


@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.integers(1, 8),
    st.sampled_from(KINDS),
    st.sampled_from([0, 3, 1e4, 1e30]),
)
def test_two_groups_match_the_sum_over_every_assignment(seed, n, size, kind, kappa):
    targets, gamma, phi = one_row(seed, 2, n, size, kind)
    result = compared(targets, gamma, phi, [kappa])
    evidence, probabilities = by_enumeration(targets, gamma, 1 + kappa * phi)
    assert curve(result).ravel().tolist() == pytest.approx([evidence, 0], abs=1e-9)
    np.testing.assert_allclose(posterior(result, kappa), probabilities, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "size"), [(1, 300), (2, 2600), (30, 900)])
def test_two_groups_stay_exact_in_long_rows(n, size, kind):
    targets, gamma, phi = one_row(n + len(kind), 2, n, size, kind)
    kappas = [0, 50, 1e6]
    result = compared(targets, gamma, phi, kappas)
    expected = [by_polynomials(targets, gamma, 1 + kappa * phi) for kappa in kappas]
    np.testing.assert_allclose(curve(result)[0], expected, rtol=1e-10, atol=1e-7)
    # A transition's posterior is the share of the evidence that is left when it has to be in that group.
    gamma[0, 1] = 0
    if gamma[0, 0]:
        share = np.exp(by_polynomials(targets, gamma, 1 + 0 * phi) - expected[0])
        assert posterior(result, 0)[0, 0] == pytest.approx(share, abs=1e-7)


def test_a_million_alike_transitions_match_the_closed_form():
    size, gamma = 10**6, np.array([[0.3, 0.7]])
    k = np.arange(size + 1)
    binomial = (
        gammaln(size + 1)
        - gammaln(k + 1)
        - gammaln(size - k + 1)
        + k * np.log(0.3)
        + (size - k) * np.log(0.7)
    )
    # Under the flat prior on two states, k transitions to one of them have the probability 1 / (k + 1).
    expected = logsumexp(binomial - np.log(k + 1) - np.log(size - k + 1))
    result = compared([1], gamma, np.ones((2, 2)), [0], counts=size)
    assert curve(result).ravel().tolist() == pytest.approx([expected, 0], abs=1e-5)


def misses(results, expected):
    """In reported errors, results by kappas."""
    return np.array([(values - expected) / errors for values, errors in map(curve, results)])


@pytest.fixture
def _few_particles(monkeypatch):
    """As few as a row gets among millions of transitions."""
    monkeypatch.setattr(sampled, "_FEWEST_STEPS", 1)


@pytest.fixture(params=["listed", "unlisted"])
def _either_way(request, monkeypatch):
    """Unlisted, short cells go through the urn and long ones draw theta, as they do among more groups."""
    if request.param == "unlisted":
        monkeypatch.setattr(laws, "MOST_IN_A_CELL", 0)


@pytest.mark.usefixtures("_few_particles", "_either_way")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("groups", "n", "size"), [(3, 2, 130), (3, 12, 70), (4, 3, 16)])
def test_estimates_miss_by_what_their_error_says(groups, n, size, kind):
    targets, gamma, phi = one_row(size, groups, n, size, kind)
    kappas = [0, 40]
    expected = [by_polynomials(targets, gamma, 1 + kappa * phi) for kappa in kappas]
    scores = misses((compared(targets, gamma, phi, kappas, seed) for seed in range(30)), expected)
    assert np.abs(scores.mean(axis=0)).max() < 0.75
    assert 0.6 < scores.std(axis=0).min() <= scores.std(axis=0).max() < 1.7


@pytest.mark.usefixtures("_few_particles", "_either_way")
@pytest.mark.parametrize("kind", ["equal", "any", "two values"])
@pytest.mark.parametrize(("rows", "n", "times"), [(400, 400, 1), (1, 150, 1), (4, 4, 300)])
def test_estimates_of_many_rows_cells_or_counts_agree_with_the_exact_sum(rows, n, times, kind, monkeypatch):
    targets, gamma, phi = one_row(rows, 2, n, 3000 // times, kind)
    arguments = {"sources": pl.int_range(len(targets)) % rows, "counts": times}
    kappas = [0, 300]
    expected = curve(compared(targets, gamma, phi, kappas, **arguments))[0]
    monkeypatch.setattr(exact, "LARGEST_ROW", 0)
    results = [compared(targets, gamma, phi, kappas, seed, **arguments) for seed in range(8)]
    assert all(0 < curve(result)[1].min() <= curve(result)[1].max() < 1 for result in results)
    scores = misses(results, expected)
    assert np.abs(scores.mean(axis=0)).max() < 1.3
    assert np.abs(scores).max() < 4.5


@pytest.mark.parametrize("kind", ["equal", "any", "some certain"])
@pytest.mark.parametrize(("groups", "size"), [(3, 110), (4, 34)])
def test_the_errors_of_a_thousand_alike_rows_do_not_lean_one_way(groups, size, kind):
    (targets, gamma, phi), rows, kappas = one_row(size, groups, 2, size, kind), 1000, [0, 300]
    phi = np.pad(phi, ((0, 0), (0, rows - 2)))
    expected = [rows * by_polynomials(targets, gamma, 1 + kappa * phi) for kappa in kappas]
    sources = pl.int_range(rows * size) // size
    result = compared(np.tile(targets, rows), np.tile(gamma, (rows, 1)), phi, kappas, sources=sources)
    assert curve(result)[1].max() < 1
    assert np.abs(misses([result], expected)).max() < 3.5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [6, 40, 250, 400])
def test_nothing_underflows_where_the_prior_insists_on_the_rarest_outcome(size, kind):
    gamma = one_row(size, 3, 3, size, kind)[1]
    phi, targets = np.eye(3), np.full(size, gamma.sum(axis=0).argmin())
    values, errors = curve(compared(targets, gamma, phi, [1e30]))
    limit = np.log((gamma * (phi[:, targets].T + 1e-30)).sum(axis=1)).sum()
    if (gamma[:, targets[0]] > 1e-25).all():
        assert values[0] == pytest.approx(limit, abs=4 * errors[0] + 1e-6)
    else:
        # What cannot be in the favoured group makes a habit of its own in another.
        assert limit - 4 * errors[0] - 1e-6 <= values[0] <= limit + gammaln(size + 1)


def test_a_trillion_transitions_are_estimated_and_near_their_limit():
    gamma, phi = np.array([[0.2, 0.8], [0.9, 0.1]]), np.array([[0.1, 0.9], [0.6, 0.4]])
    result = compared([0, 1], gamma, phi, [0, 1e30], counts=10**12 // 2)
    values, errors = curve(result)
    assert 0 < errors[0] < 1
    # At such a kappa the chains are the beliefs themselves.
    assert values[1] == pytest.approx(10**12 / 2 * np.log((gamma * phi.T).sum(axis=1)).sum(), rel=1e-11)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from(KINDS), st.sampled_from([0, 20]))
def test_sampled_posteriors_are_close(seed, kind, kappa):
    targets, gamma, phi = one_row(seed, 3, 3, 5, kind)
    expected = by_enumeration(targets, gamma, 1 + kappa * phi)[1]
    np.testing.assert_allclose(posterior(compared(targets, gamma, phi, [kappa]), kappa), expected, atol=0.02)


@pytest.mark.parametrize("kind", ["any", "two values"])
def test_sampled_posteriors_of_large_and_small_cells_are_close(kind, monkeypatch):
    targets, gamma, phi = one_row(3, 2, 8, 500, kind)
    expected = posterior(compared(targets, gamma, phi, [10]), 10)
    monkeypatch.setattr(exact, "LARGEST_ROW", 0)
    np.testing.assert_allclose(posterior(compared(targets, gamma, phi, [10]), 10), expected, atol=0.02)


def test_the_method_is_chosen_per_row_and_the_error_reaches_every_table(monkeypatch):
    targets, gamma, phi = one_row(1, 3, 4, 24, "any")
    sources = np.arange(24) // 6
    # Only the last row has all three groups in question.
    gamma[sources < 3, sources[sources < 3]] = 0
    gamma /= gamma.sum(axis=1, keepdims=True)
    results = []
    for threads in "1", "4":
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        results.append(compared(targets, gamma, phi, [5], sources=pl.Series(sources)))
    assert results[0].curves.equals(results[1].curves)
    states = results[0].explain("it", "uniform").states.sort("state")
    counts = np.histogram2d(sources, targets, (range(5), range(5)))[0]
    for row, (_, _, lead, error) in enumerate(states.iter_rows()):
        expected = by_enumeration(targets[sources == row], gamma[sources == row], 1 + 5 * phi)[0]
        expected -= slow_evidence.row_evidence(counts[row], [1 + 5 / 4] * 4)
        assert (error > 0) == (row == 3)
        assert lead == pytest.approx(expected, abs=4 * error + 1e-9)
    assert results[0].ranking.filter(hypothesis="it")["error"].item() == pytest.approx(states["error"][3])


def test_violet_matches_the_reference(shared):
    reference = json.loads((shared / "reference/violet.json").read_text())
    trails = tw.Trails.from_transitions(shared / "reference/violet-transitions.csv.gz")
    links, red, blue = (
        b.links(shared / "reference/violet-links.csv", weight=w) for w in (None, "red", "blue")
    )
    violet = "mixed(group(red, probability='shade'), group(blue))"
    hypotheses = {"links": links, violet: tw.mixed(tw.group(red, probability="shade"), tw.group(blue))}
    result = tw.compare(trails, hypotheses, reference["kappas"])
    for name in hypotheses:
        np.testing.assert_allclose(
            result.curves.filter(hypothesis=name)["log_evidence"], reference[name], rtol=1e-8
        )
    assert result.winner == violet


def test_three_groups_match_the_reference(shared):
    reference = json.loads((shared / "reference/three-groups.json").read_text())
    columns = dict(zip("abc", np.transpose(reference["group_probabilities"]), strict=True))
    frame = pl.DataFrame({"source": reference["source"], "target": reference["target"], **columns})
    groups = [tw.group(b.matrix(x), probability=p) for x, p in zip(reference["beliefs"], "abc", strict=True)]
    values, errors = curve(
        tw.compare(tw.Trails.from_transitions(frame), {"it": tw.mixed(*groups)}, reference["kappas"])
    )
    assert (np.abs(values - reference["log_evidence"]) <= 3 * errors + 1e-8).all()
    assert errors.max() < 0.05


@pytest.mark.parametrize("size", [2, 8, 64])
def test_each_axis_of_a_lattice_has_a_point_in_each_stratum(size):
    @njit
    def axes(stream, points):
        generator = np.uint64(1)
        for axis in points:
            generator = fill_uniform(stream, size, generator, axis)

    axes(np.ones(1, np.uint64), points := np.empty((5, 3 * size)))
    strata = np.sort((points * size).astype(int).reshape(15, size))
    assert (strata == np.arange(size)).all()
    assert len(np.unique(points)) == points.size


@pytest.mark.parametrize(
    "kappas", [[0, 1, 10, 1e4], [30, 1e9, 1e10]], ids=["rising", "a peak after a trough"]
)
def test_only_points_far_below_the_peak_may_err_more(kappas, monkeypatch):
    rng = np.random.default_rng(0)
    phi, gamma = rng.dirichlet(np.full(12, 0.3), 3), rng.dirichlet(np.ones(3), 300)
    sources = rng.integers(0, 12, 300)
    targets = np.array([rng.choice(12, p=each @ phi) for each in gamma])
    allowed, evidence = [], sampled.SampledRows.evidence

    def watched(self, alpha, strength, error):
        allowed.append((strength.min() - 12, error))
        return evidence(self, alpha, strength, error)

    monkeypatch.setattr(sampled.SampledRows, "evidence", watched)
    monkeypatch.setattr(model, "_FAR", 0.5)
    if kappas[0]:
        # The largest kappa is made to look best, and the next one far worse.
        certain = model.Certain.evidence
        dip = np.array([0, -1000.0, -500])
        monkeypatch.setattr(model.Certain, "evidence", lambda self, at: (certain(self, at)[0] + dip, 0 * dip))
    curve = compared(targets, gamma, phi, kappas, sources=pl.Series(sources)).curves.filter(hypothesis="it")
    last = {round(kappa): error for kappa, error in allowed}
    assert last[curve["kappa"][curve["log_evidence"].arg_max()]] == sampled.ERROR
    assert max(error for _, error in allowed) > 2 * sampled.ERROR
