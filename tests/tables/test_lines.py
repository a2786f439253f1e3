import gzip

import pytest

import trailwise as tw
from trailwise.errors import InputError
from trailwise.tables import lines


def read_lines(*arguments):
    return [[state.strip() or None for state in each] for each in lines.read_lines(*arguments).to_list()]


@pytest.mark.parametrize(
    "text",
    [
        "007 NA c\nc 007\n",
        "  007   NA c \n\nc 007",
        "\ufeff007,NA,c\r\n,,\r\nc,007,\r\n",
        "007, NA , c\nc, 007\n",
        '"007";"NA";"c"\nc;007\n',
        "007\tNA\tc\nc\t007\n",
        "# Our trails, as states\n% of May\n007 NA c\nc 007\n",
        "sep=,\n007,NA,c\nc,007\n",
        "007 > NA > c\nc > 007\n",
        "007>NA>c\nc>007\n",
        "007 -> NA -> c\nc->007\n",
        '["007", "NA", "c"]\n["c", "007"]\n',
        "['007', 'NA', 'c']\n['c', '007']\n",
        '[\n ["007", "NA", "c"],\n ["c",\n "007"]\n]',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    assert (
        read_lines(tmp_path / "a.txt") == read_lines(tmp_path / "a.gz") == [["007", "NA", "c"], ["c", "007"]]
    )


def test_an_empty_cell_is_kept_so_that_no_transition_crosses_it(tmp_path):
    (tmp_path / "a.txt").write_text("a,,b\n")
    assert read_lines(tmp_path / "a.txt") == [["a", None, "b"]]


def test_two_possible_separators_need_a_choice(tmp_path):
    (tmp_path / "a.txt").write_text("Paris,Texas Rome\n")
    with pytest.raises(InputError, match="Pass separator="):
        read_lines(tmp_path / "a.txt")
    assert read_lines(tmp_path / "a.txt", " ") == [["Paris,Texas", "Rome"]]
    assert read_lines(tmp_path / "a.txt", ",") == [["Paris", "Texas Rome"]]


@pytest.mark.parametrize("text", ['a,b\n"c,d\n', 'a,b\n"c,d\ne",f\n'])
def test_an_open_quote_swallows_no_line(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="a quote that does not close"):
        read_lines(tmp_path / "a.txt")


def test_the_marks_of_spmf_are_no_states(tmp_path):
    (tmp_path / "a.txt").write_text("1 -1 2 -1 -2\n")
    assert tw.Trails.from_sequences(tmp_path / "a.txt").transitions["source", "target"].rows() == [("1", "2")]


def test_a_header_is_no_trail(tmp_path):
    (tmp_path / "a.csv").write_text('"V1","V2","V3"\n"a","b",NA\n')
    with pytest.raises(InputError, match=r"header.*from_wide"):
        read_lines(tmp_path / "a.csv")
