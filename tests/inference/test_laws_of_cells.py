import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trailwise.inference.uncertain import laws
from trailwise.inference.uncertain.entries import Entries


def entries_of(cells, counts, gamma):
    return Entries(None, np.arange(len(cells)), np.array(cells), np.array(counts, float), np.array(gamma))


def by_enumeration(gamma):
    law, groups = Counter(), gamma.shape[1]
    for assignment in itertools.product(range(groups), repeat=len(gamma)):
        law[tuple(np.bincount(assignment, minlength=groups))] += gamma[range(len(gamma)), assignment].prod()
    return law


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_a_listed_law_is_the_sum_over_every_assignment(seed, groups):
    rng = np.random.default_rng(seed)
    cells, counts = np.repeat(range(4), rng.integers(1, 3, 4)), rng.integers(1, 3, 8)
    entries = entries_of(cells, counts[: len(cells)], rng.dirichlet(np.ones(groups), len(cells)))
    listed = rng.random(4) < 0.7
    ends, found, outcomes = laws.list_laws(entries, listed)
    for cell in range(4):
        gamma = np.repeat(entries.gamma[cells == cell], entries.counts[cells == cell].astype(int), axis=0)
        law, shared = (
            found[ends[cell] : ends[cell + 1]],
            outcomes.T + len(gamma) * np.eye(groups, dtype=int)[0],
        )
        expected = by_enumeration(gamma) if listed[cell] else {}
        assert dict(zip(map(tuple, shared[: len(law)]), law, strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize(("groups", "longest"), [(3, 252), (4, 24), (5, 11), (8, 4)])
def test_the_more_groups_the_shorter_the_listed_cells(groups, longest):
    entries = entries_of([0, 1, 2], [longest, longest + 1, 1e12], np.full((3, groups), 1 / groups))
    assert laws.listable(entries).tolist() == [True, False, False]


def test_the_smallest_cells_are_listed_where_memory_runs_out():
    sizes = np.repeat([250, 5, 100], [5000, 10, 1000])
    entries = entries_of(np.arange(len(sizes)), sizes, np.full((len(sizes), 3), 1 / 3))
    assert (laws.listable(entries) == (sizes < 250)).all()
