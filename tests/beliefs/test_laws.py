"""Every belief, and random expressions of them, against dense matrices that are written out pair by pair."""

import operator
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from every_belief import IDS, LEAVES, STATES, TRAILS, N
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from trailwise import beliefs as b
from trailwise.beliefs.shapes import falling, low_rank, rings, streaming, sums, tile_sums, tiled


@cache
def off_diagonal(kept):
    return np.ones((N, N)) if kept else 1 - np.eye(N)


class Twin(NamedTuple):
    """A belief, and its dense matrix with self-transitions kept (True) and dropped (False)."""

    belief: b.Belief
    dense: dict

    @classmethod
    def leaf(cls, name):
        return cls(LEAVES[name][0], {kept: LEAVES[name][1] * off_diagonal(kept) for kept in TRAILS})

    def check(self):
        for kept, trails in TRAILS.items():
            b.check(self.belief, trails, self.dense[kept], tolerance=1e-8)


def both(on_beliefs, on_matrices, *twins):
    dense = {kept: on_matrices(*(twin.dense[kept] for twin in twins)) * off_diagonal(kept) for kept in TRAILS}
    return Twin(on_beliefs(*(twin.belief for twin in twins)), dense)


def rows_to_one(matrix):
    return np.array([row / row.sum() if row.any() else row for row in matrix])


def binary(apply, x, y):
    return both(apply, apply, x, y)


def unary(apply, x):
    return both(apply, apply, x)


def normalized(x):
    return both(b.Belief.normalized, rows_to_one, x)


def mixed(x, y, w):
    return both(
        lambda x, y: b.mix(x, y, weights=[w, 0.4]),
        lambda x, y: w * rows_to_one(x) + 0.4 * rows_to_one(y),
        x,
        y,
    )


def combinations(inner):
    return st.one_of(
        st.builds(binary, st.just(operator.mul), inner, inner),
        st.builds(binary, st.sampled_from([operator.mul, operator.add]), inner, inner),
        st.builds(lambda x, c: unary(lambda y: c * y, x), inner, st.sampled_from([3, 0.25, 0])),
        st.builds(lambda x, p: unary(lambda y: y**p, x), inner, st.sampled_from([2, 0.5, 1.5, 1, 0])),
        st.builds(normalized, inner),
        st.builds(mixed, inner, inner, st.sampled_from([0.6, 2, 0])),
    )


EXPRESSIONS = st.recursive(st.sampled_from(list(LEAVES)).map(Twin.leaf), combinations, max_leaves=7)
SHAPES = [
    "uniform",
    "target",
    "links",
    "same",
    "same, number",
    "near",
    "similar",
    "similar, lists",
    "function",
    "after",
    "overlap",
    "kinds",
    "radiation",
]


def test_every_public_belief_is_among_the_leaves():
    public = {each for name in b.__all__ if isinstance(each := getattr(b, name), type)}
    leaves = {each for each in public if issubclass(each, b.Belief)} - {b.Belief, b.leave}
    assert leaves <= {type(belief) for belief, _ in LEAVES.values()}


@pytest.mark.parametrize("name", LEAVES)
def test_a_belief_agrees_with_its_matrix(name):
    assert LEAVES[name][1].any()
    Twin.leaf(name).check()


@pytest.mark.parametrize("first", SHAPES)
def test_products_of_two_shapes_agree_with_their_matrices(first):
    x, popular = Twin.leaf(first), Twin.leaf("target")
    for y in map(Twin.leaf, SHAPES):
        binary(operator.mul, x, y).check()
        binary(operator.mul, binary(operator.mul, normalized(x), popular), y).check()
        unary(lambda z: z**2, binary(operator.add, x, y)).check()


@settings(max_examples=250)
@given(EXPRESSIONS)
def test_random_expressions_agree_with_their_matrices(twin):
    twin.check()


@given(EXPRESSIONS)
def test_they_agree_in_tiny_blocks_and_without_multiplying_out(twin):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "BLOCK", 40)
        patch.setattr(sums, "MOST_TERMS", 1)
        twin.check()


# On so few states, the routes for many would never be worth it. These costs say otherwise.
ROUTES = {
    "small tiles": [(tile_sums, "BLOCK_COST", 0), (tile_sums, "CELLS", 12), (tiled.Tiled, "tile_width", 4)],
    "trees": [(tile_sums, "BLOCK_COST", 0), (rings, "TREE_COST", 0), (falling, "TREE_PAIRS", 0)],
    "features": [(sums, "ENTRY_COST", 0), (low_rank, "ENTRIES", 1)],
    "pairs": [(tile_sums, "PAIR_COST", 0), (rings, "TREE_COST", 1000)],
}
ROUTED = [
    "after",
    "decay",
    "decay, exponential",
    "matrix",
    "near, dense",
    "opportunities",
    "overlap",
    "radiation",
    "rank",
    "shared, any",
    "shared, few",
    "shared, jaccard",
    "similar",
    "similar, signed",
    "similar, wide",
]


@pytest.mark.parametrize("name", ROUTED)
@pytest.mark.parametrize("route", ROUTES)
def test_each_route_to_the_row_sums_agrees_with_the_matrix(route, name, monkeypatch):
    for setting in ROUTES[route]:
        monkeypatch.setattr(*setting)
    x = Twin.leaf(name)
    popular = binary(operator.mul, x, Twin.leaf("target"))
    for twin in (x, popular, unary(lambda z: z**2, popular), unary(lambda z: z**0.5, x)):
        twin.check()
        binary(operator.mul, twin, Twin.leaf("same, number")).check()
    binary(operator.mul, binary(operator.mul, x, Twin.leaf("target, one state")), Twin.leaf("same")).check()
    for other in ("similar, wide", "shared, jaccard"):
        binary(operator.mul, popular, Twin.leaf(other)).check()


ENDED = {kept: trails.with_ends() for kept, trails in TRAILS.items()}
BY_TARGET = ("target", "centre", "attraction", "degree", "classes")


def with_ends(matrix, entries, kept):
    """(end) is an average target, and `entries` is the row of (start)."""
    whole = np.zeros((N + 2, N + 2))
    whole[:N, :N], whole[N, :N] = matrix, entries
    whole[:N, N + 1] = matrix.sum(axis=1) / (N if kept else N - 1)
    return whole


@pytest.mark.parametrize("name", [name for name in LEAVES if name != "observed"])
def test_a_belief_takes_the_end_for_an_average_target_and_enters_by_the_target_alone(name):
    twin = Twin.leaf(name)
    entries = LEAVES[name][1][0] if name.startswith(BY_TARGET) else np.ones(N)
    entries = STATES["views"].to_numpy() ** 0.8 if name == "gravity" else entries
    for kept, trails in ENDED.items():
        b.check(twin.belief, trails, with_ends(twin.dense[kept], entries, kept), tolerance=1e-8)


@given(EXPRESSIONS, st.sampled_from(list(LEAVES)).map(Twin.leaf), st.booleans())
def test_leave_sets_the_share_of_the_end_and_nothing_else(x, y, kept):
    assume(not any(each == b.observed() for twin in (x, y) for each in twin.belief.walk()))
    share, onward = STATES["rating"].to_numpy() / 5, x.dense[kept] * y.dense[kept]
    belief = (x.belief * b.leave("rating / 5") * y.belief).normalized()
    b.check(belief, ENDED[kept], tolerance=1e-8)
    found = belief.to_dense(ENDED[kept])
    np.testing.assert_allclose(found[:N, :N], rows_to_one(onward) * (1 - share[:, None]), rtol=1e-8)
    np.testing.assert_allclose(found[:N, N + 1], share * onward.any(axis=1), rtol=1e-8)
    assert not found[:, N].any()
    assert not found[N + 1].any()


def test_the_checker_names_a_wrong_weight():
    wrong = np.ones((N, N))
    wrong[2, 5] = 1.001
    with pytest.raises(ValueError, match=f"weight from state '{IDS[2]}' to '{IDS[5]}' is 1, but .* 1.00"):
        b.check(b.uniform(), TRAILS[True], wrong)


def test_the_checker_finds_a_shape_that_leaves_pairs_out():
    class Forgetful(b.shapes.Dense):
        def pairs(self, rows):
            return rows, rows

    class Flawed(b.Belief):
        def shape(self, states):
            return Forgetful(states, lambda sources, targets: np.ones(len(sources)))

    with pytest.raises(ValueError, match=r"flawed\(\): the sum of the weights from state"):
        b.check(Flawed(), TRAILS[True])
