"""Files as pandas, R, Spark and spreadsheets write them."""

import json
from datetime import date, time

import pandas as pd
import pytest
import xlsxwriter
from dealt_logs import deal_small

import trailwise as tw
from trailwise.errors import InputError

LOG = pd.DataFrame({"user_id": [1, 1, 2, 2], "event": [10, 20, 20, 30], "timestamp": [5, 6, 7, 8]})
MOVES = [("1", "10", "20"), ("2", "20", "30")]
RECORDS = LOG.to_dict("records")


def moves(table, **options):
    return tw.Trails.from_events(table, **options).transitions["user", "source", "target"].rows()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


@pytest.mark.parametrize(
    "text",
    [
        *(LOG.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")),
        json.dumps({"total": 4, "events": RECORDS}, indent=1),
        json.dumps(LOG.to_dict("list")),
        json.dumps([record | {"x": float("nan")} for record in RECORDS], indent=0),
        "\n".join(json.dumps(record | {"x": float("nan")}) for record in RECORDS),
    ],
    ids=lambda text: text[:20],
)
def test_the_shapes_of_json(tmp_path, text):
    (tmp_path / "log.JSON").write_text(text)
    assert moves(tmp_path / "log.JSON") == MOVES


def test_json_lines_under_another_name_and_with_a_fault(tmp_path):
    lines = LOG.to_json(orient="records", lines=True)
    (tmp_path / "events.log").write_text(lines)
    assert moves(tmp_path / "events.log") == moves(RECORDS) == MOVES
    (tmp_path / "events.log").write_text(lines + '\n{"user_id": 3,}\n')
    with pytest.raises(InputError, match="line 6 is"):
        moves(tmp_path / "events.log")


@pytest.mark.parametrize(
    "index", [pd.Index([10, 20, 30], name="page"), pd.RangeIndex(10, 40, 10, name="page"), ["10", "20", "30"]]
)
def test_a_pandas_index_holds_the_ids(tmp_path, index):
    states = pd.DataFrame({"views": [30, 10, 20]}, index=index)
    states.to_parquet(tmp_path / "states.parquet")
    for table in (states, tmp_path / "states.parquet"):
        assert tw.Trails.from_events(LOG, states=table).states.rows() == [("10", 30), ("20", 10), ("30", 20)]


def test_row_numbers_are_no_column(tmp_path):
    LOG.iloc[[0, 1, 3, 2]].to_parquet(tmp_path / "log.parquet")
    assert tw.read(tmp_path / "log.parquet").columns == list(LOG)


def test_folders_that_are_one_table(tmp_path):
    LOG.to_parquet(tmp_path / "by user", partition_cols=["user_id"])
    (folder := tmp_path / "run [2]").mkdir()
    LOG[:2].to_csv(folder / "part-00000.csv", index=False)
    LOG[2:].to_csv(folder / "part-00001.csv", index=False)
    for name in ("_SUCCESS", ".part-00000.csv.crc"):
        (folder / name).touch()
    LOG.to_feather(tmp_path / "log.feather")
    for path in (tmp_path / "by user", folder, folder / "*", tmp_path / "log.feather"):
        assert moves(path) == MOVES


@pytest.mark.parametrize("mark", [" ", "\t"])
def test_the_row_names_of_r(tmp_path, mark):
    rows = [f'"{at}" {user} {event} {when}' for at, (user, event, when) in enumerate(LOG.to_numpy(), 1)]
    (tmp_path / "log.txt").write_text("\n".join(['"user_id" "event" "timestamp"', *rows]).replace(" ", mark))
    assert moves(tmp_path / "log.txt") == MOVES


def test_no_sheet_is_passed_over_without_a_word(tmp_path):
    rows = [list(LOG), *LOG.to_numpy().tolist()]
    sheets = {"Notes": [["About"]], "Week 1": [["Visits"], [], *rows[:3]], "Week 2": [rows[0], *rows[3:]]}
    path = workbook(tmp_path / "log.xlsx", **sheets, Pages=[["event", "views"], [10, 1]])
    with pytest.raises(InputError, match=r"the sheets 'Week 1', 'Week 2'\. .*sheet='Week 1'"):
        moves(path)
    assert moves(tw.read(path, sheet="Week *")) == MOVES
    assert moves(tw.read(path, sheet=["Week 1", "Week 2", "Week *"])) == MOVES
    assert tw.read(path, sheet="pages").rows() == [(10, 1)]
    with pytest.raises(InputError, match="Did you mean 'Pages'"):
        tw.read(path, sheet="Page")


def test_a_date_cell_beside_a_clock_cell(tmp_path):
    rows = [[1, "b", date(2024, 4, 14), time(9)], [1, "a", date(2024, 4, 13), time(23)]]
    path = workbook(tmp_path / "log.xlsx", Log=[["user_id", "event", "day", "clock"], *rows])
    found = tw.Trails.from_events(path, time=["day", "clock"]).with_columns(lasts="duration").transitions
    assert found["source", "day", "lasts"].rows() == [("a", date(2024, 4, 13), 36_000)]
    with pytest.raises(InputError, match="'09:00:00', which has no date"):
        tw.Trails.from_events(path, time="clock").counts()


def test_a_matrix_in_a_table(tmp_path):
    crosstab = pd.crosstab(pd.Series([1, 1, 2, 3], name="from"), pd.Series([2, 2, 1, 1], name="to"))
    crosstab.to_csv(path := tmp_path / "counts.csv")
    square = pd.DataFrame({"1": [0, 1, 1], "2": [2, 0, 0], "3": [0, 0, 0]})
    named = square.set_axis(list("abc"), axis=1)
    named.to_csv(tmp_path / "square.csv", index=False)
    named.set_axis(list("abc")).to_csv(tmp_path / "named.csv")
    for table in (path, tw.read(path), named, tmp_path / "square.csv", pd.read_csv(tmp_path / "named.csv")):
        assert tw.Trails.from_matrix(table).counts().toarray().tolist() == square.to_numpy().tolist()
    path.write_text("0,1,2\n1,0,3\n2,3,0\n")
    with pytest.raises(InputError, match="loadtxt"):
        tw.Trails.from_matrix(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "user_id,event,timestamp\n1,a,1\n1.23457E+15,a,2\n", "line 3: 'user_id'.*has rounded"),
        ("a.csv", "user_id,event,timestamp\n1,a,1.71302E+12\n", "line 2: 'timestamp'.*has rounded"),
        ("a.csv", "user_id,event,timestamp\n1.23456789012346e+17,a,1\n", "line 2: 'user_id'.*has rounded"),
        (
            "a.csv",
            "user_id,event,timestamp\n1,a,1392469200\n1,b,13924692000\n",
            "line 3: 'timestamp'.*centuries after",
        ),
        ("a.csv", "user_id,event,timestamp\n1,100000,1\n1,1e+05,2\n", "the states '100000' and '1e"),
        ("a.csv", "user_id;event;timestamp\n1;7;1\n1;7,00;2\n", "the states '7' and '7,00'"),
        ("a.sql", "INSERT INTO log VALUES (1, 'a', 1);", "Load it into its database"),
        ("a.csv", "user_id,event,timestamp\n1,7,1\n1,7.0,2\n", "the states '7' and '7.0'"),
        ("a.csv", "u,a,1713020700\nu,b,1713020800\n", "no header.*'1713020700'.*columns="),
        ("a.tsv", "a\tb\na\tc\na\td\n", "no header.*columns="),
        ("a.csv.bz2", "BZh", "Unpack it"),
        ("a.rds", "X", "Save it as CSV"),
        ("a.sqlite", "SQLite", "query="),
    ],
)
def test_what_cannot_be_read_as_it_is(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        moves(tmp_path / name)


@pytest.mark.parametrize("header", ["id,2001,2002", "id,1,2", "id,2024-01-01,2024-01-02", ",36001,36005"])
def test_numbers_and_dates_can_name_columns(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\nu,1,2\nv,1,2\nw,1,2\n")
    assert tw.read(tmp_path / "a.csv").height == 3


@pytest.mark.parametrize("separator", ["\n", ","])
def test_keys_inside_json_objects(tmp_path, separator):
    records = [
        {"event": row["event"], "context": {"user": {"$id": row["user_id"]}}, "any": [[1], {"a": 1}][at % 2]}
        for at, row in enumerate(RECORDS)
    ]
    text = separator.join(map(json.dumps, records))
    (tmp_path / "log.json").write_text(f"[{text}]" if separator == "," else text)
    assert moves(tmp_path / "log.json", user="context.user.$id", time=None) == MOVES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<?xml version="1.0" encoding="Shift_JIS"?><gpx/>', "is not GPX"),
        ("<gpx>" + "".join(f"<wpt><a{at}>1</a{at}></wpt>" for at in range(600)) + "</gpx>", "past the limit"),
    ],
    ids=["encoding", "fields"],
)
def test_odd_recordings(tmp_path, text, message):
    (tmp_path / "a.gpx").write_text(text)
    with pytest.raises(tw.TrailwiseError, match=message):
        tw.read(tmp_path / "a.gpx")


@pytest.mark.parametrize(
    "below",
    ["-------,-----,---------", ":--,--:,:-:", 'Who,Where,When\n"{""ImportId"":""a""}",b,c'],
    ids=["sqlcmd", "Markdown", "Qualtrics"],
)
def test_further_rows_of_a_header_are_no_records(tmp_path, below):
    (tmp_path / "log.csv").write_text(LOG.to_csv(index=False).replace("\n", f"\n{below}\n", 1))
    assert tw.read(tmp_path / "log.csv").to_dicts() == RECORDS


@pytest.mark.parametrize(
    ("cell", "text"),
    [(r'"a\"x"', 'a"x'), (r'"5\""', '5"'), (r'"\"a, b\""', '"a, b"'), ('"5" x"', '5" x'), (r'"C:\"', "C:\\")],
)
@pytest.mark.parametrize("row", ['{},"b"', '"b",{}'])
def test_a_quote_inside_quotes_joins_no_lines(tmp_path, cell, text, row):
    (tmp_path / "a.csv").write_text("\n".join(["x,y", row.format(cell), '"c","d"', row.format(cell), ""]))
    odd = (text, "b") if row.startswith("{") else ("b", text)
    assert tw.read(tmp_path / "a.csv").rows() == [odd, ("c", "d"), odd]


def test_rounded_ids_are_refused_in_every_layout(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("user_id,event,path\n1,a,a>b\n1.23457E+15,b,b>a\n")
    deal_small(monkeypatch)
    for trails in (
        tw.Trails.from_events(path, time=None),
        tw.Trails.from_paths(path, user="user_id"),
        tw.Trails.from_wide(path, "event:path", user="user_id"),
    ):
        with pytest.raises(InputError, match=r"line 3: 'user_id'.*has rounded"):
            trails.counts()
    with pytest.raises(InputError, match="lost their last digits"):
        moves(LOG.assign(user_id=[2**60 + 1, 2**60 + 2, 1, None]))


def test_thousands_that_were_typed_into_a_workbook(tmp_path):
    rows = [["views", "lat"], ["7.400", 49.50108], ["552", 49], ["1.026", 49.125]]
    found = tw.read(workbook(tmp_path / "a.xlsx", Places=rows))
    assert found.rows() == [(7400, 49.50108), (552, 49), (1026, 49.125)]


def test_an_accent_is_the_same_however_it_is_stored(tmp_path):
    (tmp_path / "a.csv").write_text("id,kind\ncafe\u0301,cafe\u0301\nb,caf\u00e9\n", encoding="utf-8")
    trails = tw.Trails.from_sequences([["caf\u00e9", "b", "cafe\u0301"]], states=tmp_path / "a.csv")
    assert trails.counts().toarray().tolist() == [[0, 1], [1, 0]]
    assert trails.states["kind"].n_unique() == 1


def test_a_pair_with_a_cell_too_many(tmp_path):
    (tmp_path / "a.row").write_text("0\t0;1;6\n1\t02\n")
    with pytest.raises(tw.TrailwiseError, match="line 1 has '0;1;6'"):
        tw.read(tmp_path / "a.row", format="sparktrails")
