import math
from collections import Counter, defaultdict
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import dirichlet_multinomial

import trailwise as tw
from trailwise.errors import InputError
from trailwise.inference.memory.back_off import BackOff
from trailwise.inference.memory.histories import Histories
from trailwise.inference.memory.order_zero import OrderZero

SEQUENCES = st.lists(st.lists(st.integers(0, 3), max_size=12), max_size=5).map(
    lambda each: [[0, 1, 2, 3], *each]
)


def slowly(sequences, order, choices, alpha):
    """Each transition predicted from those before it, and the best that hindsight can do."""
    seen, evidence = defaultdict(Counter), 0.0
    for sequence in sequences:
        padded = [None] * order + sequence
        for at in range(order + 1, len(padded)):
            row = seen[tuple(padded[at - order : at])]
            evidence += math.log((row[padded[at]] + alpha) / (row.total() + alpha * choices))
            row[padded[at]] += 1
    likelihood = sum(count * math.log(count / row.total()) for row in seen.values() for count in row.values())
    return evidence, likelihood, len(seen)


def without_stays(sequence):
    return [state for at, state in enumerate(sequence) if not at or state != sequence[at - 1]]


def planted(order, n, length, users, seed, stays=True):
    rng = np.random.default_rng(seed)
    rows = defaultdict(lambda: rng.dirichlet(np.ones(n)))
    sequences = [[int(rng.integers(n))] for _ in range(users)]
    for sequence in sequences:
        for _ in range(length):
            row = rows[tuple(sequence[-order:]) if order else ()] * (stays | (np.arange(n) != sequence[-1]))
            sequence.append(int(np.searchsorted(np.cumsum(row), rng.random() * row.sum())))
    return tw.Trails.from_sequences(sequences, self_transitions=stays)


@given(SEQUENCES, st.booleans(), st.sampled_from([1, 0.03]))
def test_each_order_matches_its_slow_twin(sequences, stays, alpha):
    trails = tw.Trails.from_sequences(sequences, self_transitions=stays)
    ranking = tw.order(trails, 4, alpha=alpha).ranking
    for row in ranking.filter(ranking["order"] >= (not stays)).iter_rows(named=True):
        kept = sequences if stays else list(map(without_stays, sequences))
        evidence, likelihood, contexts = slowly(kept, row["order"], 3 + stays, alpha)
        free = contexts * (2 + stays)
        expected = (
            evidence,
            contexts,
            2 * free - 2 * likelihood,
            math.log(trails.summary.transitions) * free - 2 * likelihood,
        )
        assert (row["log_evidence"], row["contexts"], row["aic"], row["bic"]) == pytest.approx(
            expected, abs=1e-8
        )


@settings(max_examples=20)
@given(SEQUENCES)
def test_the_moves_alone_have_the_histories_of_trails_without_stays(sequences):
    dropped = tw.order(tw.Trails.from_sequences(sequences, self_transitions=False), alpha=1)
    assert tw.order(tw.Trails.from_sequences(sequences).moves(), alpha=1).ranking.equals(dropped.ranking)


def test_a_gap_that_a_filter_leaves_starts_a_history_afresh():
    cut = tw.Trails.from_sequences([list("abcbda")] * 3).filter("step NOT IN (2, 3)")
    apart = tw.Trails.from_sequences([list("ab"), list("bda")] * 3, states=list("abcd"))
    assert tw.order(cut).ranking.equals(tw.order(apart).ranking)


def test_alpha_is_integrated_out():
    sequences = [[0, 1, 2, 0, 1, 2, 0, 2, 1]] * 4
    alphas = np.exp(np.log(0.1 / 3) * (np.arange(200) + 0.5) / 200)
    exact = logsumexp([slowly(sequences, 2, 3, alpha)[0] for alpha in alphas]) - np.log(200)
    found = tw.order(tw.Trails.from_sequences(sequences)).ranking.filter(order=2)
    assert found["log_evidence"][0] == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize("alpha", [0.3, 1, 20])
@pytest.mark.parametrize(
    ("arrivals", "departures"),
    [([5, 3, 1], [3, 4, 2]), ([20, 9, 8, 3, 0], [20, 10, 5, 3, 2]), ([1, 1, 0, 0, 2, 0], [0, 1, 1, 1, 1, 0])],
)
def test_order_zero_without_stays_matches_sampling(arrivals, departures, alpha):
    arrivals, departures = np.array(arrivals, float), np.array(departures, float)
    theta = np.random.default_rng(0).dirichlet(np.full(len(arrivals), alpha), 200_000).clip(1e-300, 1 - 1e-15)
    logs = np.log(theta) @ arrivals - np.log1p(-theta) @ departures
    assert OrderZero.of(arrivals, departures).log_evidence(alpha) == pytest.approx(
        logsumexp(logs) - np.log(len(logs)), abs=0.3
    )
    assert (
        -1e-6
        <= OrderZero.of(arrivals, departures).log_likelihood() - logs.max()
        < (0.5 if alpha < 1 else np.inf)
    )


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_the_true_order_wins(order, stays):
    for seed in range(2):
        found = tw.order(planted(order, 5, 30, 200, seed, stays), max_order=4)
        assert found.best == order
        assert f"order {order} is the lowest" in found.finding or f"favour order {order}," in found.finding
        assert found.ranking.filter(order=order)["log_bayes_factor"][0] > -2


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize("n", [3, 20, 2000])
def test_pure_noise_shows_no_memory_however_sparse(n, stays):
    noise = tw.simulate(tw.beliefs.uniform(), list(range(n)), users=500, self_transitions=stays)
    assert tw.order(noise).finding.startswith("No memory shows")


def test_memory_shows_among_many_states():
    rng, n = np.random.default_rng(0), 3000
    links = {"source": np.repeat(np.arange(n), 8), "target": (rng.random(8 * n) ** 4 * n).astype(int)}
    trails = tw.simulate(tw.beliefs.links(links), list(range(n)), users=2000)
    assert tw.order(trails).best == 1
    assert tw.order(trails, alpha=1).best == 0


def rows_of(sequences, order):
    rows = defaultdict(Counter)
    for padded in ([None] * order + sequence for sequence in sequences):
        for at in range(order + 1, len(padded)):
            rows[tuple(padded[at - order : at])][padded[at]] += 1
    return rows


def back_off(sequences, order):
    tallies = Histories.of(tw.Trails.from_sequences(sequences)).tallies()
    shorter, tally = islice(tallies, order - 1, order + 1)
    return BackOff.of(tally, shorter)


@given(SEQUENCES, st.integers(1, 3), st.sampled_from([0.02, 1.0, 10.0]))
def test_backing_off_matches_its_slow_twin(sequences, order, alpha):
    rows, expected = rows_of(sequences, order), 0.0
    for context, pooled in rows_of(sequences, order - 1).items():
        own, kappa = [row for longer, row in rows.items() if longer[1:] == context], alpha * len(pooled)
        phi = {target: count / pooled.total() for target, count in pooled.items()}
        if len(own) == 1:
            expected += sum(count * math.log(phi[target]) for target, count in pooled.items())
            continue
        for row in own:
            expected += sum(math.log(kappa * phi[j] + t) for j, count in row.items() for t in range(count))
            expected -= sum(math.log(kappa + t) for t in range(row.total()))
        effective = sum(row.total() * (kappa + 1) / (kappa + row.total()) for row in own)
        expected += (len(pooled) - 1) / 2 * math.log(pooled.total() / effective)
    assert back_off(sequences, order).log_likelihood(np.array([alpha]))[0] == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize("alpha", [1.0, 3.0, 10.0])
def test_backing_off_is_close_to_sampling_the_shared_distribution(alpha):
    sequences = [
        np.random.default_rng(seed).choice(4, 25, p=[0.4, 0.3, 0.2, 0.1]).tolist() for seed in range(4)
    ]
    counts = np.array([[row[target] for target in range(4)] for row in rows_of(sequences, 1).values()])
    phi, pooled = np.random.default_rng(0).dirichlet(np.ones(4), 100_000), counts.sum(axis=0)
    apart = sum(
        dirichlet_multinomial.logpmf(row, 4 * alpha * phi, row.sum()) - orderings(row) for row in counts
    )
    sampled = logsumexp(apart) - logsumexp(np.log(phi) @ pooled)
    found = back_off(sequences, 1).log_likelihood(np.array([alpha]))[0] - pooled @ np.log(
        pooled / pooled.sum()
    )
    assert found == pytest.approx(sampled, abs=0.5)
    assert abs(sampled) > 0.5 or alpha > 1


def orderings(counts):
    return math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts)


def test_keeping_a_direction_is_memory_however_many_states_there_are():
    rng, n = np.random.default_rng(0), 3000
    steps = np.cumprod(rng.choice([1, -1], (300, 40), p=[0.9, 0.1]), axis=1) * rng.choice([1, -1], (300, 1))
    walks = (rng.integers(0, 1000, (300, 1)) + np.cumsum(steps, axis=1)) % 1000
    found = tw.order(tw.Trails.from_sequences(walks.tolist(), states=list(range(n))))
    assert found.finding.startswith("One step of memory is not enough")
    assert found.best == 2


@pytest.mark.parametrize(("back", "where", "order"), [(0.05, 100, 2), (0.3, 3, 2), (0, 100, 1)])
def test_memory_shows_although_it_is_faint_or_in_few_states(back, where, order):
    rng, users = np.random.default_rng(0), 10_000
    walks = [rng.integers(0, 100, users)]
    for step in range(9):
        onwards = (walks[-1] + rng.choice([-2, -1, 1, 2], users)) % 100
        returns = (rng.random(users) < back) & (walks[-1] < where)
        walks.append(np.where(returns, walks[-2], onwards) if step else onwards)
    found = tw.order(tw.Trails.from_sequences(np.transpose(walks).tolist()))
    assert found.best == order
    assert not any("highest that was tried" in note for note in found.notes)


@pytest.mark.parametrize("stays", [True, False])
@pytest.mark.parametrize(("n", "users"), [(8, 10), (50, 2000), (2000, 100), (2000, 2000)])
def test_no_second_step_is_made_up(n, users, stays):
    rng = np.random.default_rng(n)
    links = {"source": np.repeat(np.arange(n), 8), "target": (rng.random(8 * n) ** 3 * n).astype(int)}
    belief = tw.beliefs.mix(tw.beliefs.links(links), tw.beliefs.target("views"), weights=[0.5, 0.5])
    states = {"state": list(range(n)), "views": rng.lognormal(0, 2, n)}
    ranking = tw.order(tw.simulate(belief, states, users=users, self_transitions=stays)).ranking
    evidences = ranking.sort("order")["log_evidence"]
    assert evidences[2:].max() < evidences[:2].max() + 2


def test_single_transitions_have_order_one_at_most():
    trails = tw.Trails.from_matrix([[1, 50], [40, 2]])
    found = tw.order(trails, 1, alpha=1)
    assert found.ranking["log_evidence"][0] == pytest.approx(tw.compare(trails).flat_log_evidence)
    assert found.finding.startswith("The current state matters")
    with pytest.raises(InputError, match="do not tell what came before"):
        tw.order(trails)


@pytest.mark.parametrize("options", [{"max_order": 0}, {"max_order": 21}, {"max_order": 2.0}, {"alpha": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(tw.TrailwiseError, match=f"{next(iter(options))} is"):
        tw.order(tw.Trails.from_sequences([[1, 2]]), **options)


@pytest.mark.parametrize(("sequence", "stays"), [([1, 1, 1], True), ([1, 2, 1, 2], False)])
def test_with_no_choice_to_make_the_lowest_order_wins(sequence, stays):
    found = tw.order(tw.Trails.from_sequences([sequence], self_transitions=stays))
    assert found.best == 0
    assert found.ranking["log_evidence"].to_list() == pytest.approx([0] * 4, abs=1e-9)


@pytest.mark.parametrize("stays", [True, False])
def test_ends_alone_are_no_memory(stays):
    rng = np.random.default_rng(0)
    noise = [rng.integers(0, 5, rng.geometric(0.3)).tolist() for _ in range(3000)]
    assert tw.order(tw.Trails.from_sequences(noise, self_transitions=stays).with_ends()).best == 0
    # With ends, the orders predict what they would if each trail's last state were an ordinary one.
    ended, spelled_out = (
        tw.order(each).ranking.drop("verdict")
        for each in (
            tw.Trails.from_sequences(noise, self_transitions=stays).with_ends(),
            tw.Trails.from_sequences([[*each, 9] for each in noise], self_transitions=stays),
        )
    )
    np.testing.assert_allclose(ended, spelled_out)
