"""Running one processor on one submission, so that no fault spreads."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from trailwise.errors import InputError, LimitError, TrailwiseError
from trailwise.sensing.processors.blocks import (
    RECORD,
    SESSION,
    Block,
    Shape,
    checked,
    session_key,
)
from trailwise.sensing.processors.contract import Point, Processor
from trailwise.sensing.processors.fields import LONGEST_NAME, reading, side_channels, split_place
from trailwise.sensing.raw.submissions import LONGEST_LABEL, Submission, storable

WHOLE = -1  # The record of a failure that concerns the whole submission.
MOST_RECORDS_READ = 1_000_000
MOST_FAILURES = 1000  # For one submission. Further ones are only counted.
FAULTS = (Exception, SystemExit)

_PLACE_DETAILS = ("accuracy", "altitude", "bearing", "speed", "provider")
_FEWEST_FOR_ARRAYS = 8


class Failure(NamedTuple):
    record: int
    reason: str


@dataclass
class Outcome:
    """What a submission holds: blocks of points, each with its source, and failures."""

    processor: str = ""
    blocks: list[tuple[str, Block]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    sessions: dict[int, str] = field(default_factory=dict)  # The names, by their keys.
    failed_records: int = 0

    @classmethod
    def failed(cls, processor: str, fault: BaseException) -> "Outcome":
        return cls(processor, failures=[Failure(WHOLE, reason(fault))])


def read_with(processor: Processor, submission: Submission) -> Outcome:
    try:
        records = list(islice(processor.records(submission), MOST_RECORDS_READ + 1))
        if len(records) > MOST_RECORDS_READ:
            raise LimitError(f"The content has more than {MOST_RECORDS_READ:,} records. Send it in parts.")
    except FAULTS as fault:
        return Outcome.failed(processor.name, fault)
    return _read_at_once(processor, records, submission) or _read_each(processor, records, submission)


def reason(fault: BaseException) -> str:
    text = str(fault) if isinstance(fault, TrailwiseError) else f"{type(fault).__name__}: {fault}"
    return storable(text[:500])


def _read_each(processor: Processor, records: list[Any], submission: Submission) -> Outcome:
    groups: defaultdict[tuple[str, Shape], tuple[list[Any], list[list[str]]]] = defaultdict(lambda: ([], []))
    outcome = Outcome(processor.name)
    for place, record in enumerate(records):
        try:
            if (point := processor.point(record, submission)) is None:
                continue
            source = _complete(point, submission)
            shape, row, texts = checked(point)
            row[RECORD], row[SESSION] = place, _session(point, outcome)
            row = [float(value) for value in row]
        except FAULTS as fault:
            outcome.failed_records += 1
            if outcome.failed_records <= MOST_FAILURES:
                outcome.failures.append(Failure(place, reason(fault)))
            continue
        rows, all_texts = groups[source, shape]
        rows.append(row)
        if texts:
            all_texts.append(texts)
    if (unlisted := outcome.failed_records - MOST_FAILURES) > 0:
        outcome.failures.append(Failure(WHOLE, f"{unlisted:,} more records failed."))
    for (source, shape), (rows, all_texts) in groups.items():
        outcome.blocks.append((source, Block(shape, np.array(rows), all_texts)))
    return outcome


def _read_at_once(processor: Processor, records: list[Any], submission: Submission) -> Outcome | None:
    """None unless all records have the same fields and all are good."""
    if not processor.takes_arrays or len(records) < _FEWEST_FOR_ARRAYS:
        return None
    outcome = Outcome(processor.name)
    try:
        if (point := processor.point(_stacked(records), submission)) is None:
            return None
        source = _complete(point, submission)
        shape, columns, texts = checked(point)
        columns[RECORD], columns[SESSION] = np.arange(len(records)), _session(point, outcome)
        rows = np.empty((len(records), len(columns)))
        for place, column in enumerate(columns):
            rows[:, place] = column
    except FAULTS:
        return None
    outcome.blocks.append((source, Block(shape, rows, [texts] * len(records) if texts else [])))
    return outcome


def _stacked(values: list[Any]) -> Any:
    """One record for all: a field holds an array of their numbers, or the one other value that they share."""
    first = values[0]
    if type(first) is dict:
        if sum(map(len, values)) != len(first) * len(values):
            raise ValueError("the fields differ")
        return {key: _stacked(list(map(itemgetter(key), values))) for key in first}
    if type(first) not in (int, float) and values.count(first) == len(values):
        return first
    try:
        return np.frombuffer(array("d", values))
    except TypeError:
        return np.frombuffer(array("d", map(reading, values)))  # Numbers may come as texts.


def _complete(point: Point, submission: Submission) -> str:
    """Fill in what the submission's attributes say of all its records. Gives the point's source."""
    if attributes := submission.attributes:
        if point.time is None:
            point.time = attributes.get("meta.timestamp")
        if point.session is None:
            point.session = attributes.get("meta.sessionid")
        if point.lat is None and point.lon is None and "geo.latitude" in attributes:
            geo = {name[4:]: value for name, value in attributes.items() if name.startswith("geo.")}
            point.lat, point.lon, others = split_place(geo)
            details = {name: others[name][:LONGEST_NAME] for name in _PLACE_DETAILS if name in others}
            point.channels = {**side_channels(details), **point.channels}
    return storable((point.source or submission.source)[:LONGEST_LABEL])


def _session(point: Point, outcome: Outcome) -> int:
    """The key of the point's session, or 0 if it names none."""
    if point.session in (None, ""):
        return 0
    if not isinstance(point.session, str | int) or len(name := storable(str(point.session))) > LONGEST_LABEL:
        raise InputError(f"A session's name must be a text of up to {LONGEST_LABEL} characters.")
    outcome.sessions[key := session_key(name)] = name
    return key
