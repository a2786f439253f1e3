"""What a processor is, and what it gives."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from trailwise.errors import InputError
from trailwise.sensing.raw.submissions import Submission


@dataclass(slots=True)
class Point:
    """What one source measured at one time.

    `time` is milliseconds since 1970, or ISO 8601. A channel holds a number or a text. One in decibels,
    such as "dB(A)", is averaged by energy. `source` defaults to the submission's. `session` names the
    session, and defaults to the attribute `meta.sessionid`.
    """

    time: Any
    channels: Mapping[str, Any] = field(default_factory=dict)
    lat: Any = None
    lon: Any = None
    units: Mapping[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    source: str | None = None
    session: str | int | None = None


class Processor:
    """Reads one kind of content. Of those that accept a submission, the highest `priority` gets it.

    Raise `version` when the results change, and the views are rebuilt. An exception in `records` fails the
    submission, and one in `point` only that record.
    """

    name: str
    version = 1
    priority = 0
    # True if `point` also works on a record whose numbers are NumPy arrays, one entry for each record of a
    # batch. Uniform batches are then read in one call.
    takes_arrays = False

    def accepts(self, submission: Submission) -> bool:
        return submission.kind.lower() == self.name

    def records(self, submission: Submission) -> Iterable[Any]:
        """The entries of a JSON list, or the one JSON object."""
        document = parse_json(submission.content)
        return document if isinstance(document, list) else [document]

    def point(self, record: Any, submission: Submission) -> Point | None:
        """None passes over a record that is in order but measures nothing."""
        raise NotImplementedError


def parse_json(content: bytes) -> Any:
    try:
        return from_json(content)
    except ValueError:
        # The slower parser also takes a byte-order mark, and leaves a broken character to its own record.
        try:
            return json.loads(content.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError) as fault:
            raise InputError(f"The content is not JSON: {fault}.") from None
