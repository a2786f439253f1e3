import pytest

import trailwise as tw
from trailwise import beliefs as b

STUDY = """
[trails]
transitions = "moves.csv"
[hypotheses]
flat = "uniform()"
[subgroups]
attributes = ["A", "B"]
against = "flat"
depth = 1
top = 3
"""


@pytest.fixture
def trails(folder):
    made = tw.datasets.two_chains(300, noise=2)
    made.transitions.write_csv(folder / "moves.csv")
    (folder / "search.toml").write_text(STUDY)
    return made


def test_a_study_file_means_what_its_python_twin_does(run, trails):
    outcome = run("subgroups search.toml --format json")
    twin = tw.subgroups(trails, ["A", "B"], against=b.uniform(), depth=1, top=3)
    assert outcome.tables == {"subgroups": twin.table.to_dicts()}
    assert tw.load_study("search.toml").subgroups().table.equals(twin.table)


def test_flags_take_the_place_of_its_keys(run, trails):
    flags = "--attributes 'a, noise0,b' --exclude noise0 --depth 2 --top 4 --min-size 5 --beam 2 --seed 3"
    more = (
        "--selectors noise1 -H 'sticky=uniform() + stay()' --against sticky --direction match --distance kl"
    )
    outcome = run(f"subgroups search.toml {flags} {more} --engine local --format json")
    options = {"selectors": ["noise1"], "min_size": 5, "beam": 2, "direction": "match", "distance": "kl"}
    twin = tw.subgroups(trails, ["A", "B"], top=4, against=b.uniform() + b.stay(), seed=3, **options)
    assert outcome.tables == {"subgroups": twin.table.to_dicts()}


def test_a_table_gives_the_finding_and_a_report(run, trails, folder):
    outcome = run("subgroups moves.csv --source source --report found.html")
    assert outcome.out.startswith("The subgroup A = 'A1' AND B = 'B1' moves differently.")
    assert (outcome.status, outcome.err) == (0, "Wrote found.html\n")
    assert "Who moves differently?" in (folder / "found.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("search.toml --against flta", "Did you mean 'flat'?"),
        ("search.toml --attributes C", "no column 'C'"),
        ("search.toml --attributes 'A>1'", "goes in --selectors"),
        ("search.toml --depth 0", "depth is 0"),
        ("search.toml --report moves.csv", "would overwrite"),
        ("search.toml -H \"two=split(uniform(), by='A')\" --against two", "one belief"),
        ("log.csv", "--attributes step"),
    ],
)
def test_a_mistake_is_one_message(run, trails, line, message):
    outcome = run(f"subgroups {line}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
