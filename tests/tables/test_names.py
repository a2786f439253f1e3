"""The names of columns, and ids."""

import polars as pl
import pytest

from trailwise.errors import InputError
from trailwise.tables.columns import find_column
from trailwise.tables.ids import id_text


def test_an_exact_name_wins_and_two_loose_ones_are_refused():
    assert find_column("id", ["ID", "id"], owner="t") == "id"
    with pytest.raises(InputError, match="exactly"):
        find_column("Id", ["ID", "id"], owner="t")


def test_ids_as_text():
    assert id_text(pl.Series([7.0, 1e15, float("nan"), -0.5])).to_list() == [
        "7",
        "1" + "0" * 15,
        None,
        "-0.5",
    ]
    assert id_text(pl.Series([" 007 ", " ", "NA"])).to_list() == ["007", None, "NA"]
    with pytest.raises(InputError, match="cannot be ids"):
        id_text(pl.Series([[1]]))
