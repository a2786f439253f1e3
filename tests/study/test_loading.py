import inspect

import pytest

import trailwise as tw
from trailwise.errors import TrailwiseError
from trailwise.study.schema import LAYOUTS, CompareSection, PrepareSection, TableSection

TRAILS = '[trails]\nevents = "log.csv"\n'
LOG = "user_id,event,timestamp\nu,a,1\nu,b,2\nu,a,3\nv,b,4\nv,a,5\n"


@pytest.fixture
def write(tmp_path):
    """Writes a study beside a small log, in a folder whose name looks like a pattern."""
    folder = tmp_path / "run [2]"
    folder.mkdir()
    (folder / "log.csv").write_text(LOG)
    (folder / "links.csv").write_text("source,target\na,b\n")

    def write(text, encoding="utf-8"):
        (folder / "study.toml").write_bytes(text.encode(encoding))
        return folder / "study.toml"

    return write


@pytest.mark.parametrize("events", ["log.csv", "lo*.csv", "../run [2]/log.csv"])
def test_paths_start_beside_the_file(write, events):
    path = write(f"[trails]\nevents = '{events}'\n[hypotheses]\nlinked = \"links('links.csv')\"")
    study = tw.load_study(path)
    assert study.hypotheses["linked"].to_dense(study.trails).tolist() == [[0, 1], [0, 0]]
    assert all(study.reads(path.with_name(name)) for name in ("study.toml", "log.csv", "links.csv"))
    assert not study.reads(path.with_name("report.csv"))


def test_paths_start_in_the_data_folder_if_there_is_one(write, tmp_path):
    folder = write(TRAILS).parent
    (tmp_path / "away.toml").write_text(TRAILS)
    assert tw.load_study(tmp_path / "away.toml", data=folder).trails.counts().sum() == 3
    with pytest.raises(TrailwiseError, match=r"There is no file.*data="):
        tw.load_study(tmp_path / "away.toml")


def test_a_file_from_windows_opens(write):
    assert tw.load_study(write(TRAILS.replace("\n", "\r\n"), "utf-8-sig")).trails.counts().sum() == 3


def test_false_stands_for_none(write):
    assert tw.load_study(write(TRAILS + "user = false\ntime = false")).trails.counts().sum() == 4


def test_keywords_take_the_place_of_the_files(write):
    study = tw.load_study(write(TRAILS + "[compare]\nkappas = [1, 2]\nelicitation = 'scaled'"))
    result = study.compare(kappas=[5])
    assert (result.kappas, result.elicitation) == ((5,), "scaled")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRAILS + "max_gapp = '8h'", "line 3: [trails] has no key 'max_gapp'. Did you mean 'max_gap'?"),
        (TRAILS + "[hypothesis]", "line 3: The study has no key 'hypothesis'. Did you mean 'hypotheses'?"),
        (TRAILS + "kappas = [1]", "It belongs under [compare]."),
        (TRAILS + "states = { path = 'x', colums = [] }", "Did you mean 'columns'?"),
        (TRAILS + "states = { columns = ['a'] }", "'states' needs 'path'"),
        (TRAILS + "self_transitions = 'false'", "line 3: self_transitions is 'false', but must be true or"),
        (TRAILS + "self_transitions = False", "true and false are in lower case"),
        (TRAILS + "state =\xa0'event'", "a no-break space"),
        (TRAILS + "state = poi", "Text needs straight quotes"),
        (TRAILS + 'states = "C:\\Users\\x.csv"', "forward slashes"),
        (TRAILS + "source = 'a'", "line 3: source goes with transitions, not with events."),
        (TRAILS + "wide = 'log.csv'", "exactly one of"),
        (TRAILS + "[prepare]\nfilter = 'true'", "each written [[prepare]]"),
        (TRAILS + "[[prepare]]\nfilter = 'true'\ncoarsen = 'x'", "Give each its own [[prepare]]."),
        (TRAILS + "[[prepare]]\nfilter = 'true'\n[[prepare]]\nfilter = 'agee > 1'", "line 6: filter: "),
        (TRAILS + "[hypotheses]\na = 'stay()'\nb = 'sty()'", "line 5, hypothesis 'b': "),
        (TRAILS + "[hypotheses]\na = 3", "a is 3, but must be a formula in quotes"),
        (TRAILS + "[hypotheses]\na b = 'stay()'", "a name with spaces needs quotes"),
        (TRAILS + "[hypotheses]\nnear 0.5 = 'stay()'", "needs quotes"),
        (TRAILS + "[hypotheses]\nv1.5 = 'stay()'", "A name with a dot in it needs quotes"),
        (TRAILS + "[compare]\nkappas = [1, 'x']", "kappas holds 'x', but must be a list of numbers"),
        ("version = 2\n[future]", "Upgrade trailwise."),
        ("", "needs 'trails'"),
        ("[trails]", "Add, for example, events ="),
        ("[trails]\nwide = 'log.csv'", "needs steps"),
        ("a = " + "[" * 5000, "too deeply"),
        ("a" + ".a" * 100_000 + " = 1", "too deeply"),
        ("#" * 2_000_000, "over 1,000,000 characters"),
    ],
    ids=lambda text: text.removeprefix(TRAILS)[:30],
)
def test_a_mistake_names_the_file_and_the_remedy(write, text, message):
    with pytest.raises(TrailwiseError) as caught:
        tw.load_study(write(text))
    assert "study.toml" in str(caught.value)
    assert message in str(caught.value)


def keywords(function, skip):
    return set(list(inspect.signature(function).parameters)[skip:])


def test_the_keys_are_the_python_keywords():
    for layout, keys in LAYOUTS.items():
        assert set(keys) == keywords(getattr(tw.Trails, f"from_{layout}"), 1)
    assert set(TableSection.model_fields) == keywords(tw.read, 0)
    assert set(CompareSection.model_fields) <= keywords(tw.compare, 2)
    assert all(callable(getattr(tw.Trails, method)) for method in PrepareSection.model_fields)


@pytest.mark.parametrize("name", ["visits.csv", "VISITS.XLSX", "visits.csv.gz"])
def test_a_table_is_told_from_a_study_file(name, tmp_path):
    (tmp_path / name).write_text("user_id,event\nu,a\n")
    with pytest.raises(tw.TrailwiseError, match="is a table, and no study file"):
        tw.load_study(tmp_path / name)
