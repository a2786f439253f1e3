import gzip

import pytest
from dealt_logs import assert_same, deal_small
from polars.testing import assert_frame_equal

import trailwise as tw
from trailwise import beliefs as b
from trailwise import datasets
from trailwise.errors import InputError
from trailwise.tables import files

ROWS = [
    ("other-search", '"Heroes"', "external", 900),
    ('"Heroes"', '"Weird_Al"_Yankovic', "link", 30),
    ('"Weird_Al"_Yankovic', '12"_single', "link", 11),
    ('12"_single', "NaN", "other", 12),
    ("Other", "007", "link", 13),
    ("other-empty", "Lone", "external", 50),
]
RELEASES = {
    "monthly": ("", "{0}\t{1}\t{2}\t{3}\n"),
    "2016": ("prev\tcurr\ttype\tn\n", "{0}\t{1}\t{2}\t{3}\r\n"),
    "2015": ("prev_id\tcurr_id\tn\tprev_title\tcurr_title\ttype\n", "\t7\t{3}\t{0}\t{1}\t{2}\n"),
}


def release(folder, name="monthly", more=""):
    header, line = RELEASES[name]
    path = folder / "clickstream.tsv.gz"
    path.write_bytes(gzip.compress((header + "".join(line.format(*row) for row in ROWS) + more).encode()))
    return path


@pytest.mark.parametrize("name", RELEASES)
def test_each_release_gives_the_clicks_between_articles(tmp_path, name, monkeypatch):
    monkeypatch.setattr(files, "TEXT_LENGTH", 50)
    path, columns = release(tmp_path, name), ("source", "target", "type", "count")
    trails = datasets.clickstream(path)
    assert trails.transitions.select(columns).rows() == ROWS[1:5]
    assert trails.summary.states == 6
    assert datasets.clickstream(path, referrers=True).transitions.select(columns).rows() == ROWS
    deal_small(monkeypatch)
    assert_same(datasets.clickstream(path), trails, {"type": "type"})


def test_newer_releases_escape_the_quotes_in_a_title(tmp_path):
    cells = [r'"\"Heroes\""', r'"12\"_single"', r'"a\\\"b"', r"AC\DC"]
    path = release(tmp_path, more="".join(f"{cell}\t{cell}\tlink\t10\n" for cell in cells))
    added = datasets.clickstream(path).transitions[-4:]
    titles = ['"Heroes"', '12"_single', r"a\"b", r"AC\DC"]
    assert added["source"].to_list() == added["target"].to_list() == titles


def test_the_links_of_a_clickstream_are_its_rows_of_that_type(tmp_path):
    trails = datasets.clickstream(path := release(tmp_path))
    weights = datasets.clickstream_links(path, weighted=True).bind(trails).nonzero(100)
    assert (weights != trails.filter("type = 'link'").counts()).nnz == 0
    assert datasets.clickstream_links(path).bind(trails).nonzero(100).data.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("line", "fault"),
    [("a\tb\t12\n", "line 7 has .* 4 cells"), ("a\tb\tlink\tx\n", "line 7: 'count' is 'x'")],
)
def test_a_faulty_click_is_named_by_its_line(tmp_path, line, fault):
    with pytest.raises(InputError, match=fault):
        datasets.clickstream(release(tmp_path, more=line)).counts()


def test_row_files_are_counts_and_beliefs_in_python_and_in_a_study(tmp_path):
    (tmp_path / "part-0").write_text("0\t0;1,1;6\n\n1\t2;3.0\r\n")
    (tmp_path / "part-1").write_text("3\t\n2\t0;2,2;1.0E1 ")
    (tmp_path / "belief.row").write_text("0\t0;0.1,1;0.9\n2\t2;1.0E-3,3;0.5\n")
    trails = datasets.sparktrails_counts(tmp_path / "part-*")
    assert trails.counts().toarray().tolist() == [[1, 6, 0, 0], [0, 0, 3, 0], [2, 0, 10, 0], [0, 0, 0, 0]]
    assert datasets.sparktrails_counts(tmp_path / "part-*", states=12).counts().shape == (12, 12)
    twin = b.matrix([[0.1, 0.9, 0, 0], [0, 0, 0, 0], [0, 0, 0.001, 0.5], [0, 0, 0, 0]])
    expected = tw.compare(trails, {"h": twin}).curves
    assert_frame_equal(
        tw.compare(trails, {"h": datasets.sparktrails_belief(tmp_path / "belief.row")}).curves, expected
    )
    (tmp_path / "study.toml").write_text(
        '[trails]\ntransitions = { path = "part-*", format = "sparktrails" }\n'
        "[hypotheses]\nh = \"links(read('belief.row', format='sparktrails'), weight='count')\"\n"
    )
    assert_frame_equal(tw.load_study(tmp_path / "study.toml").compare().curves, expected)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1 0;1", "line 3 has '1 0;1'"),
        ("1\t0;1,2", "line 3 has '2'"),
        ("1\t0;1;2,3", "line 3 has '0;1;2'"),
        ("1\t0;1,,2;2;", "line 3 has ''"),
        ("1\t0;1,;2", "line 3 has ';2'"),
        ("1\t0;1\t,2;2", "line 3 has '0;1"),
        ("1\t0;1,1;0.5", "line 3: 'count' is 0.5"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(tmp_path, line, fault):
    (tmp_path / "counts.row").write_text(f"0\t0;1,1;6,2;1\n\n{line}\n")
    with pytest.raises(InputError, match=fault):
        datasets.sparktrails_counts(tmp_path / "counts.row").counts()


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="Did you mean 'sparktrails'"):
        tw.read("counts.row", format="sparktrail")


def test_a_row_file_of_blank_lines_adds_nothing(tmp_path):
    (tmp_path / "part-0").write_text("\n\n")
    (tmp_path / "part-1").write_text("0\t1;2\n")
    assert datasets.sparktrails_counts(tmp_path / "part-*").counts().toarray().tolist() == [[0, 2], [0, 0]]
