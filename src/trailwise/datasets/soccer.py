"""A soccer game after the thesis's figure 4.1: a team attacks in the first half, and defends in the second.

The thesis's text gives the first row of the offence. The other weights are ours, set from its description.
"""

import numpy as np
import polars as pl

from trailwise import beliefs as b
from trailwise.datasets.randomness import generator
from trailwise.datasets.walkers import Experiment
from trailwise.inference.groups.definitions import group, mixed
from trailwise.inference.hypotheses import Hypothesis
from trailwise.trails import Trails

_STATES = ("left back", "right back", "left forward", "right forward", "goal")
# A row for each player. No pass starts at the goal.
_STRATEGIES = {
    "offence": [[0, 0, 3, 1, 0], [0, 0, 1, 3, 0], [0, 0, 0, 2, 2], [0, 0, 2, 0, 2]],
    "defence": [[0, 4, 0, 0, 0], [4, 0, 0, 0, 0], [2, 2, 0, 0, 0], [2, 2, 0, 0, 0]],
    "left flank": [[0, 0, 4, 0, 0], [2, 0, 2, 0, 0], [1, 0, 0, 0, 3], [0, 0, 4, 0, 0]],
    "right flank": [[0, 2, 0, 2, 0], [0, 0, 0, 4, 0], [0, 0, 0, 4, 0], [0, 1, 0, 0, 3]],
}
_PAIRS = {
    "offence, defence": ("offence", "defence"),
    "left, right": ("left flank", "right flank"),
    "uniform": ("uniform", "uniform"),
    "data": ("data", "data"),
}


def soccer_game(passes: int = 160, seed: int = 0) -> Experiment:
    """Passes and shots among four players and the goal. Each has its `half`, and a meaningless `coin`.

    The hypotheses are single strategies, and pairs of them for the two halves or the coin's two sides.

    >>> from trailwise import compare
    >>> game = soccer_game()
    >>> compare(game.trails, game.hypotheses).winner
    'halves: offence, defence'
    """
    rng = generator(seed, passes=passes)
    half, sources = 2 * np.arange(passes) // passes, rng.integers(4, size=passes)
    rows = np.cumsum([_STRATEGIES["offence"], _STRATEGIES["defence"]], axis=2)[half, sources]
    targets = (rng.integers(rows[:, -1:]) >= rows).sum(axis=1)
    names = pl.Series(_STATES)
    table = pl.DataFrame(
        {
            "source": names.gather(sources),
            "target": names.gather(targets),
            "half": 1 + half,
            "coin": 1 + rng.permutation(half),
        }
    )
    beliefs: dict[str, b.Belief] = {name: b.matrix([*rows, [0] * 5]) for name, rows in _STRATEGIES.items()}
    beliefs |= {"uniform": b.uniform(), "data": b.observed()}
    hypotheses: dict[str, Hypothesis] = {name: beliefs[name] for name in beliefs if name != "right flank"}
    for title, column in (("halves", "half"), ("coin", "coin")):
        for name, (first, second) in _PAIRS.items():
            groups = group(beliefs[first], when=f"{column} = 1"), group(beliefs[second])
            hypotheses[f"{title}: {name}"] = mixed(*groups)
    trails = Trails.from_transitions(table, count="1", states=list(_STATES), self_transitions=False)
    return Experiment(trails, hypotheses, "halves: offence, defence", beliefs)
