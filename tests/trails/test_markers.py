"""Markers, totals, codes and stray columns that must not become data without a word."""

import pandas as pd
import pytest
from dealt_logs import deal_small

import trailwise as tw
from trailwise.errors import InputError

FLOWS = ("a,b,20", "a,c,2", "b,a,10")


def moves(trails):
    return [f"{source}>{target}" for source, target in trails.transitions["source", "target"].rows()]


@pytest.fixture
def file(tmp_path):
    def write(*rows, name="table.csv"):
        (tmp_path / name).write_text("\n".join(rows) + "\n")
        return tmp_path / name

    return write


def visits(states, **options):
    events = {"user_id": [1] * 4, "poi": [1, 3, 2, 3]}
    return tw.Trails.from_events(events, state="poi", time=None, states=states, **options)


def test_the_ids_of_the_states_are_in_the_column_of_their_name(file):
    trails = visits(file("rank,POI,views", "1,3,900", "2,1,20", "3,2,10"))
    assert trails.states.columns == ["POI", "rank", "views"]
    assert trails.with_columns(v="target_views").transitions["v"].to_list() == [900, 10, 900]
    assert visits({"id": [1, 2, 3], "poi": ["x", "x", "y"]}).counts().sum() == 3


@pytest.mark.parametrize("poi", [[3, 1, 2, 2], ["a", "b", "c", "d"]])
def test_two_possible_columns_of_ids_are_a_question(poi):
    with pytest.raises(InputError, match="first column, 'id', or in 'poi'"):
        visits({"id": [1, 2, 3, 4], "poi": poi}, unknown_states="drop").counts()


@pytest.mark.parametrize("marker", ["NA", "NULL", "\\N", " null ", "(not set)", "undefined", "-"])
def test_a_marker_is_no_user_but_can_be_a_state(log, marker):
    trails = log("u,NA,1", "u,null,2", f"{marker},a,3", f"{marker},b,4")
    assert moves(trails) == ["NA>null"]
    assert trails.summary == log("u,NA,1", "u,null,2", ",a,3", ",b,4").summary
    wide = {"who": ["u", marker], "s1": ["a", "c"], "s2": ["b", "d"]}
    assert moves(tw.Trails.from_wide(wide, "s1:s2", user="who")) == ["a>b"]


def test_markers_in_a_wide_table(file):
    def wide(*rows, **options):
        return moves(tw.Trails.from_wide(file("id,s1,s2,s3,s4", *rows), "s1:s4", **options))

    assert wide("1,a,b,NA,NA", "2,b,a,b,NA") == ["a>b", "b>a", "a>b"]
    assert wide("1,a,b,.,.", "2,b,a,b,%") == ["a>b", "b>a", "a>b"]
    assert wide("1,a,NA,b,") == ["a>NA", "NA>b"]
    assert wide("1,a,b,NA,NA", states=["a", "b", "NA"]) == ["a>b", "b>NA", "NA>NA"]
    assert wide("1,a,NA,b,a", states=["a", "b"]) == ["b>a"]
    with pytest.raises(InputError, match="missing='NA'"):
        wide("1,a,NA,b,a")


@pytest.mark.parametrize(("name", "repeats"), [("All", 1), ("Gesamt", 10)])
def test_margins_are_no_state(name, repeats):
    ends = pd.Series(list("aabb") * repeats), pd.Series(list("bcac") * repeats)
    plain = tw.Trails.from_matrix(pd.crosstab(*ends))
    summed = tw.Trails.from_matrix(pd.crosstab(*ends, margins=True, margins_name=name))
    assert summed.states.equals(plain.states)
    assert summed.transitions.equals(plain.transitions)


def test_a_state_that_only_looks_like_a_margin_stays():
    for ids, counts in ((["a", "All"], [[1, 2], [3, 4]]), (["a", "b"], [[50, 50], [50, 50]])):
        assert len(tw.Trails.from_matrix(pd.DataFrame(counts, ids, ids)).states) == 2


@pytest.mark.parametrize(
    "totals",
    [
        ["Total,Total,32"],
        ["Gesamt,-,32"],
        [",,32,Grand total"],
        ["a,Total,22", "b,Total,10"],
        ["a,NULL,22", "b,NULL,10", "NULL,NULL,32"],
        ["a,NULL,22", "b,NULL,10", "NULL,NULL,32", "NULL,NULL,32"],
        ["a,All,22", "b,All,10", "All,a,10", "All,b,20", "All,c,2", "All,All,32"],
    ],
)
def test_rows_of_totals_are_no_transitions(file, totals):
    trails = tw.Trails.from_transitions(file("source,target,count", *totals, *FLOWS))
    assert (moves(trails), len(trails.states)) == (["a>b", "a>c", "b>a"], 3)


@pytest.mark.parametrize(
    "rows",
    [
        ["Shell,Total,5", "Total,BP,2", "BP,Shell,4"],
        ["a,b,2", "b,all,1", "all,a,1"],
        ["a,b,1", "b,a,1", "a,None,2", "None,None,2"],
        ["a,b,3", "a,sum,3"],
    ],
)
def test_a_state_that_is_named_like_a_total_stays(file, rows):
    assert len(tw.Trails.from_transitions(file("source,target,count", *rows)).transitions) == len(rows)


def test_a_last_row_that_only_starts_like_a_total_stays(file):
    for rows in (["from,to", "a,b", "sum,a"], ["id,views", "BP,9", "Total,5"]):
        assert len(tw.read(file(*rows))) == 2
    assert len(tw.read(file("id,views,age", "BP,9,40", "Shell,2,20", "Total,11,30"))) == 2
    assert tw.Trails.from_matrix(file(",BP,Total", "BP,1,2", "Total,3,4")).summary.transitions == 10
    summed = file(",a,b,Total", "a,1,2,3", "b,3,4,7", "Total,4,6,10")
    assert tw.Trails.from_matrix(summed).summary.transitions == 10


def test_a_first_row_of_signs_is_no_line_below_the_header(file):
    assert moves(tw.Trails.from_transitions(file("source,target", "-,-", "-,+"))) == ["->-", "->+"]


@pytest.mark.parametrize("label", ["Total", "NULL"])
def test_totals_are_refused_when_streamed_and_are_states_when_listed(file, monkeypatch, label):
    path, states = file("source,target,count", *FLOWS, f"a,{label},22", f"b,{label},10"), list("abc")
    assert tw.Trails.from_transitions(path, states=[*states, label]).summary.transitions == 64
    deal_small(monkeypatch, chunk_rows=2)
    assert tw.Trails.from_transitions(path, states=[*states, label]).summary.transitions == 64
    for options in ({}, {"states": states, "unknown_states": "drop"}):
        with pytest.raises(InputError, match=f"the rows with '{label}' add up to the others"):
            tw.Trails.from_transitions(path, **options).counts()


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_source_that_stands_only_in_its_first_row_is_refused(file, monkeypatch, is_streamed):
    def total(*rows):
        return tw.Trails.from_transitions(file("source,target,count", *rows)).summary.transitions

    if is_streamed:
        deal_small(monkeypatch, chunk_rows=3)
    with pytest.raises(InputError, match="each source once, and 2 rows without one"):
        total("a,b,20", ",c,2", "b,a,10", ",c,4")
    assert total(",a,2", "a,b,20", ",b,4", "b,a,10") == 30
    assert total("a,b,20", ",c,2", "a,c,10", ",c,4") == 30


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_user_with_decimals_is_the_same_user(log, monkeypatch, is_streamed):
    if is_streamed:
        deal_small(monkeypatch, chunk_rows=2)
    trails = log("7,a,1", "7,b,2", "7.0,c,3", "7.5,a,4", "1e+05,c,5", "100000,a,6")
    assert sorted(trails.transitions["user", "target"].rows()) == [("100000", "a"), ("7", "b"), ("7", "c")]


@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_marker_that_is_only_a_target_is_a_question(file, monkeypatch, is_streamed):
    if is_streamed:
        deal_small(monkeypatch)
    path = file("source,target", "a,b", "b,NA")
    with pytest.raises(InputError, match=r"'NA' is only ever a target.*missing='NA'"):
        tw.Trails.from_transitions(path).counts()
    assert moves(tw.Trails.from_transitions(tw.read(path, missing="NA"))) == ["a>b"]
    assert moves(tw.Trails.from_transitions(path, states=["a", "b", "NA"])) == ["a>b", "b>NA"]
    assert moves(tw.Trails.from_transitions(file("source,target", "NA,ZA", "ZA,NA"))) == ["NA>ZA", "ZA>NA"]


def test_markers_and_totals_among_paths():
    def paths(*cells, **options):
        return tw.Trails.from_paths({"path": cells}, **options)

    clean = paths("a > b", "b > a").with_ends()
    for cells in (["Totals", "a > b", "b > a", "NULL", "(2 rows)"], ["a > b > NA > NA", "b > a > NA > NA"]):
        assert paths(*cells).states["state"].to_list() == ["a", "b"]
        assert moves(paths(*cells).with_ends()) == moves(clean)
    assert moves(paths("a > Total > Total")) == ["a>Total", "Total>Total"]
    assert moves(paths("a > None > None", "b > None")) == ["a>None", "None>None", "b>None"]
    assert moves(paths("a > NULL", "NA > a")) == ["a>NULL", "NA>a"]
    assert moves(paths("a > NA > NA", states=["a", "NA"])) == ["a>NA", "NA>NA"]


def test_markers_that_fill_up_the_lines_of_a_file(file):
    assert moves(tw.Trails.from_sequences(file("a,b,NA,NA", "b,a,b,NA")).with_ends()) == moves(
        tw.Trails.from_sequences([list("ab"), list("bab")]).with_ends()
    )
