import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_logs import significant

import trailwise as tw
from trailwise import beliefs as b
from trailwise.mining.bits import packed
from trailwise.mining.distances import KL, TOTAL_VARIATION
from trailwise.mining.habits import Habits, exposure_sums, users_for_share
from trailwise.mining.sorted_rows import SortedRows


def busy_and_quiet(seed, states, users, habit=0.3, effect=0.0):
    """Each user has a favourite target from each state, and `visits` is their number of transitions."""
    rng = np.random.default_rng(seed)
    visits = np.ceil(rng.lognormal(2.3, 1.1, users)).astype(int)
    user = np.repeat(np.arange(users), visits)
    source, target = rng.integers(states, size=(2, len(user)))
    favourite = rng.integers(states, size=(users, states))[user, source]
    target = np.where(rng.random(len(user)) < habit, favourite, target)
    is_drawn = (visits[user] >= np.quantile(visits[user], 0.6)) & (rng.random(len(user)) < effect)
    return pl.DataFrame(
        {"user": user, "source": source, "target": target * ~is_drawn, "visits": visits[user]}
    )


@pytest.mark.parametrize("distance", ["total_variation", "kl"])
@pytest.mark.parametrize(("states", "users"), [(40, 300), (300, 1000)])
def test_busy_users_do_not_differ_just_by_repeating_their_habits(states, users, distance):
    searches = [
        significant(busy_and_quiet(seed, states, users), seed, distance=distance) for seed in range(10)
    ]
    assert sum(map(bool, searches)) <= 1


@pytest.mark.parametrize("habit", [0, 0.3])
def test_busy_users_who_do_differ_are_found(habit):
    assert all(significant(busy_and_quiet(seed, 40, 300, habit, effect=0.3), seed) for seed in range(5))


def locals_and_tourists(seed, effect=0.0):
    """All have equally strong habits, but a local starts from three states alone."""
    rng = np.random.default_rng(seed)
    user, is_local = rng.integers(400, size=8000), rng.random(400) < 0.2
    source, target = rng.integers(40, size=(2, len(user)))
    source = np.where(is_local[user], (user + source % 3) % 40, source)
    target = np.where(rng.random(len(user)) < 0.3, rng.integers(40, size=(400, 40))[user, source], target)
    is_drawn = is_local[user] & (rng.random(len(user)) < effect)
    return pl.DataFrame(
        {"user": user, "source": source, "target": target * ~is_drawn, "local": is_local[user]}
    )


@pytest.mark.parametrize("distance", ["total_variation", "kl"])
def test_users_who_keep_to_a_few_states_differ_only_by_where_they_go(distance):
    assert (
        sum(bool(significant(locals_and_tourists(seed), seed, distance=distance)) for seed in range(10)) <= 1
    )
    assert all(significant(locals_and_tourists(seed, 0.3), seed, distance=distance) for seed in range(3))


def test_users_who_seldom_repeat_a_habit_do_not_match_a_belief_for_that():
    def matches(frame):
        return significant(frame, 0, against=b.uniform(), direction="match")

    assert sum(bool(matches(locals_and_tourists(seed))) for seed in range(10)) <= 1
    assert all(matches(locals_and_tourists(seed, 0.5)) == ["local = false"] for seed in range(3))


@given(st.integers(0, 10**6), st.sampled_from([1, 9]))
def test_exposure_is_its_formula(seed, most):
    rng = np.random.default_rng(seed)
    source, target, user = *rng.integers(4, size=(2, 60)), rng.integers(10, size=60)
    count, flags = rng.integers(1, most + 1, 60), rng.random(60) < 0.3
    frame = pl.DataFrame({"source": source, "target": target, "user": user, "count": count})
    data = SortedRows.of(tw.Trails.from_transitions(frame, user="user", count="count"))
    source, count, user = source[data.order], count[data.order], data.rows.units
    labels = rng.integers(2**64, size=(data.unit_count, 2), dtype=np.uint64)
    sums = exposure_sums(data.rows, packed(flags), labels, 0, len(data.sources))
    for lane in range(sums.shape[1]):
        inside, expected = count * (labels[user, flags.astype(int)] >> np.uint64(lane) & 1), np.zeros(3)
        for state in np.unique(source):
            g, n = (np.bincount(user, each * (source == state)) for each in (inside, count))
            share = g.sum() / n.sum()
            if variance := n.sum() * share * (1 - share):
                squares = np.array([(g - share * n) ** 2, g**2 - (share * n) ** 2]).sum(axis=1)
                expected += np.sqrt(variance) * np.append(squares / variance - 1, 1)
        assert sums[:, lane] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("kind", "power"), [(TOTAL_VARIATION, 0.5), (KL, 1)])
def test_scores_grow_as_distances_do_with_the_variance_of_the_counts(kind, power):
    plain = np.array([-1.0, 1.0])

    def scores(variance):
        return (plain + 7) * variance**power - 7

    assert Habits(5, 1).scaled(scores(1 + 2), kind, 1, 7) == pytest.approx(scores(1 + 5 * 2))
    assert Habits(5, 1).scaled(plain, kind, 1, 7) == pytest.approx(plain)


def test_a_few_busy_users_stand_for_many():
    assert users_for_share(np.array([[0, 30]] * 10 + [[1, 0]] * 100 + [[5, 5]])) == 82
    assert users_for_share(np.array([[0, 11]] * 10 + [[10, 0]] * 100)) is None
    assert users_for_share(np.array([[5, 5], [1, 0]])) is None
