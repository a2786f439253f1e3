"""The evidence per state and per cell, for a block of source states. States go by their places."""

from typing import NamedTuple

import numpy as np
import polars as pl

from trailwise.arrays import Floats, Indices, run_sums
from trailwise.inference.dirichlet.cells import Observed
from trailwise.inference.dirichlet.models import Model


class Differences(NamedTuple):
    states: pl.DataFrame
    """state, transitions, log_bayes_factor, variance: every observed source, in the order of the states."""
    cells: pl.DataFrame
    """Those of `Explanation.cells`."""


def differences(
    observed: Observed, models: tuple[Model, Model], kappas: tuple[float, float], top: int | None
) -> Differences:
    (own, variances), (theirs, their_variances) = models[0].terms(kappas[0]), models[1].terms(kappas[1])
    factors = own - theirs
    places = both_ends(factors, top)
    states = {
        "state": observed.states,
        "transitions": observed.totals.astype(np.int64),
        "log_bayes_factor": run_sums(factors, observed.ends),
        "variance": variances + their_variances,
    }
    cells = _cells(observed, places).with_columns(
        expected_first=models[0].expected(kappas[0])[places],
        expected_second=models[1].expected(kappas[1])[places],
        log_bayes_factor=factors[places],
    )
    return Differences(pl.DataFrame(states), cells)


def surprises(observed: Observed, model: Model, kappa: float, top: int | None) -> pl.DataFrame:
    """Those of `Comparison.misses`."""
    counts, expected = observed.counts, model.expected(kappa)
    surprise = counts * np.log(counts / expected) - counts + expected
    places = np.flatnonzero(counts > expected)
    places = places[both_ends(surprise[places], top)[:top]]
    return _cells(observed, places).with_columns(expected=expected[places], surprise=surprise[places])


def both_ends(values: Floats, top: int | None) -> Indices:
    """The places of the values from the highest down, ties in order: all, or the first and the last `top`."""
    if top is None or 2 * top >= len(values):
        return np.argsort(-values, kind="stable")
    low, high = np.partition(values, [top - 1, -top])[[top - 1, -top]]
    above, below = np.flatnonzero(values > high), np.flatnonzero(values < low)
    first = np.append(above, np.flatnonzero(values == high)[: top - len(above)])
    last = np.append(np.flatnonzero(values == low)[len(below) - top :], below)
    places = np.append(first, last)
    return places[both_ends(values[places], None)]


def _cells(observed: Observed, places: Indices) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "source": observed.sources[places],
            "target": observed.targets[places],
            "count": observed.counts[places].astype(np.int64),
        }
    )
