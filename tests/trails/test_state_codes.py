import polars as pl
import pytest

from trailwise.trails.coding import EMPTY, Index
from trailwise.trails.shares.reading import state_codes
from trailwise.trails.states import UNKNOWN


@pytest.mark.parametrize("size", [10, 40_000])
def test_padded_empty_and_unknown_ids_among_few_and_among_many(size):
    ids = pl.int_range(size, eager=True).cast(pl.String)
    found = state_codes(pl.concat([ids, pl.Series([" 7 ", "", None, " ", "x"])]), Index(ids))
    assert found.tolist() == [*range(size), 7, EMPTY, EMPTY, EMPTY, UNKNOWN]
