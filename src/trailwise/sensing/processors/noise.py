"""Loudness, with what the listener guessed and how they felt about it."""

import math
from typing import Any

from trailwise.sensing.processors.contract import Point, Processor
from trailwise.sensing.processors.everyaware import any_point
from trailwise.sensing.processors.fields import fields_of, number
from trailwise.sensing.raw.submissions import Submission

LEVELS = (-50, 200)  # In dB. Air carries no louder sound.

_NAMES = {"level": "noise", "guess": "noise.guess"}


class Noise(Processor):
    """Without a `level`, it is the energetic mean of the `samples`."""

    name = "noise"
    takes_arrays = True

    def point(self, record: Any, submission: Submission) -> Point:
        fields = dict(fields_of(record))
        samples = fields.pop("samples") if isinstance(fields.get("samples"), list) else []
        point = any_point(fields)
        channels = {
            _NAMES.get(name, name.replace("perceptions.", "perception.")): value
            for name, value in point.channels.items()
        }
        if levels := [number(sample, "A sample", *LEVELS) for sample in samples]:
            channels.setdefault("noise", energetic_mean(levels))
            channels |= {"noise.min": min(levels), "noise.max": max(levels)}
        channels["noise"] = number(channels.get("noise"), "The level", *LEVELS)
        if "noise.guess" in channels:
            channels["noise.guess"] = number(channels["noise.guess"], "The guess", *LEVELS)
        point.channels = channels
        point.units = {**dict.fromkeys(("noise.guess", "noise.min", "noise.max"), "dB"), **point.units}
        return point


def energetic_mean(levels: list[float]) -> float:
    """10 log10(mean(10^(L / 10))): the steady level that carries the same energy.

    >>> round(energetic_mean([50, 70]), 2)
    67.03
    """
    return 10 * math.log10(math.fsum(10 ** (level / 10) for level in levels) / len(levels))
