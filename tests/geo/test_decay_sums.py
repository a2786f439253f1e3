"""Sums of a decay by the tree, against the same sums pair by pair."""

import numpy as np
import pytest
from scipy.special import logsumexp

from trailwise.geo.decay_sums import log_decay_sums
from trailwise.geo.distances import haversine, unit_vectors

N = 12_000
rng = np.random.default_rng(5)
TOWNS = rng.normal([50, 9], 3, (30, 2))[rng.integers(30, size=N)]
LAYOUTS = {
    "city": rng.uniform([52.3, 13.1], [52.7, 13.8], (N, 2)),
    "towns and a stray": np.vstack([TOWNS + rng.normal(size=(N, 2)) * rng.uniform(0, 0.1, (N, 1)), [0, 0]]),
    "road": np.column_stack([np.full(N, 48.0), rng.uniform(11, 12, N)]),
    "globe": np.column_stack([np.degrees(np.arcsin(rng.uniform(-1, 1, N))), rng.uniform(-180, 180, N)]),
    "antipodes": rng.normal(0, 1, (N, 2)) + rng.integers(2, size=(N, 1)) * [0, 180],
    "pole": rng.uniform([89, -180], [90, 180], (N, 2)),
    "few spots": rng.uniform(0, 0.01, (9, 2))[rng.integers(9, size=N)],
}
# The power, the rate and the floor, and whether a point counts for itself.
DECAYS = [(2, 0, 1, False), (0.6, 0, 3000, False), (9, 0, 1, False), (0, 1e-3, 1, True), (1, 1e-5, 1, False)]


def pair_by_pair(places, rows, log_weights, power, rate, floor, itself):
    apart = haversine(*places[rows].T[:, :, None], *places.T)
    logs = log_weights - power * np.log(np.maximum(apart, floor)) - rate * apart
    logs[np.arange(len(rows)), rows] += 0 if itself else -np.inf
    return logsumexp(logs, axis=1)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("spread", [1, 15])
def test_the_sums_agree_with_those_of_all_pairs(name, spread):
    """With a wide spread, one point outweighs all others, so no errors cancel."""
    places, random = LAYOUTS[name], np.random.default_rng(spread)
    rows, log_weights = random.choice(N, 30, replace=False), random.normal(0, spread, len(places))
    log_weights[::7] = -np.inf
    for decay in DECAYS:
        found = log_decay_sums(unit_vectors(*places.T), rows, log_weights, *decay)
        expected = pair_by_pair(places, rows, log_weights, *decay)
        trusted = ~np.isnan(found)
        np.testing.assert_allclose(found[trusted], expected[trusted], rtol=0, atol=1e-9)
        assert (expected[~trusted] < log_weights.max() - 500).all()
