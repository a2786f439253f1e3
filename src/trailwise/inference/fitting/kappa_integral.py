"""Integrating kappa out at one value of the parameters after another, each time from the last one's peak."""

import math
from collections.abc import Callable

import numpy as np

from trailwise.arrays import Floats
from trailwise.inference.dirichlet.kappas import Evidence, Kappas

# A peak narrower than this, in log kappa, is a parabola. A wider one is resolved by the lattice.
_SHARP = 0.3
_SPACING = 0.5
_RELEVANT = 7.0
_BETWEEN = (np.arange(8) + 0.5) / 8
_ACROSS = (np.arange(96) + 0.5) / 96


class KappaIntegral:
    """Gives what `Kappas.curve` gives as one number, from a few kappas instead of forty."""

    def __init__(self, kappas: Kappas) -> None:
        self.kappas, self.centre, self.width = kappas, 0.0, math.inf
        if kappas.integrated:
            self.low, self.high = (math.log(kappas.shared[end]) for end in (0, -1))
            self.lattice = np.linspace(self.low, self.high, 1 + math.ceil((self.high - self.low) / _SPACING))
            self.window = 0, len(self.lattice)

    def log_evidence(self, evidence: Evidence) -> float:
        def at(logs: Floats) -> Floats:
            return evidence(np.exp(logs))[0]

        for _ in range(12 * self.kappas.integrated):
            area = self._parabola(at(self._stencil())) if self.width < _SHARP else self._on_lattice(at)
            if area is not None:
                return area - math.log(self.high - self.low)
        self.width = math.inf
        return self.kappas.curve(evidence).log_evidence

    def _stencil(self) -> Floats:
        step = 1.5 * self.width
        self.centre = min(max(self.centre, self.low + step), self.high - step)
        return np.array([self.centre - step, self.centre, self.centre + step])

    def _parabola(self, values: Floats) -> float | None:
        """The area under the parabola through the stencil, or None after a step towards its peak."""
        (left, middle, right), centre, step = values.tolist(), self.centre, 1.5 * self.width
        slope, bend = (right - left) / (2 * step), max(2 * middle - left - right, 0) / step**2
        peak = min(max(centre + slope / (bend + 1e-12), self.low), self.high)
        # At an end of the range, the slope can be what makes a peak narrow.
        self.width = max(1 / max(math.sqrt(bend), abs(slope - bend * (peak - centre)), 1e-9), 1e-5)
        self.centre += min(max(peak - centre, -2), 2)
        if self.width >= _SHARP:
            place = int(np.searchsorted(self.lattice, self.centre))
            self.window = max(place - 3, 0), min(place + 3, len(self.lattice))
            return None
        # The curve's third derivative is about its second, so the parabola is good to 0.02 this far out.
        reach = min((0.1 * self.width**2) ** (1 / 3), 4 * self.width)
        offset = abs(min(max(peak, self.low + step), self.high - step) - centre)
        if offset > reach or step > max(reach, 2 * self.width):
            return None
        if bend * min(peak - self.low, self.high - peak) ** 2 > 8**2:
            return float(middle + slope**2 / (2 * bend) + math.log(2 * math.pi / bend) / 2)
        start, stop = max(peak - 8 * self.width, self.low), min(peak + 8 * self.width, self.high)
        x = start + (stop - start) * _ACROSS - centre
        return float(middle) + _log_area(x * (slope - bend * x / 2), (stop - start) / len(x))

    def _on_lattice(self, at: Callable[[Floats], Floats]) -> float | None:
        """The area under a cubic through the points that matter, or None if the peak is too sharp."""
        (start, stop), lattice = self.window, self.lattice
        y = at(lattice[start:stop])
        while start > 0 and y[0] > y.max() - _RELEVANT:
            more = at(lattice[max(start - 4, 0) : start])
            y, start = np.append(more, y), start - len(more)
        while stop < len(lattice) and y[-1] > y.max() - _RELEVANT:
            more = at(lattice[stop : stop + 4])
            y, stop = np.append(y, more), stop + len(more)
        step, top = lattice[1] - lattice[0], int(y.argmax())
        relevant = np.flatnonzero(y > y[top] - _RELEVANT)
        self.window = max(start + relevant[0] - 2, 0), min(start + relevant[-1] + 3, len(lattice))
        bends = y[:-2] - 2 * y[1:-1] + y[2:]
        bends = np.concatenate([bends[:1], bends, bends[-1:]])
        fall = y[top] - y[1 if top == 0 else -2] if top in (0, len(y) - 1) else 0.0
        width = step / max(math.sqrt(max(-bends[top], 0)), fall, 1e-9)
        if width < _SHARP * (0.8 if self.width == math.inf else 0.6):
            self.centre, self.width = float(lattice[start + top]), float(width)
            return None
        self.width, t = math.inf, _BETWEEN
        chords = np.outer(y[:-1], 1 - t) + np.outer(y[1:], t)
        sags = (np.outer(bends[:-1], 2 - t) + np.outer(bends[1:], 1 + t)) * (t * (1 - t) / 6)
        return _log_area(chords - sags, step / len(t))


def _log_area(logs: Floats, step: float) -> float:
    top = float(logs.max())
    return top + math.log(float(np.exp(logs - top).sum()) * step)
