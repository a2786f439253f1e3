"""A file that is read in pieces, as executors do, gives the rows of the whole."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from trailwise.errors import InputError
from trailwise.tables import Table

LINES = [f"{at},page {at % 7}" for at in range(300)]


def in_pieces(path):
    table = Table(path).apart()
    pieces = table.pieces(40, lambda function, items: list(map(function, items)))
    frames = [pl.concat(table.piece(["id", "page"], piece)) for piece in pieces]
    assert [start for start, _ in pieces] == [sum(map(len, frames[:at])) for at in range(len(frames))]
    return pl.concat(frames), len(pieces)


@pytest.mark.parametrize(
    ("odd", "is_cut"), [("", True), ('5,"a, b"', True), ('5,a "b" c', True), ('5,"two\nlines"', False)]
)
def test_a_text_file_is_cut_unless_a_cell_has_a_line_break(tmp_path, odd, is_cut):
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["id,page", *LINES[:250], odd, *LINES[250:]]))
    frame, pieces = in_pieces(path)
    assert_frame_equal(frame, Table(path).stored(["id", "page"]))
    assert (pieces > 1) == is_cut


def test_a_fault_in_a_piece_has_its_line(tmp_path):
    (tmp_path / "log.csv").write_text("\n".join(["id,page", *LINES, "1,2,3"]))
    with pytest.raises(InputError, match="line 302 has more cells"):
        in_pieces(tmp_path / "log.csv")


def test_parquet_is_cut_by_rows(tmp_path):
    frame = pl.DataFrame({"id": range(100), "page": "a"})
    frame.write_parquet(tmp_path / "log.parquet")
    assert_frame_equal(in_pieces(tmp_path / "log.parquet")[0], frame)
