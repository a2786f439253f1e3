"""Changing a study file's text, however its author laid it out."""

import tomllib

import pytest

from trailwise.study.editing import Draft

SECTIONS = """# top
[trails]
events = "a.csv"

[[prepare]]
coarsen = "k"

# mine
[hypotheses]
a = "stay()" # why

# how
[compare]
seed = 1"""
INLINE = """# top
prepare = [{ coarsen = "k" }]
trails = { events = "a.csv" }
# mine
hypotheses.a = "stay()" # why
"""
BACKWARDS = """# top
# mine
[hypotheses]
a = "stay()" # why
[[prepare]]
coarsen = "k"
[trails]
events = "a.csv"
"""


@pytest.mark.parametrize("text", [SECTIONS, INLINE, BACKWARDS], ids=["sections", "inline", "backwards"])
def test_edits_land_in_their_sections_and_comments_stay(text):
    condition, formula = "name = 'a\\b \"c\"'\n[trails]", "target(\"'''\")"
    draft = Draft(text).with_keys("", {"folder": "/data"}).with_keys("trails", {"space": "Grid()"})
    draft = draft.with_step({"coarsen": "m"}).with_step({"filter": condition})
    draft = draft.with_hypotheses({"a": "stay()", "b.c": formula}).with_note("x = 1\ny = 2")
    assert tomllib.loads(draft.text) == tomllib.loads(text) | {
        "folder": "/data",
        "trails": {"events": "a.csv", "space": "Grid()"},
        "prepare": [{"coarsen": "k"}, {"coarsen": "m"}, {"filter": condition}],
        "hypotheses": {"a": "stay()", "b.c": formula},
    }
    assert all(comment in draft.text for comment in ("# top\n", "# mine\n", '"stay()" # why\n'))
    assert ("# how\n[compare]" in draft.text) == ("# how" in text)
