"""`simulate`: trails from a belief, for checking what a study of some size could detect."""

from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Indices
from trailwise.beliefs import Belief
from trailwise.beliefs.arguments import refusal, require_number
from trailwise.engines.progress import stage
from trailwise.errors import BeliefError, InputError, require_whole
from trailwise.inference.dirichlet.rising import LARGEST_KAPPA
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.simulation.plans import MOST_TRANSITIONS, TrailPlans
from trailwise.inference.simulation.stepwise import StepwiseWalk
from trailwise.inference.simulation.targets import NOWHERE, Targets
from trailwise.inference.simulation.walks import Walker
from trailwise.trails import Trails
from trailwise.trails.states import StateOptions


@stage("Simulating")
def simulate(
    belief: Hypothesis,
    states: Any,
    *,
    users: int | None = None,
    steps: int | None = None,
    kappa: float | None = None,
    self_transitions: bool | None = None,
    seed: int = 0,
) -> Trails:
    """Trails that follow a belief. One that reaches a state without any weight ends there.

    - `belief`: a belief, or groups from `mixed` or `split`.
    - `states`: a table of states or a list of ids, where 1,000 users each make 10 steps from a random start.
      Or `Trails`, whose states, starts, lengths and attributes are copied. If they have ends, the belief
      decides where each trail starts and stops.
    - `users`, `steps`: another number of users, and another length for every trail.
    - `kappa`: by default people follow the belief exactly. With a kappa, each state's row is first drawn from
      Dirichlet(1 + kappa * phi), so they depart from it as far as that kappa says.

    >>> from trailwise import beliefs as b
    >>> simulate(b.uniform(), ["a", "b", "c"], users=20, steps=5).summary.transitions
    100
    """
    if not isinstance(belief, Belief | Mixed | Split):
        raise refusal("The first argument of simulate", belief, "a belief, such as target('views')")
    for keyword, given in (("users", users), ("steps", steps)):
        if given is not None:
            require_whole(keyword, given, 1, MOST_TRANSITIONS)
    if kappa is not None:
        require_number("kappa", kappa, "a number from 0 up, or left out", high=LARGEST_KAPPA)
    require_whole("seed", seed, 0)
    rng, like = np.random.default_rng(seed), _like(states, self_transitions)
    if len(like.states) == 1 and not like.self_transitions:
        raise InputError("There is only one state, and it may not follow itself. Give more states.")
    if like.has_ends and steps is not None:
        raise InputError(
            "With ends, the belief decides where trails stop. Leave out steps, or pass without_ends()."
        )

    plan = (
        TrailPlans.like(states, users, steps, rng)
        if isinstance(states, Trails)
        else TrailPlans.of(len(like.states), users, steps, rng)
    )
    if isinstance(belief, Belief) and not like.has_ends:
        walker = Walker(Targets(belief, like), kappa, int(plan.lengths.sum()), rng)
        visited = walker.walk(plan.starts, np.append(0, np.cumsum(plan.lengths + 1)))
        trail: Indices = np.repeat(np.arange(len(plan.starts)), plan.lengths + 1)
    else:
        trail, visited = StepwiseWalk(belief, like, plan, kappa, rng).walk()

    table = like.states.head(len(like.states) - 2 * like.has_ends)
    kept = (visited != NOWHERE) & (visited < len(table))
    if kept.sum() == (0 if like.has_ends else len(plan.starts)):
        raise BeliefError(f"{belief!r:.200} gives no weight to any move from where the trails start.")
    trail, state = trail[kept], table.to_series(0).gather(visited[kept])
    events = pl.DataFrame({"user": plan.owners[trail], "trail": trail, "target": state})
    events = events.with_columns(column.gather(trail) for column in plan.attributes)
    made = Trails.from_events(
        events,
        "user",
        "target",
        None,
        "trail",
        states=table,
        letter_case=like.letter_case,
        self_transitions=like.self_transitions,
    )
    return made.with_ends() if like.has_ends else made


def _like(states: Any, self_transitions: bool | None) -> Trails:
    """Trails for the belief to bind to."""
    if isinstance(states, Trails):
        if self_transitions not in (None, states.self_transitions):
            raise InputError("self_transitions comes from the trails. Leave it out, or pass trails.states.")
        return states
    table = StateOptions(states, "error").given
    if table is None:
        raise InputError("simulate needs states: a table with the id first, a list of ids, or Trails.")
    ids = table.to_series(0)
    events = pl.DataFrame({"user_id": 0, "event": ids.gather([0, len(ids) - 1])})
    keeps = True if self_transitions is None else self_transitions
    return Trails.from_events(events, time=None, states=table, self_transitions=keeps)
