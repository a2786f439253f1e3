import csv
import io

import pytest

import trailwise as tw
from trailwise import beliefs as b


def as_rows(result):
    return {name: table.to_dicts() for name, table in result.tables().items()}


def test_a_study_prints_its_result_and_nothing_else(run):
    outcome = run("compare study.toml")
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out == f"{tw.load_study('study.toml').compare()!r}\n"


def test_a_study_flags_and_python_agree(run):
    trails = tw.Trails.from_events("log.csv", states="places.csv")
    expected = as_rows(tw.compare(trails, {"popular": b.target("views")}))
    assert run("compare study.toml --format json").tables == expected
    flags = "compare log.csv --states places.csv --format json -H"
    assert run(flags, "popular=target('views')").tables == expected


@pytest.mark.parametrize(
    ("flags", "text", "counts"),
    [
        ("--user u --state s --time t --max-gap 5s", "u,s,t\n1,b,2\n1,a,1\n1,a,60\n", [[0, 1], [0, 0]]),
        ("--no-user --no-time --trail t", "event,t\na,1\nb,1\nb,2\na,2\n", [[0, 1], [1, 0]]),
        ("--source f --target t --count n", "f,t,n\na,b,3\nb,b,1\n", [[0, 3], [0, 1]]),
        ("--layout transitions", "source,target\na,b\n", [[0, 1], [0, 0]]),
        ("--steps x:z", "x,y,z\na,a,b\n", [[1, 1], [0, 0]]),
        ("--layout sequences", "a b a b\n", [[0, 2], [1, 0]]),
        (r"--layout transitions --columns source,target --separator '\t'", "a\tb\n", [[0, 1], [0, 0]]),
        ("--no-user --no-time --missing '?'", "event\na\nb\n?\na\n", [[0, 1], [0, 0]]),
    ],
)
def test_flags_describe_a_table(run, folder, flags, text, counts):
    (folder / "t.txt").write_text(text)
    expected = tw.compare(tw.Trails.from_matrix(counts), {}, kappas=[0, 10])
    assert run(f"compare t.txt {flags} --kappas 0,10 --format json").tables == as_rows(expected)


def test_flags_override_a_study_and_hypotheses_add_to_it(run):
    flags = (
        "compare study.toml --max-gap 10s --no-self-transitions --elicitation scaled --kappas 3 --format json"
    )
    found = run(flags, "-H", "more = popular ** 2", "-H", "links('./links.csv', weight='weight')").tables
    trails = tw.Trails.from_events("log.csv", states="places.csv", max_gap="10s", self_transitions=False)
    hypotheses = {
        "popular": b.target("views"),
        "more": b.target("views") ** 2,
        "links('links.csv', weight='weight')": b.links("links.csv", weight="weight"),
    }
    assert found == as_rows(tw.compare(trails, hypotheses, kappas=[3], elicitation="scaled"))


def test_the_seed_reaches_shuffled_ties_and_harms_no_other_layout(run, folder):
    (folder / "tied.csv").write_text("user_id,event,timestamp\n" + "u,a,1\nu,b,1\nu,c,1\n" * 30)
    expected = tw.compare(tw.Trails.from_events("tied.csv", ties="shuffle", seed=7), {})
    assert run("compare tied.csv --ties shuffle --seed 7 --format json").tables == as_rows(expected)
    assert run("compare tied.csv --ties shuffle --format json").tables != as_rows(expected)
    assert run("compare links.csv --layout transitions --count weight --seed 7").status == 0


@pytest.mark.parametrize("states", ["", "--states places.csv"])
def test_without_a_hypothesis_it_shows_baselines_and_suggests_one_that_works(run, states):
    outcome = run(f"compare log.csv {states} --format csv")
    assert {row["hypothesis"] for row in csv.DictReader(io.StringIO(outcome.out))} == {"uniform", "stay"}
    suggested = outcome.err[outcome.err.index("-H ") :].splitlines()[0]
    assert len(run(f"compare log.csv {states} --format json {suggested}").tables["ranking"]) == 3


def test_a_report_names_no_folder(run, folder):
    links = f"links({str(folder / 'links.csv')!r})"
    told = f"told=links(read({str(folder / 'links.csv')!r}, separator=','))"
    outcome = run(
        "compare --report r.html --format json", str(folder / "study.toml"), "-H", links, "-H", told
    )
    assert len(outcome.tables["ranking"]) == 5
    assert outcome.err == "Wrote r.html\n"
    report = (folder / "r.html").read_text()
    assert "links.csv" in report
    assert folder.name not in report


@pytest.mark.parametrize("name", ["log.csv", "./places.csv", "links.csv", "alias.csv"])
def test_a_report_never_replaces_an_input(run, folder, name):
    (folder / "alias.csv").symlink_to("log.csv")
    before = (folder / name).read_bytes()
    outcome = run(f"compare study.toml --report {name} -H", "links('links.csv')")
    assert outcome.status == 2
    assert "would overwrite" in outcome.err
    assert (folder / name).read_bytes() == before
