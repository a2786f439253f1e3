"""Any text is a study or one message, and an edit changes only what it is asked to."""

import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from trailwise.errors import TrailwiseError
from trailwise.study.document import Document
from trailwise.study.editing import Draft

# The ways to write each part: before any section, or as sections.
PARTS = [
    [
        ('trails = { events = "v.csv", states = "s.csv" }', []),
        ('trails.events.path = "v.csv"\ntrails.states = "s.csv"', []),
        ("", ['[trails]\nevents = "v.csv"  # why\nstates = [\n  "a",\n]']),
        ("", ['[trails]\nuser = "u"', '[trails.events]\npath = "v.csv"', '[trails.states]\npath = "s.csv"']),
    ],
    [
        ("", []),
        ('hypotheses = { a = "stay()", b = "a" }', []),
        ('hypotheses.a = "stay()"\nhypotheses.b = "a"', []),
        ("", ['[ "hypotheses" ]\na = """\nstay()"""\n\n# [compare]\n\'b\' = "a"']),
    ],
    [
        ("", []),
        ("prepare = []", []),
        ('prepare = [\n  { filter = "x" },  # why\n]', []),
        ("", ['[[prepare]]\nfilter = "x"', '[[prepare]]\n[prepare.join]\ntable = "u.csv"']),
    ],
    [("", []), ("compare.seed = 1", []), ("compare = {}", []), ("", ["[compare]"])],
]


@st.composite
def studies(draw):
    parts = [draw(st.sampled_from(ways)) for ways in PARTS]
    tops = draw(st.permutations([top for top, _ in parts]))
    sections = draw(st.permutations([each for _, sections in parts for each in sections]))
    return draw(st.sampled_from(["\n", "\n# note\n"])).join([*tops, *sections])


@settings(max_examples=150)
@given(studies())
def test_an_edit_means_what_it_does_to_the_content(text):
    content = tomllib.loads(text)
    formulas = {'a "new". one': "target('é')", **dict(reversed(content.get("hypotheses", {}).items()))}
    keys, step = {"space": "Grid()", "events": {"path": "w.csv", "columns": ["a"]}}, {"filter": "a = '\n'"}
    draft = Draft(text).with_keys("", {"folder": "/data"}).with_keys("trails", keys | {"states": None})
    draft = draft.with_keys("compare", {"seed": 7}).with_hypotheses(formulas).with_step(step)
    edited = tomllib.loads(draft.with_note("two\nlines").text)
    del content["trails"]["states"]
    assert edited == {
        "folder": "/data",
        "trails": content["trails"] | keys,
        "compare": {"seed": 7},
        "hypotheses": formulas,
        "prepare": [*content.get("prepare", []), step],
    }
    assert list(edited["hypotheses"]) == list(formulas)


@settings(max_examples=200)
@given(studies(), st.integers(0, 200), st.integers(0, 8), st.text("[]{}=.,\"'#\\\n 1ax\u201c\0", max_size=4))
def test_a_damaged_study_is_a_study_or_one_message(text, at, cut, typed):
    document = Document("study.toml", text[:at] + typed + text[at + cut :])
    try:
        outcome = document.check(document.content())
    except TrailwiseError as fault:
        outcome = str(fault)
    assert not isinstance(outcome, str) or (outcome.startswith("study.toml") and len(outcome) < 700)
