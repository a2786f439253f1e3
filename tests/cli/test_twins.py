"""A command gives what its Python twin does."""

import polars as pl
import pytest

import trailwise as tw
from trailwise import beliefs as b


def evidence(trails):
    return pytest.approx(tw.compare(trails, {}, kappas=[3]).ranking["log_evidence"].to_list())


@pytest.mark.parametrize(
    ("text", "flags", "sequences"),
    [
        ("walk\na/b/</c\nb/c\n", "--path walk --path-separator / --back '<'", ["ab", "ac", "bc"]),
        ("id,a,b\na,0,2\nb,1,0\n", "--layout matrix", ["abab"]),
        ("a\tb\tlink\t2\nb\ta\tlink\t1\n", "--table-format clickstream --self-transitions", ["abab"]),
        (
            "user_id,event,day,clock\nu,b,2024-01-02,09:00\nu,a,2024-01-01,10:00\nu,b,2024-01-02,11:00\n",
            "--time day,clock",
            ["abb"],
        ),
        ("user_id,event\nu,a\nu,b\nu,a\nu,a\n", "--no-time --filter 'step < 3'", ["aba"]),
    ],
)
def test_flags_make_the_trails(run, folder, text, flags, sequences):
    (folder / "table.txt").write_text(text)
    ranking = run(f"compare table.txt {flags} --kappas 3 --format json").tables["ranking"]
    twin = tw.Trails.from_sequences([list(each) for each in sequences])
    assert [row["log_evidence"] for row in ranking] == evidence(twin)


def test_explain_and_misses(run):
    result = tw.load_study("study.toml").compare()
    found = run("explain study.toml --first uniform --second popular --kappa 5 --format json").tables
    assert found["cells"] == result.explain("uniform", "popular", kappa=5).cells.to_dicts()
    assert run("compare study.toml --misses m.parquet").status == 0
    assert pl.read_parquet("m.parquet").equals(result.misses())
    assert run("compare study.toml --by user --misses m.parquet").status == 0
    assert set(pl.read_parquet("m.parquet")["user"]) == {"u", "v"}


def test_map_draws_visits_or_a_belief(run, folder):
    (folder / "places.csv").write_text("id,views,lat,lon\na,1,50,9\nb,5,50.01,9\nc,9,50,9.01\n")
    trails = tw.load_study("study.toml").trails
    for flags, twin in [
        ("--from b", tw.map_visits(trails, "b")),
        ("--belief popular", tw.map_belief(trails, b.target("views"))),
    ]:
        assert list(run(f"map study.toml {flags} --format json").tables.values()) == [twin.table.to_dicts()]


def test_a_baseline_can_be_named(run):
    assert "simulated from 'uniform'" in run("simulate study.toml --belief uniform").out


def test_subgroups_are_confirmed_and_explained(run, folder):
    rows = [f"u{user},{state},{user % 2}" for user in range(60) for state in ("abcabca", "acbacba")[user % 2]]
    (folder / "kinds.csv").write_text("\n".join(["user_id,event,kind", *rows]))
    line = "subgroups kinds.csv --no-time --attributes kind --format json"
    searched, fresh = tw.Trails.from_events("kinds.csv", time=None).split(0.6)
    twin = tw.subgroups(searched, ["kind"]).confirm(fresh)
    assert run(f"{line} --confirm 0.4").tables["subgroups"] == twin.table.to_dicts() != []
    assert run(f"{line} --confirm 0.4 --explain 1").tables["cells"] == twin.explain(0).cells.to_dicts()
    assert "counts from 1" in run(f"{line} --explain 0").err
    assert "--confirm is 50.0" in run(f"{line} --confirm 50").err


def test_funnel_tells_of_trails_that_may_still_run(run, folder):
    (folder / "log.csv").write_text("user_id,event,timestamp\nu,a,1\nu,b,2\nv,a,9\n")
    (folder / "study.toml").write_text(
        '[trails]\nevents = "log.csv"\n[[prepare]]\nwith_ends = { timeout = 5, until = 20 }\n'
    )
    for gap, words in (
        ("1h", "Nobody is known to have dropped out."),
        ("5s", "1 trail that the log's end cuts off"),
    ):
        assert words in " ".join(run(f"funnel log.csv --max-gap {gap}").out.split())
    assert [row["drop_outs"] for row in run("funnel study.toml --format json").tables["funnel"]] == [1, 1]
