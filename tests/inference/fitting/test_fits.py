import numpy as np
import polars as pl
import pytest
from scipy.special import logsumexp
from slow_fitting import families, middles, on_grid, town

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import BeliefError, InputError, LimitError
from trailwise.inference.fitting.family import Family

POPULAR, ALIKE = b.target("views"), b.same("kind")
TRUTH = b.near(400) * POPULAR


def reach(**options):
    return tw.between("50m", "5km", **options)


def line(result, name="x"):
    return result.ranking.row(by_predicate=pl.col("hypothesis") == name, named=True)


@pytest.fixture(scope="module")
def trails():
    return tw.simulate(TRUTH, town(25), users=150, kappa=300, self_transitions=False)


@pytest.mark.parametrize(
    "name", ["sigma", "sigma at an edge", "sigma and exponent", "three weights", "a bent ridge"]
)
def test_the_integral_is_that_of_a_fine_grid(trails, name):
    hypothesis, matrix_at, *density = families(trails)[name]
    size = matrix_at.__code__.co_argcount
    exact = on_grid(trails, matrix_at, size, 150 if size == 1 else 36, *density)
    found = line(tw.compare(trails, {"x": hypothesis}))
    assert found["log_evidence"] == pytest.approx(exact, abs=0.25)
    assert 0 < found["error"] < 0.15


@pytest.mark.parametrize(
    "terms", [{"kappas": [0, 10, 100]}, {"elicitation": "scaled"}, {"elicitation": "roulette", "kappas": [3]}]
)
def test_the_integral_holds_for_given_kappas_and_each_elicitation(trails, terms):
    grid = {str(power): b.near(400) * POPULAR**power for power in middles(0.5, 1.5, 60)}
    exact = tw.compare(trails, grid, **terms).ranking.filter(pl.col("hypothesis") != "uniform")[
        "log_evidence"
    ]
    result = tw.compare(trails, {"x": b.near(400) * POPULAR ** tw.between(0.5, 1.5, log=False)}, **terms)
    assert line(result)["log_evidence"] == pytest.approx(logsumexp(exact) - np.log(60), abs=0.4)


def test_the_integral_holds_for_a_groups_probability():
    few = tw.simulate(b.mix(TRUTH, ALIKE, weights=[0.7, 0.3]), town(12), users=25)

    def grouped(share):
        return tw.mixed(tw.group(TRUTH, probability=share), tw.group(ALIKE))

    grid = tw.compare(
        few.moves(), {str(each): grouped(each) for each in middles(0, 1, 40)}, kappas=[1e4]
    ).ranking
    result = tw.compare(few.moves(), {"x": grouped(tw.between(0, 1))}, kappas=[1e4])
    exact = logsumexp(grid.filter(pl.col("hypothesis") != "uniform")["log_evidence"]) - np.log(40)
    assert line(result)["log_evidence"] == pytest.approx(exact, abs=0.1)
    assert result.parameters["parameter"].to_list() == ["probability"]
    assert result.parameters["estimate"][0] == pytest.approx(float(grid["hypothesis"][0]), abs=0.03)
    assert len(result.membership()) == few.moves().summary.transitions


def test_intervals_cover_the_truth_and_are_not_wider_than_they_need_be():
    rng, sigmas, weights = np.random.default_rng(0), [], []
    for seed in range(40):
        sigma, shares = rng.uniform(300, 700), rng.dirichlet([4, 3, 3])
        for truth, belief, free, found in (
            ([sigma], b.near(sigma), b.near(reach()), sigmas),
            (shares, b.mix(TRUTH, POPULAR, ALIKE, weights=shares), b.mix(TRUTH, POPULAR, ALIKE), weights),
        ):
            made = tw.simulate(belief, town(25), users=100, kappa=500, self_transitions=False, seed=seed)
            found += list(
                np.column_stack([truth, tw.compare(made, free).parameters["estimate", "low", "high"]])
            )
    for truth, estimate, low, high in (np.array(sigmas).T, np.array(weights).T):
        assert np.mean((low <= truth) & (truth <= high)) >= 0.87
        assert np.mean(high - low) < 6 * np.std(estimate - truth)


def test_a_useless_parameter_lowers_the_evidence(trails):
    result = tw.compare(
        trails,
        {"true": TRUTH, "x": TRUTH * b.target("noise") ** tw.between(-1, 1), "mix": b.mix(TRUTH, ALIKE)},
    )
    assert result.ranking["hypothesis"][0] == "true"
    assert max(line(result, name)["log_bayes_factor"] for name in ("x", "mix")) < -1
    at_estimates = line(tw.compare(trails, {"x": result.fitted("x")}))["log_evidence"]
    cost = result.profiles.table.filter(hypothesis="x")["cost"][0]
    assert at_estimates - line(result)["log_evidence"] == pytest.approx(cost)


def test_five_parameters_settle_in_a_sharp_corner():
    exact = tw.simulate(TRUTH, town(), users=500, self_transitions=False)
    free = b.mix(b.near(reach()) * POPULAR ** tw.between(0, 2), POPULAR, ALIKE, b.uniform())
    first, second = (tw.compare(exact, {"x": free}, seed=seed) for seed in (0, 1))
    assert line(first)["log_evidence"] == pytest.approx(line(second)["log_evidence"], abs=0.6)
    np.testing.assert_allclose(first.parameters["estimate"], [400, 1, 1, 0, 0, 0], rtol=0.06, atol=0.002)


def test_a_sample_of_the_rows_changes_only_the_speed_and_threads_change_nothing(monkeypatch):
    many = tw.simulate(TRUTH, town(1500, side=0.1), users=2500, kappa=5000, self_transitions=False)
    free, results = {"x": b.near(reach(), cutoff=1e-4) * POPULAR ** tw.between(0, 2)}, []
    for threads in ("1", "3"):
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        results.append(tw.compare(many, free))
    for name, table in results[0].tables().items():
        assert table.equals(results[1].tables()[name])
    monkeypatch.setattr(Family, "sample", lambda family: None)
    assert line(tw.compare(many, free))["log_evidence"] == pytest.approx(
        line(results[0])["log_evidence"], abs=0.4
    )


@pytest.mark.parametrize(
    ("ends", "edge", "column"), [(("1km", "9km"), "1 km", "low"), (("20m", "200m"), "200 m", "high")]
)
def test_a_peak_at_an_edge_is_reported(trails, ends, edge, column):
    result = tw.compare(trails, {"x": b.near(tw.between(*ends), cutoff=0) * POPULAR})
    assert "sigma at the edge of its range" in line(result)["verdict"]
    assert f"sigma peaks at the edge of its range, {edge}." in " ".join(result.notes)
    assert result.parameters[column][0] == pytest.approx(1000 if column == "low" else 200)


@pytest.mark.parametrize(
    ("hypothesis", "pair"),
    [
        (
            b.near(400) * POPULAR ** tw.between(0, 2, name="a") * POPULAR ** tw.between(0, 2, name="b"),
            "a and b",
        ),
        (b.near(tw.between(200, 900), cutoff=0) ** tw.between(0.2, 5, name="b") * POPULAR, "sigma and b"),
        (tw.between(1, 1e3, name="a") * b.near(250) + tw.between(0.1, 100, name="b") * TRUTH**0.5, "a and b"),
        (b.mix(ALIKE, TRUTH, 2 * TRUTH), "weight of true and weight of 2 * "),
    ],
)
def test_parameters_that_the_data_cannot_tell_apart_are_reported(trails, hypothesis, pair):
    result = tw.compare(trails, {"true": TRUTH, "x": hypothesis})
    assert "cannot tell its parameters apart" in line(result)["verdict"]
    assert sum(f"cannot tell {pair}" in note for note in result.notes) == 1


def test_a_sound_fit_has_no_remark_and_an_idle_parameter_has(trails):
    result = tw.compare(
        trails, {"x": b.near(reach()) * POPULAR ** tw.between(0, 2), "idle": tw.between(1, 9) * TRUTH}
    )
    assert result.profiles.table.filter(hypothesis="x")["remark"].to_list() == ["", ""]
    assert [note for note in result.notes if note.startswith("In ")] == [
        "In 'idle', the data say next to nothing about factor of near(sigma=400) * target('views')."
    ]


def test_a_profile_is_a_density_around_the_interval(trails):
    found = tw.compare(trails, b.near(reach(), cutoff=0) * POPULAR ** tw.between(0, 2)).profiles
    for name, estimate, low, high in found.table["parameter", "estimate", "low", "high"].iter_rows():
        values, density = found.curves.filter(parameter=name)["value", "density"].to_numpy().T
        assert density[(low <= values) & (values <= high)].sum() / density.sum() == pytest.approx(
            0.94, abs=0.04
        )
        assert np.interp(estimate, values, density) > 0.8


def test_groups_share_a_parameter_or_have_their_own(trails):
    def phases(first, later):
        return tw.mixed(
            tw.group(b.near(first), when="step <= 5", name="early"), tw.group(b.near(later), name="late")
        )

    shared = reach()
    hypotheses = {
        "one": phases(shared, shared),
        "two": phases(reach(), reach()),
        "split": tw.split(b.near(shared), "step <= 5"),
    }
    result = tw.compare(trails, hypotheses)
    assert result.parameters.filter(hypothesis="two")["parameter"].to_list() == [
        "sigma in group early",
        "sigma in group late",
    ]
    assert result.parameters.filter(hypothesis="one")["parameter"].to_list() == ["sigma"]
    assert line(result, "one")["log_evidence"] == pytest.approx(
        line(result, "split")["log_evidence"], abs=0.1
    )
    assert len(result.shuffled("two", shuffles=3)) == 1


def test_subsets_moves_and_details_each_get_their_fit():
    lingering = tw.simulate(b.mix(b.stay(), TRUTH, weights=[0.5, 0.5]), town(25), users=200)
    free = {"x": b.mix(b.stay(), b.near(reach()) * POPULAR)}
    result = tw.compare(lingering, free)
    assert result.parameters["estimate"].to_list() == pytest.approx([400, 0.5, 0.5], rel=0.12)
    assert result.moves.parameters.filter(parameter="sigma")["estimate"][0] == pytest.approx(400, rel=0.1)
    fixed = tw.compare(lingering, {"x": result.fitted("x")})
    np.testing.assert_allclose(result.misses()["surprise"], fixed.misses()["surprise"], rtol=1e-6)
    assert result.explain("x", "uniform").log_bayes_factor == pytest.approx(
        fixed.explain("x", "uniform").log_bayes_factor
    )
    halves = tw.compare(lingering, free, by="step <= 5")
    assert (
        halves.parameters.filter(subset=True)
        .drop("subset")
        .equals(tw.compare(lingering.filter("step <= 5"), free).parameters)
    )


def test_without_parameters_the_table_is_there_and_empty(trails):
    for result in (tw.compare(trails, TRUTH), tw.compare(trails, TRUTH, by="step <= 5")):
        assert result.parameters.columns[-5:] == ["hypothesis", "parameter", "estimate", "low", "high"]
        assert result.parameters.is_empty()
        assert list(result.tables()) == ["ranking", "curves"]
    with pytest.raises(InputError, match="No hypothesis has a parameter"):
        _ = tw.compare(trails, TRUTH).profiles


def test_what_cannot_be_fitted_is_refused(trails):
    def chance():
        return tw.group(TRUTH, probability=tw.between(0, 0.6))

    with pytest.raises(LimitError, match="'x': It has 9 numbers to fit"):
        tw.compare(trails, {"x": b.mix(*[TRUTH] * 10)})
    with pytest.raises(BeliefError, match=r"at the top of its range.*do not add up to 1"):
        tw.compare(trails, tw.mixed(chance(), chance(), tw.group(ALIKE)))
    with pytest.raises(BeliefError, match="last group must take the rest"):
        tw.compare(trails, tw.mixed(chance(), chance()))
