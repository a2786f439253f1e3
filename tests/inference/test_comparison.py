import numpy as np
import polars as pl
import pytest
import slow_evidence
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import LimitError

KAPPAS = [0, 0.29, 1, 7.5, 1000]


def curve(result, name):
    return result.curves.filter(hypothesis=name)["log_evidence"].to_numpy()


@given(
    st.integers(0, 10**6), st.integers(2, 10), st.sampled_from(["rows", "scaled", "roulette"]), st.booleans()
)
def test_each_elicitation_agrees_with_its_formula(seed, n, elicitation, stays):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 25, (n, n)) * (rng.random((n, n)) < 0.5)
    counts[0, 1] += 1
    weights = rng.integers(0, 5, (n, n)) * (rng.random((n, 1)) < 0.8) * 1.0
    trails = tw.Trails.from_matrix(counts, self_transitions=stays)
    result = tw.compare(trails, {"it": b.matrix(weights)}, KAPPAS, elicitation)
    kept = np.ones((n, n)) if stays else 1 - np.eye(n)
    dense = {"it": weights, "uniform": np.ones((n, n))} | ({"stay": np.eye(n)} if stays else {})
    assert set(result.ranking["hypothesis"]) == set(dense)
    for name, matrix in dense.items():
        expected = [slow_evidence.evidence(counts * kept, matrix * kept, k, elicitation) for k in KAPPAS]
        np.testing.assert_allclose(curve(result, name), expected, rtol=1e-10)
    assert result.flat_log_evidence == pytest.approx(curve(result, "it")[0])


def test_roulette_takes_many_states_if_the_belief_is_sparse_and_refuses_a_dense_one():
    n = 100_000
    ring = sparse.csr_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    trails = tw.Trails.from_matrix(ring)
    result = tw.compare(trails, {"ring": b.matrix(ring)}, [3], "roulette")
    assert curve(result, "ring")[0] == pytest.approx(n * np.log((1 + 3 * n) / (4 * n)))
    assert curve(result, "uniform")[0] == pytest.approx(-n * np.log(n))
    with pytest.raises(LimitError, match="elicitation='scaled'"):
        tw.compare(trails, {"all": 2 * b.uniform()}, [3], "roulette")


@pytest.fixture(scope="module")
def town():
    rng, n = np.random.default_rng(11), 40
    states = pl.DataFrame(
        {
            "id": range(n),
            "lat": 50 + rng.random(n) / 50,
            "lon": 9 + rng.random(n) / 30,
            "views": rng.pareto(1.5, n) + 0.1,
            "kind": rng.choice(list("abcd"), n),
        }
    )
    links = pl.DataFrame({"source": np.repeat(range(n), 5), "target": rng.integers(0, n, 5 * n)})
    near, popular = b.near(sigma="500m"), b.target("views")
    return states, {
        "near": near,
        "popular": popular,
        "both": near * popular,
        "either": b.mix(near, popular, weights=[1, 1]),
        "same": b.same("kind"),
        "links": b.links(links),
    }


def walked(states, belief, seed=0):
    rng = np.random.default_rng(seed)
    weights = belief.to_dense(tw.Trails.from_sequences([[0, 1]], states=states, self_transitions=False))
    steps = [rng.integers(0, len(states), 300)]
    for _ in range(10):
        steps.append([rng.choice(len(states), p=weights[at] / weights[at].sum()) for at in steps[-1]])
    return tw.Trails.from_sequences(np.transpose(steps).tolist(), states=states, self_transitions=False)


@pytest.mark.parametrize("elicitation", ["rows", "scaled", "roulette"])
@pytest.mark.parametrize("truth", ["near", "popular", "both", "either", "same", "links"])
def test_the_belief_that_made_the_walkers_wins(town, truth, elicitation):
    states, beliefs = town
    result = tw.compare(walked(states, beliefs[truth]), beliefs, elicitation=elicitation)
    assert result.ranking["hypothesis"][0] == truth
    assert result.ranking["verdict"][0].startswith("decisively best")
    assert result.ranking["log_evidence"].is_sorted(descending=True)
    assert result.ranking["log_bayes_factor"][0] == 0
    assert result.ranking["error"].sum() == 0


def test_aimless_walkers_leave_every_hypothesis_unsupported(town):
    states, beliefs = town
    result = tw.compare(walked(states, b.uniform()), beliefs | {"twin": 2 * b.uniform()})
    assert result.ranking["hypothesis"][0] == "uniform"
    assert result.ranking["verdict"][1:].str.starts_with("explains nothing").all()
    assert result.finding.startswith("No hypothesis explains")


def test_a_belief_made_from_the_trails_is_only_a_reference(town):
    states, beliefs = town
    first, second = walked(states, beliefs["near"]).split()
    result = tw.compare(first, {"own": b.observed(), "learned": b.observed(second)})
    assert result.ranking["hypothesis"].to_list() == ["learned", "uniform"]
    assert result.references["hypothesis"].to_list() == ["own"]
    assert result.references["log_bayes_factor"][0] > 0
    assert set(result.curves["hypothesis"]) == {"own", "learned", "uniform"}


@pytest.mark.parametrize("elicitation", ["rows", "roulette"])
def test_explain_is_the_sum_left_unsummed(town, elicitation):
    states, beliefs = town
    trails = walked(states, beliefs["both"])
    result = tw.compare(trails, beliefs, [50], elicitation)
    explained = result.explain("near", "links")
    counts = trails.counts().toarray()
    near, links = (
        slow_evidence.alphas(beliefs[name].to_dense(trails), 50, elicitation) for name in ("near", "links")
    )
    for state, transitions, lead, _ in explained.states.iter_rows():
        row = int(state)
        assert transitions == counts[row].sum()
        expected = [slow_evidence.row_evidence(counts[row], alpha[row]) for alpha in (near, links)]
        assert lead == pytest.approx(expected[0] - expected[1])
    for source, target, count, expected, *_ in explained.cells.iter_rows():
        i, j = int(source), int(target)
        assert (count, expected) == (
            counts[i, j],
            pytest.approx(counts[i].sum() * near[i, j] / near[i].sum()),
        )
    total = curve(result, "near")[0] - curve(result, "links")[0]
    assert explained.log_bayes_factor == pytest.approx(total)
    assert explained.cells["log_bayes_factor"].sum() == pytest.approx(total)


def test_explain_and_misses_default_to_the_leaders_and_find_a_planted_habit(town):
    states, beliefs = town
    counts = walked(states, beliefs["near"]).counts().toarray()
    counts[3, 17] += 90
    result = tw.compare(tw.Trails.from_matrix(counts, states=states, self_transitions=False), beliefs)
    explained = result.explain()
    assert [explained.first, explained.second] == result.ranking["hypothesis"][:2].to_list()
    assert list(explained.kappas) == result.ranking["best_kappa"][:2].to_list()
    assert result.explain(kappa=5).kappas == (5, 5)
    assert result.misses().row(0)[:2] == ("3", "17")
    with pytest.raises(tw.TrailwiseError, match="Did you mean 'popular'"):
        result.explain("populer")


@pytest.mark.parametrize(
    "sequences", [[["a", "a"]], [["a", "b"]], [["a", "b"], ["c"]], [["a", "a", "a", "b"]]]
)
@pytest.mark.parametrize("elicitation", ["rows", "scaled", "roulette"])
def test_the_smallest_trails_give_finite_results(sequences, elicitation):
    hypotheses = [b.stay() + b.uniform(), 0 * b.stay()]
    result = tw.compare(tw.Trails.from_sequences(sequences), hypotheses, elicitation=elicitation)
    assert result.ranking["log_evidence"].is_finite().all()
    assert result.hypotheses["hypothesis"].to_list() == [
        "stay() + uniform()",
        "0 * stay()",
        "uniform",
        "stay",
    ]
    assert np.isfinite(result.explain().log_bayes_factor)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trails": "visits.csv"}, "Trails.from_events"),
        ({"hypotheses": {"it": np.eye(2)}}, r"beliefs.matrix\(array\)"),
        ({"hypotheses": {"it": b.stay}}, "Call it"),
        ({"hypotheses": {"it": "stay()"}}, "'it' is the text"),
        ({"hypotheses": {3: b.stay()}}, "is named 3"),
        ({"hypotheses": {"uniform": b.stay()}}, "name of a baseline"),
        ({"hypotheses": [b.function(lambda *_: 1), b.function(lambda *_: 2)]}, "gives each a name"),
        ({"hypotheses": {str(i): b.stay() for i in range(1001)}}, "at most 1,000"),
        ({"elicitation": "roulete"}, "Did you mean 'roulette'"),
        ({"engine": "gpu"}, "engine is 'gpu'"),
        ({"seed": -1}, "seed is -1"),
        ({"kappas": [1e40]}, "kappas holds 1e"),
    ],
)
def test_bad_arguments_say_what_to_do(arguments, message):
    with pytest.raises(tw.TrailwiseError, match=message):
        tw.compare(**{"trails": tw.Trails.from_sequences([["a", "b"]])} | arguments)
