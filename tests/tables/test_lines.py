import gzip

import pytest

from trailwise.errors import InputError
from trailwise.tables.lines import read_lines


@pytest.mark.parametrize(
    "text",
    [
        "007 NA c\nc 007\n",
        "  007   NA c \n\nc 007",
        "\ufeff007,NA,c\r\n,,\r\nc,007,\r\n",
        "007, NA , c\nc, 007\n",
        '"007";"NA";"c"\nc;007\n',
        "007\tNA\tc\nc\t007\n",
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
