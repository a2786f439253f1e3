"""Choosing a submission's processor, and running it so that no fault spreads."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from trailwise.errors import InputError, LimitError, TrailwiseError, listing
from trailwise.sensing.processors.air import Air
from trailwise.sensing.processors.blocks import LONGEST_NAME, RECORD, Block, Shape, checked
from trailwise.sensing.processors.contract import Point, Processor
from trailwise.sensing.processors.everyaware import Answers, Generic, Tags
from trailwise.sensing.processors.fields import flattened, split_place
from trailwise.sensing.processors.files import Attachment, Gpx, NoiseCapture
from trailwise.sensing.processors.noise import Noise
from trailwise.sensing.processors.trackers import OsmAnd, OwnTracks
from trailwise.sensing.raw.submissions import Submission, storable

ENTRY_POINTS = "trailwise.processors"
BUILT_IN = (Generic, Noise, Air, Tags, Answers, OwnTracks, OsmAnd, Gpx, NoiseCapture, Attachment)
WHOLE = -1  # The record of a failure that concerns the whole submission.
MOST_RECORDS_READ = 1_000_000
MOST_FAILURES = 1000  # For one submission. Further ones are only counted.

_FAULTS = (Exception, SystemExit)
_PLACE_DETAILS = ("accuracy", "altitude", "bearing", "speed", "provider")
_LONGEST_SOURCE = 200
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


class Chain:
    """Processors in the order in which they are asked. Without any, the built-in and the installed ones."""

    def __init__(self, processors: Iterable[Processor] | None = None) -> None:
        if processors is None:
            processors = [*(make() for make in BUILT_IN), *_installed()]
        # A later one replaces its namesake, and is asked before others of its priority.
        by_name = {processor.name: processor for processor in processors}
        self.processors = sorted(by_name.values(), key=lambda each: each.priority)[::-1]
        self.signature = json.dumps([[each.name, each.version] for each in self.processors])

    def read(self, submission: Submission) -> Outcome:
        outcome = Outcome()
        try:
            processor = self._choice(submission)
            outcome.processor = processor.name
            records = list(islice(processor.records(submission), MOST_RECORDS_READ + 1))
            if len(records) > MOST_RECORDS_READ:
                raise LimitError(
                    f"The content has more than {MOST_RECORDS_READ:,} records. Send it in parts."
                )
        except _FAULTS as fault:
            outcome.failures.append(Failure(WHOLE, reason(fault)))
            return outcome
        if processor.takes_arrays and (whole := _read_at_once(processor, records, submission)):
            outcome.blocks.append(whole)
        else:
            _read_each(processor, records, submission, outcome)
        return outcome

    def _choice(self, submission: Submission) -> Processor:
        faults = []
        for processor in self.processors:
            try:
                if processor.accepts(submission):
                    return processor
            except _FAULTS as fault:
                faults.append(f" Asking {processor.name!r} failed. {reason(fault)}")
        if submission.kind == "file":
            raise InputError(f"The file is neither GPX nor a recording of NoiseCapture.{''.join(faults)}")
        known = listing(sorted(each.name for each in self.processors), 20)
        raise InputError(f"No processor reads {submission.kind!r:.60}. There are {known}.{''.join(faults)}")


def preview(submission: Submission) -> dict[str, Any]:
    """How many points a submission holds, and what fails. Nothing is stored."""
    outcome = Chain().read(submission)
    return {
        "points": sum(len(block) for _, block in outcome.blocks),
        "failures": [
            {"record": None if record == WHOLE else record, "reason": why} for record, why in outcome.failures
        ],
    }


def reason(fault: BaseException) -> str:
    return storable(str(fault) if isinstance(fault, TrailwiseError) else f"{type(fault).__name__}: {fault}")[
        :500
    ]


def _installed() -> list[Processor]:
    found = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda each: each.name):
        try:
            processor = entry.load()()
            if not isinstance(processor, Processor) or not isinstance(processor.name, str):
                raise TypeError("it must be a subclass of Processor, with a name")
        except Exception as fault:
            # To go on without it would rebuild the views without its points.
            raise InputError(
                f"The processor {entry.value} cannot be loaded ({reason(fault)}). Repair or uninstall it."
            ) from fault
        found.append(processor)
    return found


def _read_each(processor: Processor, records: list[Any], submission: Submission, outcome: Outcome) -> None:
    groups: defaultdict[tuple[str, Shape], tuple[list[Any], list[list[str]]]] = defaultdict(lambda: ([], []))
    failed = 0
    for place, record in enumerate(records):
        try:
            if (point := processor.point(record, submission)) is None:
                continue
            source = _complete(point, submission)
            shape, row, texts = checked(point)
            row[RECORD] = place
            row = [float(value) for value in row]
        except _FAULTS as fault:
            if (failed := failed + 1) <= MOST_FAILURES:
                outcome.failures.append(Failure(place, reason(fault)))
            continue
        rows, all_texts = groups[source, shape]
        rows.append(row)
        if texts:
            all_texts.append(texts)
    if failed > MOST_FAILURES:
        outcome.failures.append(Failure(WHOLE, f"{failed - MOST_FAILURES:,} more records failed."))
    for (source, shape), (rows, all_texts) in groups.items():
        outcome.blocks.append((source, Block(shape, np.array(rows), all_texts)))


def _read_at_once(
    processor: Processor, records: list[Any], submission: Submission
) -> tuple[str, Block] | None:
    """None unless all records have the same fields and all are good."""
    if len(records) < _FEWEST_FOR_ARRAYS:
        return None
    try:
        if (point := processor.point(_stacked(records), submission)) is None:
            return None
        source = _complete(point, submission)
        shape, columns, texts = checked(point)
        columns[RECORD] = np.arange(len(records))
        rows = np.empty((len(records), len(columns)))
        for place, column in enumerate(columns):
            rows[:, place] = column
    except _FAULTS:
        return None
    return source, Block(shape, rows, [texts] * len(records) if texts else [])


def _stacked(values: list[Any]) -> Any:
    """One record for all: a field holds an array of their numbers, or the one other value that they share."""
    first = values[0]
    if type(first) is dict:
        if sum(map(len, values)) != len(first) * len(values):
            raise ValueError("the fields differ")
        return {key: _stacked(list(map(itemgetter(key), values))) for key in first}
    if type(first) not in (int, float) and values.count(first) == len(values):
        return first
    return np.fromiter(map(float, values), np.float64, len(values))


def _complete(point: Point, submission: Submission) -> str:
    """Fill in what the submission's attributes say of all its records. Gives the point's source."""
    if attributes := submission.attributes:
        if point.time is None:
            point.time = attributes.get("meta.timestamp")
        if point.lat is None and point.lon is None and "geo.latitude" in attributes:
            geo = {name[4:]: value for name, value in attributes.items() if name.startswith("geo.")}
            point.lat, point.lon, others = split_place(geo)
            details = {name: others[name][:LONGEST_NAME] for name in _PLACE_DETAILS if name in others}
            point.channels = {**flattened(details), **point.channels}
    return (storable(point.source) if point.source else submission.source)[:_LONGEST_SOURCE]
