import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import stats
from slow_fitting import town

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.simulation import stepwise, walks

POPULAR, ALIKE = b.target("views"), b.same("kind")
LINKS = b.links(pl.DataFrame({"source": np.arange(40) % 12, "target": np.arange(40) * 7 % 11}))
BELIEFS = [
    *(b.uniform(), POPULAR, POPULAR**9, ALIKE * POPULAR, b.near("900m") * POPULAR, LINKS),
    *(b.similar(["lat", "noise"]), b.mix(LINKS, POPULAR, ALIKE * b.target("kind"), weights=[3, 2, 1])),
    *((b.stay() + ALIKE) * POPULAR + 2 * b.uniform(), b.decay(power=1), (LINKS + b.uniform()) ** 0.5),
]


def assert_follow(trails, belief):
    counts = trails.counts().toarray()
    expected = belief.normalized().to_dense(trails) * counts.sum(axis=1, keepdims=True)
    assert not counts[expected == 0].any()
    tails = np.minimum(stats.poisson.cdf(counts, expected), stats.poisson.sf(counts - 1, expected))
    assert tails.min() > 1e-5


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize("belief", BELIEFS, ids=repr)
def test_transitions_follow_the_belief(belief, stays, monkeypatch):
    monkeypatch.setattr(walks, "_FEW_PAIRS", 10**6 * stays)
    trails = tw.simulate(belief, town(12), users=4000, self_transitions=stays)
    assert trails.summary.left_out == {}
    assert_follow(trails, belief)


@pytest.fixture(scope="module")
def real():
    walks = [[k % 12, (k + 1) % 12, (k + 5) % 12, k % 12, (k + 2) % 12] for k in range(60)]
    people = {"tourist": np.arange(60) % 3 == 0, "share": np.arange(60) % 2 * 0.8}
    return tw.Trails.from_sequences(walks, attributes=people, states=town(12), self_transitions=False)


@pytest.mark.parametrize(
    "when", ["step <= 2", "tourist", "source_views / 2 > 0.4", "previous IN ('1', '2', '3')", "source = '4'"]
)
def test_each_group_follows_its_own_belief(real, when):
    made = tw.simulate(tw.mixed(tw.group(POPULAR, when), tw.group(ALIKE)), real, users=6000)
    assert made.summary.transitions == 24_000
    assert_follow(made.filter(when), POPULAR)
    assert_follow(made.filter(f"NOT coalesce({when}, false)"), ALIKE)


def test_uncertain_groups_are_drawn_for_each_transition(real):
    made = tw.simulate(tw.mixed(tw.group(POPULAR, probability="share"), tw.group(ALIKE)), real, users=6000)
    assert_follow(made.filter("share = 0"), ALIKE)
    assert_follow(made.filter("share > 0"), b.mix(POPULAR, ALIKE, weights=[0.8, 0.2]))


def test_each_value_of_a_split_draws_rows_of_its_own():
    rivals = {"split": tw.split(POPULAR, "step <= 5"), "whole": POPULAR}
    for name, truth in rivals.items():
        best = tw.compare(tw.simulate(truth, town(30), users=3000, kappa=100).moves(), rivals).ranking
        assert best["hypothesis"][0] == name
        assert best["best_kappa"][0] == pytest.approx(100, rel=0.35)


@pytest.mark.parametrize(
    "belief", [POPULAR, b.leave("0.1 + 0.1 * kind") * b.near("900m") * POPULAR], ids=repr
)
def test_with_ends_the_belief_decides_where_trails_start_and_stop(real, belief):
    made = tw.simulate(belief, real.with_ends(), users=4000)
    counts = made.counts()
    assert made.states.equals(real.with_ends().states)
    assert counts[[-2]].sum() == counts[:, [-1]].sum() == 4000
    assert_follow(made, belief)


def test_ends_go_with_groups_and_kappa(real):
    leaving = tw.mixed(tw.group(b.leave(0.5), "tourist"), tw.group(b.leave(0.1)))
    made = tw.simulate(leaving, real.with_ends(), users=6000)
    assert_follow(made.filter("tourist"), b.leave(0.5))
    assert_follow(made.filter("NOT tourist"), b.leave(0.1))
    # At kappa = 0, (end) is on average one of the twelve targets that can follow a state.
    flat = [tw.simulate(b.leave(0.9), real.with_ends(), kappa=0, seed=seed).summary for seed in range(12)]
    assert {each.trails for each in flat} == {60}
    assert not any(each.left_out for each in flat)
    assert np.mean([60 / (each.transitions - 60) for each in flat]) == pytest.approx(1 / 12, rel=0.25)


def test_with_ends_a_trail_must_end_by_itself(real, monkeypatch):
    monkeypatch.setattr(stepwise, "MOST_STEPS", 50)
    with pytest.raises(tw.TrailwiseError, match="has not reached"):
        tw.simulate(b.leave(0), real.with_ends())
    with pytest.raises(tw.TrailwiseError, match="Leave out steps"):
        tw.simulate(POPULAR, real.with_ends(), steps=3)


@pytest.mark.parametrize("kappa", [30, 1000])
def test_compare_finds_the_kappa_again(kappa):
    trails = tw.simulate(POPULAR**2, town(60), users=6000, kappa=kappa)
    assert tw.compare(trails.moves(), POPULAR**2).ranking["best_kappa"][0] == pytest.approx(kappa, rel=0.25)


def test_trails_lend_their_states_starts_and_lengths():
    events = pl.DataFrame(
        {"user_id": list("uuuuuvv"), "walk": [1, 1, 2, 2, 2, 1, 1], "event": [1, 2, 3, 1, 2, 4, 1]}
    )
    real = tw.Trails.from_events(events, time=None, trail="walk", states=town(6), self_transitions=False)
    made = tw.simulate(POPULAR, real)
    assert made.states.equals(real.states)
    assert not made.self_transitions
    assert made.transitions["step"].to_list() == [1, 1, 2, 1]
    assert made.transitions.filter(step=1)["source"].to_list() == ["1", "3", "4"]
    more = tw.simulate(POPULAR, real, users=10, steps=4).summary
    assert (more.users, more.trails, more.transitions) == (10, 15, 60)
    table = tw.Trails.from_matrix([[0, 5], [2, 1]])
    assert tw.simulate(b.uniform(), table).counts().sum(axis=1).tolist() == [5, 3]


def test_a_trail_ends_at_a_dead_end():
    chain = b.links({"source": ["a", "b"], "target": ["b", "c"]})
    made = tw.simulate(chain, tw.Trails.from_sequences([list("aaaabc")]))
    assert made.transitions["target"].to_list() == ["b", "c"]


def test_the_seed_decides_and_threads_do_not(monkeypatch):
    states, made = town(3000), []
    for threads, seed in (("1", 0), ("3", 0), ("3", 1)):
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        made.append(tw.simulate(b.near(100) + POPULAR, states, seed=seed).transitions)
    assert made[0].equals(made[1])
    assert not made[0].equals(made[2])


def test_memory_follows_the_states_and_not_their_pairs():
    states, belief = town(100_000, side=1), b.mix(POPULAR, ALIKE, b.near(100), weights=[1, 1, 1])
    tw.simulate(belief, town())
    tracemalloc.start()
    trails = tw.simulate(belief, states, users=1, steps=5_000, self_transitions=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert trails.summary.transitions == 5_000
    assert peak < 1000 * len(states)


@pytest.mark.parametrize(
    ("belief", "options", "message"),
    [
        ("near()", {}, "must be a belief"),
        (tw.split(POPULAR, "country"), {}, "no column 'country'"),
        (tw.split(POPULAR, "target"), {}, "depends on the target"),
        (tw.split(POPULAR, "trail"), {}, "depend on 'trail'"),
        (tw.split(POPULAR, "step > avg(step)"), {}, "looks at other transitions"),
        (tw.split(POPULAR, "step"), {"users": 1, "steps": 10**6}, "With groups"),
        (tw.mixed(tw.group(POPULAR, "step < 3"), tw.group(ALIKE, "step > 3")), {}, "step 3.*is in no group"),
        (tw.mixed(tw.group(POPULAR, probability=0.5), tw.group(ALIKE), blend=True), {}, "Leave out blend"),
        (
            tw.mixed(tw.group(POPULAR, probability=tw.between(0, 1)), tw.group(ALIKE)),
            {},
            "still to be fitted",
        ),
        (b.mix(POPULAR, ALIKE), {}, "still to be fitted"),
        (0 * POPULAR, {}, "no weight to any move"),
        (POPULAR, {"users": 0}, "users is 0"),
        (POPULAR, {"steps": 1.5}, "steps is 1.5"),
        (POPULAR, {"kappa": -1}, "kappa is -1"),
        (POPULAR, {"users": 10**7, "steps": 10**7}, "Ask for fewer"),
    ],
)
def test_mistakes_are_refused(belief, options, message):
    with pytest.raises(tw.TrailwiseError, match=message):
        tw.simulate(belief, town(5), **options)
