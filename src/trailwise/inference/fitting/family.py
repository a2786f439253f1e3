"""A hypothesis on some trails, at any values of its parameters."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from trailwise.arrays import Flags, Indices
from trailwise.beliefs import Belief
from trailwise.beliefs.parameters import Between, Parameter, with_values
from trailwise.errors import BeliefError
from trailwise.inference.dirichlet.chains import Chain
from trailwise.inference.dirichlet.models import Certain
from trailwise.inference.dirichlet.priors import Prior, Priors, Proportional, kappa_scale
from trailwise.inference.dirichlet.roulette import Roulette
from trailwise.inference.fitting.binding import Binder, Evaluator, Values
from trailwise.inference.fitting.evaluation import evaluator
from trailwise.inference.fitting.space import Space
from trailwise.inference.groups.definitions import Mixed, Split
from trailwise.inference.groups.grouping import Grouping
from trailwise.inference.groups.membership import Labels
from trailwise.inference.hypotheses import Hypothesis

_SAMPLE_CELLS, _SAMPLE_ROWS = 3_000, 64


class Family:
    """`tallied` has a grouped hypothesis's labels, as `Grouping` takes them."""

    def __init__(
        self,
        hypothesis: Hypothesis,
        priors: Priors,
        tallied: pl.DataFrame | None,
        seed: int,
        binder: Binder | None = None,
    ) -> None:
        self.hypothesis, self.priors, self.tallied, self.seed = hypothesis, priors, tallied, seed
        self.space, self.binder = Space(hypothesis.parameters), binder or Binder(priors.trails)
        self.elicitation, self.cells = priors.elicitation, len(priors.observed.counts)
        self._evaluators: dict[int, Evaluator] = {}
        self._parts: dict[Belief, Evaluator] = {}
        self._first: Grouping | None = None

    @classmethod
    def of(cls, hypothesis: Hypothesis, priors: Priors, seed: int) -> "Family":
        """On all the priors' trails. What would fail at any value fails here."""
        tallied = None if isinstance(hypothesis, Belief) else Grouping.of(hypothesis, priors, seed).tallied
        family = cls(hypothesis, priors, tallied, seed)
        if hypothesis.parameters:
            family.check()
        return family

    def at(self, values: Values) -> Certain | Grouping:
        hypothesis, observed = self.hypothesis, self.priors.observed
        if isinstance(hypothesis, Belief):
            return Certain(observed, (Chain.whole(observed, self._prior(hypothesis, values)),))
        assert self.tallied is not None
        if not values:
            return Grouping(hypothesis, self.priors, self.tallied, self.seed)
        concrete = with_values(hypothesis, values)
        pairs = zip(beliefs_of(hypothesis), beliefs_of(concrete), strict=True)
        priors = self.priors.knowing({made: self._prior(belief, values) for belief, made in pairs})
        grouping = Grouping(concrete, priors, self.tallied, self.seed, earlier=self._first)
        if self._first is None and not fits_a_probability(hypothesis):
            self._first = grouping
        return grouping

    def sample(self) -> "Family | None":
        if not isinstance(self.hypothesis, Belief) or self.elicitation == "roulette":
            return None
        chosen = sampled_rows(np.diff(self.priors.observed.ends))
        return None if chosen is None else self.on_rows(chosen)

    def on_rows(self, chosen: Flags) -> "Family":
        """A belief's family on some of the observed rows."""
        observed = self.priors.observed
        few = observed.recounted(observed.counts * chosen[observed.rows])
        on_few = Priors(self.priors.trails, few, self.elicitation)
        return Family(self.hypothesis, on_few, None, self.seed, self.binder)

    @staticmethod
    def together(tasks: Sequence[Callable[[], float]]) -> list[float]:
        return [task() for task in tasks]

    def _prior(self, belief: Belief, values: Values) -> Prior:
        if not belief.parameters:
            return self.priors.of(belief)
        observed, elicitation = self.priors.observed, self.priors.elicitation
        if elicitation == "roulette":
            return Roulette(observed, self.binder.weights(belief, values))
        # Hashing a belief takes longer than evaluating a small one.
        if id(belief) not in self._evaluators:
            self._evaluators[id(belief)] = evaluator(belief, self.binder, observed, self._parts)
        phi, log_sums = self._evaluators[id(belief)](values)
        filled = (log_sums > -np.inf).astype(np.float64)
        return Proportional(phi, filled, kappa_scale(elicitation, observed.n))

    def check(self) -> None:
        """Raise what would fail at any values of the parameters."""
        hypothesis, middle = self.hypothesis, self.space.middle
        for belief in beliefs_of(hypothesis):
            self.binder.weights(belief, middle)
        if not isinstance(hypothesis, Mixed) or self.tallied is None:
            return
        chances: list[object] = [group.probability for group in hypothesis.groups]
        highest: Values = {each: each.range[1] for each in chances if isinstance(each, Between)}
        if highest and not hypothesis.groups[-1].takes_the_rest:
            raise BeliefError(
                "A probability is fitted, so the last group must take the rest. Give it neither when= nor "
                "probability=."
            )
        try:
            Labels(with_values(hypothesis, highest), self.priors.trails, self.tallied).probabilities()
        except BeliefError as fault:
            where = "With each fitted probability at the top of its range: " if highest else ""
            raise BeliefError(f"{where}{fault}") from None


def sampled_rows(widths: Indices) -> Flags | None:
    """A few of the rows with these numbers of cells, unless they are few anyway."""
    cells, rows = int(widths.sum()), len(widths)
    wanted = max(_SAMPLE_ROWS, _SAMPLE_CELLS * rows // cells)
    if rows < 5 * wanted:
        return None
    # Rows are drawn by their numbers of cells, as that is roughly what they weigh in the evidence.
    drawn = ((np.arange(wanted) + 0.5) * (cells / wanted)).astype(np.int64)
    chosen = np.zeros(rows, np.bool_)
    chosen[np.searchsorted(widths.cumsum(), drawn, side="right")] = True
    return chosen


def fits_a_probability(hypothesis: Hypothesis) -> bool:
    groups = hypothesis.groups if isinstance(hypothesis, Mixed) else ()
    return any(isinstance(group.probability, Parameter) for group in groups)


def beliefs_of(hypothesis: Hypothesis) -> list[Belief]:
    if isinstance(hypothesis, Mixed):
        return [group.belief for group in hypothesis.groups]
    return [hypothesis.belief if isinstance(hypothesis, Split) else hypothesis]
