from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import LimitError, TrailwiseError
from trailwise.study.formulas import Formulas
from trailwise.study.paths import Folder
from trailwise.study.vocabulary import FUNCTIONS


def parse(formula, **earlier):
    formulas = Formulas([*earlier, "later"])
    for name, text in {**earlier, "": formula}.items():
        formulas.define(name, text, Folder())
    return formulas.hypotheses[""]


def underlined(message):
    *_, line, carets = message.split("\n")
    return line[carets.index("^") : len(carets)]


@pytest.mark.parametrize(
    ("formula", "words", "token"),
    [
        ("popular * naer(sigma='1km')", "Did you mean 'near'?", "naer"),
        ("stay() + populr", "Did you mean 'popular'?", "populr"),
        ("near(sgima='1km')", "Did you mean 'sigma'?", "sgima='1km'"),
        ("target(views)", "needs quotes: 'views'", "views"),
        ("target('é') * uniform", "add parentheses", "uniform"),
        ("later * popular", "only the hypotheses above it", "later"),
        ("two_words * 2", "rename it to two_words", "two_words"),
        ("two words * 2", "rename it with _", "w"),
        ("'two words' * 2", "without quotes", "'two words'"),
        ("near(sigma=5km)", "as in sigma='500m'", "5"),
        ("stay() * \udcff", "not text", " "),
        (r"radiation('\ud800')", "not text", r"'\ud800'"),
        (r"links(read('a', encoding='\0'))", "not text", r"'\0'"),
        ("popular()", "without parentheses", "popular"),
        ("b.target('views')", "without 'b.'", "b.target"),
        ("popular.normalised()", "Did you mean 'normalized'?", "popular.normalised"),
        ("popular.normalized", "needs parentheses", "popular.normalized"),
        ("popular ^ 2", "with **", "popular ^ 2"),
        ("popular - stay()", "Beliefs have no -", "popular - stay()"),
        ("-popular", "A sign goes before a number", "-popular"),
        ("stay() + -1 * popular", "-1", "-1 * popular"),
        ("popular * 9**9**9", "not a finite number", "9**9**9"),
        ("popular * (1/0)", "not a finite number", "1/0"),
        ("'a' * 10", "does not work between text and a number", "'a' * 10"),
        ("near(sigma='500 parsecs')", "sigma is '500 parsecs'", "near(sigma='500 parsecs')"),
        ("target()", "does not fit target(", "target()"),
        ("3", "must be a belief", "3"),
        ("target('views'", "never closed", "("),
        ("popular *\n  naer()", "Did you mean 'near'?", "naer"),
    ],
)
def test_a_mistake_is_named_and_underlined(formula, words, token):
    with pytest.raises(TrailwiseError) as caught:
        parse(formula, popular="target('views')", **{"two words": "stay()"})
    assert words in str(caught.value)
    assert underlined(str(caught.value)) == token


@pytest.mark.parametrize(
    "formula",
    [
        "open('made', 'w')",
        "__import__('pathlib').Path('made').touch()",
        "target(open('made', 'w').name)",
        "target(f\"{open('made', 'w')}\")",
        "(lambda: open('made', 'w'))()",
        "[open('made', 'w') for _ in [1]]",
        "stay().__class__",
        "stay().bind(1)",
        "target(*['views'])",
        "target(**{'column': 'views'})",
        "(x := stay())",
        "function(open)",
        "stay()\n) + (\nstay()",
    ],
)
def test_nothing_is_executed(formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TrailwiseError):
        parse(formula)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    "formula",
    [
        "(" * 1000 + "stay()" + ")" * 1000,
        "mix(" * 1000 + "stay()" + ")" * 1000,
        "stay()" + "*stay()" * 1000,
        "stay()" + ".normalized()" * 1000,
        "stay()" + "**2" * 5000,
        "-" * 15_000 + "1",
        "stay()" + " " * 1_000_000 + "* 2",
    ],
    ids=range(7),
)
def test_a_huge_formula_gets_one_short_refusal(formula):
    with pytest.raises(LimitError) as caught:
        parse(formula)
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize("step", ["h{0} + h{0}", "mix(h{0}, h{0}, weights=[1, 1])", "h{0}.normalized()"])
def test_names_cannot_grow_a_formula_past_the_limits(step):
    chain = {f"h{number + 1}": step.format(number) for number in range(200)}
    with pytest.raises(LimitError):
        parse("h200", h0="stay()", **chain)


LEAVES = st.sampled_from(["uniform()", "stay()", "target('views')", "same('kind')", "near(sigma='1km')"])
SHAPES = ["{} * {}", "{} + {}", "({}) * ({})", "({}) ** 2", "1/4 * {}", "({}).normalized()"]
FORMULAS = st.recursive(
    LEAVES,
    lambda parts: st.builds(
        str.format, st.sampled_from([*SHAPES, "mix({}, {}, weights=[1, 3])"]), parts, parts
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def trails():
    places = {
        "id": list("abc"),
        "views": [1, 2, 4],
        "kind": list("xxy"),
        "lat": [0.0, 0.01, 0.02],
        "lon": 0.0,
    }
    return tw.Trails.from_sequences([list("abca")], states=pl.DataFrame(places))


@given(FORMULAS)
def test_a_formula_means_what_python_makes_of_it(trails, formula):
    expected = eval(formula, dict(b.VOCABULARY))
    assert repr(parse(formula)) == repr(expected)
    np.testing.assert_allclose(parse(repr(expected)).to_dense(trails), expected.to_dense(trails))


VALUES = st.recursive(
    st.sampled_from(
        [
            *("0", "-1", "2", "0.5", "1e308", "1e999", "9" * 400, "1j", "None", "True", "...", "b''", "[]"),
            *("''", "'views'", "'500m'", "'~'", "'*'", r"'\0'", r"'\ud800'", repr("x" * 300), "stay()", "x"),
        ]
    ),
    lambda values: st.one_of(
        st.builds("({} {} {})".format, values, st.sampled_from(["*", "+", "**", "/", "-", "@"]), values),
        st.builds("[{}, {}]".format, values, values),
        st.builds(
            str.format,
            st.sampled_from(
                ["{}({})", "{}({}, {})", "{}({}, weights={})", "{}(cutoff={})", "{}({}, weight={})"]
            ),
            st.sampled_from(sorted(FUNCTIONS)),
            values,
            values,
        ),
    ),
    max_leaves=5,
)
TOKENS = [
    *FUNCTIONS,
    *"()[],.=*+-'\"\\#\n\r\t\f\0 é近1",
    "**",
    "normalized",
    "sigma",
    "'views'",
    "if",
    "\ud800",
]


@settings(max_examples=1000)
@given(VALUES | st.lists(st.sampled_from(TOKENS), max_size=12).map("".join) | st.text(max_size=30))
def test_any_text_gives_a_belief_or_a_message(formula):
    try:
        outcome = parse(formula)
    except TrailwiseError as fault:
        outcome = str(fault)
    assert isinstance(outcome, b.Belief) or 0 < len(outcome) < 1500
