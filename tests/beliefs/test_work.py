"""What is worked out, and how often. Nothing here is timed: too much work is counted, or refused."""

import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from belief_states import trails_over
from scipy import sparse

from trailwise import beliefs as b
from trailwise.beliefs.catalogue import links as links_module
from trailwise.beliefs.catalogue import similar as similar_module
from trailwise.beliefs.shapes import streaming, tile_sums, tiled
from trailwise.errors import LimitError
from trailwise.trails import Trails

N = 3_000
rng = np.random.default_rng(3)
COLUMNS = {
    "views": rng.integers(1, 99, N),
    "kind": rng.integers(0, 3, N),
    "floor": rng.integers(0, 2, N),
    "lat": rng.uniform(0, 1, N),
    "lon": rng.uniform(0, 1, N),
    "few": rng.integers(0, 6, (N, 3)).tolist(),
    "rare": rng.integers(0, N, (N, 3)).tolist(),
}
RING = b.matrix(sparse.eye_array(N, k=1) + sparse.eye_array(N, k=-1))
popular, alike, similar = b.target("views"), b.same("kind"), b.similar(["lat", "lon"])
signed, nearby = b.similar(["lat - 0.5", "lon - 0.5"]), b.near(sigma="1km")
anything = b.function(lambda source, target: source["views"] + target["views"])


@pytest.fixture(scope="module")
def trails():
    return trails_over(False, **COLUMNS)


@pytest.mark.parametrize(
    "belief",
    [
        popular * alike * b.same("floor") * similar,
        (popular + b.uniform()) ** -0.5 * alike**0.3,
        (alike + RING + 2 * popular) ** 2,
        (alike * popular).normalized() ** 0.5 * similar.normalized(),
        b.mix(nearby, similar, popular, RING, weights=[1, 2, 3, 4]) * popular,
        nearby * alike * b.same("floor") * popular,
        (nearby + RING) ** 0.5 * anything * signed,
        RING * (anything + signed**2),
        b.near(sigma="5km", cutoff=0) * popular,
        b.gravity("views") * alike,
        similar**2 * popular,
        (similar + alike) * b.similar(["views", "floor"]),
        b.shared("few", "jaccard") * popular,
        b.mix(b.shared("few", "any"), nearby, weights=[1, 2]) * alike,
        b.shared("rare", "jaccard") * anything,
    ],
    ids=repr,
)
def test_shapes_spare_the_work_of_visiting_all_pairs(belief, trails, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_PAIRS", 50 * N)
    sums = belief.bind(trails).row_sums(np.arange(N))
    row = belief.bind(trails).at(np.full(N, sums.argmax()), np.arange(N))
    assert 0 < sums.max() == pytest.approx(row.sum(), rel=1e-10, abs=0)


@pytest.mark.parametrize("belief", [anything, signed, similar**1.5, b.rank() * popular], ids=repr)
def test_too_many_pairs_are_refused(belief, trails, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_PAIRS", 50 * N)
    with pytest.raises(LimitError, match="9,000,000 pairs"):
        belief.bind(trails).row_sums(np.arange(N))


def test_a_function_sees_only_the_rows_asked_for_and_sums_them_once(trails):
    seen = []
    belief = b.function(lambda source, target: seen.append(source["id"]) or target["views"])
    weights = b.mix(belief, popular, weights=[1, 1]).bind(trails)
    weights.probabilities([4, 9], [5, 5])
    weights.probabilities([9], [6])
    assert dict(pl.concat(seen).value_counts().rows()) == {"s4": N - 1 + 1, "s9": N - 1 + 2}


@pytest.mark.parametrize(
    "belief", [signed * popular, nearby * popular, nearby * alike, similar, b.rank() * popular], ids=repr
)
def test_threads_do_not_change_a_bit(belief, trails, monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK", 2_000)
    sums = []
    for threads in "13":
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        sums.append(belief.bind(trails).row_sums(np.arange(N)).tolist())
    assert sums[0] == sums[1]


def test_tiles_add_up_to_whole_rows(trails):
    units = np.column_stack([COLUMNS["lat"], COLUMNS["lon"]]) - 0.5
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    dense = np.maximum(units @ units.T, 0) * (1 - np.eye(N))
    assert tiled.Tiled.tile_width < N
    assert N * N > 4 * tile_sums.CELLS
    for power in (1, 2.5):
        sums = (signed**power * popular).bind(trails).row_sums(np.arange(N))
        np.testing.assert_allclose(sums, dense**power @ COLUMNS["views"], rtol=1e-12)


def test_listing_is_canonical_and_stops_at_its_limit(trails):
    weights = (nearby + RING).bind(trails)
    listed = weights.nonzero(10**6)
    assert listed.has_canonical_format
    assert weights.nonzero(listed.nnz).nnz == listed.nnz
    with pytest.raises(LimitError, match=f"the limit is {listed.nnz - 1:,}"):
        weights.nonzero(listed.nnz - 1)
    with pytest.raises(LimitError):
        b.function(lambda source, target: pytest.fail("It was called.")).bind(trails).nonzero(1000)


def test_to_dense_is_for_few_states():
    with pytest.raises(LimitError, match="5,001"):
        b.uniform().to_dense(trails_over(x=range(5001)))


def counted(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: calls.append(1) or real(*given, **named))
    return calls


def test_a_links_file_is_read_once_until_it_or_the_states_change(tmp_path, monkeypatch):
    reads, path = counted(monkeypatch, links_module, "placed_pairs"), tmp_path / "links.csv"
    path.write_text("source,target\ns0,s1\ns1,s1\n")
    links = b.links(path)
    b.check(links, trails_over(False, views=[1, 2]), [[0, 1], [0, 0]])
    b.check(b.links(path) * popular, trails_over(True, views=[1, 2]), [[0, 2], [0, 2]])
    assert len(reads) == 1
    path.write_text("source,target\ns1,s0\n")
    b.check(links, trails_over(views=[1, 2]), [[0, 0], [1, 0]])
    b.check(links, Trails.from_sequences([["s0", "s1"]], states=["s1", "s0"]), [[0, 1], [0, 0]])
    assert len(reads) == 3


def test_texts_are_weighed_once_and_forgotten_with_their_belief(monkeypatch):
    fits, belief = counted(monkeypatch, similar_module, "tf_idf"), b.similar("words")
    b.check(belief, trails_over(words=["oak", "oak"]), np.ones((2, 2)))
    b.check(3 * belief, trails_over(False, words=["oak", "oak"]), np.full((2, 2), 3))
    assert len(fits) == 1
    other = trails_over(words=["oak", "elm"])
    b.check(belief, other, np.eye(2))
    vectors = weakref.ref(belief.shape(b.States(other, belief)))
    assert vectors()
    del belief
    gc.collect()
    assert not vectors()


def test_later_changes_to_an_argument_do_not_reach_the_belief():
    array, frame = np.eye(2), pd.DataFrame({"source": ["s0"], "target": ["s1"]})
    few, trails = sparse.csr_array(array), trails_over(x=[1, 2])
    belief = b.matrix(array) + b.matrix(few) + b.similar(array) + b.similar(few) + b.links(frame)
    array[0, 1], few.data[0], frame.loc[0, "source"] = 5, 7, "s1"
    b.check(belief, trails, [[4, 1], [0, 4]])
    b.check(b.links(frame), trails, [[0, 0], [0, 1]])


def test_only_a_belief_that_has_seen_the_trails_is_made_from_them():
    trails = Trails.from_sequences([["a", "b", "a"]] * 20)
    first, second = trails.split(0.5, seed=0)
    assert b.mix(popular, 2 * b.observed() ** 2, weights=[1, 1]).is_made_from(trails)
    assert b.observed(first).is_made_from(trails)
    assert not (b.observed(first) * popular).is_made_from(second)
    assert not popular.is_made_from(trails)
