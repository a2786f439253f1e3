"""A belief with parameters, as a function from their values to what the evidence needs of it.

What no parameter touches is evaluated once. A sum is blended from its terms' normalised rows.
"""

from collections.abc import Sequence
from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from trailwise.beliefs import Belief
from trailwise.beliefs.algebra import Normalized, Product, Scaled, Sum
from trailwise.beliefs.mixture import Mix
from trailwise.beliefs.shapes.shape import log
from trailwise.engines.threads import run_blocks
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.fitting.binding import Binder, Evaluator, Rows, Values
from trailwise.inference.fitting.kernels import add_share
from trailwise.inference.fitting.products import ListedProduct, factors_of, number


def evaluator(
    belief: Belief, binder: Binder, observed: Observed, known: dict[Belief, Evaluator]
) -> Evaluator:
    """`known` collects those that are made, so that groups and terms share the parts that are equal."""
    if belief not in known:
        known[belief] = _made(belief, binder, observed, known)
    return known[belief]


def _made(belief: Belief, binder: Binder, observed: Observed, known: dict[Belief, Evaluator]) -> Evaluator:
    def blend(terms: Sequence[Belief], weights: Sequence[Any]) -> Evaluator:
        return _blend([evaluator(term, binder, observed, known) for term in terms], weights, observed)

    if isinstance(belief, Normalized):
        return _normalised(evaluator(belief.belief, binder, observed, known))
    if not belief.parameters:
        fixed = binder.rows(belief, {}, observed)
        return lambda _: fixed
    if isinstance(belief, Sum):
        return blend(belief.parts, [1] * len(belief.terms))
    if isinstance(belief, Mix):
        return blend(belief.parts, belief.weights)
    if isinstance(belief, Scaled):
        return blend(belief.parts, [belief.number])
    if not binder.trails.has_ends:
        if factors := factors_of(belief):
            return _once_for_each_point(ListedProduct(belief, factors, binder, observed))
        if terms := _multiplied_out(belief):
            return blend(terms, [1] * len(terms))
    return _once_for_each_point(lambda values: binder.rows(belief, values, observed))


def _multiplied_out(belief: Belief) -> list[Belief]:
    """x * (y + z) as x * y and x * z, if those are products that can be listed. Otherwise nothing."""
    parts = belief.parts if isinstance(belief, Product) else ()
    for place, part in enumerate(parts):
        if isinstance(part, Sum) and part.parameters:
            terms = [reduce(mul, (*parts[:place], term, *parts[place + 1 :])) for term in part.terms]
            return terms if all(map(factors_of, terms)) else []
    return []


def _once_for_each_point(inner: Evaluator) -> Evaluator:
    latest: list[tuple[Values, Rows]] = []

    def rows(values: Values) -> Rows:
        if not latest or latest[0][0] is not values:
            latest[:] = [(values, inner(values))]
        return latest[0][1]

    return rows


def _normalised(inner: Evaluator) -> Evaluator:
    def rows(values: Values) -> Rows:
        phi, log_sums = inner(values)
        return Rows(phi, np.where(log_sums > -np.inf, 0.0, -np.inf))

    return rows


def _blend(parts: list[Evaluator], weights: Sequence[Any], observed: Observed) -> Evaluator:
    ends = observed.ends.astype(np.int64)

    def rows(values: Values) -> Rows:
        terms = [part(values) for part in parts]
        scales = log(np.array([number(weight, values) for weight in weights]))
        if len(terms) == 1 and scales[0] > -np.inf:
            return Rows(terms[0].phi, terms[0].log_sums + scales[0])
        phi, log_sums = np.zeros(len(observed.counts)), np.empty(len(ends) - 1)

        def block(start: int, stop: int) -> None:
            logs = np.array([term.log_sums[start:stop] for term in terms]) + scales[:, None]
            tops = logs.max(axis=0, initial=-1e308)
            shares = np.exp(logs - tops)
            totals = shares.sum(axis=0)
            log_sums[start:stop] = tops + log(totals)
            for term, own in zip(terms, shares / np.maximum(totals, 1), strict=True):
                add_share(phi, term.phi, own, ends[start : stop + 1])

        run_blocks(block, observed.blocks, "Blending")
        return Rows(phi, log_sums)

    return rows
