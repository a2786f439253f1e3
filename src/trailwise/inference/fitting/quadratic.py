"""A quadratic through points of the log evidence. On much data it is the log evidence, and costs nothing."""

import math

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.fitting.proposals import Mixture, draw, tempered
from trailwise.inference.fitting.space import Space

_TRUSTED = 4.0  # How many of the points' deviations away the quadratic is still believed.
_DRAWS = 512


def coefficients(size: int) -> int:
    return (size + 1) * (size + 2) // 2


class Quadratic:
    """By least squares, which also irons out the small steps that a cutoff leaves."""

    def __init__(self, points: Floats, values: Floats) -> None:
        self.around, self._top = Mixture.matching(points, np.ones(len(points))), values.max()
        self._terms = np.linalg.lstsq(self._powers(points), values - self._top, rcond=None)[0]
        spare = len(points) - len(self._terms)
        self.misfit = math.sqrt(np.square(self(points) - values).sum() / spare)
        self.explains = self.misfit < 0.3 * values.std()

    def __call__(self, points: Floats) -> Floats:
        return self._top + np.einsum("nk,k->n", self._powers(points), self._terms)  # type: ignore[no-any-return]

    def _powers(self, points: Floats) -> Floats:
        z = np.column_stack([np.ones(len(points)), self.around.standardised(points)])
        first, second = np.triu_indices(z.shape[1])
        return np.asarray(z[:, first] * z[:, second])

    def followed(self, space: Space, rng: np.random.Generator) -> Mixture:
        """Its posterior within the space, as far as it can be trusted: no sharper than its misfit allows."""
        mixture, beta = self.around, 1 / max(self.misfit, 1)
        for _ in range(25):
            points, _ = draw(mixture, space, _DRAWS, rng)
            pull = np.square(self.around.standardised(points)).sum(axis=1) / (2 * _TRUSTED**2)
            logs = beta * self(points) - pull - mixture.log_density(points)
            weights, arrived = tempered(logs, _DRAWS / 8)
            mixture = Mixture.matching(points, weights)
            if arrived or np.linalg.norm(self.around.standardised(mixture.means)) > _TRUSTED:
                break
        return mixture
