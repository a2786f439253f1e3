import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from slow_subgroups import enumerated_moments, rows_of, total_distance

import trailwise as tw
from trailwise import beliefs as b
from trailwise.mining.bits import packed
from trailwise.mining.distances import DISTANCES
from trailwise.mining.findings import Question
from trailwise.mining.scoring import DISTANCE, SIZE, block_figures
from trailwise.mining.sorted_rows import SortedRows


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 63, 64, 65, 128, 700]),
    st.sampled_from([2, 5, 40]),
    st.sampled_from([1, 3, 1000]),
    st.sampled_from(DISTANCES[:2]),
    st.booleans(),
)
def test_the_kernel_gives_the_dense_distance_for_any_cut_into_blocks(seed, size, n, most, distance, believes):
    rng = np.random.default_rng(seed)
    source, target, count = *rng.integers(n, size=(2, size)), rng.integers(1, most + 1, size)
    frame = pl.DataFrame({"source": source, "target": target, "count": count})
    trails, belief = tw.Trails.from_transitions(frame, count="count", states=range(n)), rng.random((n, n))
    data, flags = SortedRows.of(trails), rng.random((3, size)) < [[0.05], [0.6], [0.95]]
    scorer = Question(b.matrix(belief) if believes else None, "contradict", distance, 0).scorer(data)
    covers = np.stack([packed(each[data.order]) for each in flags])
    candidates, sources = np.array([[0, 0], [0, 1], [1, 2], [2, 2]], np.int32), len(data.sources)
    cut = int(rng.integers(sources + 1))
    parts = [
        block_figures(data.rows, scorer.null, covers, candidates, *at) for at in ((0, cut), (cut, sources))
    ]
    for (first, second), figures in zip(candidates, sum(parts), strict=True):
        inside = np.zeros((n, n))
        np.add.at(inside, (source, target), count * (flags[first] & flags[second]))
        expected = total_distance(inside, belief if believes else trails.counts().toarray(), distance)
        assert figures[[SIZE, DISTANCE]] == pytest.approx([inside.sum(), expected], abs=1e-7)
        by_source = scorer.by_source(data.counts_of(covers[first] & covers[second])).sum(axis=0)
        assert by_source == pytest.approx(figures, abs=1e-6)


def worked_example():
    return tw.Trails.from_transitions(
        pl.DataFrame(
            {
                "source": list("ABACCACAC"),
                "target": list("BACBABACB"),
                "Gender": list("fmmmffmmm"),
                "Weekday": ["Tue", "Sat", "Sat", "Sun", "Wed", "Wed", "Sat", "Sat", "Sat"],
            }
        )
    )


def figures_of(found, description):
    return found.explain(found.table["description"].index_of(description)).figures.row(0, named=True)


def test_the_worked_example_of_the_thesis():
    women = figures_of(tw.subgroups(worked_example()), "Gender = 'f'")
    assert (women["transitions"], women["distance"], women["unweighted_distance"]) == (3, 3, 1)
    rows = [enumerated_moments([2, 2], w, np.full(2, 0.5)) for w in (2, 1)]
    mean, variance = np.sum(rows, axis=0)
    assert women["score"] == pytest.approx((3 - mean) / variance**0.5)


@pytest.mark.parametrize("distance", DISTANCES)
def test_each_distance_to_a_belief_and_its_match(distance):
    belief, trails = np.array([[0, 3, 1], [1, 1, 1], [0, 0, 0]]), worked_example()
    options = {"against": b.matrix(belief), "distance": distance, "attributes": ["gender"]}
    against = figures_of(tw.subgroups(trails, **options), "Gender = 'm'")
    matching = figures_of(tw.subgroups(trails, direction="match", **options), "Gender = 'm'")
    # The empty row counts as uniform.
    reference = rows_of(belief + np.array([[0], [0], [1]]))
    men = trails.filter("Gender = 'm'").counts().toarray()
    assert (
        against["distance"] == matching["distance"] == pytest.approx(total_distance(men, reference, distance))
    )
    assert against["score"] == -matching["score"] != 0


def test_mvad_matches_the_reference(shared):
    reference = json.loads((shared / "reference" / "mvad.json").read_text())
    reference = {key: value for key, value in reference.items() if isinstance(value, dict)}
    trails = tw.Trails.from_wide(shared / "data" / "mvad" / "mvad.csv.gz", steps="Jul.93:Jun.99")
    found = tw.subgroups(trails, selectors=list(reference), depth=1)
    for description, wanted in reference.items():
        figures = figures_of(found, description)
        assert figures["transitions"] == wanted["transitions"]
        assert figures["distance"] == pytest.approx(wanted["distance"], abs=1e-5)
        assert figures["null_mean"] == pytest.approx(wanted["null_mean"], rel=1e-3)
        assert figures["null_deviation"] == pytest.approx(wanted["null_sd"], rel=0.01)
        assert figures["score"] == pytest.approx(wanted["score"], rel=0.01)
    assert tw.subgroups(trails).table["description"][0].startswith("gcse5eq")


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("against", [None, b.uniform() + 3 * b.stay()])
def test_the_sampled_null_agrees_with_the_exact_one(trails, distance, against):
    found = tw.subgroups(trails, ["evening"], against=against, distance=distance)
    check = found.check(0, samples=4000)
    figures = check.figures.row(0, named=True)
    assert figures["exact_score"] == found.table["score"][0]
    assert abs(figures["score"] - figures["exact_score"]) < 4 * figures["score_error"] + 0.1
    assert figures["score_error"] == pytest.approx(np.sqrt((1 + figures["score"] ** 2 / 2) / 4000), rel=0.25)
    reached = (check.samples["distance"] >= figures["distance"] - 1e-6).sum()
    assert figures["empirical_p_value"] == (reached + 1) / 4001


def test_the_check_tells_a_skewed_null_from_a_normal_one():
    def normality(states):
        rng = np.random.default_rng(1)
        source, target = rng.integers(states, size=(2, 20_000))
        frame = pl.DataFrame({"source": source, "target": target, "coin": rng.random(20_000) < 0.5})
        return tw.subgroups(tw.Trails.from_transitions(frame)).check().figures["normality_p_value"][0]

    assert normality(2) < 1e-6 < 0.01 < normality(40)


def test_a_dense_belief_on_many_states_needs_no_square():
    n, rng = 200_000, np.random.default_rng(0)
    source, target = rng.integers(100, size=4000), rng.integers(n, size=4000)
    is_fan = np.arange(4000) < 1000
    frame = pl.DataFrame({"source": source, "target": np.where(is_fan, target % 3, target), "fan": is_fan})
    states = pl.DataFrame({"id": np.arange(n), "views": np.where(np.arange(n) < 3, 1e5, 1)})
    trails = tw.Trails.from_transitions(frame, states=states)
    best = tw.subgroups(trails, against=b.target("views"), direction="match").table.row(0, named=True)
    assert (best["description"], best["significant"]) == ("fan = true", True)


def test_huge_counts_take_no_memory():
    counts = [4 * 10**12, 10**12, 10**12, 4 * 10**12]
    frame = pl.DataFrame({"source": "a", "target": list("abab"), "kind": list("xxyy"), "count": counts})
    best = tw.subgroups(tw.Trails.from_transitions(frame, count="count")).table.row(0, named=True)
    deviation = np.sqrt(5e12 / 8)
    assert best["distance"] == 3e12
    assert best["score"] == pytest.approx(1.5e12 / (deviation * np.sqrt(1 - 2 / np.pi)), rel=0.02)
