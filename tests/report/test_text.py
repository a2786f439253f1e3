import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import AWKWARD, comparison

import trailwise as tw
from trailwise.report.names import state_names
from trailwise.wording import decimal, plain, rounded, shortened, width, without_folders


def test_a_comparison_prints_its_finding_ranking_notes_and_moves(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    result = comparison({"near": 900, "seen": 2000}, references=["seen"], moves=comparison({"far": 10}))
    lines = repr(result).splitlines()
    assert lines[0] == result.finding
    assert result.notes[0] in lines
    assert lines[3].split()[:4] == ["near", f"{result.ranking['log_evidence'][0]:,.1f}", "0.0", "316"]
    starts = [line.split()[0] for line in lines if line]
    assert starts.index("uniform") < starts.index("reference") < starts.index("seen") < starts.index("far")


def test_a_real_comparison_gives_each_verdict_once_and_says_what_was_left_out(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    trails = tw.Trails.from_sequences([list("aaaabbbbccccaaaa")] * 30 + [["a", None, "b"]])
    result = tw.compare(trails, {"round": tw.beliefs.matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])})
    whole, moves = (line for line in repr(result).splitlines() if line.startswith("round"))
    assert "moves" not in whole
    assert moves.endswith(result.moves.ranking["verdict"][0])
    assert "450 transitions among 3 states, made by 30 users. Left out: 1 " in repr(result)


@pytest.mark.parametrize("columns", [60, 80, 140])
def test_long_names_wrap_and_numbers_stay_whole(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    result = comparison({"a long name " * 12: 900, "近" * 70: 10})
    text = repr(result)
    table = text.split("\n\n")[1]
    assert max(map(width, table.splitlines())) <= columns
    assert table.count("近") == 70
    assert all(f"{evidence:,.1f}" in table for evidence in result.ranking["log_evidence"])


def test_users_text_cannot_steer_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    names = [*AWKWARD, "\x1b[2J\nx"]
    result = comparison(dict.fromkeys(names, 90), states=pl.DataFrame({"id": names}))
    for text in (repr(result), repr(result.explain())):
        assert "\x1b" not in text
        assert all(name in text for name in [*AWKWARD, r"\x1b[2J\nx"])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"name": ["Zoo", "Zoo", "Pier"]}, ["Zoo (1)", "Zoo (2)", "Pier"]),
        ({"POI Title": ["Zoo", None, " "]}, ["Zoo", "2", "3"]),
        ({"category_name": ["a", "b", "c"]}, ["1", "2", "3"]),
    ],
)
def test_state_names(columns, expected):
    states = pl.DataFrame({"poi_id": ["1", "2", "3"], **columns})
    assert list(state_names(states, "123").values()) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("links('/a/b/c.csv', weight='x/y')", "links('c.csv', weight='x/y')"),
        (r"links(table='C:\\Users\\ada\\c.csv')", "links(table='c.csv')"),
        ("links(read(\"/it's/*.tsv\")) + links('../d.csv')", "links(read(\"*.tsv\")) + links('d.csv')"),
        ("""target("links('a/b')")""", """target("links('a/b')")"""),
    ],
)
def test_formulas_lose_their_folders_only(formula, expected):
    assert without_folders(formula) == expected


def test_numbers_are_rounded_for_reading():
    assert [decimal(each, signed=True) for each in (-0.01, 0.04, 1234.56)] == ["0.0", "0.0", "+1,234.6"]
    numbers = (0, 0.00001234, 31.62, 999.9, 31622.8, 8.8e7)
    assert list(map(rounded, numbers)) == ["0", "1.23e-5", "31.6", "1,000", "31,600", "8.8e7"]


@given(st.text(), st.integers(5, 40))
def test_any_text_becomes_one_short_line(text, most):
    line = shortened(plain(text), most)
    assert len(line.splitlines()) <= 1
    assert width(line) <= most
