"""Beliefs about links: their direction, what they reach, and their degrees."""

import numpy as np
import polars as pl
import pytest
from belief_states import trails_over

import trailwise as tw
from trailwise import beliefs as b
from trailwise.beliefs.catalogue import reach
from trailwise.errors import LimitError

STREET = {"source": ["s0", "s1", "s2", "s3"], "target": ["s1", "s2", "s3", "s3"]}
FOUR = trails_over(x=range(4))


def test_an_undirected_link_leads_both_ways_and_a_loop_counts_once(tmp_path):
    pl.DataFrame(STREET).write_csv(tmp_path / "street.csv")
    for table in (STREET, tmp_path / "street.csv"):
        b.check(
            b.links(table, directed=False), FOUR, [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 1]]
        )


@pytest.mark.parametrize("block", [1, 1000])
def test_reach_weighs_by_the_shortest_way(block, monkeypatch):
    monkeypatch.setattr(reach, "_BLOCK", block)
    b.check(b.reach(b.links(STREET), 1), FOUR, np.eye(4, k=1))
    b.check(b.reach(b.links(STREET)), FOUR, np.eye(4, k=1) + np.eye(4, k=2))
    apart = abs(np.arange(4) - np.arange(4)[:, None])
    b.check(b.reach(b.links(STREET, directed=False), 100, 0.5), FOUR, (apart > 0) * 0.5 ** (apart - 1))


def test_reach_stops_at_its_limit_and_names_the_steps_that_fit(monkeypatch):
    monkeypatch.setattr(reach, "MOST_PAIRS", 5)
    b.reach(b.links(STREET), 2).bind(FOUR)
    with pytest.raises(LimitError, match=r"the limit is 5\. Pass steps=2, or fewer"):
        b.reach(b.links(STREET), 3).bind(FOUR)


def test_the_falloff_can_be_fitted():
    ring = {"source": range(30), "target": [*range(1, 30), 0]}
    skips = np.random.default_rng(0).choice([1, 2, 3], 5000, p=np.array([9, 3, 1]) / 13)
    trails = tw.Trails.from_sequences([(skips.cumsum() % 30).tolist()])
    result = tw.compare(trails, {"skips": b.reach(b.links(ring), 3, tw.between(0.05, 1))})
    assert result.parameters["estimate"][0] == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b.reach("links.csv"), r"as in reach\(links\(table\)\)"),
        (lambda: b.reach(b.stay(), 1.5), "whole number from 1 to 100"),
        (lambda: b.reach(b.stay(), falloff=2), "from 0 to 1"),
        (lambda: b.links(STREET, directed="no"), "True or False"),
    ],
)
def test_mistakes_name_their_remedy(make, message):
    with pytest.raises(tw.TrailwiseError, match=message):
        make()
