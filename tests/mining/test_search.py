from itertools import combinations

import numpy as np
import polars as pl
import pytest

import trailwise as tw
from trailwise import beliefs as b
from trailwise.datasets import homophile_walkers, two_chains
from trailwise.errors import LimitError, TrailwiseError
from trailwise.mining import discovery, search


@pytest.fixture(scope="module")
def nested():
    """The effect grows with each of a, b and c, and `twin` repeats a."""
    rng = np.random.default_rng(3)
    coins = dict(zip("abcde", rng.random((5, 6000)) < 0.5, strict=True))
    source, target = rng.integers(4, size=(2, 6000))
    is_drawn = rng.random(6000) < 0.05 * coins["a"] + 0.6 * (coins["a"] & coins["b"] & coins["c"])
    frame = pl.DataFrame({"source": source, "target": target * ~is_drawn, **coins, "twin": coins["a"]})
    return tw.Trails.from_transitions(frame)


def test_the_search_lists_what_brute_force_does(nested):
    frame = nested.transitions
    singles = [(name, value) for name in [*"abcde", "twin"] for value in (False, True)]
    rows = {
        terms: tuple(frame.select(pl.all_horizontal(pl.col(n) == v for n, v in terms)).to_series().arg_true())
        for depth in (1, 2, 3)
        for terms in combinations(singles, depth)
        if len({name for name, _ in terms}) == depth
    }
    rows = {terms: own for terms, own in rows.items() if len(own) >= 740}
    text = {terms: " AND ".join(f"{n} = {str(v).lower()}" for n, v in terms) for terms in rows}
    simplest = {own: terms for terms, own in reversed(rows.items())}
    scored = tw.subgroups(nested, selectors=[text[each] for each in simplest.values()], depth=1, top=999)
    scores = dict(scored.table["description", "score"].iter_rows())
    score = {terms: scores[text[simplest[own]]] for terms, own in rows.items()}
    wanted = {
        text[terms]
        for terms in simplest.values()
        if all(
            score[terms] > score[part] + 0.1 * abs(score[part])
            for size in range(1, len(terms))
            for part in combinations(terms, size)
        )
    }
    found = tw.subgroups(nested, depth=3, top=999, min_size=740)
    assert set(found.table["description"]) == wanted
    assert len(found.table) == len(wanted) < found.candidates == len(rows)


def test_a_beam_finds_a_deep_subgroup_and_pays_for_all_it_passed(nested):
    full, beam = (tw.subgroups(nested, exclude="twin", depth=4, beam=width) for width in (None, 3))
    assert (
        beam.table["description"][0] == full.table["description"][0] == "a = true AND b = true AND c = true"
    )
    assert beam.candidates == full.candidates
    assert "beam extended the best 3" in beam.notes[-1]
    everything = tw.subgroups(nested, exclude="twin", depth=4, top=999).table["description"]
    wide = tw.subgroups(nested, exclude="twin", depth=4, beam=3, top=999).table["description"]
    assert set(wide) < set(everything)


def test_a_search_too_large_turns_to_a_beam_or_is_refused(nested, monkeypatch):
    monkeypatch.setattr(search, "MOST_CANDIDATES", 70)
    found = tw.subgroups(nested, depth=3)
    assert found.table["description"][0] == "a = true AND b = true AND c = true"
    assert [note for note in found.notes if "beam" in note] == [
        "Depth 3 was not searched in full: a beam extended the best 5 of depth 2."
    ]
    with pytest.raises(LimitError, match="Lower beam or depth"):
        tw.subgroups(nested, depth=3, beam=50)


def test_depth_past_the_attributes_is_harmless_and_past_the_limit_is_refused(trails):
    assert tw.subgroups(trails, depth=99).table.equals(tw.subgroups(trails, depth=3).table)
    with pytest.raises(LimitError, match="depth"):
        tw.subgroups(two_chains(100), depth=11)


def test_confirmation_ends_at_its_limit_and_says_so(nested, monkeypatch):
    monkeypatch.setattr(discovery, "MOST_WORK", 1)
    monkeypatch.setattr("trailwise.mining.confirmation.transitions_tail", lambda *_: 1.0)
    assert "Only the 2 best scores were tested" in tw.subgroups(nested, top=2).notes[-1]


@pytest.mark.parametrize("distance", ["total_variation", "hellinger"])
@pytest.mark.parametrize("user", ["user", None])
def test_a_count_of_three_is_three_rows_in_any_order(visits, user, distance):
    counted = visits.with_columns(count=1 + pl.int_range(pl.len()) % 3 * (pl.col("age") < 40))
    spelled = counted[np.repeat(np.arange(len(counted)), counted["count"])].drop("count")
    first, second = (
        tw.subgroups(
            tw.Trails.from_transitions(frame, user=user, count=count), ["country", "age"], distance=distance
        )
        for frame, count in ((counted, "count"), (spelled.sample(fraction=1, shuffle=True, seed=1), None))
    )
    assert first.table.equals(second.table)
    assert first.check(samples=50).figures.equals(second.check(samples=50).figures)


@pytest.mark.parametrize("distance", ["total_variation", "hellinger"])
def test_any_number_of_threads_gives_the_same_bits(monkeypatch, distance):
    trails, tables = homophile_walkers(150, 8000, noise=3), []
    for threads in "15":
        monkeypatch.setenv("TRAILWISE_THREADS", threads)
        found = tw.subgroups(trails, distance=distance, depth=1)
        tables.append((found.table, found.check(samples=20).samples))
    assert len(found._details.judge.scorer.blocks) > 1
    assert all(first.equals(second) for first, second in zip(*tables, strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 0}, "depth is 0"),
        ({"top": 2.5}, "top is 2.5"),
        ({"top": 10**6}, "limit"),
        ({"beam": True}, "beam"),
        ({"min_size": -1}, "min_size"),
        ({"seed": -1}, "seed"),
        ({"direction": "matches"}, "Did you mean 'match'"),
        ({"distance": "KL"}, "Did you mean 'kl'"),
        ({"engine": "gpu"}, "engine"),
        ({"against": "nearby"}, "one belief"),
        ({"against": b.stay(), "distance": "kl"}, "rules out '0' -> '1'"),
    ],
)
def test_mistakes_name_their_remedy(trails, options, message):
    with pytest.raises(TrailwiseError, match=message):
        tw.subgroups(trails, **options)


def test_mistakes_with_a_result_name_their_remedy(found, visits):
    for call, message in [
        (lambda: tw.subgroups(visits), "takes Trails"),
        (lambda: found.confirm(visits), "takes Trails"),
        (lambda: found.confirm(two_chains(10)), "no column 'country'"),
        (lambda: found.plot(10), "from 0 to 9"),
        (lambda: found.check(samples=1), "samples"),
        (lambda: found.check(samples=10**9), "fewer samples"),
    ]:
        with pytest.raises(TrailwiseError, match=message):
            call()
