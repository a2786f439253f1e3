"""Order 0 where no state may follow itself: P(i -> j) = theta[j] / (1 - theta[i]).

A Dirichlet prior is not conjugate to that. But with theta = g / G, where each g[j] is a Gamma(alpha) variable
and G is their sum, the log posterior is concave in log g, and its Hessian is a diagonal plus a matrix of rank
two. So Laplace's method takes one pass over the states.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammaln

from trailwise.arrays import Floats

_QUICK_STEPS, _FLAT = 12, 1e-5


@dataclass(frozen=True)
class OrderZero:
    """States with the same counts have the same theta, so they are held once, with their number."""

    arrivals: Floats
    departures: Floats
    states: Floats

    @classmethod
    def of(cls, arrivals: Floats, departures: Floats) -> "OrderZero":
        kinds = (
            pl.DataFrame({"in": arrivals, "out": departures}).group_by("in", "out").len().sort("in", "out")
        )
        return cls(*(column.to_numpy().astype(np.float64) for column in kinds))

    def log_likelihood(self) -> float:
        """At the best theta. A state that nobody reaches gets none of it."""
        seen = self.arrivals > 0
        if self.states[seen].sum() < 2:
            return 0.0
        reached = OrderZero(self.arrivals[seen], self.departures[seen], self.states[seen])
        return reached._peak(0.0, outside=self._total(self.departures * ~seen))[0]

    def log_evidence(self, alpha: float) -> float:
        if (n := self.states.sum()) == 2:
            return 0.0
        top, g = self._peak(alpha, outside=0.0)
        s = self.departures / self._others(g)
        t, first = s / self._others(g), g * (1 + self._others(s))
        diagonal, sides = first - g**2 * t, np.column_stack([g, g * t])
        crossed = np.einsum("n,ni,nj->ij", self.states / diagonal, sides, sides)
        small = np.eye(2) + np.array([[-self._total(t), 1], [1, 0]]) @ crossed
        log_determinant = self._total(np.log(np.abs(diagonal))) + np.linalg.slogdet(small)[1]
        # What Laplace's method misses of a Gamma variable, for each state, with that for G put right.
        own = np.maximum(first - g**2 * self._others(t), alpha)
        missed = (
            self._total(_stirling_error(own)) + _stirling_error(n * alpha) - _stirling_error(self._total(own))
        )
        return float(top + (n * math.log(2 * math.pi) - log_determinant) / 2 + missed - n * gammaln(alpha))

    def _peak(self, alpha: float, outside: float) -> tuple[float, Floats]:
        """The highest log posterior, or for alpha = 0 log likelihood, and its g.

        `outside` counts the departures from states that are left out.
        """
        shapes, rate = self.arrivals + alpha, float(alpha > 0)
        # The best G is known, so only theta is sought.
        scales, total = np.sqrt(shapes * self.states), alpha * self.states.sum() or 1.0

        def weights(x: Floats) -> Floats:
            logs = np.log(shapes) + x / scales
            g: Floats = np.exp(np.maximum(logs - logs.max(), -300))
            return g * (total / self._total(g))

        def loss(x: Floats) -> tuple[float, Floats]:
            g = weights(x)
            rest = self._others(g)
            value = self._total(shapes * np.log(g) - self.departures * np.log(rest)) - rate * total
            slope = shapes - g * (rate + outside + self._others(self.departures / rest))
            return -value, -slope * self.states / scales

        x = np.zeros(len(shapes))
        for _ in range(_QUICK_STEPS):
            value, gradient = loss(x)
            if np.abs(gradient).max() < _FLAT:
                return -value, weights(x)
            # Minorise and maximise: g becomes its shape over what pulls it down.
            x -= scales * np.log(np.maximum(1 + gradient / scales, 0.01))
        # That crawls where one or two states have nearly all transitions. SciPy's optimisers import slowly.
        from scipy.optimize import minimize

        found = minimize(loss, x, jac=True, method="L-BFGS-B", options={"ftol": 1e-14, "gtol": _FLAT})
        return -float(found.fun), weights(found.x)

    def _total(self, values: Floats) -> float:
        return float((self.states * values).sum())

    def _others(self, values: Floats) -> Floats:
        """For each state, the sum over all the others, without cancelling where it outweighs them."""
        others, top = self._total(values) - values, values.argmax()
        others[top] = ((self.states - (np.arange(len(values)) == top)) * values).sum()
        return others


def _stirling_error(a: Floats | float) -> Floats:
    return np.where(a > 100, 1 / (12 * a), gammaln(a) - (a - 0.5) * np.log(a) + a - math.log(2 * math.pi) / 2)
