import numpy as np
import pytest

from trailwise import TrailwiseError
from trailwise.datasets import homophile_walkers, two_chains


def test_one_pair_of_values_has_a_chain_of_its_own():
    trails = two_chains(noise=1)
    counts = [trails.filter(f"A = 'A{a}' AND B = 'B{b}'").counts().toarray() for a in "123" for b in "12"]
    first, second, *others = (each / each.sum(axis=1, keepdims=True) for each in counts)
    assert [each.sum() for each in counts] == [10_000] * 6
    assert np.abs(np.array(others) - second).max() < 0.05 < 0.2 < np.abs(first - second).max()


def test_homophiles_are_twice_as_likely_to_keep_their_colour():
    trails = homophile_walkers(300, 40_000, noise=0)
    links = trails.counts().toarray() > 0
    assert trails.summary.transitions == 200_000
    assert links.sum() == 2 * (55 + 289 * 10)
    assert (links == links.T).all()
    kept = trails.tally({"type": "type", "same": "source_colour = target_colour"})
    odds = {}
    for (kind,), own in kept.group_by("type"):
        odds[kind] = own.filter("same")["count"].sum() / own.filter(same=False)["count"].sum()
    assert odds["homophile"] / odds["random"] == pytest.approx(2, rel=0.1)
    assert trails.filter("type = 'homophile'").summary.users == pytest.approx(8000, rel=0.05)


@pytest.mark.parametrize("wrong", [{"states": 1}, {"walks": 1.5}, {"noise": -1}, {"seed": -1}])
def test_a_wrong_size_is_named(wrong):
    with pytest.raises(TrailwiseError, match=f"{next(iter(wrong))} is .*, but must be a whole number"):
        homophile_walkers(**{"states": 20, "walks": 10} | wrong)
