"""Whether a hypothesis's groups mean anything: the same hypothesis, on labels shuffled among the users.

Each group pays for a chain of its own, so even a real grouping can lose to none. Shuffled labels pay the
same.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.engines.progress import stage
from trailwise.errors import LimitError
from trailwise.inference.dirichlet.kappas import Curve, Kappas
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.groups.permutations import Permutations
from trailwise.inference.verdicts import DECISIVE, sure_lead

MOST_TRANSITIONS = 50_000_000
FEWEST_SHUFFLES, MOST_SHUFFLES = 3, 1_000
_FEWEST_USERS = 10
UNCHANGED = "shuffling changes nothing, so it cannot tell"
SCHEMA = {
    "hypothesis": pl.String,
    **dict.fromkeys(["log_evidence", "shuffled_mean", "shuffled_deviation", "gain"], pl.Float64),
    "shuffles": pl.Int64,
    "verdict": pl.String,
}


class Shuffles(NamedTuple):
    log_evidences: list[float]
    is_per_user: bool
    """Whether no user's label ever changes."""


def usual_count(transitions: int, curve: Curve, is_uncertain: bool) -> int:
    cost = transitions * (100 if curve.errors.any() else 10 if is_uncertain else 1)
    return int(np.clip(10_000_000 // cost, FEWEST_SHUFFLES, 20))


def shuffled(name: str, grouping: Grouping, kappas: Kappas, count: int) -> Shuffles:
    trails = grouping.priors.trails
    if (transitions := trails.summary.transitions) > MOST_TRANSITIONS:
        raise LimitError(
            f"Shuffling takes up to {MOST_TRANSITIONS:,} transitions, and these trails have {transitions:,}. "
            "Compare on a part of them, from trails.split()."
        )
    values, permutations = [], Permutations.of(trails, label_columns(grouping.hypothesis, trails))
    with stage(f"Shuffling the labels of {name}", count) as progress:
        for tallied in permutations.tallies(count, grouping.seed):
            values.append(kappas.curve(replace(grouping, tallied=tallied).evidence).log_evidence)
            progress.done += 1
    return Shuffles(values, permutations.is_per_user)


def gain(name: str, curve: Curve, found: Shuffles, users: int) -> pl.DataFrame:
    """One row of `SCHEMA`."""
    # Every comparison imports this file, and few of them shuffle.
    from scipy.special import stdtrit

    values, shuffles = found.log_evidences, len(found.log_evidences)
    mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1))
    lead = sure_lead(curve.log_evidence - mean, curve.error)
    # One more shuffle would land this far from the mean of the others once in a hundred times.
    chance = stdtrit(shuffles - 1, 0.995) * deviation * math.sqrt(1 + 1 / shuffles)
    if max(deviation, abs(curve.log_evidence - mean)) <= 1e-11 * abs(mean):
        verdict = UNCHANGED
    elif found.is_per_user and users < _FEWEST_USERS:
        verdict = "too few users to tell"
    elif lead > max(chance, DECISIVE):
        verdict = "the groups matter: decisively better than shuffled labels"
    else:
        verdict = "the groups may mean nothing: not decisively better than shuffled labels"
    row = name, curve.log_evidence, mean, deviation, curve.log_evidence - mean, shuffles, verdict
    return pl.DataFrame([row], schema=SCHEMA, orient="row")
