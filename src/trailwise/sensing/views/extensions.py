"""Extensions tag or correct a point, or the span of time that a session had when it was extended."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from trailwise.sensing.processors.blocks import (
    KEY,
    LAT,
    LON,
    LONGEST_TEXT,
    MOST_CHANNELS,
    MOST_TAGS,
    RECORD,
    SUBMISSION,
    VALUES,
    Block,
    Shape,
    usual_unit,
)
from trailwise.sensing.processors.fields import LARGEST, checked_name, tag_list
from trailwise.sensing.views.sessions import within

Name = Annotated[str, AfterValidator(checked_name)]
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class Change(BaseModel):
    """`values` sets channels, or with None removes them. `offsets` adds to them, as a calibration does."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    tags: list[Name] = Field(default=[], max_length=MOST_TAGS)
    untag: list[Name] = Field(default=[], max_length=MOST_TAGS)
    values: dict[Name, Number | Text | None] = Field(default={}, max_length=MOST_CHANNELS)
    offsets: dict[Name, Number] = Field(default={}, max_length=MOST_CHANNELS)
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=180)
    note: Text = ""

    _tidy = field_validator("tags", "untag", mode="before")(tag_list)

    def applied(self, block: Block) -> Block:
        old, rows = block.shape, block.rows
        units = dict(zip(old.numbers, old.units, strict=True))
        numbers: dict[str, Any] = dict(zip(old.numbers, rows[:, VALUES:].T, strict=True))
        texts = {name: [row[place] for row in block.texts] for place, name in enumerate(old.texts)}
        for name, value in self.values.items():
            numbers.pop(name, None)
            texts.pop(name, None)
            if isinstance(value, str):
                texts[name] = [value] * len(block)
            elif value is not None:
                numbers[name] = np.full(len(block), value)
        for name in self.offsets.keys() & numbers.keys():
            numbers[name] = numbers[name] + self.offsets[name]
        names, text_names = tuple(sorted(numbers)), tuple(sorted(texts))
        changed = np.column_stack([rows[:, :VALUES], *(numbers[name] for name in names)])
        if self.lat is not None:
            changed[:, LAT], changed[:, LON] = self.lat, self.lon
        shape = Shape(
            names,
            tuple(units.get(name) or usual_unit(name) for name in names),
            text_names,
            tuple(sorted({*old.tags, *self.tags} - {*self.untag})),
            old.has_place or self.lat is not None,
        )
        return Block(shape, changed, [list(row) for row in zip(*(texts[n] for n in text_names), strict=True)])


@dataclass(frozen=True)
class Extension:
    """Its target has a `source` and a `span` of time, and either of these:

    - `session`, the key of the session's name, or 0.
    - `point`, a submission and a record, and that point's `key`. The key finds the point that takes its place
      when a claim turns it into a repeat.
    """

    submission: int
    author: int
    target: dict[str, Any]
    change: Change

    def reaches(self, source: str, first: float, last: float, oldest: float, newest: float) -> bool:
        """Whether it can concern points with these ranges of times and of submissions."""
        start, end = self.target["span"]
        is_near = source == self.target["source"] and start <= last and first <= end
        return bool(is_near or ("point" in self.target and oldest <= self.target["point"][0] <= newest))

    def covers(self, source: str, block: Block) -> Any:
        rows, is_source = block.rows, source == self.target["source"]
        if "session" in self.target:
            return within(block, self.target["session"], *self.target["span"]) & is_source
        submission, record = self.target["point"]
        is_named = (rows[:, SUBMISSION] == submission) & (rows[:, RECORD] == record)
        return is_named | (rows[:, KEY] == self.target["key"]) & is_source

    def applied(self, source: str, blocks: list[Block]) -> list[Block]:
        result = []
        for block in blocks:
            if not (covered := self.covers(source, block)).any():
                result.append(block)
                continue
            result.append(self.change.applied(block.take(np.flatnonzero(covered))))
            if not covered.all():
                result.append(block.take(np.flatnonzero(~covered)))
        return result
