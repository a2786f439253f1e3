"""The hypotheses of one comparison: the user's, checked and named, and the baselines."""

from collections.abc import Collection, Iterable, Iterator, Mapping, ValuesView
from contextlib import contextmanager
from typing import NamedTuple

from trailwise.beliefs import Belief, stay, uniform
from trailwise.errors import BeliefError, InputError, LimitError
from trailwise.inference.groups.definitions import Group, Mixed, Split
from trailwise.trails import Trails

MOST_HYPOTHESES = 1_000

Hypothesis = Belief | Mixed | Split
Hypotheses = Mapping[str, Hypothesis] | Iterable[Hypothesis] | Hypothesis | None


class Contender(NamedTuple):
    name: str
    hypothesis: Hypothesis
    role: str
    """'hypothesis', 'baseline' or 'reference'."""


def named(hypotheses: Hypotheses) -> dict[str, Hypothesis]:
    """The user's hypotheses by name. One without a name goes by its formula."""
    if hypotheses is None:
        return {}
    if not isinstance(hypotheses, Mapping):
        listed = hypotheses if isinstance(hypotheses, list | tuple | Iterator | ValuesView) else [hypotheses]
        hypotheses = _by_formula([_checked("A hypothesis", each) for each in listed])
    if len(hypotheses) > MOST_HYPOTHESES:
        raise LimitError(
            f"There are {len(hypotheses):,} hypotheses. Compare at most {MOST_HYPOTHESES:,} at once."
        )
    for name in hypotheses:
        if not isinstance(name, str) or not name.strip():
            raise BeliefError(
                f"A hypothesis is named {name!r:.80}. Name each with some text, such as 'nearby'."
            )
    return {name: _checked(f"Hypothesis {name!r}", each) for name, each in hypotheses.items()}


def with_baselines(trails: Trails, hypotheses: Mapping[str, Hypothesis]) -> dict[str, Hypothesis]:
    """The hypotheses in the order given, and then the baselines."""
    baselines = _baselines(trails)
    for name in baselines.keys() & hypotheses.keys():
        if hypotheses[name] != baselines[name]:
            raise BeliefError(f"{name!r} is the name of a baseline. Give {hypotheses[name]!r:.80} another.")
    return {name: each for name, each in hypotheses.items() if name not in baselines} | baselines


def contenders(
    trails: Trails, hypotheses: Mapping[str, Hypothesis], seen: Collection[str]
) -> list[Contender]:
    """`with_baselines`, and their roles. Those in `seen` were made from the trails."""
    roles = dict.fromkeys(seen, "reference") | dict.fromkeys(_baselines(trails), "baseline")
    return [
        Contender(name, each, roles.get(name, "hypothesis"))
        for name, each in with_baselines(trails, hypotheses).items()
    ]


def _baselines(trails: Trails) -> dict[str, Belief]:
    return {"uniform": uniform()} | ({"stay": stay()} if trails.self_transitions else {})


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the hypothesis in any fault."""
    try:
        yield
    except (BeliefError, InputError, LimitError) as fault:
        if str(fault).startswith(f"{name}: "):  # It goes by its formula, which the message has already.
            raise
        raise type(fault)(f"Hypothesis {name!r}: {fault}") from fault.__cause__


def _by_formula(hypotheses: list[Hypothesis]) -> dict[str, Hypothesis]:
    by_formula: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        if by_formula.setdefault(repr(hypothesis), hypothesis) != hypothesis:
            raise BeliefError(f"Two hypotheses read {hypothesis!r:.80}. Pass a dict that gives each a name.")
    return by_formula


def _checked(owner: str, hypothesis: object) -> Hypothesis:
    if isinstance(hypothesis, Hypothesis):
        return hypothesis
    if isinstance(hypothesis, Group):
        raise BeliefError(f"{owner} is a lone group. Put it in mixed(), with a group for the rest.")
    if callable(hypothesis):
        raise BeliefError(
            f"{owner} is a function, and no belief. Call it, as in beliefs.uniform(), "
            "or wrap a function of your own in beliefs.function()."
        )
    if isinstance(hypothesis, str):
        raise BeliefError(
            f"{owner} is the text {hypothesis!r:.80}. Formulas are for study files and the command line. In "
            "Python, call the functions of trailwise.beliefs, as in beliefs.near(sigma='500m')."
        )
    raise BeliefError(
        f"{owner} is a {type(hypothesis).__name__}, and no belief. Make one with trailwise.beliefs, such as "
        "beliefs.target('views'), beliefs.links(table) or beliefs.matrix(array)."
    )
