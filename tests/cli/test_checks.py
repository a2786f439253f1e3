"""Fitted parameters, order, held-out scores and simulation, from the study file and the command line."""

import pytest
from slow_fitting import town

import trailwise as tw
from trailwise import beliefs as b

STUDY = """
[trails]
events = "visits.csv"
time = false
states = "town.csv"
self_transitions = false
[[prepare]]
with_columns = { odd = "user LIKE '%1'" }
[hypotheses]
popular = "target('views')"
"<b>tuned</b>" = "near(between('50m', '5km', name='<i>reach</i>')) * popular"
shares = "mix(popular, same('kind'))"
parted = "split(popular, by='odd')"
[order]
max_order = 2
[held_out]
folds = 3
[simulate]
belief = "<b>tuned</b>"
users = 30
"""


@pytest.fixture
def study(folder):
    moves = tw.simulate(
        b.near(600) * b.target("views"), town(15), users=60, self_transitions=False
    ).transitions
    moves.select(user_id="user", event="source").write_csv(folder / "visits.csv")
    town(15).write_csv(folder / "town.csv")
    (folder / "town.toml").write_text(STUDY)
    return tw.load_study("town.toml")


def test_a_formula_is_fitted_as_its_python_twin_is(study, run):
    twin = tw.compare(study.trails, {"x": b.near(tw.between("50m", "5km")) * b.target("views")}).parameters
    rows = run("compare town.toml --format json").tables["parameters"]
    assert [row["parameter"] for row in rows] == [
        "<i>reach</i>",
        "weight of popular",
        "weight of same('kind')",
    ]
    assert list(rows[0].values())[2:] == list(twin.row(0)[2:])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("compare", "Fitted parameters"),
        ("compare --by odd", "Fitted parameters"),
        ("held-out", "predicts best"),
        ("order", "AIC"),
        ("simulate", "These trails are simulated"),
    ],
)
def test_each_prints_and_reports_with_names_kept_as_text(study, run, folder, line, words):
    done = run(f"{line} town.toml --report r.html")
    page = (folder / "r.html").read_text(encoding="utf-8")
    assert done.status == 0
    assert words in done.out
    assert words in page
    assert "<svg" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_each_result_has_a_picture_with_its_finding(study, folder):
    for result in (study.compare().profiles, study.order(), study.held_out()):
        title = result.plot().to_dict()["title"]["text"]
        assert " ".join(title) == result.finding
        assert result.save(folder / "p.svg").read_text(encoding="utf-8").startswith("<svg")


def test_keys_are_passed_on_and_flags_take_their_place(study, run):
    def ranking(line):
        return run(f"{line} town.toml --format json").tables["ranking"]

    assert ranking("order") == tw.order(study.trails, 2).ranking.to_dicts()
    assert ranking("order --max-order 1 --alpha 1") == tw.order(study.trails, 1, alpha=1).ranking.to_dicts()
    expected = tw.held_out(study.trails, study.hypotheses, 3, kappas=[10], seed=2)
    assert ranking("held-out --kappas 10 --seed 2") == expected.ranking.to_dicts()


def test_a_simulation_finds_its_truth_and_can_be_read_again(study, run):
    rehearsal = study.simulate()
    assert rehearsal.trails.summary.users == 30
    assert rehearsal.belief == study.compare().fitted("<b>tuned</b>")
    assert rehearsal.result.winner == "<b>tuned</b>"
    assert "parted" in rehearsal.result.ranking["hypothesis"]
    assert study.simulate(belief="parted", users=300, kappa=5).result.winner == "parted"
    varying = study.trails.with_columns(late="step > 2")
    rivals = {"popular": b.target("views"), "late": tw.split(b.uniform(), "late")}
    assert "lack the columns of their groups: 'late'" in " ".join(
        tw.Study(varying, rivals).simulate(belief="popular").result.notes
    )
    assert run("simulate town.toml --belief popular --users 7 --length 3 --out s.csv").status == 0
    again = tw.Trails.from_transitions("s.csv", user="user").summary
    assert (again.users, again.transitions) == (7, 21)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate --belief populr", "Did you mean 'popular'?"),
        ("simulate --out visits.csv", "would overwrite"),
        ("simulate --out a.csv --report a.csv", "its own file"),
        ("held-out --folds 1", "folds is 1"),
        ("order --max-order 99", "from 1 to 20"),
        ("compare -H 'x=near(between(5, 1))'", "is empty"),
    ],
)
def test_mistakes_end_in_one_message(study, run, line, message):
    done = run(f"{line} town.toml")
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_the_subsets_of_a_parameter_stand_together_and_in_the_open(study, run, folder):
    lines = (
        run("compare town.toml --by odd --report r.html").out.partition("Fitted parameters:")[2].split("\n")
    )
    assert ["<i>reach</i>" in line for line in lines[2:5]] == [True, True, False]
    assert "Fitted parameters" in (folder / "r.html").read_text(encoding="utf-8").partition("<details")[0]
