"""The thesis's two experiments on SubTrails: trails in which a known subgroup moves differently."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.datasets.randomness import generator, scale_free
from trailwise.errors import require_whole
from trailwise.trails import Trails

_COLOURS, _STEPS, _HOMOPHILES = 10, 5, 0.2


def two_chains(each: int = 10_000, noise: int = 20, seed: int = 0) -> Trails:
    """Table 5.1: transitions on five states, `each` for every pair of A (A1 to A3) and B (B1, B2).

    Those with A1 and B1 follow one random Markov chain, and all others a second. `noise` is the number of
    attributes that mean nothing.
    """
    rng = generator(seed, each=each)
    chains = rng.random((2, 5, 5)).cumsum(axis=2)
    pair, sources = np.repeat(np.arange(6), each), rng.integers(5, size=6 * each)
    rows = chains[np.minimum(pair, 1), sources]
    targets = (rng.random((len(pair), 1)) * rows[:, -1:] > rows).sum(axis=1)
    a, b = pl.Series(["A1", "A2", "A3"]).gather(pair // 2), pl.Series(["B1", "B2"]).gather(pair % 2)
    columns = {"source": sources, "target": targets, "A": a, "B": b}
    return Trails.from_transitions(pl.DataFrame(columns | _noise(rng, noise, len(pair))))


def homophile_walkers(states: int = 1000, walks: int = 200_000, noise: int = 20, seed: int = 0) -> Trails:
    """Table 5.2: walks of five steps on a scale-free network whose states have one of ten `colour`s.

    A walker whose `type` is 'random' takes any link. One in five is 'homophile', and twice as likely to take
    a link to a state of the same colour. `noise` is the number of attributes that mean nothing.
    """
    rng = generator(seed, walks=walks)
    ends, neighbours = scale_free(rng, require_whole("states", states, 2))
    colours, is_homophile = rng.integers(_COLOURS, size=states), rng.random(walks) < _HOMOPHILES
    path = np.empty((walks, _STEPS + 1), np.int64)
    path[:, 0] = rng.integers(states, size=walks)
    for step in range(_STEPS):
        waiting = np.arange(walks)
        while len(waiting):
            here = path[waiting, step]
            path[waiting, step + 1] = there = neighbours[rng.integers(ends[here], ends[here + 1])]
            # A homophile turns down half of the links to another colour, and draws again.
            is_unlike = is_homophile[waiting] & (colours[here] != colours[there])
            waiting = waiting[is_unlike & (rng.random(len(waiting)) < 0.5)]
    walker = np.repeat(np.arange(walks), _STEPS + 1)
    kind = pl.Series(["random", "homophile"]).gather(is_homophile.astype(np.int64)[walker])
    columns = {"walker": walker, "state": path.ravel(), "type": kind} | _noise(rng, noise, path.size)
    table = pl.DataFrame({"state": np.arange(states), "colour": colours})
    return Trails.from_events(pl.DataFrame(columns), user="walker", state="state", time=None, states=table)


def _noise(rng: np.random.Generator, attributes: int, size: int) -> dict[str, NDArray[np.bool_]]:
    return {
        f"noise{at}": rng.random(size) < rng.random() for at in range(require_whole("noise", attributes, 0))
    }
