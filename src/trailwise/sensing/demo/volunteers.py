"""Invented volunteers' walks through the town, and what they measure on the way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from trailwise.sensing.accounts.clock import DAY, MINUTE
from trailwise.sensing.demo.town import LANDMARKS, Floats, Town, along, degrees

Record = dict[str, Any]

SECONDS_PER_FIX = 10
_PACE = 1.35  # Metres a second.
# The mornings' way to work, the lunch break, and the evening.
_USUAL_HOURS, _SPREAD_HOURS = (7.5, 7.5, 12, 16.5, 16.5, 20), 1.1
_WISHES = ("Leaf blowers", "Barking", "The bottle bank", "The first tram", "Lorries at night")


@dataclass(frozen=True)
class Walk:
    times: list[int]
    spots: Floats

    @property
    def rush(self) -> Floats:
        return rush(np.array(self.times))


def rush(times: Floats) -> Floats:
    """1 at the height of the rush hours, and 0 at night."""
    hour = times % DAY / (60 * MINUTE)
    return np.asarray(np.exp(-(((hour - 7.5) / 1.8) ** 2)) + np.exp(-(((hour - 16.5) / 2.2) ** 2)))


class Volunteer:
    """Someone with a home, favourite places, and a bias when they guess a level."""

    def __init__(self, town: Town, random: np.random.Generator) -> None:
        self._town, self._random = town, random
        self._home = int(random.integers(len(town.crossings)))
        self._liking = random.dirichlet(np.ones(len(LANDMARKS)))
        self._bias = random.normal(0, 3)
        self._zeal = random.uniform(0.25, 0.95)

    def walks(self, first_day: int, days: int) -> Iterator[Walk]:
        """One on the first day, and one on some of the others."""
        for day in range(days):
            if day == 0 or self._random.random() < self._zeal:
                hour = self._random.normal(self._random.choice(_USUAL_HOURS), _SPREAD_HOURS)
                yield self.walk(first_day + day * DAY + round(min(hour, 22) * 60) * MINUTE)

    def walk(self, start: int) -> Walk:
        """From home by way of a favourite place to somewhere else."""
        town, random = self._town, self._random
        place = town.crossing_at(int(random.choice(len(LANDMARKS), p=self._liking)))
        end = (place + int(random.integers(1, len(town.crossings)))) % len(town.crossings)
        corners = np.concatenate([town.route(self._home, place), town.route(place, end)[1:]])
        spots = along(corners, _PACE * SECONDS_PER_FIX)
        times = start + np.arange(len(spots)) * SECONDS_PER_FIX * 1000
        return Walk(times.tolist(), spots + random.normal(0, 3.5, spots.shape))

    def fixes(self, walk: Walk) -> list[Record]:
        speeds = self._random.normal(_PACE, 0.15, len(walk.times))
        accuracies = self._random.gamma(6, 1.3, len(walk.times))
        return [
            _packet(
                time,
                place,
                speed={"value": round(speed, 2), "unit": "m/s"},
                accuracy={"value": round(accuracy), "unit": "m"},
            )
            for time, place, speed, accuracy in zip(
                walk.times, degrees(walk.spots), speeds, accuracies, strict=True
            )
        ]

    def noise(self, walk: Walk) -> list[Record]:
        """A level at each fix. Now and then they stop to guess it, and to say how it feels."""
        levels = self._town.loudness(walk.spots) + 5 * walk.rush + self._drift(walk, 2.2)
        records = [
            {"time": time, "lat": lat, "lon": lon, "level": round(level, 1)}
            for time, (lat, lon), level in zip(walk.times, degrees(walk.spots), levels, strict=True)
        ]
        for stop in np.flatnonzero(self._random.random(len(records)) < 0.05):
            records[stop] |= self._impressions(walk.spots[stop : stop + 1], levels[stop])
        return records

    def air(self, walk: Walk) -> list[Record]:
        exhaust = self._town.traffic(walk.spots) * (1 + walk.rush)
        soot = (0.9 + 3.4 * exhaust) * np.exp(self._drift(walk, 0.18))
        dioxide = (13 + 26 * exhaust) * np.exp(self._drift(walk, 0.12))
        return [
            _packet(time, place, bc={"value": round(bc, 2)}, no2={"value": round(no2, 1)})
            for time, place, bc, no2 in zip(walk.times, degrees(walk.spots), soot, dioxide, strict=True)
        ]

    def answers(self, time: int) -> Record:
        sleep = self._random.choice(["never", "sometimes", "often"], p=[0.45, 0.4, 0.15])
        loudness = self._town.loudness(self._town.crossings[[self._home]])[0]
        bothered = np.clip(round((loudness - 38) / 8 + self._random.normal(0, 0.7)), 1, 5)
        wish = _WISHES[int(bothered) - 1]
        return {"time": time, "answers": {"bothered": int(bothered), "sleep": str(sleep), "wish": wish}}

    def _impressions(self, spot: Floats, level: float) -> Record:
        random, nearness = self._random, self._town.nearness(spot)[0]
        traffic = float(self._town.traffic(spot)[0])
        words: tuple[str, ...] = ("quiet", "footsteps", "birds", "bicycles")
        if nearness.max() > max(traffic, 0.3):
            words = LANDMARKS[int(nearness.argmax())].tags
        elif traffic > 0.3:
            words = ("traffic", "cars", "bus", "tram", "siren")
        odds = 1 / np.arange(1, len(words) + 1)
        feelings = {
            "feeling": (level - 43) / 45,
            "disturbance": (level - 45) / 35,
            "isolation": 0.2 + 0.7 * nearness.max(),
            "artificiality": (level - 38) / 40 + 0.3 * traffic,
        }
        return {
            # People's guesses lean toward the middle.
            "guess": round(60 + 0.7 * (level - 60) + self._bias + random.normal(0, 4)),
            "perceptions": {
                name: round(4 * np.clip(value + random.normal(0, 0.12), 0, 1)) / 4
                for name, value in feelings.items()
            },
            "tags": sorted(set(random.choice(words, 2, p=odds / odds.sum()).tolist())),
        }

    def _drift(self, walk: Walk, spread: float) -> Floats:
        """Chance variation that lasts for a few fixes."""
        return np.convolve(self._random.normal(0, spread, len(walk.times) + 3), np.full(4, 0.5), "valid")


def station(times: list[int], random: np.random.Generator) -> list[Record]:
    """A fixed box beside the main road."""
    moments = np.array(times, float)
    weather = 1 + 0.25 * np.sin(moments / (0.9 * DAY))
    exhaust = weather * (1 + 1.2 * rush(moments)) * np.exp(random.normal(0, 0.05, len(times)))
    warmth = 13 - 5 * np.cos((moments % DAY / DAY - 0.1) * 2 * np.pi) + 8 * (weather - 1)
    place = degrees(np.array([[480.0, -40.0]]))[0]
    return [
        _packet(
            time,
            place,
            bc={"value": round(2.1 * fumes, 2)},
            no2={"value": round(24 * fumes, 1)},
            temperature={"value": round(celsius, 1), "unit": "°C"},
        )
        for time, fumes, celsius in zip(times, exhaust, warmth, strict=True)
    ]


def _packet(time: int, place: Floats, **channels: Record) -> Record:
    return {"timestamp": time, "channels": {**channels, "geo": {"latitude": place[0], "longitude": place[1]}}}
