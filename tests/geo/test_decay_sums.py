"""Sums of a decay by the tree, against the same sums pair by pair."""

import numpy as np
import pytest
from scipy.special import logsumexp

from trailwise.geo.decay_sums import Decay, log_decay_sums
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
# Each with whether a point counts for itself.
DECAYS = [
    (Decay(power=2, floor=1), False),
    (Decay(power=0.6, floor=3000), False),
    (Decay(power=9, floor=1), False),
    (Decay(rate=1e-3, floor=1), True),
    (Decay(power=1, rate=1e-5, floor=1), False),
    *((Decay(bend=0.5 / sigma**2), sigma == 5e4) for sigma in (300, 5e3, 5e4, 3e6)),
]


def pair_by_pair(places, rows, log_weights, decay, itself):
    apart = haversine(*places[rows].T[:, :, None], *places.T)
    logs = log_weights - decay.power * np.log(np.maximum(apart, decay.floor))
    logs -= decay.rate * apart + decay.bend * apart**2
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
