"""Air quality. Sensor boxes name and scale pollutants in their own ways, and a map needs one."""

import re
from typing import Any

from trailwise.errors import InputError
from trailwise.sensing.processors.blocks import unit_of
from trailwise.sensing.processors.contract import Point, Processor
from trailwise.sensing.processors.everyaware import any_point
from trailwise.sensing.processors.fields import number
from trailwise.sensing.raw.submissions import Submission

UNIT = "µg/m³"

_MOLAR_MASSES = {"co": 28.010, "no": 30.006, "no2": 46.006, "o3": 47.998, "so2": 64.066}
_POLLUTANTS = {*_MOLAR_MASSES, "bc", "pm1", "pm25", "pm10"}
_LONG_NAMES = {"blackcarbon": "bc", "carbonmonoxide": "co", "nitrogendioxide": "no2", "ozone": "o3"}
_MOLAR_VOLUME = 24.055  # Litres, at 20 °C and 1013.25 hPa.
_MASS_UNITS = {"ng/m3": 1e-3, "ug/m3": 1.0, "mg/m3": 1e3}
_VOLUME_UNITS = {"ppb": 1.0, "ppm": 1e3}
_PLAIN = str.maketrans({"\N{MICRO SIGN}": "u", "\N{GREEK SMALL LETTER MU}": "u", "³": "3", "^": "", " ": ""})


class Air(Processor):
    """Pollutants get short names and one unit. Other channels pass unchanged."""

    name = "air"
    takes_arrays = True

    def point(self, record: Any, submission: Submission) -> Point:
        point = any_point(record)
        channels, units = {}, dict(point.units)
        for name, value in point.channels.items():
            short = re.sub(r"[\W_]", "", name.lower())
            short = _LONG_NAMES.get(short, short)
            if short in _POLLUTANTS and value is not None:
                channels[short] = number(value, name) * _factor(short, unit_of(point, name) or UNIT)
                units[short] = UNIT
            else:
                channels[name] = value
        point.channels, point.units = channels, units
        return point


def _factor(pollutant: str, unit: str) -> float:
    plain = unit.lower().translate(_PLAIN)
    if plain in _MASS_UNITS:
        return _MASS_UNITS[plain]
    if plain in _VOLUME_UNITS and pollutant in _MOLAR_MASSES:
        return _VOLUME_UNITS[plain] * _MOLAR_MASSES[pollutant] / _MOLAR_VOLUME
    raise InputError(f"{pollutant} has the unit {unit!r:.40}, which cannot be turned into {UNIT}.")
