"""All trails, one step at a time: for groups, which can change with each step, and for trails with ends."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Indices
from trailwise.beliefs import Belief
from trailwise.engines.progress import stage
from trailwise.errors import BeliefError, LimitError, listing
from trailwise.inference.fitting.family import beliefs_of
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.membership import Labels, label_columns
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.simulation.plans import TrailPlans, require_few
from trailwise.inference.simulation.targets import NOWHERE, Targets
from trailwise.inference.simulation.walks import Walker
from trailwise.trails import Trails
from trailwise.trails.derived import is_rowwise

MOST_STEPS = 20_000


class _DrawnLabels(Labels):
    """Of transitions that have no target yet, so no trails hold an example of them."""

    def _refuse(self, bad: Any, fault: str, detail: Callable[[int], str], remedy: str) -> None:
        if bad.any():
            row = int(np.argmax(bad))
            step, source = self.frame["step"][row], self.frame["source"][row]
            raise BeliefError(
                f"{fault}: a simulated step {step}, from {source!r:.80}, {detail(row)}. {remedy}"
            )


class StepwiseWalk:
    def __init__(
        self,
        hypothesis: Hypothesis,
        like: Trails,
        plan: TrailPlans,
        kappa: float | None,
        rng: np.random.Generator,
    ) -> None:
        if isinstance(hypothesis, Mixed) and hypothesis.blend:
            raise BeliefError("simulate draws from each group's own belief. Leave out blend=True.")
        if hypothesis.parameters:
            raise BeliefError(
                f"{hypothesis!r:.200} has numbers that are still to be fitted. Put numbers in their place, "
                "or fit them with compare(), and take result.fitted(name)."
            )
        self.hypothesis, self.like, self.plan, self.kappa, self.rng = hypothesis, like, plan, kappa, rng
        self.labels = {} if isinstance(hypothesis, Belief) else label_columns(hypothesis, like)
        self.needs = {name for each in self.labels.values() for name in each.meta.root_names()}
        self._require_known()
        self.targets = [Targets(belief, like) for belief in beliefs_of(hypothesis)]
        self.walkers: dict[Any, Walker] = {}

    def walk(self) -> tuple[Indices, Indices]:
        """Each visit's trail and state, by trail and then by step."""
        plan, has_ends = self.plan, self.like.has_ends
        if not has_ends and plan.lengths.max() > MOST_STEPS:
            raise LimitError(
                f"With groups, simulate makes up to {MOST_STEPS:,} steps in a trail. Ask for fewer."
            )
        trails, sources = np.arange(len(plan.starts)), plan.starts
        previous, visits, total = np.full(len(trails), NOWHERE), [(trails, sources)], 0
        with stage("Walking"):
            for step in count(1):
                require_few(total := total + len(trails))
                if step > MOST_STEPS:
                    raise LimitError(
                        f"A trail has not reached (end) in {MOST_STEPS:,} steps. Make leaving likelier, "
                        "as with leave(0.1), or pass trails.without_ends()."
                    )
                targets = np.empty(len(trails), np.int64)
                for walker, own in self._chains(trails, step, sources, previous):
                    targets[own] = walker.step(sources[own])
                visits.append((trails, targets))
                goes_on = targets < len(self.like.states) - 1 if has_ends else step < plan.lengths[trails]
                goes_on &= targets != NOWHERE
                trails, previous, sources = trails[goes_on], sources[goes_on], targets[goes_on]
                if not len(trails):
                    break
        trails, states = map(np.concatenate, zip(*visits, strict=True))
        order = np.argsort(trails, kind="stable")
        return trails[order], states[order]

    def _chains(
        self, trails: Indices, step: int, sources: Indices, previous: Indices
    ) -> list[tuple[Walker, Any]]:
        """Each chain that walks this step, and which of the trails follow it."""
        hypothesis = self.hypothesis
        if isinstance(hypothesis, Belief) or (isinstance(hypothesis, Split) and self.kappa is None):
            return [(self._walker(None, 0), slice(None))]
        frame = self._known(trails, step, sources, previous).with_columns(**self.labels)
        if isinstance(hypothesis, Split):
            parts = frame.select("label").with_row_index().group_by("label", maintain_order=True).agg("index")
            return [(self._walker(repr(label), 0), own) for label, own in parts.iter_rows()]
        below = _DrawnLabels(hypothesis, self.like, frame).probabilities().cumsum(axis=1)
        groups = (below[:, :-1] <= self.rng.random((len(frame), 1)) * below[:, -1:]).sum(axis=1)
        return [(self._walker(group, group), groups == group) for group in np.unique(groups).tolist()]

    def _walker(self, chain: Any, belief: int) -> Walker:
        if chain not in self.walkers:
            # A split can have thousands of chains, so these stock only what they use.
            transitions = (
                0 if isinstance(chain, str) else int(self.plan.lengths.sum()) // len(self.targets) + 1
            )
            self.walkers[chain] = Walker(self.targets[belief], self.kappa, transitions, self.rng)
        return self.walkers[chain]

    def _known(self, trails: Indices, step: int, sources: Indices, previous: Indices) -> pl.DataFrame:
        """What a group can depend on, for each trail's next transition."""
        states, ids = self.like.states, self.like.states.to_series(0)
        columns = {f"source_{each.name}": (each, sources) for each in states.iter_columns()}
        columns |= {each.name: (each, trails) for each in self.plan.attributes}
        frame = pl.DataFrame(
            {
                "source": ids.gather(sources),
                "previous": ids.gather(pl.Series(previous).replace(NOWHERE, None)),
            }
        )
        wanted = (
            each.gather(rows).alias(name) for name, (each, rows) in columns.items() if name in self.needs
        )
        return frame.with_columns(*wanted, step=pl.lit(step, pl.Int64))

    def _require_known(self) -> None:
        first = np.zeros(1, np.int64)
        if lacking := sorted(self.needs - set(self._known(first, 1, first, first).columns)):
            raise BeliefError(
                f"The groups depend on {listing(lacking)}, which simulate cannot work out before a move. "
                "They may use step, source, previous, the source's columns, and attributes that stay the "
                "same along a trail."
            )
        for name, each in self.labels.items():
            if not is_rowwise(each):
                raise BeliefError(
                    f"The {name} looks at other transitions, which are not drawn yet. Make it a column "
                    "first, as with with_user_columns."
                )
