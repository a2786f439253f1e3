"""Beliefs as trees: how they print, compare and change, and how large they may grow."""

import dataclasses
import math
import operator
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from belief_states import trails_over
from hypothesis import given
from hypothesis import strategies as st

from trailwise import beliefs as b
from trailwise.beliefs.algebra import DEEPEST
from trailwise.errors import LimitError
from trailwise.tables import TableFile

NAMES = {**b.VOCABULARY, "read": TableFile}


@pytest.mark.parametrize(
    "formula",
    [
        "(near(sigma='500m') + stay()) * target('views')",
        "near(sigma=80, lat='y', lon='x', cutoff=0)",
        "stay() + uniform() * same('kind') + observed()",
        "3 * stay() * target('views') ** 0.5",
        "stay() * (3 * uniform())",
        "(2 * stay()) ** 2",
        "(stay() ** 2) ** -3",
        "(stay() ** 2).normalized()",
        "stay().normalized() ** 2",
        "mix(stay() + uniform(), same('kind'), weights=[0.7, 0.3])",
        "links('a.csv', source='from', weight='w', unknown_states='drop')",
        "links(read('a.tsv', columns=['source', 'target']))",
        "similar(['x', 'y'])",
        "similar('text', max_df=1, stop_words=['a', 'the'])",
        "target(\"kind = 'park'\")",
    ],
)
def test_a_belief_prints_as_the_formula_that_makes_it(formula):
    assert repr(eval(formula, NAMES)) == formula


@given(
    st.recursive(
        st.sampled_from([b.stay(), b.target("views"), b.near()]),
        lambda inner: st.one_of(
            st.builds(operator.add, inner, inner),
            st.builds(operator.mul, inner, inner | st.just(2.5)),
            st.builds(operator.pow, inner, st.sampled_from([-1, 0.5])),
            st.builds(b.Belief.normalized, inner),
        ),
    )
)
def test_a_printed_formula_makes_an_equal_belief(belief):
    again = eval(repr(belief), NAMES)
    assert again == belief == pickle.loads(pickle.dumps(belief))
    assert hash(again) == hash(belief)
    assert again != belief**2


def test_what_cannot_be_typed_is_described():
    assert repr(np.float64(2) * b.matrix(np.eye(11))) == "2.0 * matrix(<11 x 11 ndarray>)"
    assert repr(b.links(pl.DataFrame({"source": [1], "target": [2]}))) == "links(<1 x 2 DataFrame>)"
    assert repr(b.links(Path("a.csv"))) == "links('a.csv')"


def test_a_belief_is_frozen_and_its_numbers_can_be_replaced():
    belief = b.mix(b.near(sigma="1km") ** 2, b.stay(), weights=[3, 1])
    with pytest.raises(dataclasses.FrozenInstanceError):
        belief.weights = (1, 1)
    (near,) = (each for each in belief.walk() if isinstance(each, b.near))
    assert dataclasses.replace(near, sigma=20) == b.near(sigma=20)
    assert repr(dataclasses.replace(belief, weights=(1, 2))).endswith("weights=[1, 2])")
    with pytest.raises(ValueError, match="sigma"):
        dataclasses.replace(near, sigma=-1)


def test_a_sum_of_hundreds_works():
    trails, views = trails_over(False, views=[1, 2, 3, 4], kind=[0, 0, 1, 1]), np.arange(1, 5)
    belief = sum(b.same("kind") * b.target(f"views + {k}") for k in range(600)) * b.target("views")
    b.check(belief, trails, np.kron(np.eye(2), np.ones((2, 2))) * sum(views + k for k in range(600)) * views)


def test_a_product_of_many_sums_is_not_multiplied_out():
    belief = math.prod([b.same("kind") + b.uniform()] * 100)
    b.check(
        belief, trails_over(kind=[0, 0, 1]), 1 + (2.0**100 - 1) * np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    )


@pytest.mark.parametrize(
    "grow",
    [
        lambda x: x.normalized(),
        lambda x: 2 * x,
        lambda x: (x + b.stay()) * b.same("kind"),
        lambda x: (x * b.stay()).normalized(),
        lambda x: (x + b.same("kind")) ** 1.01,
        lambda x: b.mix(x, b.stay(), weights=[1, 1]),
    ],
)
def test_the_deepest_belief_works_and_a_deeper_one_is_refused(grow):
    beliefs = [b.target("views")]
    with pytest.raises(LimitError, match=f"more than {DEEPEST} deep"):
        beliefs.extend(grow(beliefs[-1]) for _ in range(1000))
    assert eval(repr(beliefs[-1]), NAMES) == beliefs[-1]
    b.check(beliefs[-1], trails_over(views=[1, 2, 3], kind=[0, 0, 1]))


@pytest.mark.parametrize(("grow", "message"), [(lambda x: x + x, "2,000 parts"), (lambda x: x**9, "power")])
def test_a_belief_that_keeps_doubling_is_refused(grow, message):
    beliefs = [b.stay()]
    with pytest.raises(LimitError, match=message):
        beliefs.extend(grow(beliefs[-1]) for _ in range(40))
