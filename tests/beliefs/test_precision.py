"""Weights of extreme sizes, against exact fractions."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from belief_states import trails_over
from scipy import sparse

from trailwise import beliefs as b
from trailwise.beliefs.shapes import falling
from trailwise.errors import BeliefError

N = 5
PAIRS = np.divmod(np.arange(N * N), N)
PLACES = {"lat": [0, 0.001, 0.002, 0.003, 0.004], "lon": [0] * N, "kind": [0, 0, 0, 1, 1]}
VECTORS = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 1, 0], [0, 0, 1]])
RING = np.roll(np.eye(N), 1, axis=1) + np.roll(np.eye(N), 2, axis=1)
SHAPES = [
    b.uniform(),
    b.same("kind"),
    b.similar(VECTORS),
    b.similar(sparse.csr_array(VECTORS)) * b.same("kind"),
    b.similar(VECTORS - 0.4),
    b.similar(VECTORS) ** 2,
    b.shared("kind", "jaccard"),
    b.rank(),
    b.near(sigma=100),
    b.near(sigma=100, cutoff=0),
    b.near(sigma=100) * b.same("kind"),
    b.matrix(RING),
    b.matrix(sparse.csr_array(RING)),
    b.matrix(RING) + b.same("kind"),
]


@pytest.mark.parametrize("self_transitions", [True, False])
@pytest.mark.parametrize("shape", SHAPES, ids=repr)
@pytest.mark.parametrize(
    ("views", "power"),
    [
        ([1e20, 1, 2, 3, 1e-20], 1),
        ([1.7e308, 1.6e308, 1.5e308, 5e-324, 1e-323], 1),
        ([1e9, 1, 2, 1e-9, 1.1e9], 50),
        ([1e9, 1, 2, 1e-9, 1.1e9], -50),
    ],
)
def test_probabilities_are_right_at_any_size(views, power, shape, self_transitions):
    trails = trails_over(self_transitions, views=np.array(views), **PLACES)
    exact = [
        [Fraction(weight) * Fraction(each) ** power for weight, each in zip(row, views, strict=True)]
        for row in shape.to_dense(trails)
    ]
    expected = np.array([[float(weight / (sum(row) or 1)) for weight in row] for row in exact])
    belief = shape * b.target("views") ** power
    phi, filled = belief.bind(trails).probabilities(*PAIRS)
    np.testing.assert_allclose(phi, expected.ravel(), rtol=1e-11, atol=1e-300)
    assert filled[::N].tolist() == [any(row) for row in exact]
    np.testing.assert_allclose(belief.normalized().to_dense(trails), expected, rtol=1e-11, atol=1e-300)


@pytest.mark.parametrize(("power", "size"), [(50, "large"), (-50, "small")])
def test_weights_that_floats_cannot_hold_are_refused_or_scaled(power, size):
    weights = (b.target("views") ** power).bind(trails_over(views=[1e9, 2e9]))
    with pytest.raises(BeliefError, match=f"from state 's1' are too {size}"):
        weights.at([1], [0])
    with pytest.raises(BeliefError, match=f"from state 's1' are too {size}"):
        weights.row_sums([1])
    listed = weights.nonzero(4).toarray()
    assert listed.max() == 1
    assert listed[0, 1] / listed[0, 0] == pytest.approx(2.0**power, rel=1e-12, abs=0)


def test_a_step_out_of_range_does_not_spoil_a_result_within_it():
    views = b.target("views")
    b.check((views**50 + b.stay()) * views**-49, trails_over(views=[1e9, 2e9]), [[1e9, 2e9]] * 2)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("views * views", [4.9e9, 9]),
        ("views * views / 2", [2.45e9, 4.5]),
        ("views % 2", [0, 1]),
        ("views IN (3, 4)", [0, 1]),
        (pl.col("views").is_in([3]), [0, 1]),
        (pl.col("views") & 1, [0, 1]),
    ],
    ids=str,
)
def test_integer_columns_do_not_wrap_around(expression, expected):
    b.check(b.target(expression), trails_over(views=np.array([70_000, 3], np.int32)), [expected] * 2)


def test_whole_numbers_stay_whole():
    belief, trails = 3 * b.target("views") ** 2 + b.stay(), trails_over(views=[3, 7])
    assert belief.to_dense(trails).tolist() == [[28, 147], [27, 148]]
    assert belief.bind(trails).nonzero(4).data.tolist() == [28, 147, 27, 148]


def test_without_a_cutoff_a_remote_state_goes_to_its_nearest(monkeypatch):
    monkeypatch.setattr(falling, "TREE_PAIRS", 0)
    trails = trails_over(False, lat=[0, 1, 1.1], lon=[0, 0, 0])
    phi, filled = b.near(sigma="100m", cutoff=0).bind(trails).probabilities([0, 0], [1, 2])
    assert phi == pytest.approx([1, 0])
    assert filled.all()


def test_vectors_at_a_right_angle_leave_a_row_empty():
    vectors = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 20)))[0]
    b.check(b.similar(vectors), trails_over(False, x=range(20)), np.zeros((20, 20)))


def test_the_length_of_a_vector_does_not_matter():
    vectors = np.array([[3e200, 4e200], [4e-200, 3e-200], [0, 0]])
    b.check(b.similar(vectors), trails_over(x=range(3)), [[1, 0.96, 0], [0.96, 1, 0], [0, 0, 0]])
