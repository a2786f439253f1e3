"""Bad arguments and bad data, and the messages that they get."""

import math
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from belief_states import trails_over
from scipy import sparse

from trailwise import beliefs as b
from trailwise.errors import BeliefError, MissingExtraError, TrailwiseError
from trailwise.trails import Trails


def links(sources, targets, w=1.0, **keywords):
    return b.links(pl.DataFrame({"source": sources, "target": targets, "w": w}), weight="w", **keywords)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: b.target(3), "argument of target is 3, but must be a column"),
        (lambda: b.target(pl.Series([1, 2])), "argument of target is <2 Series>"),
        (lambda: b.same(" "), "argument of same"),
        (lambda: b.near(sigma="far"), "sigma is 'far'"),
        (lambda: b.near(sigma=1e-200), "sigma is 1e-200"),
        (lambda: b.near(cutoff=1), "cutoff is 1, but must be a weight from 0 to below 1"),
        (lambda: b.near(lat=-37.8), "lat is -37.8"),
        (lambda: b.matrix(np.ones((2, 3))), "<2 x 3 ndarray>, but must be a square"),
        (lambda: b.matrix([[1, 2], [3]]), "argument of matrix"),
        (lambda: b.matrix("weights.csv"), "argument of matrix"),
        (lambda: b.matrix(np.eye(2) * 1j), "argument of matrix"),
        (lambda: b.matrix(pd.DataFrame(np.eye(2))), "in the order of trails.states"),
        (lambda: b.similar(3), "first argument of similar"),
        (lambda: b.similar([]), "first argument of similar"),
        (lambda: b.similar("text", max_df=1.5), "max_df is 1.5"),
        (lambda: b.similar("text", sublinear_tf="yes"), "True or False"),
        (lambda: b.similar("text", stop_words="german"), "'english' or a list of words"),
        (lambda: b.links("a.csv", source=0), "source is 0"),
        (lambda: b.links("a.csv", unknown_states="ignore"), "'error', 'drop'"),
        (lambda: b.links(pl.DataFrame({"from": [1], "target": [2]})), "no column 'source'"),
        (lambda: b.function("f"), r"a function f\(source, target\)"),
        (lambda: b.function(lambda pair: 1), r"a function f\(source, target\)"),
        (lambda: b.observed("visits.csv"), "must be Trails"),
        (lambda: -1 * b.stay(), "is -1, but must be finite, and from 0 up"),
        (lambda: 10**400 * b.stay(), "must be finite"),
        (lambda: b.stay() ** math.nan, "exponent of a belief is nan"),
        (lambda: b.stay() + 0.1, r"write 0.1 \* uniform"),
        (lambda: b.stay() + b.uniform, "uniform needs parentheses"),
        (lambda: np.eye(2) * b.stay(), r"matrix\(array\)"),
        (lambda: b.mix(), "mix combines beliefs"),
        (lambda: b.mix(b.stay(), b.uniform(), weights=[1]), "Give one weight per belief"),
        (lambda: b.mix(b.stay(), b.uniform(), [1, 2]), "Argument 3 of mix is a list"),
        (lambda: b.mix(b.stay(), weights=0.5), "weights is 0.5"),
        (lambda: b.mix(b.stay(), b.uniform(), weights=[1, -1]), "weight of mix is -1"),
        (lambda: b.mix(b.stay(), b.uniform(), weights=[0, 0]), "all zero"),
        (lambda: b.stay().bind("visits.csv"), "binds to Trails"),
    ],
)
def test_bad_arguments_are_refused_at_once(build, message):
    with pytest.raises(TrailwiseError, match=message):
        build()


@pytest.mark.parametrize(("bad", "word"), [(-2.0, "-2"), (math.inf, "inf"), (math.nan, "missing")])
@pytest.mark.parametrize(
    "build",
    [
        lambda bad: b.target("x"),
        lambda bad: b.target("x") ** 2 * b.stay(),
        lambda bad: b.matrix([[1, bad], [1, 1]]),
        lambda bad: b.matrix(sparse.coo_array([[1, bad], [1, 1]])),
        lambda bad: links(["s0", "s0"], ["s1", "s1"], [5.0, bad]),
        lambda bad: b.function(lambda source, target: target["x"]),
    ],
)
def test_a_bad_weight_names_the_state(build, bad, word):
    # A table's reader may refuse an infinite number itself, and then names its row.
    with pytest.raises(TrailwiseError, match=f"'s1' is {word}|[Rr]ow 2"):
        build(bad).bind(trails_over(x=[1.0, bad])).row_sums([0])


@pytest.mark.parametrize(
    ("belief", "column", "message"),
    [
        (b.target("x"), [1, None], r"target\('x'\): the weight of state 's1' is missing"),
        (b.target("x"), ["1", "many"], "state 's1' has 'many' in 'x'"),
        (b.target("x"), [[1], [2]], "must hold numbers"),
        (b.target("xx"), [1, 2], "no column 'xx'"),
        (b.target("x") ** -1, [1, 0], "of state 's1' is 0 to a power below zero"),
        (b.stay() ** -1, [1, 1], "from state 's0' to 's1' is 0 to a power below zero"),
        (b.same("x"), ["a", None], "state 's1' has no value"),
        (b.same("x"), [1.0, math.nan], "state 's1' has no value"),
        (b.near(lat="x", lon="-37.8"), [0, 144.9], "state 's1' has the latitude 144.9.*swapped"),
        (b.near(lat="x", lon="x"), [0, None], "state 's1' has no latitude"),
        (b.similar("x"), ["some words", None], "state 's1' has no value"),
        (b.similar("x"), ["a", "b"], "no word is left"),
        (b.similar("x"), [1, 2], "several columns"),
        (b.similar("x"), [[1, 2], [1]], "state 's1' has a vector of 1 numbers"),
        (b.similar("x"), [[1, 2], [1, None]], "vector of state 's1' has a missing"),
        (b.similar(["x"]), [1, math.inf], "vector of state 's1' has a missing or infinite"),
        (b.similar("x", max_df=0.5), [[1], [2]], "options are for a column of text"),
        (b.similar(np.eye(3)), [1, 2], "the trails have 2 states"),
        (b.matrix(np.eye(3)), [1, 2], "the trails have 2 states"),
        (b.matrix(np.ma.masked_equal([[1, 2], [1, 1]], 2)), [1, 2], "'s0' to 's1' is missing"),
        (links(["s0", "s0"], ["s1", "s1"], 1e308), [1, 2], "'s0' to 's1' is inf"),
        (links(["s0", "s1"], ["s1", "s9"]), [1, 2], "1 of 2 links have an unknown state: 's9'.*'drop'"),
        (links([0], [1], unknown_states="drop"), [1, 2], "no link joins two states.*'0', '1'.*'s0', 's1'"),
        (b.observed(Trails.from_sequences([["a", "b"]])), [1, 2], "none in common"),
        (b.function(lambda source, target: 1.0), [1, 2], "one number per pair"),
        (b.function(lambda source, target: target["id"]), [1, 2], "one number per pair"),
        (b.function(lambda source, target: target["x"] > 0), [1, None], "'s0' to 's1' is missing"),
    ],
)
def test_data_that_does_not_fit_is_named(belief, column, message):
    with pytest.raises(TrailwiseError, match=message):
        belief.bind(trails_over(x=column)).row_sums([0])


def test_a_column_without_a_table_of_states_asks_for_one():
    with pytest.raises(TrailwiseError, match="with states="):
        b.target("views").bind(Trails.from_sequences([["a", "b"]]))


def test_links_to_unknown_states_can_be_dropped():
    belief = links(["s0", "s0", "x"], ["s1", "x", "s1"], [2.0, 3.0, 4.0], unknown_states="drop")
    b.check(belief, trails_over(x=[1, 2]), [[0, 2], [0, 0]])


@pytest.mark.parametrize(
    "belief",
    [
        b.function(lambda source, target: 1 / abs(source["x"].to_numpy() - target["x"].to_numpy())),
        b.matrix([[math.inf, 0.5], [0.5, math.nan]]),
        b.matrix(sparse.csr_array([[math.inf, 0.5], [0.5, -1]])),
        b.matrix([[0, 2], [2, 0]]) ** -1,
    ],
)
def test_a_dropped_diagonal_may_hold_anything(belief):
    b.check(belief, trails_over(False, x=[1, 3]), [[0, 0.5], [0.5, 0]])
    with pytest.raises(TrailwiseError, match="from state 's0' to 's0'"):
        belief.to_dense(trails_over(True, x=[1, 3]))


@pytest.mark.parametrize(("sources", "targets"), [([0], [2]), ([-1], [0]), (["s0"], ["s1"]), ([0, 1], [0])])
def test_pairs_must_be_places_of_states(sources, targets):
    with pytest.raises(TrailwiseError, match="Give"):
        b.stay().bind(trails_over(x=[1, 2])).at(sources, targets)


def test_text_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.feature_extraction.text", None)
    with pytest.raises(MissingExtraError, match=r"\[text\]"):
        b.similar("x").bind(trails_over(x=["needs the", "extra"]))


@pytest.mark.parametrize(
    "use", [lambda x: x / x, lambda x: 1 / x, lambda x: 1 - x, lambda x: -x, lambda x: x & x, lambda x: x | x]
)
def test_other_operators_say_what_to_write(use):
    with pytest.raises(BeliefError, match=r"Beliefs have no .*[Ww]rite"):
        use(b.stay())


def test_a_belief_of_ones_own_must_keep_its_arguments_in_fields():
    """Else two of them with other arguments would count as equal, and share one's weights."""
    with pytest.raises(BeliefError, match="Own has its own __init__"):

        class Own(b.Belief):
            def __init__(self, column):
                self.column = column


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (lambda states: np.ones((2, 2)), "must return one of beliefs.shapes"),
        (lambda states: b.stay() + b.uniform(), "write a plain function"),
        (lambda states: b.shapes.Blocks([0, 1, 1]), "for all 2 states"),
        (lambda states: b.shapes.RankOne(states, [1, 2, 3]), "one per state"),
        (lambda states: b.shapes.Dense(states, lambda i, j: 1), "one number per pair"),
        (lambda states: b.shapes.LowRank(-np.ones((2, 2))), "from 0 up"),
    ],
)
def test_a_wrong_shape_is_named(shape, message):
    own = type("Own", (b.Belief,), {"shape": staticmethod(shape)})
    with pytest.raises(BeliefError, match=message):
        own().to_dense(trails_over(x=[1, 2]))
