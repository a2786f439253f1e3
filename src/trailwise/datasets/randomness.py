"""What the generators share: seeded random numbers, and a random network."""

import numpy as np
from numpy.typing import NDArray

from trailwise.errors import require_whole

_LINKS = 10
_MOST_SIZE = 10_000_000


def generator(seed: int, **sizes: int) -> np.random.Generator:
    """The random numbers for a data set, once its seed and its sizes are checked."""
    for keyword, size in sizes.items():
        require_whole(keyword, size, 1, _MOST_SIZE)
    return np.random.default_rng(require_whole("seed", seed, 0))


def scale_free(rng: np.random.Generator, states: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Barabási and Albert's network: where each state's neighbours start, and all the neighbours."""
    clique = min(_LINKS + 1, states)
    ends = [end for first in range(clique) for second in range(first) for end in (first, second)]
    for new in range(clique, states):
        chosen: set[int] = set()
        while len(chosen) < _LINKS:
            chosen.add(ends[rng.integers(len(ends))])
        ends += [end for old in sorted(chosen) for end in (new, old)]
    links = np.array(ends).reshape(-1, 2)
    links = np.concatenate([links, links[:, ::-1]])
    links = links[links[:, 0].argsort(kind="stable")]
    return np.searchsorted(links[:, 0], np.arange(states + 1)), links[:, 1]
