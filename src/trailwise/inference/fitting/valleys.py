"""Whether the evidence has two peaks in kappa, of which a search over the parameters would follow only one.

Quiet source states can favour some parameters at a small kappa, and busy ones others at a large kappa.
"""

from collections.abc import Callable

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.dirichlet.kappas import Curve

_DEEP = 5.0  # In log units. A search sees across a shallower valley, and a peak this far down adds nothing.
_APART = 3  # Steps of the grid between two peaks, at least.
_STEEP = 0.75  # Of the steepest fall.


def valley_in(grid: Floats, curve: Curve, fitted_at: Callable[[float], Curve]) -> int | None:
    """The place in the grid that parts two peaks, if any. Each side keeps at least two steps.

    `curve` is at the parameters that a search has found, and `fitted_at` gives it at a given kappa's best.
    """
    heights = curve.at(grid)[0]
    best, falls = int(heights.argmax()), -np.diff(heights)
    dips = (np.maximum.accumulate(heights) - heights)[: best + 1]
    if dips.max() > _DEEP:
        return int(np.clip(dips.argmax(), 2, len(grid) - 3))
    # Where the parameters miss busy states, the curve falls most steeply at about their transitions' number.
    # Behind an ordinary peak, it is nearly that steep at once.
    if falls.max() < _DEEP or np.argmax(falls >= _STEEP * falls.max()) < best + _APART:
        return None
    rival = fitted_at(grid[falls.argmax()])
    other = int(rival.at(grid)[0].argmax())
    if other < best + _APART or rival.log_evidence < curve.log_evidence - _DEEP:
        return None
    return int(np.clip((best + other + 1) // 2, 2, len(grid) - 3))
