import csv
import gzip
import io
from datetime import date, datetime
from unittest.mock import patch

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import trailwise as tw
from trailwise.errors import InputError
from trailwise.tables import TableFile, load_table

CLEAN = "user_id,event,weight\n007,NA,1.5\n7,b c,2\n"
ROWS = [("007", "NA", 1.5), ("7", "b c", 2.0)]


def load(table):
    return load_table(table, ids={"user": "user_id", "state": "event"}, numbers={"weight": "weight"}).rows()


@pytest.fixture
def save(tmp_path):
    def write(content, name="log.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.strip(),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
        "Visits, by user\nExported today,,\n\n" + CLEAN,
        '"A title\non two lines"\n# a comment\n' + CLEAN,
        "# " + CLEAN,
        CLEAN + "Total,,3.5\n\nExported by the shop\nSource: our logs\n",
        CLEAN.replace("user_id", " User_ID "),
        CLEAN.replace("7,b", "user_id,event,weight\n7,b"),
        '"user_id", "event", "weight"\n"007", "NA", "1.5"\n"7", "b c", "2"\n',
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(save, content):
    assert load(save(content)) == ROWS
    assert tw.read(save(content)).rows() == ROWS


def test_other_formats(save, tmp_path):
    pl.DataFrame(ROWS, ["user_id", "event", "weight"], orient="row").write_parquet(
        tmp_path / "log[1].parquet"
    )
    lines = (
        '{"user_id": "007", "event": "NA", "weight": 1.5}\n\n{"weight": 2, "user_id": 7, "event": "b c"}\n'
    )
    files = [
        tmp_path / "log[1].parquet",
        save(lines, "a.jsonl"),
        save(gzip.compress(lines.encode()), "a.jsonl.gz"),
    ]
    files.append(save("[" + lines.replace("\n\n", ",\n") + "]", "a.json"))
    assert [load(file) for file in files] == [ROWS] * 4


def test_json_keeps_long_ids_and_late_keys(save):
    lines = '{"id": 12345678901234567890}\n' * 200 + '{"id": 9007199254740993, "late": true}\n'
    frame = tw.read(save(lines, "a.jsonl"))
    assert (frame.row(0), frame.row(-1)) == (("12345678901234567890", None), ("9007199254740993", True))


def test_a_workbook(tmp_path):
    path, moment = tmp_path / "log.xlsx", datetime(2024, 4, 13, 15, 5, 7)
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet().write(0, 0, "Read me")
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Visits")
        sheet.write_row(3, 1, ["user_id", "event", "weight", "timestamp"])
        sheet.write_row(4, 1, ["007", "NA", 1.5, moment])
        sheet.write_row(6, 1, [7, 123456789012345, 1.23456789e-12, moment])
        sheet.write_row(7, 1, [7, 0.5, 2, moment.replace(second=6)])
    assert load(path) == [ROWS[0], ("7", "123456789012345", 1.23456789e-12), ("7", "0.5", 2)]
    assert tw.Trails.from_events(path).transitions["time"].item().replace(tzinfo=None) == moment.replace(
        second=6
    )
    with pytest.raises(InputError, match="sheet 'Sheet2', row 5: 'timestamp'"):
        load_table(path, numbers={"weight": "timestamp"})


def test_globs(save, tmp_path):
    save("EVENT;weight;user_id;more\nb c;2;7;x\n", "day10.csv")
    save("user_id,event,weight\n007,NA,1.5\n", "day2.csv")
    assert load(tmp_path / "day*.csv") == ROWS
    assert tw.read(tmp_path / "day*.csv")["more"].to_list() == [None, "x"]
    assert tw.read(tmp_path / "day*.csv")["file"].to_list() == ["day2.csv", "day10.csv"]
    save("user_id,event,weight\n8,x,heavy\n", "day11.csv")
    with pytest.raises(InputError, match=r"day11\.csv, line 2: 'weight' is 'heavy'"):
        load(tmp_path / "day*.csv")
    save("other\n", "log1.csv")
    assert load(save(CLEAN, "log[1].csv")) == ROWS


def test_the_keywords(save):
    path = save("# no header\n\nä:-99\nb:3\n".encode("cp1252"))
    told = {"columns": ["id", "n"], "separator": ":", "encoding": "cp1252", "missing": "-99"}
    assert tw.read(path, **told).rows() == [("ä", None), ("b", 3)]
    assert tw.read(save(CLEAN.encode("utf-16")), encoding="utf-16").rows() == ROWS
    assert tw.read(save("a b 1\nc  d 2\n"), columns=list("xyz")).rows() == [("a", "b", 1), ("c", "d", 2)]
    assert tw.read(save(CLEAN), columns=["weight", "event"]).rows() == [(1.5, "NA"), (2.0, "b c")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2", ""], [1, -2, None]),
        (["1", "NA"], [1, None]),
        (["1"] * 300 + ["x"], ["1"] * 300 + ["x"]),
        (["01", "2"], ["01", "2"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["DE", "NA"], ["DE", "NA"]),
        (["1.5", "n/a", "1e3"], [1.5, None, 1000]),
        (["1.234,5", "1.000", "\u22122"], [1234.5, 1000, -2]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1 234", "5"], [1234, 5]),
        (["48,137", "52,520"], [48.137, 52.52]),
        (["12.000", "350"], [12_000, 350]),
        (["1.234", "350"], ["1.234", "350"]),
        (["48.137", "52.520"], [48.137, 52.52]),
        (["#DIV/0!", "2.5"], [None, 2.5]),
        (["", "15/01/2020", "3 Feb 2020"], [None, date(2020, 1, 15), date(2020, 2, 3)]),
        (["01/02/2020", "1.2.10"], ["01/02/2020", "1.2.10"]),
        (["TRUE", "false"], [True, False]),
        (["2024-01-31", ""], [date(2024, 1, 31), None]),
    ],
)
def test_other_columns_get_their_natural_types(save, cells, expected):
    path = save("id;value\n" + "".join(f"{at};{cell}\n" for at, cell in enumerate(cells)))
    assert tw.Trails.from_sequences([[0, 1]], states=path).states["value"].to_list() == expected


def test_read_never_merges_or_loses_ids(save):
    frame = tw.read(save("a,b,c,d,e\n7,1e5,True,1.1,1\nNA,2e5,False,1.10,2\n"))
    assert frame.rows() == [("7", "1e5", "True", "1.1", 1), ("NA", "2e5", "False", "1.10", 2)]


def test_stray_quotes_are_text(save):
    path = save('id\tname\n1\t5" disk\n2\t"Weird Al" Yankovic\n3\t"a\tb"\n')
    assert tw.read(path)["name"].to_list() == ['5" disk', '"Weird Al" Yankovic', "a\tb"]


@given(
    st.lists(st.text('ab,;"\n é', min_size=1).map(lambda text: f"x{text}x"), min_size=1), st.integers(1, 40)
)
def test_chunks_never_cut_a_row(tmp_path_factory, cells, size):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "text"), *enumerate(cells)])
    path = tmp_path_factory.getbasetemp() / "chunks.csv"
    path.write_bytes(text.getvalue().encode())
    with patch("trailwise.tables.delimited._CHUNK_BYTES", size):
        assert load_table(path, ids={"id": "id", "text": "text"})["text"].to_list() == cells


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        (
            "uid,event,weight\n1,a,1\n",
            "a.csv",
            "no column 'user_id'. It has 'uid', 'event', 'weight'. Pass user='uid'",
        ),
        ("user_id,event,event,weight\n", "a.csv", "two columns named 'event'"),
        (CLEAN + '8,"two\nlines",1\n8,a,b,1\n', "a.csv", "line 6 has more cells"),
        (CLEAN + '8,"a,1\n9,b,1\n', "a.csv", "line 4 has a quote"),
        (CLEAN + "8,,1\n", "a.csv", "line 4 has no id in 'event'"),
        ("user_id\tevent\tweight\n1\ta\t1,234\n", "a.tsv", "line 2: 'weight' is '1,234'"),
        ((CLEAN + "8,é,1").encode("cp1252"), "a.csv", "not UTF-8.*encoding="),
        ((CLEAN + "8,a,1\n" * 9000 + "8,é,1").encode("cp1252"), "a.csv", "not UTF-8.*encoding="),
        (CLEAN.encode("utf-16-le"), "a.csv", "not UTF-8.*encoding="),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "a.csv.gz", "cannot be read"),
        ("PAR1 broken", "a.parquet", "cannot be read"),
        ("PK\x03\x04 broken", "a.xlsx", "as a workbook"),
        ('{"a": 1}\n{"a": \n', "a.jsonl", "not JSON Lines"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_name_their_place(save, content, name, message):
    with pytest.raises(InputError, match=message):
        load(save(content, name))


def test_bad_paths_and_keywords(save, tmp_path):
    path = save(CLEAN)
    for table, message in [
        (tmp_path / "logs.csv", "no file .*Did you mean 'log.csv'"),
        (tmp_path, "is a folder"),
        ([1, 2], "must be a path"),
        (TableFile(path, columns=["a", "b"]), "has 3 columns, but columns= names 2"),
    ]:
        with pytest.raises(InputError, match=message):
            load(table)
    for keyword, value in [("separator", "::"), ("encoding", "utf-99"), ("columns", "a"), ("missing", 3)]:
        with pytest.raises(InputError, match=f"{keyword} is"):
            tw.read(path, **{keyword: value})
