"""exp and log for kernels, in place. Numba's own call the C library once for each number."""

import math
from typing import Any

import numpy as np

from trailwise.arrays import Floats
from trailwise.engines.compiling import subkernel, unsigned

_EXP_SERIES: Any = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_SERIES: Any = tuple(2 / k for k in range(15, 0, -2))
_LOG_2 = math.log(2)
_ROUNDER = 1.5 * 2**52
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@subkernel
def exponentiate(x: Floats) -> None:
    """x = exp(x), to 1e-13. It is 0 below -700, and stops rising at 700."""
    for i in range(unsigned(len(x))):
        given = x[i]
        inside = -700.0 if given < -700 else 700.0 if given > 700 else given
        octaves = np.floor(inside / _LOG_2 + 0.5)
        rest, series = inside - octaves * _LOG_2, 0.0
        for k in range(12):
            series = series * rest + _EXP_SERIES[k]
        power = np.int64((np.float64(octaves + _ROUNDER).view(np.int64) + 1023) << 52).view(np.float64)
        x[i] = 0.0 if given < -700 else series * power


@subkernel
def take_logarithms(x: Floats) -> None:
    """x = log(x), to 1e-13, for finite numbers from 1e-300 up."""
    for i in range(unsigned(len(x))):
        bits = np.float64(x[i]).view(np.int64)
        octaves = (bits - _ROOT_HALF) >> 52
        rest = np.int64(bits - (octaves << 52)).view(np.float64)
        ratio, series = (rest - 1) / (rest + 1), 0.0
        for k in range(8):
            series = series * (ratio * ratio) + _ATANH_SERIES[k]
        x[i] = np.int32(octaves) * _LOG_2 + ratio * series
