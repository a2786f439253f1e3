import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trailwise.trails import coding
from trailwise.trails.coding import EMPTY, Index
from trailwise.trails.shares.reading import state_codes
from trailwise.trails.states import UNKNOWN


@pytest.mark.parametrize("size", [10, 40_000])
def test_padded_empty_and_unknown_ids_among_few_and_among_many(size):
    ids = pl.int_range(size, eager=True).cast(pl.String)
    found = state_codes(pl.concat([ids, pl.Series([" 7 ", "", None, " ", "x"])]), Index(ids))
    assert found.tolist() == [*range(size), 7, EMPTY, EMPTY, EMPTY, UNKNOWN]


numbers = st.integers(0, 12).map(str)
spellings = st.one_of(numbers, st.none(), st.text("0129+-. _e", max_size=4), st.just("9" * 20))


@given(
    st.integers(0, 9),
    st.integers(1, 5),
    st.lists(st.tuples(st.integers(0, 4), spellings), max_size=1),
    st.lists(spellings),
)
def test_numbered_states_are_found_by_their_text_alone(first, size, changes, wanted):
    ids = [str(number) for number in range(first, first + size)]
    for at, other in changes:
        if other and other not in ids:
            ids[at % size] = other
    index = pickle.loads(pickle.dumps(Index(pl.Series(ids))))
    expected = [ids.index(each) if each in ids else EMPTY for each in wanted]
    assert index.find(pl.Series(wanted, dtype=pl.String)).tolist() == expected


def test_the_index_is_exact_even_where_hashes_collide(monkeypatch):
    among, ids = (
        pl.Series([f"id {at}" for at in range(50)]),
        pl.Series(["id 7", None, "id 49", "other", "id 0"]),
    )
    assert Index(among).find(ids).tolist() == [7, -1, 49, -1, 0]
    monkeypatch.setattr(coding, "_hashes", lambda ids: np.full(len(ids), 2**63 + 5, np.uint64))
    assert Index(among).find(ids).tolist() == [7, -1, 49, -1, 0]
