"""What the numbers of a comparison mean, in words."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.dirichlet.kappas import Curve
from trailwise.wording import rounded

DECISIVE = 10.0
_ERRORS = 2.0  # A lead counts only beyond this many standard errors.
_AT_THE_END = {
    "lowest": "it holds only loosely",
    "highest": "the moves that it rules out hardly happen, but its weights among the rest can still be off",
}


@dataclass(frozen=True)
class Entry:
    """One line of a ranking."""

    name: str
    role: str
    curve: Curve
    caveats: tuple[str, ...] = ()
    """About its fitted parameters."""
    cost: float | None = None
    """How far fitted parameters lift its curve above its evidence. None without any."""

    @property
    def is_own(self) -> bool:
        return self.role == "hypothesis"


def sure_lead(lead: float, *errors: float) -> float:
    """What is left of a lead once the errors of its estimates are allowed for."""
    return lead - _ERRORS * math.hypot(*errors)


def _lead(first: Curve, second: Curve) -> float:
    return sure_lead(first.log_evidence - second.log_evidence, first.error, second.error)


def amount(log_bayes_factor: float) -> str:
    return f"{log_bayes_factor:,.{0 if abs(log_bayes_factor) >= 100 else 1}f}"


class Judgement:
    """The verdicts on ranked entries, best first. All their curves have points at the `shared` kappas."""

    def __init__(self, ranked: list[Entry], flat: float, shared: Floats, integrated: bool) -> None:
        self.ranked, self.best, self.shared, self.integrated = ranked, ranked[0], shared, integrated
        uniform = next(entry.curve.log_evidence for entry in ranked if entry.name == "uniform")
        self.floor, self.floor_name = (uniform, "uniform") if uniform >= flat else (flat, "the flat prior")
        # Equal evidence must not count as better through rounding.
        self.floor += 1e-11 * abs(self.floor)

    def verdict(self, entry: Entry) -> str:
        """The verdict on one entry, with what qualifies it if that is the winner."""
        verdict = self.short_verdict(entry)
        if entry is self.best and self._has_winner():
            if self._other_leaders:
                verdict += "; the winner depends on kappa"
            if end := self._end():
                verdict += f"; best at the {end} kappa"
        return "; ".join([verdict, *entry.caveats])

    def short_verdict(self, entry: Entry) -> str:
        if entry.role == "reference":
            return "reference: made from these trails, so not ranked"
        if entry.role == "baseline":
            return "baseline, and not beaten" if entry is self.best else "baseline"
        if self._margin(entry) <= 0:
            return f"explains nothing: no better than {self.floor_name}"
        if self._margin(entry) <= DECISIVE:
            return f"not decisively better than {self.floor_name}"
        if entry is self.best:
            return "decisively best" if self._is_decisive() else "best, but not decisively"
        if _lead(self.best.curve, entry.curve) <= DECISIVE:
            return "close to the best"
        return "decisively behind the best"

    def winner(self) -> str | None:
        """The hypothesis that is decisively best, if one is."""
        is_clear = self.best.is_own and self._margin(self.best) > DECISIVE and self._is_decisive()
        return self.best.name if is_clear else None

    def has_hypotheses(self) -> bool:
        return any(entry.is_own for entry in self.ranked)

    def finding(self) -> str:
        own = [entry for entry in self.ranked if entry.is_own]
        if not own:
            return "There is no hypothesis to rank, so these are the baselines alone."
        if self._margin(own[0]) <= 0:
            return f"No hypothesis explains these trails: none does better than {self.floor_name}."
        if self.best.role == "baseline":
            return f"No hypothesis does better than the baseline '{self.best.name}'."
        if self._margin(self.best) <= DECISIVE:
            return f"'{self.best.name}' ranks first, but is not decisively better than {self.floor_name}."
        second = self.ranked[1]
        lead = amount(self.best.curve.log_evidence - second.curve.log_evidence)
        if self._is_decisive():
            return (
                f"The data decisively favour '{self.best.name}', "
                f"by a log Bayes factor of {lead} over '{second.name}'."
            )
        return (
            f"'{self.best.name}' ranks first, but its log Bayes factor of {lead} "
            f"over '{second.name}' is not decisive."
        )

    def notes(self) -> list[str]:
        notes, name = [], self.best.name
        for entry in self.ranked:
            if (error := entry.curve.errors.max()) > 1:
                notes.append(
                    f"The curve of '{entry.name}' has an error of up to {amount(error)}, as more draws would "
                    "take too long. The verdicts allow for it."
                )
            if (error := entry.curve.integral_error) > 0.5:
                notes.append(
                    f"The fit of '{entry.name}' has not settled: its log evidence has an error of "
                    f"{amount(error)} or more, and its intervals are rough. Narrow its ranges, or fit fewer."
                )
        if not self._has_winner():
            return notes
        if leaders := self._other_leaders:
            notes.append(f"The winner depends on kappa. Ahead of '{name}' is {', and '.join(leaders)}.")
        end = self._end()
        if end and not self.integrated:
            notes.append(
                f"'{name}' does best at the {end} of the given kappas, so its peak may lie beyond them. "
                "Leave the kappas out to cover the whole range."
            )
        elif end:
            meaning = _AT_THE_END[end]
            notes.append(f"'{name}' does best at the {end} kappa of the range: {meaning}.")
        return notes

    def _margin(self, entry: Entry) -> float:
        return sure_lead(entry.curve.log_evidence - self.floor, entry.curve.error)

    def _has_winner(self) -> bool:
        return self.best.is_own and self._margin(self.best) > 0

    def _is_decisive(self) -> bool:
        return all(_lead(self.best.curve, entry.curve) > DECISIVE for entry in self.ranked[1:])

    def _end(self) -> str | None:
        best, lowest, highest = self.best.curve.best_kappa, self.shared.min(), self.shared.max()
        if lowest == highest:
            return None
        return "highest" if best >= highest else "lowest" if best <= lowest else None

    @cached_property
    def _other_leaders(self) -> list[str]:
        """Who is decisively ahead of the winner, and of the floor, at which kappas."""
        if self.best.cost is not None:
            # Its curve holds the estimates still, and at another kappa they would move.
            return []
        kappas = np.sort(self.shared[self.shared > 0])
        points = [entry.curve.at(kappas) for entry in self.ranked]
        values, errors = (np.array(part) for part in zip(*points, strict=True))
        values = values - np.array([[entry.cost or 0] for entry in self.ranked])
        leaders = [
            leader
            if sure_lead(values[leader, k] - max(values[0, k], self.floor), *errors[[leader, 0], k])
            > DECISIVE
            else 0
            for k, leader in enumerate(values.argmax(axis=0))
        ]
        phrases = []
        for leader, run in groupby(zip(leaders, kappas, strict=True), key=lambda point: point[0]):
            span = [rounded(kappa) for _, kappa in run]
            if leader:
                where = f"at kappa {span[0]}" if len(span) == 1 else f"from kappa {span[0]} to {span[-1]}"
                phrases.append(f"'{self.ranked[leader].name}' {where}")
        return phrases
