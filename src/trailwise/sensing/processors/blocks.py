"""Points of one shape as rows of one matrix. The views store, and work on, nothing smaller."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trailwise.errors import InputError
from trailwise.sensing.processors.contract import Point
from trailwise.sensing.processors.fields import checked_name, milliseconds, number, tag_list
from trailwise.sensing.raw.submissions import storable

# The first columns. A point is named by its submission and its record in there; KEY is a hash of what it
# said before any correction, and SESSION one of its session's name, or 0. All of these are exact as floats.
TIME, LAT, LON, SUBMISSION, RECORD, KEY, SESSION = range(7)
VALUES = 7

MOST_CHANNELS = 256
MOST_TAGS = 50
LONGEST_TEXT = 10_000

Matrix = NDArray[np.float64]

_USUAL_UNITS = {"noise": "dB", "accuracy": "m", "altitude": "m", "speed": "m/s", "bearing": "°"}
_FLOAT = np.dtype("<f8")


@dataclass(frozen=True)
class Shape:
    """What the points of a block have in common."""

    numbers: tuple[str, ...]
    units: tuple[str, ...]
    texts: tuple[str, ...]
    tags: tuple[str, ...]
    has_place: bool

    @cached_property
    def text(self) -> str:
        return json.dumps([self.numbers, self.units, self.texts, self.tags, self.has_place])

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(text: str) -> "Shape":
        numbers, units, texts, tags, has_place = json.loads(text)
        return Shape(tuple(numbers), tuple(units), tuple(texts), tuple(tags), has_place)

    @cached_property
    def id(self) -> int:
        return hashed(self.text) >> 1

    @cached_property
    def places(self) -> dict[str, int]:
        """The place of each numeric channel among the values."""
        return {name: place for place, name in enumerate(self.numbers)}

    @cached_property
    def in_decibels(self) -> tuple[bool, ...]:
        return tuple(is_decibel(unit) for unit in self.units)


def hashed(text: str) -> int:
    """64 bits, which are stored, and so must never change."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def session_key(name: str) -> int:
    """It is greater than any time."""
    return hashed(name) >> 12 | 1 << 52


def usual_unit(channel: str) -> str:
    return _USUAL_UNITS.get(channel, "")


def is_decibel(unit: str) -> bool:
    """
    >>> [is_decibel(unit) for unit in ("dB(A)", "dBm", "dbar", "")]
    [True, True, False, False]
    """
    return re.match(r"(?i)db(?!ar)", unit) is not None


@dataclass(slots=True)
class Block:
    shape: Shape
    rows: Matrix
    texts: list[list[str]]  # For each row, or empty if the shape has no text channel.

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: NDArray[np.intp]) -> "Block":
        texts = [self.texts[place] for place in places.tolist()] if self.texts else []
        return Block(self.shape, self.rows[places], texts)

    def in_order(self) -> "Block":
        """By time, and then by arrival."""
        times = self.rows[:, TIME]
        if (times[1:] > times[:-1]).all():
            return self
        return self.take(np.lexsort((self.rows[:, RECORD], self.rows[:, SUBMISSION], times)))

    def channels(self, row: int) -> dict[str, Any]:
        found = dict(zip(self.shape.numbers, self.rows[row, VALUES:].tolist(), strict=True))
        return found | dict(zip(self.shape.texts, self.texts[row], strict=True)) if self.texts else found

    def encoded(self) -> tuple[str, bytes]:
        return json.dumps(self.texts) if self.texts else "", self.rows.astype(_FLOAT, copy=False).tobytes()

    @classmethod
    def decoded(cls, shape: Shape, texts: str, numbers: bytes) -> "Block":
        rows = np.frombuffer(numbers, _FLOAT).reshape(-1, VALUES + len(shape.numbers))
        return cls(shape, rows, json.loads(texts) if texts else [])

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        texts = [row for block in blocks for row in block.texts]
        return cls(blocks[0].shape, np.concatenate([block.rows for block in blocks]), texts)


def checked(point: Point) -> tuple[Shape, list[Any], list[str]]:
    """A point's shape, its row and its texts. The row's columns from SUBMISSION to SESSION are zero."""
    place = _place(point)
    row = [milliseconds(point.time), *(place or (0.0, 0.0)), 0.0, 0.0, 0.0, 0.0]
    names, text_names, texts = [], [], []
    for name in sorted(point.channels):
        if isinstance(value := point.channels[name], str):
            if len(value) > LONGEST_TEXT:
                raise InputError(f"{name:.100} is longer than {LONGEST_TEXT:,} characters.")
            text_names.append(name)
            texts.append(storable(value))
        elif value is not None:
            names.append(name)
            row.append(number(value, name))
    units = tuple(unit_of(point, name) for name in names)
    tags = tuple(tag_list(point.tags)) if point.tags else ()
    return shape_of(tuple(names), units, tuple(text_names), tags, place is not None), row, texts


def unit_of(point: Point, channel: str) -> str | None:
    unit = point.units.get(channel)
    if unit is not None and not isinstance(unit, str):
        raise InputError(f"The unit of {channel:.100} is {unit!r:.60}, but must be a text.")
    return unit


def _place(point: Point) -> tuple[Any, Any] | None:
    if point.lat is None and point.lon is None:
        return None
    lat, lon = number(point.lat, "The latitude", -90, 90), number(point.lon, "The longitude", -180, 180)
    # A receiver without a fix says 0, 0. For a batch, this raises, and its records are read one by one.
    is_null = (lat == 0) & (lon == 0)
    return None if np.count_nonzero(is_null) and is_null else (lat, lon)


@lru_cache(maxsize=4096)
def shape_of(
    numbers: tuple[str, ...],
    units: tuple[str | None, ...],
    texts: tuple[str, ...],
    tags: tuple[str, ...],
    has_place: bool,
) -> Shape:
    if len(numbers) + len(texts) > MOST_CHANNELS:
        raise InputError(f"The point has more than {MOST_CHANNELS} channels.")
    if len(tags) > MOST_TAGS:
        raise InputError(f"The point has more than {MOST_TAGS} tags.")
    if not (numbers or texts or tags or has_place):
        raise InputError("The point has no place, no channel and no tag.")
    given = [unit or usual_unit(name) for name, unit in zip(numbers, units, strict=True)]
    for name in (*numbers, *texts, *tags, *filter(None, given)):
        checked_name(name)
    return Shape(numbers, tuple(given), texts, tags, has_place)
