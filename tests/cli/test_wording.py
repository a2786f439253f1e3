"""The command line speaks of flags and keys, whichever verb a message or a note comes from."""

import re

import pytest

from trailwise.cli.source import Source

COMMANDS = ["compare", "explain", "map", "subgroups", "held-out", "order", "simulate", "funnel", "campaign"]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unquoted_glob_is_told_to_be_quoted(run, folder, command):
    for name in ("day1.csv", "day22.csv"):
        (folder / name).write_text((folder / "log.csv").read_text())
    outcome = run(f"{command} day1.csv day22.csv")
    assert outcome.status == 2
    assert 'in quotes, as in "day*.csv"' in outcome.err


def test_an_unquoted_formula_is_told_to_be_quoted(run):
    assert "in quotes if it has spaces" in run("compare study.toml -H both=popular + popular").err


def test_a_verb_asks_for_the_trails_keys_as_they_are_typed(run, folder):
    assert "with --states." in run("compare log.csv -H", "target('views')").err
    assert "--no-user and --trail" in run("held-out log.csv --no-user").err
    (folder / "bare.toml").write_text('[trails]\nevents = "log.csv"')
    assert "with the key states." in run("compare bare.toml -H", "target('views')").err


def test_notes_name_no_python_keyword(run, folder):
    rows = "a,a,x,90\na,b,x,9\na,a,y,50\na,b,y,40\nb,b,x,70\nb,a,y,5\n"
    (folder / "moves.csv").write_text(f"source,target,kind,count\n{rows}")
    said = " ".join(run("subgroups moves.csv --layout transitions").out.split())
    assert "have no users" in said
    assert "stay put" in said
    assert not re.search(r"\w=", said)


@pytest.mark.parametrize(
    ("python", "flags", "keys"),
    [
        ("pass time_format='s'.", "pass --time-format s.", "pass time_format = 's'."),
        (
            "as in space=tw.geo.Grid('200m').",
            "as in --space \"Grid('200m')\".",
            "as in space = \"Grid('200m')\".",
        ),
        ("as in source=('a', 'b').", "as in --source a,b.", "as in source = ['a', 'b']."),
        ("Use trails.sample(1_000_000).", "Use --sample 1000000.", "Use --sample 1000000."),
        ("Use Trails.from_paths(table).", "Use --layout paths.", "Use the key paths."),
        ("Pass format='clickstream'.", "Pass --table-format clickstream.", "Pass format = 'clickstream'."),
        ("such as b.near(lat='y').", "such as near(lat='y').", "such as near(lat='y')."),
        (
            "Or list the states with states=.",
            "Or list the states in a file for --states.",
            "Or list the states with the key states.",
        ),
        ("b.csv has 'user=x'.", "b.csv has 'user=x'.", "b.csv has 'user=x'."),
    ],
)
def test_a_remedy_is_written_as_its_reader_types_it(python, flags, keys):
    assert Source("log.csv").reworded(python) == flags
    assert Source("study.toml").reworded(python) == keys


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("compare log.csv --by hour", "--time-format s"),
        ("subgroups log.csv --attributes hour", "--time-format s"),
        ("compare study.toml --by hour", "time_format = 's'"),
        ("compare log.csv -H \"links('latin.csv')\"", " read(path, encoding='cp1252')"),
        ("compare log.csv -H \"links('stray.csv')\"", "unknown_states='drop'"),
        ("compare log.csv --by nope", "Error: --by nope: "),
        ("order log.csv --max-order 99", "--max-order is 99"),
        ("compare away/study.toml", "name it with --data."),
    ],
)
def test_a_late_mistake_is_reworded_too(run, folder, line, words):
    (folder / "latin.csv").write_text("source,target\né,é\n", encoding="cp1252")
    (folder / "stray.csv").write_text("source,target\na,b\na,zz\n")
    (folder / "away").mkdir()
    (folder / "away" / "study.toml").write_text((folder / "study.toml").read_text())
    assert words in run(line).err
