"""The thesis's random walkers on a network of red and blue states (its section 4.3)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trailwise import beliefs as b
from trailwise.datasets.randomness import generator, scale_free
from trailwise.errors import listing, require_choice
from trailwise.inference.groups.definitions import group, mixed
from trailwise.inference.hypotheses import Hypothesis
from trailwise.trails import Trails

KINDS = ("link", "colour", "memory", "violet")
_STATES, _STEPS, _PREFERENCE = 100, 10, 10


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """Generated trails, and the hypotheses that the thesis compares on them."""

    trails: Trails
    hypotheses: dict[str, Hypothesis]
    truth: str
    """The name of the hypothesis that made the trails."""
    beliefs: dict[str, b.Belief]
    """What the hypotheses are made of, for writing others."""

    def __repr__(self) -> str:
        return f"{self.trails!r}\nHypotheses: {listing(self.hypotheses, 20)}\nTruth: {self.truth!r}"


def random_walkers(kind: str = "violet", walkers: int = 10_000, seed: int = 0) -> Experiment:
    """Walks of ten steps on a scale-free network of 100 states. A seed gives each kind the same network.

    A red step is ten times as likely to take a link to a red state, and a blue step one to a blue state.

    - "link" walkers take any link.
    - "colour" walkers take only steps of their own `colour`.
    - "memory" walkers take a step of the colour that has the `majority` of their visits, or any on a draw.
    - "violet" walkers have a `shade`, the probability that a step of theirs is red.

    >>> from trailwise import compare
    >>> walk = random_walkers("colour", walkers=500)
    >>> compare(walk.trails, walk.hypotheses).winner
    'colour'
    """
    require_choice("kind", kind, KINDS)
    rng = generator(seed, walkers=walkers)
    ends, neighbours = scale_free(rng, _STATES)
    sources, is_red = np.repeat(np.arange(_STATES), np.diff(ends)), rng.random(_STATES) < 0.5
    pulls = np.array([np.where(is_red, 1, _PREFERENCE), np.ones(_STATES), np.where(is_red, _PREFERENCE, 1)])
    # All links end to end, for a blue, a plain and a red step, each as long as its weight.
    marks = np.append(0, pulls[:, neighbours].cumsum())
    shade = rng.random(walkers) if kind == "violet" else rng.integers(2, size=walkers)

    path = np.empty((walkers, _STEPS + 1), np.int64)
    path[:, 0] = rng.integers(_STATES, size=walkers)
    majority, balance = np.ones_like(path), np.zeros(walkers, np.int64)
    for step in range(_STEPS):
        here = path[:, step]
        balance += np.where(is_red[here], 1, -1)
        majority[:, step] = 1 + np.sign(balance)
        own = 2 * (rng.random(walkers) < shade)
        start = len(neighbours) * (1 if kind == "link" else majority[:, step] if kind == "memory" else own)
        drawn = rng.uniform(marks[start + ends[here]], marks[start + ends[here + 1]])
        path[:, step + 1] = neighbours[(np.searchsorted(marks, drawn, side="right") - 1) % len(neighbours)]

    words, walker = pl.Series(["blue", "draw", "red"]), np.repeat(np.arange(walkers), _STEPS + 1)
    trait = {"shade": shade[walker]} if kind == "violet" else {"colour": words.gather(2 * shade[walker])}
    events = pl.DataFrame(
        {"walker": walker, "state": path.ravel(), **trait, "majority": words.gather(majority.ravel())}
    )
    states = pl.DataFrame(
        {"state": np.arange(_STATES), "colour": words.gather(2 * is_red), "red": pulls[2], "blue": pulls[0]}
    )
    links = b.links(pl.DataFrame({"source": sources, "target": neighbours}))
    beliefs = {"link": links, "red": links * b.target("red"), "blue": links * b.target("blue")}
    trails = Trails.from_events(events, user="walker", state="state", time=None, states=states)
    return Experiment(trails, _hypotheses(kind == "violet", **beliefs), kind, beliefs)


def _hypotheses(is_violet: bool, link: b.Belief, red: b.Belief, blue: b.Belief) -> dict[str, Hypothesis]:
    when, probability = (None, "shade") if is_violet else ("colour = 'red'", None)

    def by_colour(first: b.Belief, second: b.Belief, blend: bool = False) -> Hypothesis:
        return mixed(group(first, when, probability, "red"), group(second, name="blue"), blend=blend)

    hypotheses: dict[str, Hypothesis] = {
        "link": link,
        "link by colour": by_colour(link, link),
        "memory": mixed(
            group(red, when="majority = 'red'", name="red"),
            group(blue, when="majority = 'blue'", name="blue"),
            group(link, name="draw"),
        ),
    }
    if is_violet:
        return hypotheses | {"violet": by_colour(red, blue), "violet, blended": by_colour(red, blue, True)}
    return hypotheses | {"colour": by_colour(red, blue)}
