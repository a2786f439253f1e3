"""`order`: whether one step of memory is enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import polars as pl

from trailwise.arrays import Floats
from trailwise.beliefs.arguments import require_number
from trailwise.engines.progress import stage
from trailwise.errors import InputError, require_whole
from trailwise.inference.dirichlet.kappas import integrate
from trailwise.inference.memory.back_off import BackOff
from trailwise.inference.memory.histories import Histories, Tally
from trailwise.inference.result import Result
from trailwise.inference.verdicts import DECISIVE, amount
from trailwise.trails import Trails, require_trails
from trailwise.trails.summary import Summary

HIGHEST_ORDER = 20
_LARGEST_ALPHA = 1e4  # There, a typical probability strays from its prior's by a hundredth.
_SCHEMA = {
    "order": pl.Int64,
    **dict.fromkeys(["log_evidence", "log_bayes_factor", "aic", "bic", "log_likelihood"], pl.Float64),
    **dict.fromkeys(["contexts", "parameters"], pl.Int64),
    "best_alpha": pl.Float64,
    "verdict": pl.String,
}


@dataclass(frozen=True, repr=False, eq=False)
class Orders(Result):
    """How much memory the data support."""

    ranking: pl.DataFrame
    """order, log_evidence, log_bayes_factor, aic, bic, log_likelihood, contexts, parameters, best_alpha,
    verdict; best first. Lower is better for AIC and BIC, which count the observed contexts' parameters."""
    finding: str
    notes: tuple[str, ...]
    alpha: float | None
    """The pseudo-count that the user gave. None where it is integrated out."""
    summary: Summary

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"ranking": self.ranking}

    @property
    def best(self) -> int:
        """The order that the finding names: the lowest that no other beats decisively."""
        return _lowest_unbeaten(self.ranking)


@dataclass(frozen=True)
class _Chain:
    contexts: int
    parameters: int
    log_likelihood: float
    log_evidence: Callable[[float], float]
    """For an alpha, under the flat prior."""
    back_off: BackOff | None = None


def order(trails: Trails, max_order: int = 3, *, alpha: float | None = None) -> Orders:
    """Rank Markov chains of order 0 to `max_order`, in which so many states decide the next one.

    Each context has the prior Dirichlet(alpha) over the targets. The start of a trail is padded, so every
    order predicts the same transitions. Where self-transitions are dropped, none may predict the current
    state. Among many states a context leads to only a few, and `alpha=1` then misses memory that is plainly
    there. So by default alpha is integrated out, and a prior may be centred on the order below.

    >>> order(Trails.from_sequences([list("aabb" * 30)])).best
    2
    """
    require_trails("order", trails)
    require_whole("max_order", max_order, 1, HIGHEST_ORDER)
    if alpha is not None:
        require_number("alpha", alpha, "a pseudo-count from 1e-9 to 1e6, such as 1", 1e-9, 1e6)
    if max_order > 1 and "step" not in trails.columns:
        raise InputError(
            "These trails are single transitions, which do not tell what came before. Make them from events "
            "or sequences, or set max_order to 1."
        )
    with stage("Comparing orders", max_order + 1) as progress:
        histories = Histories.of(trails)
        if trails.has_ends:
            # Else order 1 would win on pure noise, by learning that (end) never follows (start).
            histories = histories.without_entries()
            if not len(histories.counts):
                raise InputError("These trails hold only entries, which have no past. Filter out fewer.")
        choices = histories.n - (not trails.self_transitions)
        chains: list[_Chain] = []
        for shorter, tally in pairwise(islice(histories.tallies(), max_order + 1)):
            barred = None
            if not chains and trails.self_transitions:
                chains.append(_chain(shorter, choices))
            elif not chains:
                departures = np.bincount(histories.sources, histories.counts, histories.n).astype(np.float64)
                chains.append(_memoryless_moves(shorter.cells, departures))
                barred = shorter.cells[departures > 0]
            back_off = None if alpha or choices == 1 else BackOff.of(tally, shorter, barred)
            chains.append(replace(_chain(tally, choices), back_off=back_off))
            progress.done += 1
        ranking = _ranking(chains, alpha, choices, int(histories.counts.sum()))
        notes = _notes(ranking, is_ordered="step" in trails.columns)
    if trails.has_ends:
        notes.append("The transitions from (start) have no past, so no order predicts them.")
    return Orders(ranking, _finding(ranking), tuple(notes), alpha, trails.summary)


def _chain(tally: Tally, choices: int) -> _Chain:
    cells, contexts = (
        np.unique(each[each > 0], return_counts=True) for each in (tally.cells, tally.contexts)
    )

    def total(term: Callable[[Floats, int], Floats]) -> float:
        """The sum of a term over the cells, less that over the contexts, which have more choices."""
        return float((cells[1] * term(cells[0], 1)).sum() - (contexts[1] * term(contexts[0], choices)).sum())

    def log_evidence(alpha: float) -> float:
        # Every command imports this file, and only `order` needs these.
        from scipy.special import betaln, gammaln

        return total(lambda counts, size: gammaln(counts) - betaln(alpha * size, counts))

    rows = len(tally.contexts)
    return _Chain(rows, rows * (choices - 1), total(lambda counts, _: counts * np.log(counts)), log_evidence)


def _memoryless_moves(arrivals: Floats, departures: Floats) -> _Chain:
    # It imports SciPy's special functions, which only `order` needs.
    from trailwise.inference.memory.order_zero import OrderZero

    zero = OrderZero.of(arrivals, departures)
    return _Chain(1, len(arrivals) - 1 if len(arrivals) > 2 else 0, zero.log_likelihood(), zero.log_evidence)


def _best_first(evidences: list[float]) -> list[int]:
    """A tie, to within rounding, goes to the lower order."""
    return sorted(range(len(evidences)), key=lambda k: -evidences[k] + k * 1e-12 * (1e3 + abs(evidences[k])))


def _integrated(
    log_evidences: Callable[[Floats], Floats], lowest: float, highest: float
) -> tuple[float, float]:
    """The log evidence with log alpha uniform over a range, and the best alpha."""

    def evidence(alphas: Floats) -> tuple[Floats, Floats]:
        values = np.full(len(alphas), -np.inf)
        values[alphas > 0] = log_evidences(alphas[alphas > 0])
        return values, np.zeros(len(alphas))

    curve = integrate(evidence, np.geomspace(lowest, highest, 2 + math.ceil(math.log10(highest / lowest))))
    return curve.log_evidence, curve.best_kappa


def _evidences(chains: list[_Chain], choices: int) -> list[tuple[float, float]]:
    """Each order's log evidence and best alpha, under the better of its two priors."""
    found: list[tuple[float, float]] = []
    for k, chain in enumerate(chains):
        # A context that is seen once predicts every state alike. If order 0 could not do that too, by a large
        # alpha, the highest order would win on sparse noise.
        best = _integrated(
            np.vectorize(chain.log_evidence, [float]), 0.1 / choices, 1 if k else _LARGEST_ALPHA
        )
        if chain.back_off:
            price = chains[k - 1].log_likelihood - found[-1][0]
            centred, alpha = _integrated(chain.back_off.log_likelihood, 0.1 / choices, _LARGEST_ALPHA)
            best = max(best, (centred - price, alpha))
        found.append(best)
    return found


def _ranking(chains: list[_Chain], alpha: float | None, choices: int, transitions: int) -> pl.DataFrame:
    found = [(chain.log_evidence(alpha), alpha) for chain in chains] if alpha else _evidences(chains, choices)
    evidences, rows = [evidence for evidence, _ in found], []
    best, second, *_ = ranked = _best_first(evidences)
    for k in ranked:
        chain, factor = chains[k], min(evidences[k] - evidences[best], 0)
        if k == best:
            lead = evidences[k] - evidences[second]
            verdict = "decisively best" if lead > DECISIVE else "best, but not decisively"
        elif factor >= -DECISIVE:
            verdict = "close to the best, with less memory" if k < best else "close to the best"
        else:
            verdict = "too little memory" if k < best else "more memory than these data support"
        aic, bic = (
            price * chain.parameters - 2 * chain.log_likelihood for price in (2, math.log(transitions))
        )
        rows.append(
            (
                k,
                evidences[k],
                factor,
                aic,
                bic,
                chain.log_likelihood,
                chain.contexts,
                chain.parameters,
                found[k][1],
                verdict,
            )
        )
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _lowest_unbeaten(ranking: pl.DataFrame) -> int:
    return int(min(ranking.filter(pl.col("log_bayes_factor") >= -DECISIVE)["order"]))


def _finding(ranking: pl.DataFrame) -> str:
    needed, second, lead = _lowest_unbeaten(ranking), ranking["order"][1], -ranking["log_bayes_factor"][1]
    meaning = {0: "No memory shows", 1: "One step of memory is enough"}.get(
        needed, "One step of memory is not enough"
    )
    if needed == 1 and len(ranking) == 2:
        meaning = "The current state matters"
    if lead <= DECISIVE:
        return f"{meaning}: order {needed} is the lowest that no other beats decisively."
    return (
        f"{meaning}: the data decisively favour order {needed}, "
        f"by a log Bayes factor of {amount(lead)} over order {second}."
    )


def _notes(ranking: pl.DataFrame, is_ordered: bool) -> list[str]:
    best, notes = _lowest_unbeaten(ranking), []
    if best == len(ranking) - 1 and is_ordered:
        notes.append(f"Order {best} is the highest that was tried. A higher one may do better still.")
    aic, bic = (ranking.sort(column, "order")["order"][0] for column in ("aic", "bic"))
    if {aic, bic} != {best}:
        notes.append(
            f"AIC favours order {aic}, and BIC order {bic}. Both need many transitions per parameter."
        )
    return notes
