"""A study on trails whose truth is known: would it find that truth?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from trailwise.beliefs import Belief
from trailwise.errors import InputError, listing
from trailwise.inference.comparison import compare
from trailwise.inference.groups.membership import label_columns
from trailwise.inference.hypotheses import Hypothesis
from trailwise.inference.rankings import Comparison
from trailwise.trails import Trails
from trailwise.wording import rounded


@dataclass(frozen=True, repr=False)
class Simulation:
    """Simulated trails, and how the study's hypotheses rank on them."""

    trails: Trails
    belief: Hypothesis
    """What the trails follow, with any estimates from the real trails in place."""
    result: Comparison

    def __repr__(self) -> str:
        return repr(self.result)

    def _repr_html_(self) -> str:
        return self.result._repr_html_()


def compare_simulated(
    trails: Trails,
    hypotheses: Mapping[str, Any],
    options: Mapping[str, Any],
    truth: str,
    kappa: float | None = None,
    notes: Sequence[str] = (),
) -> Comparison:
    """`compare` with those options, on trails that were drawn from the hypothesis named `truth`."""
    rivals = {name: each for name, each in hypotheses.items() if _can_be_judged(each, trails)}
    how = (
        "exactly, as real ones never do" if kappa is None else f"as closely as kappa = {rounded(kappa)} says"
    )
    notes = [f"These trails are simulated. They follow '{truth}' {how}.", *notes]
    if left_out := [name for name in hypotheses if name not in rivals]:
        notes.append(f"Left out, as simulated trails lack the columns of their groups: {listing(left_out)}.")
    result: Comparison = compare(trails, rivals, **options)
    finding = f"On trails simulated from '{truth}': {result.finding[0].lower()}{result.finding[1:]}"
    return replace(result, finding=finding, notes=(*notes, *result.notes))


def _can_be_judged(hypothesis: Any, trails: Trails) -> bool:
    try:
        return isinstance(hypothesis, Belief) or label_columns(hypothesis, trails) is not None
    except InputError:
        return False
