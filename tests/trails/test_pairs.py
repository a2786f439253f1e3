import numpy as np
import polars as pl
import pytest

from trailwise.errors import InputError
from trailwise.tables import load_table
from trailwise.trails.pairs import placed_pairs

COLUMNS = {"source": "a", "target": "b", "weight": "w"}
STATES = pl.Series(["x", "7"])


def test_padded_ids_and_numbers_match_by_their_text():
    table = {"a": ["x", " x ", " y"], "b": [7, 7, 8], "w": ["2", None, "0.5"]}
    ends, weights, unknown = placed_pairs(table, COLUMNS, STATES)
    assert ends.tolist() == [[0, 0, -1], [1, 1, -1]]
    np.testing.assert_array_equal(weights, [2, np.nan, 0.5])
    assert unknown.to_list() == ["y", "8"]


@pytest.mark.parametrize("empty", [None, " "])
def test_an_empty_id_is_named_by_its_row(empty):
    with pytest.raises(InputError, match="row 2 has no id in 'a'"):
        placed_pairs({"a": ["x", empty], "b": [7, 7], "w": [1, 1]}, COLUMNS, STATES)


def test_streamed_pairs_are_those_of_the_loaded_table(tmp_path):
    (tmp_path / "1.csv").write_text("a,b,w\nx,y,1\n\ny,gone,2.5\n")
    (tmp_path / "2.csv").write_text("a,b,w\n y ,x,3\nTotal,,6.5\n")
    ends, weights, unknown = placed_pairs(
        tmp_path / "*.csv", {"source": "a", "target": "b", "weight": "w"}, pl.Series(["x", "y"])
    )
    assert (ends.tolist(), unknown.to_list()) == ([[0, 1, 1], [1, -1, 0]], ["gone"])
    assert weights.tolist() == load_table(tmp_path / "*.csv", {"a": "a"}, {"w": "w"})["w"].to_list()
