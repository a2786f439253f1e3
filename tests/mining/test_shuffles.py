from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import trailwise as tw
from trailwise.mining.bits import packed
from trailwise.mining.distances import DISTANCES
from trailwise.mining.findings import Question
from trailwise.mining.shuffles import block_sizes, labels_without_one, lane_figures, shuffle_labels
from trailwise.mining.sorted_rows import SortedRows
from trailwise.mining.tails import shuffles_tail, skewed_tail


def lanes_of(labels):
    """True where a block is inside, by user, side and lane."""
    return (labels[..., None] >> np.arange(64, dtype=np.uint64)) & 1 == 1


def shuffled(sizes, seed):
    labels = np.empty(sizes.shape, np.uint64)
    shuffle_labels(sizes, np.count_nonzero(sizes[:, 0] == 0), seed, labels)
    return lanes_of(labels)


@given(
    st.integers(0, 10**6),
    st.sampled_from([3, 200, 3000]),
    st.sampled_from([1, 2, 999]),
    st.sampled_from([0, 1]),
)
def test_each_lane_has_the_figures_of_its_own_subgroup(seed, size, most, kind):
    rng = np.random.default_rng(seed)
    source, target, user = *rng.integers(3, size=(2, size)), rng.integers(10, size=size)
    frame = pl.DataFrame({"source": source, "target": target, "user": user})
    frame = frame.with_columns(count=rng.integers(1, most + 1, size))
    data = SortedRows.of(tw.Trails.from_transitions(frame, user="user", count="count"))
    scorer, flags = (Question(None, "contradict", DISTANCES[kind], 0).scorer(data), rng.random(size) < 0.3)
    sizes = np.zeros((data.unit_count, 2), np.int64)
    np.add.at(sizes, (data.rows.units, flags.astype(int)), frame["count"].to_numpy()[data.order])
    assert (block_sizes(data.rows, packed(flags), data.unit_count) == sizes).all()

    labels = rng.integers(2**64, size=sizes.shape, dtype=np.uint64)
    figures = lane_figures(data.rows, scorer.null, packed(flags)[None], labels[None], 0, len(data.sources))
    covers = np.stack([packed(lane) for lane in lanes_of(labels)[data.rows.units, flags.astype(int)].T])
    expected = scorer.figures(covers, np.arange(64, dtype=np.int32).reshape(8, 8).T.reshape(64, 1).copy())
    assert figures[0] == pytest.approx(expected)


@pytest.mark.parametrize("users", [4, 45, 300, 5000])
def test_single_blocks_trade_labels_and_pairs_swap(users):
    sizes = np.array([[3, 0], [0, 2], [1, 0], [4, 5]])[np.arange(users) % 4]
    lanes, is_pair = np.concatenate([shuffled(sizes, seed) for seed in range(30)], axis=2), sizes.all(axis=1)
    assert (lanes[is_pair, 0] != lanes[is_pair, 1]).all()
    singles = lanes[~is_pair, (sizes[~is_pair, 1] > 0).astype(int)]
    inside = np.count_nonzero(sizes[~is_pair, 1])
    assert (singles.sum(axis=0) == inside).all()
    assert singles.mean(axis=1) == pytest.approx(inside / len(singles), abs=0.05)
    assert lanes[is_pair, 1].mean(axis=1) == pytest.approx(0.5, abs=0.05)


def test_every_order_is_as_likely():
    sizes = np.array([[0, 1], [0, 1], [1, 0], [1, 0], [1, 0]])
    orders = Counter(tuple(lane) for seed in range(100) for lane in shuffled(sizes, seed)[:, 0].T)
    assert len(orders) == 10
    assert stats.chisquare(list(orders.values())).pvalue > 0.001


def test_lanes_are_as_good_as_independent_shuffles():
    values = np.random.default_rng(0).lognormal(size=3000)
    sizes = np.eye(2, dtype=np.int64)[(np.arange(3000) < 900).astype(int)]
    totals = np.array([(values - values.mean()) @ shuffled(sizes, seed)[:, 0] for seed in range(200)])
    assert totals.mean(axis=1).var() == pytest.approx(totals.var() / 64, rel=0.3)


def test_one_large_user_of_the_rarer_side_changes_sides():
    sizes = np.array([*([0, 1 + at] for at in range(100)), *[[1, 0]] * 200, [900, 900]])
    lanes = lanes_of(labels_without_one(sizes))
    assert not lanes[:, 0].any()
    assert sorted(np.flatnonzero(~lanes[:, 1, lane]).item() for lane in range(64)) == list(range(36, 100))
    assert (lanes_of(labels_without_one(sizes[:, ::-1]))[:, 0] == ~lanes[:, 1]).all()


def test_the_skewed_tail_is_pearsons():
    for z, skew in [(4, 0.5), (2, 3), (-1, 0.2), (5, 0), (-3, 2)]:
        assert skewed_tail(z, skew) == pytest.approx(stats.pearson3(skew).sf(z))


@pytest.mark.parametrize("law", [stats.norm(), stats.gamma(40), stats.gamma(4), stats.lognorm(0.25)])
def test_the_fitted_tail_is_cautious_but_not_blind(law):
    def passes(tail):
        draws = law.rvs((200, 1024), random_state=1)
        return np.mean([shuffles_tail(law.isf(tail), each)[0] <= 5e-5 for each in draws])

    assert passes(5e-4) <= 0.03
    assert passes(1e-8) >= 0.9
