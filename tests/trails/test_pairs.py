import numpy as np
import polars as pl
import pytest

from trailwise.errors import InputError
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
