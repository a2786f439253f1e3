"""The beliefs about tags, classes, times and kinds, where the shared laws do not reach."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from belief_states import trails_over
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

import trailwise as tw
from trailwise import beliefs as b
from trailwise.beliefs import vectors
from trailwise.beliefs.shapes import sums
from trailwise.errors import TrailwiseError
from trailwise.study.formulas import Formulas
from trailwise.study.paths import Folder

COMMON = [[2, 1, 0], [1, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    "tags",
    [
        ["rock|pop, soft", "rock", None],
        [" rock ; pop;rock", "rock;", ""],
        ["rock, pop", "rock", " "],
        ["['rock', 'pop']", '["rock"]', "[]"],
        ["['rock, hard', 'pop, hard']", '["rock, hard"]', ""],
        ["['rock' 'pop']", "['rock']", "[]"],
        ["[7 8]", "[7]", "[]"],
        ["('rock', \"it's pop\")", "('rock',)", "()"],
        ["{'rock', 'pop'}", "{'rock'}", "set()"],
        ['{"pop, soft",hard rock}', '{"hard rock"}', "{}"],
        ['c("rock", "pop")', "rock", "character(0)"],
        ["(a)|(b)", "(a)", None],
        [[7, 8], [7, 7], [None]],
    ],
)
def test_lists_are_read_as_people_write_them(tags):
    b.check(b.shared("tags"), trails_over(tags=tags), COMMON)


@pytest.mark.parametrize("measure", ["count", "cosine", "jaccard", "any"])
def test_lists_that_are_all_empty_share_nothing(measure):
    b.check(b.shared("tags", measure), trails_over(tags=[""] * 50), np.zeros((50, 50)))


def test_members_come_from_a_table_with_one_to_a_row(tmp_path):
    (tmp_path / "tags.csv").write_text('item,tag\ns0,007\ns0,"7, really"\ns1,007\ns1,007\ns9,007\ns2,\n')
    b.check(b.shared("tag", table=tmp_path / "tags.csv", on="item"), trails_over(x=[1, 2, 3]), COMMON)


@pytest.mark.parametrize(
    ("values", "weights"),
    [
        ([6, 5, 4, 3, 2, 1], [3, 3, 2, 2, 1, 1]),
        ([1, 5, 5, 5, 5, 5], [1, 2, 2, 2, 2, 2]),
        ([30, 30, 30, 40, 99, 500], [1, 1, 1, 2, 3, 3]),
    ],
)
def test_classes_are_of_equal_size_but_keep_equal_values_together(values, weights):
    assert b.classes("x").to_dense(trails_over(x=values))[0].tolist() == weights


@pytest.mark.parametrize(
    "times",
    [
        {
            "start": [date(2024, 1, day) for day in (1, 2, 4)],
            "end": ["2024-01-02", "2024-01-03", "2024-01-04"],
        },
        {
            "start": ["2024-01-01T00:00Z", "2024-01-02T05:00+05:00", "2024-01-04T00:00Z"],
            "end": [1704153600, 1704153601, 1704326400],
        },
        {"start": [2**60, 2**60 + 1, 2**60 + 3], "end": [2**60 + 1, 2**60 + 2, 2**60 + 3]},
    ],
)
def test_intervals_are_of_times_or_numbers(times):
    b.check(b.overlap(), trails_over(**times), [[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    b.check(b.after(), trails_over(**times), [[1, 1, 1], [0, 1, 1], [0, 0, 0]])


TASK = st.tuples(
    st.integers(0, 9), st.integers(0, 4), st.sampled_from([0, 1e-200, 1, 3, 1e200]), st.booleans()
)


@given(st.lists(TASK, min_size=2, max_size=20), st.booleans())
def test_no_weight_is_lost_beside_a_far_larger_one(tasks, kept):
    start, length, pay, kind = map(np.array, zip(*tasks, strict=True))
    trails = trails_over(kept, start=start, end=start + length, pay=pay, kind=kind)
    after, alike = start + length > start[:, None], kind == kind[:, None]
    overlap = (start + length >= start[:, None]) & (start <= (start + length)[:, None])
    for belief, dense in ((b.after(), after), (b.overlap(), overlap)):
        b.check(belief * b.target("pay"), trails, dense * pay)
        b.check(belief * b.target("pay") * b.same("kind"), trails, dense * pay * alike)


@pytest.mark.parametrize(
    "belief",
    [
        b.overlap() * (b.same("kind") + 0.1 * b.uniform()) * b.classes("start"),
        b.after() * b.shared("tags") * b.same("kind"),
        b.kinds("kind", {"a": {"a": 1, "b": 2}}) * b.target("end"),
        b.radiation("end"),
        b.opportunities("end", 0.1),
        b.mix(b.rank(), b.centre(), weights=[1, 1]),
    ],
    ids=repr,
)
def test_these_row_sums_visit_no_pairs(belief, monkeypatch):
    columns = {"start": [1, 2, 3], "end": [2, 4, 4], "kind": list("aab"), "tags": ["x|y", "y", "x"]}
    trails = trails_over(False, lat=[0, 0, 0], lon=[0, 0.001, 0.003], **columns)
    expected = belief.to_dense(trails).sum(axis=1)
    monkeypatch.delattr(sums, "streamed_log_sums")
    monkeypatch.delattr(sums, "tiled_log_sums")
    np.testing.assert_allclose(belief.bind(trails).row_sums([0, 1, 2]), expected)


def test_kinds_come_from_a_table_or_a_formula(tmp_path):
    (tmp_path / "next.csv").write_text("source,target,weight\n1,2,1\n1,2,2\n2,2,0.5\n3,1,9\n")
    formulas, trails = Formulas(), trails_over(floor=[1, 2, 2])
    formulas.define("file", "kinds('floor', 'next.csv', unknown_kinds='drop')", Folder(tmp_path))
    formulas.define("typed", typed := "kinds('floor', {1: {2: 3}, '2': {'2': 0.5}})", Folder())
    for belief in formulas.hypotheses.values():
        b.check(belief, trails, [[0, 3, 3], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    assert repr(formulas.hypotheses["typed"]) == typed
    assert formulas.hypotheses["typed"] == b.kinds("floor", {1: {2: 3}, "2": {"2": 0.5}})


def test_a_weight_in_a_dictionary_is_fitted():
    trails = tw.Trails.from_matrix([[100, 400], [0, 0]], states={"id": ["a", "b"], "kind": ["x", "y"]})
    belief = b.kinds("kind", {"x": {"x": 1, "y": tw.between(0.1, 100)}})
    (fit,) = tw.compare(trails, {"table": belief}).parameters.to_dicts()
    assert fit["parameter"] == "weight of x → y"
    assert fit["estimate"] == pytest.approx(4, rel=0.1)


def test_the_degree_of_the_observed_moves_is_only_a_reference():
    trails = trails_over(x=[1, 2])
    assert b.degree(b.observed()).is_made_from(trails)
    assert not b.degree(b.stay()).is_made_from(trails)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("overlap('x', 'y')", "state 's1' starts at 2, after its end at 1"),
        ("after('x', 'gap')", "state 's1' has no value.*still open"),
        ("after('x', 'day')", "only one holds dates"),
        ("after('kind', 'day')", "'park'"),
        ("classes('x', [1, 2], breaks=[1, 2])", "one weight more than breaks"),
        ("classes('x', breaks=[2, 1])", "breaks must rise"),
        ("classes('x', [1, -2])", "weights of classes is -2"),
        ("classes('gap')", "state 's1' has no value"),
        ("kinds('kind', {'park': {'shpo': 1}})", "Did you mean 'shop'"),
        ("kinds('kind', {'park': {'shop': -1}})", "from 'park' to 'shop' is -1"),
        ("kinds('kind', {})", "the table is empty"),
        ("kinds('kind', {'park': {'shop': 1, 'shop': 2}})", "'shop' is given twice"),
        ("kinds('kind', {**{}})", "A key is text in quotes"),
        ("kinds('kind', {'park': 2})", "a dictionary of dictionaries"),
        ("2 * {}", "does not work between"),
        ("shared('kind', table='tags.csv')", "table and on go together"),
        ("shared('kind', 'jacard')", "Did you mean 'jaccard'"),
        ("degree('links.csv')", r"degree\(links\(table\)\)"),
        ("leave(0.5)", r"with_ends\(\)"),
        ("leave(2)", "from 0 to 1"),
    ],
)
def test_mistakes_are_named(formula, message):
    day = pl.Series([date(2024, 1, 1)] * 2)
    trails, formulas = (
        trails_over(x=[1, 2], y=[1, 1], gap=[1, None], kind=["park", "shop"], day=day),
        Formulas(),
    )
    with pytest.raises(TrailwiseError, match=message):  # noqa: PT012
        formulas.define("h", formula, Folder())
        formulas.hypotheses["h"].bind(trails)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stop_words": "english", "sublinear_tf": True},
        {"min_df": 2, "max_df": 0.5},
        {"stop_words": ["cat"]},
    ],
)
def test_texts_get_the_vectors_of_scikit_learn(options, monkeypatch):
    monkeypatch.setattr(vectors, "_BYTES", 30)
    texts = [
        "The cat's CAT, a cat-flap",
        "",
        "the Straße_7 42 x",
        "ΟΔΟΣ Café 東京 ½²",
        "οδος\ncafé.42 the",
        "a",
    ]
    expected = TfidfVectorizer(**options).fit_transform(texts)
    b.check(b.similar("text", **options), trails_over(text=texts), (expected @ expected.T).toarray())
