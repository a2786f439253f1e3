"""Choosing a submission's processor."""

import json
from collections.abc import Iterable
from typing import Any

from trailwise.errors import InputError, listing
from trailwise.sensing.processors.air import Air
from trailwise.sensing.processors.contract import Processor
from trailwise.sensing.processors.everyaware import Answers, Generic, Tags
from trailwise.sensing.processors.files import Attachment, Gpx, NoiseCapture
from trailwise.sensing.processors.noise import Noise
from trailwise.sensing.processors.plug_ins import PlugIn, installed
from trailwise.sensing.processors.reading import FAULTS, WHOLE, Outcome, read_with, reason
from trailwise.sensing.processors.trackers import OsmAnd, OwnTracks
from trailwise.sensing.raw.submissions import Submission

BUILT_IN = (Generic, Noise, Air, Tags, Answers, OwnTracks, OsmAnd, Gpx, NoiseCapture, Attachment)


class Chain:
    """Processors in the order in which they are asked. Without any, the built-in and the installed ones."""

    def __init__(self, processors: Iterable[Processor] | None = None) -> None:
        if processors is None:
            processors = [*(make() for make in BUILT_IN), *installed()]
        # A later one replaces its namesake, and is asked before others of its priority.
        by_name = {processor.name: processor for processor in processors}
        self.processors = sorted(by_name.values(), key=lambda each: each.priority)[::-1]
        self.signature = json.dumps([[each.name, each.version] for each in self.processors])

    def read(self, submission: Submission) -> Outcome:
        try:
            processor = self._choice(submission)
        except FAULTS as fault:
            return Outcome.failed("", fault)
        return (
            processor.read(submission) if isinstance(processor, PlugIn) else read_with(processor, submission)
        )

    def _choice(self, submission: Submission) -> Processor:
        faults = []
        for processor in self.processors:
            try:
                if processor.accepts(submission):
                    return processor
            except FAULTS as fault:
                if isinstance(processor, BUILT_IN):
                    raise  # A damaged file.
                faults.append(f" Asking {processor.name!r} failed. {reason(fault)}")
        if submission.kind == "file":
            problem = "The file is neither GPX nor a recording of NoiseCapture. Convert it to GPX."
            raise InputError(problem + "".join(faults))
        known = listing(sorted(each.name for each in self.processors), 20)
        raise InputError(f"No processor reads {submission.kind!r:.60}.{''.join(faults)} There are {known}.")


def preview(submission: Submission) -> dict[str, Any]:
    """How many points a submission holds, and what fails. Nothing is stored."""
    outcome = Chain().read(submission)
    return {
        "points": sum(len(block) for _, block in outcome.blocks),
        "failed": outcome.failed_records,
        "failures": [
            {"record": None if record == WHOLE else record, "reason": why} for record, why in outcome.failures
        ],
    }
