import polars as pl
import pytest
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.groups import shuffles

PHASES = "phases=mixed(group(popular, probability='1.0 / (step + 1)'), group(stay(), name='=late'))"


@pytest.fixture
def twin(folder):
    early = tw.group(b.target("views"), probability="1.0 / (step + 1)")
    hypotheses = {"popular": b.target("views"), "phases": tw.mixed(early, tw.group(b.stay(), name="=late"))}
    trails = tw.Trails.from_events("log.csv", states="places.csv")
    return lambda **options: tw.compare(trails, hypotheses, kappas=[0, 10], **options)


@pytest.mark.parametrize("by", [None, "step > 1"])
def test_flags_agree_with_python(run, twin, by):
    flags, expected = ("--kappas", "0,10", "-H", PHASES, *(("--by", by) if by else ())), twin(by=by)
    outcome = run("compare study.toml --format json --shuffled --membership m.parquet", *flags)
    assert (outcome.status, outcome.err) == (0, "Wrote m.parquet\n")
    tables = expected.tables() | {"shuffled": expected.shuffled()}
    assert outcome.tables == {name: table.to_dicts() for name, table in tables.items()}
    assert_frame_equal(pl.read_parquet("m.parquet"), expected.membership())
    for extra, name in (("", "ranking"), ("--shuffled", "shuffled")):
        text = run(f"compare study.toml --format csv {extra}", *flags).out
        assert_frame_equal(pl.read_csv(text.encode()), tables[name])
    assert "Against shuffled labels" in run("compare study.toml --shuffled", *flags).out


def test_membership_per_user_holds_no_formula(run, twin):
    line = "compare study.toml --kappas 0,10 --membership m.csv --membership-per user --membership-of phases"
    assert run(line, "-H", PHASES).status == 0
    expected = twin().membership(per="user")
    assert "=late" in expected["group"]
    assert_frame_equal(pl.read_csv("m.csv"), expected.with_columns(pl.col("group").str.replace("=", "'=")))


def test_a_column_of_times_and_a_header_are_safe_in_csv(run, folder):
    (folder / "t.csv").write_text("source,target,=x,t\na,b,1,2020-01-01 10:00\nb,a,2,2020-01-02 11:00\n")
    outcome = run("compare t.csv --count 1 --time t --membership m.csv -H", "split(uniform(), by='hour')")
    assert outcome.status == 0, outcome.err
    assert pl.read_csv("m.csv")["'=x", "group"].rows() == [(1, 10), (2, 11)]


def test_the_ranking_survives_data_too_large_to_shuffle(run, monkeypatch):
    monkeypatch.setattr(shuffles, "MOST_TRANSITIONS", 2)
    outcome = run("compare study.toml --shuffled -H", PHASES)
    assert outcome.status == 2
    assert "log evidence" in outcome.out
    assert "Shuffling takes up to 2" in outcome.err


@pytest.mark.parametrize(
    ("flags", "formula", "message"),
    [
        ("--shuffled", "stay()", "--shuffled needs a hypothesis with groups"),
        ("--membership m.csv", "stay()", "--membership needs a hypothesis with groups"),
        ("--membership log.csv", PHASES, "would overwrite log.csv"),
        ("--membership m.html", PHASES, "must end in one of '.csv'"),
        ("--membership m.csv --report ./m.csv", PHASES, "both name"),
        ("--membership-per user", PHASES, "Add --membership FILE"),
        ("--membership m.csv --membership-of phase", PHASES, "Did you mean 'phases'"),
        ("--by target", PHASES, "depends on the target"),
        ("--by stepp", PHASES, "'step'"),
        ("", "group(popular)", "lone group"),
        ("", "mixed(popular, stay())", "must be a group"),
        ("", "mixed(group(popular, when=step <= 2))", "A condition is SQL in quotes"),
        ("", "2 * split(popular, by='step')", "Do that to the beliefs inside it"),
        ("", "split(popular, by='step').normalized()", "not a hypothesis with groups"),
        ("", "split(popular)", "does not fit split(belief, by)"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(run, folder, flags, formula, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = run(f"compare study.toml {flags} -H", formula)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
