import polars as pl
import pytest
import xlsxwriter

DEEP = "(" * 1000 + "stay()" + ")" * 1000
STUDY = '[trails]\nevents = "log.csv"\n'
FILES = {
    "two.csv": "id\na\nb\n",
    "stray.csv": "source,target\na,zz\n",
    "negative.csv": "source,target,weight\na,b,-1\n",
    "other.csv": "uid,event,timestamp\nu,a,1\nu,b,2\n",
    "clock.csv": "user_id,event,timestamp\nu,a,2024-01-01\nu,b,noon\n",
    "lone.csv": "user_id,event,timestamp\nu,a,1\n",
    "empty.csv": "",
    "tied.csv": "user_id,event,timestamp\n" + "u,a,1\nu,b,1\n" * 600,
    "dates.csv": "user_id,event,timestamp\nu,a,03/04/2024\nu,b,04/04/2024\n",
    "key.toml": STUDY + "max_gapp = '8h'",
    "column.toml": STUDY + "state = 'evnt'",
    "typo.toml": STUDY + "[hypotheses]\nx = \"targt('views')\"",
    "deep.toml": STUDY + f"[hypotheses]\nx = '{DEEP}'",
    "doubling.toml": STUDY
    + "[hypotheses]\nh0 = 'stay()'\n"
    + "".join(f"h{n + 1} = 'h{n} + h{n}'\n" for n in range(60)),
    "option.toml": STUDY + "[compare]\nelicitation = 'row'",
}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("other.csv", ["other.csv has no column 'user_id'", "--user uid"]),
        ("links.csv", ["links.csv has no column 'user_id'", "--layout"]),
        ("column.toml", ["column.toml", "no column 'evnt'", "state = 'event'"]),
        ("study.toml -H \"x=target('veiws')\"", ["no column 'veiws'", "Did you mean 'views'?"]),
        ("log.csv --states two.csv", ["'c'", "--unknown-states drop"]),
        ("study.toml -H \"x=links('stray.csv')\"", ["stray.csv", "'zz'"]),
        ("study.toml -H \"x=target('debt')\"", ["'b'", "-2"]),
        ("study.toml -H \"x=links('negative.csv', weight='weight')\"", ["negative.csv", "-1"]),
        ("typo.toml", ["typo.toml, line 4", "Did you mean 'target'?", "^^^^^"]),
        ("study.toml -H 'x=populr * 2'", ["Did you mean 'popular'?"]),
        ("key.toml", ["key.toml, line 3", "Did you mean 'max_gap'?"]),
        ("deep.toml", ["deep.toml, line 4", "nested more than 100 deep"]),
        (f"study.toml -H 'x={DEEP}'", ["nested more than 100 deep"]),
        ("doubling.toml", ["over 1,000 calls"]),
        ("option.toml", ["Did you mean 'rows'?"]),
        ("clock.csv", ["line 3", "'noon'"]),
        ("tied.csv", ["--ties file", "--ties break"]),
        ("dates.csv", ["--time-format"]),
        ("log.csv --no-time --max-gap 1h", ["with --time."]),
        ("latin.csv", ["latin.csv is not UTF-8", "--encoding cp1252"]),
        ("log.csv --states latin.csv", ["encoding = 'cp1252'", "In a study file"]),
        ("lone.csv", ["transition"]),
        ("empty.csv", ["empty.csv"]),
        ("lgo.csv", ["Did you mean 'log.csv'?"]),
        ("nowhere.toml", ["nowhere.toml", "No such file"]),
        (".", ["is a folder"]),
        ("''", ["empty"]),
        ("study.toml --data nowhere", ["nowhere does not exist"]),
        ("log.csv --data .", ["--data is for a study file"]),
        ("study.toml --separator ';'", ["--separator is for a TABLE"]),
        ("log.csv --user u --no-user", ["contradict"]),
        ("log.csv --count n --max-gap 1h", ["goes with events"]),
        ("log.csv --max-gap soon", ["'soon'", "such as '30min'"]),
        ("log.csv -H 'a=stay()' -H 'a=stay()'", ["Two hypotheses are named 'a'"]),
        ("log.csv -H x=", ["The formula is empty"]),
        ("log.csv --kappas 1,x", ["--kappas is '1,x'"]),
        ("log.csv --kappas -1", ["-1"]),
        ("log.csv --engine abacus", ["'abacus'", "'local'"]),
        ("log.csv --report r.pdf", ["must end in"]),
        ("log.csv --report no/r.html", ["there is no folder"]),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_mistake_is_one_message_and_status_2(run, folder, arguments, words):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "latin.csv").write_text("user_id,event,timestamp\né,é,1\n", encoding="cp1252")
    outcome = run(f"compare {arguments}")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("Error: ")
    assert len(outcome.err) < 600
    assert len(outcome.err.splitlines()) <= 3
    for word in words:
        assert word in outcome.err


@pytest.mark.parametrize(
    "line", ["compare", "compare log.csv --kapas 1", "compare log.csv --format xml", "compar"]
)
def test_a_misuse_of_flags_is_status_2(run, line):
    outcome = run(line)
    assert (outcome.status, outcome.out) == (2, "")
    assert "Error: " in outcome.err


def test_a_message_cannot_steer_the_terminal(run):
    outcome = run("compare", "\x1b[2J.toml")
    assert "\x1b" not in outcome.err
    assert r"\x1b[2J.toml" in outcome.err


@pytest.mark.parametrize("text", ["step<=2", "step >= 2", "step!=2", "step==2"])
def test_a_comparison_is_not_split_into_a_name_and_a_formula(run, text):
    outcome = run("compare study.toml -H", text)
    assert outcome.status == 2
    assert text in [line.strip() for line in outcome.err.splitlines()]


def test_flows_ask_for_their_counts(run, folder):
    (folder / "flows.csv").write_text("flow,origin,destination\n30,a,b\n4,b,a\n")
    line = "compare flows.csv --source origin --target destination"
    assert "pass --count flow. If each row is one transition, pass --count 1." in run(line).err
    assert run(line, "--count", "1").status == 0


def test_the_remedy_for_several_sheets_works(run, folder):
    with xlsxwriter.Workbook(folder / "shop.xlsx") as book:
        for month in ("April", "May"):
            log = {"user_id": [month] * 2, "event": ["a", "b"], "timestamp": [1, 2]}
            pl.DataFrame(log).write_excel(book, month)
        pl.DataFrame({"event": ["a", "b"], "views": [1, 2]}).write_excel(book, "Pages")
    assert "--sheet April,May" in run("compare shop.xlsx").err
    assert "2 transitions" in run("compare shop.xlsx --sheet April,May").out
    assert "In a study file" in run("compare shop.xlsx --sheet April --states shop.xlsx").err


@pytest.mark.parametrize(
    ("flags", "words"),
    [("--source a,b --target c,d", "--space"), ("--layout paths --separator '>'", "--path-separator")],
)
def test_the_flag_that_was_meant_is_named(run, flags, words):
    assert words in run(f"compare log.csv {flags}").err
