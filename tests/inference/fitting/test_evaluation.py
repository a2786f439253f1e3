"""The quick ways to a belief's rows, and to the integral over kappa, against the usual ones."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from slow_fitting import town

import trailwise as tw
from trailwise import beliefs as b
from trailwise.beliefs.parameters import with_values
from trailwise.errors import BeliefError
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.kappas import Kappas
from trailwise.inference.dirichlet.priors import Priors
from trailwise.inference.fitting import products
from trailwise.inference.fitting.binding import Binder
from trailwise.inference.fitting.evaluation import evaluator
from trailwise.inference.fitting.family import Family
from trailwise.inference.fitting.kappa_integral import KappaIntegral
from trailwise.inference.fitting.kernels import log_linear_sums
from trailwise.inference.fitting.space import Space

REACH, POWER, SIGNED, SCALE = (
    tw.between("80m", "3km"),
    tw.between(0, 3),
    tw.between(-2, 2),
    tw.between(0.1, 10),
)
LINKS = b.links(pl.DataFrame({"source": np.arange(60) % 12, "target": np.arange(60) * 7 % 15}))
LEAVES = [
    *(b.near(REACH), b.near(REACH, cutoff=0), b.near("300m"), b.near(400, cutoff=tw.between(0.001, 0.5))),
    *(b.target("views"), b.target("views") ** SIGNED, b.target("kind"), b.same("kind"), b.stay(), LINKS),
    *(b.similar(["lat", "lon", "noise"]), b.decay(power=POWER), b.decay(scale=REACH, within="1km")),
    b.gravity("views", power=1, scale=REACH, mass_power=POWER),
    b.kinds("kind", {0: {1: SCALE, 2: 1}, 1: {0: 1}}),
]
BELIEFS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.builds(lambda x, y: x * y, inner, inner),
        st.builds(lambda x, y: x + y, inner, inner),
        st.builds(lambda x, power: x**power, inner, st.sampled_from([POWER, 0.5, 2])),
        st.builds(lambda x, scale: scale * x, inner, st.sampled_from([SCALE, 3, 0])),
        st.builds(lambda x: x.normalized(), inner),
        st.builds(b.mix, inner, inner),
    ),
    max_leaves=4,
).filter(lambda belief: belief.parameters)
KEPT, DROPPED = (
    tw.simulate(b.uniform(), town(15), users=30, self_transitions=each) for each in (True, False)
)


def agree(belief, trails, seed):
    observed, space = Observed.of(trails.counts()), Space(belief.parameters)
    rows = evaluator(belief, Binder(trails), observed, {})
    for point in space.place(np.random.default_rng(seed).random((3, space.size))):
        dense = with_values(belief, space.values(point[None])[0]).normalized().to_dense(trails)
        sums = with_values(belief, space.values(point[None])[0]).bind(trails).log_row_sums(observed.states)
        phi, log_sums = rows(space.values(point[None])[0])
        np.testing.assert_allclose(phi, dense[observed.sources, observed.targets], rtol=1e-8, atol=1e-200)
        np.testing.assert_allclose(log_sums, sums, rtol=1e-9, atol=1e-9)


@given(BELIEFS, st.sampled_from([KEPT, DROPPED, DROPPED.with_ends()]), st.integers(0, 99))
def test_any_belief_with_parameters_has_the_rows_of_the_belief_with_numbers(belief, trails, seed):
    agree(belief, trails, seed)


@pytest.mark.parametrize("belief", [leaf * b.target("noise") ** POWER for leaf in LEAVES], ids=repr)
@pytest.mark.parametrize("most", [100, 1 << 25])
def test_the_rows_hold_with_many_lists_of_pairs_or_no_room_for_any(belief, most, monkeypatch):
    monkeypatch.setattr(products, "_FEW_PAIRS", 50)
    monkeypatch.setattr(products, "MOST_NUMBERS", most)
    agree(belief, DROPPED, 0)


def test_row_sums_hold_far_outside_the_range_of_floats():
    table = np.array([[0.0, -1, -5, 0, 3], [-9, -9.001, -8, 7, 7.5]])
    for slope in (1e-3, 1, 80, 5_000):
        found = log_linear_sums(table, np.array([slope]), np.array([-np.inf]), np.array([0, 3, 3, 5]))
        logs = table[0] + slope * table[1]
        np.testing.assert_allclose(found, [logsumexp(logs[:3]), -np.inf, logsumexp(logs[3:])], rtol=1e-12)


def test_zero_to_a_negative_power_names_the_state():
    with pytest.raises(BeliefError, match=r"Hypothesis 'x'.*of state '\d+' is 0 to a power below zero"):
        tw.compare(KEPT, {"x": b.near() * b.target("kind") ** SIGNED})


@pytest.mark.parametrize(
    "build", [lambda own: b.near(REACH) * own**POWER, lambda own: b.mix(own, b.near(REACH))]
)
def test_what_no_parameter_touches_is_evaluated_once(build, monkeypatch):
    calls, distances = Counter(), tw.geo.neighbours.Neighbours.squared_distances

    def own(source, target):
        calls["own"] += len(source)
        return target["views"]

    def counted(self, sources, targets):
        calls["distances"] += len(sources)
        return distances(self, sources, targets)

    monkeypatch.setattr(tw.geo.neighbours.Neighbours, "squared_distances", counted)
    tw.compare(KEPT, build(b.function(own)))
    # Once for the row sums, and once for the observed cells.
    assert 0 < calls["own"] <= 2 * 15**2
    assert 0 < calls["distances"] <= 2 * 15**2


@given(st.lists(st.tuples(st.floats(-3, 22), st.floats(-3, 14)), min_size=1, max_size=3))
def test_kappa_is_integrated_out_however_its_peak_moves(peaks):
    kappas = Kappas.of(None, 100, 1)
    strength = KappaIntegral(kappas)
    for centre, log_bend in peaks:

        def evidence(at, centre=centre, log_bend=log_bend):
            x = np.log(np.maximum(at, 1e-9)) - centre
            return -np.exp(log_bend) * (np.sqrt(1 + x**2) - 1), np.zeros(len(at))

        assert strength.log_evidence(evidence) == pytest.approx(kappas.curve(evidence).log_evidence, abs=0.1)


def test_a_product_with_a_sum_in_it_is_bound_only_once(monkeypatch):
    belief = LINKS * b.target("views") ** POWER * (b.uniform() + SCALE * b.same("kind"))
    agree(belief, DROPPED, 0)
    monkeypatch.delattr(Binder, "rows")
    evaluator(belief, Binder(DROPPED), Observed.of(DROPPED.counts()), {})({POWER: 1.0, SCALE: 2.0})


@pytest.mark.parametrize(
    "keywords", [{"when": "step < 4"}, {"probability": "step / 10"}, {"probability": tw.between(0, 1)}]
)
def test_groups_at_one_value_after_another_are_those_with_numbers(keywords):
    hypothesis = tw.mixed(tw.group(b.near(REACH), **keywords), tw.group(b.near(REACH) + b.stay()))
    family, kappas = Family.of(hypothesis, Priors(KEPT, Observed.of(KEPT.counts()), "rows"), 0), [1.0, 100.0]
    for values in family.space.values(np.random.default_rng(0).random((3, family.space.size))):
        curves = tw.compare(KEPT, {"x": with_values(hypothesis, values)}, kappas).curves
        found = family.at(values).evidence(np.array(kappas))[0]
        np.testing.assert_allclose(found, curves.filter(hypothesis="x")["log_evidence"], rtol=1e-10)
