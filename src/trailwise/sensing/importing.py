"""Taking in a recorded file. Unlike a sensor, a person is there to be told at once what is wrong with it."""

from collections.abc import Sequence
from typing import Any

from trailwise.errors import InputError
from trailwise.sensing.processors import preview
from trailwise.sensing.raw import Intake, Submission

MOST_FILE_BYTES = 64 << 20
_FAILURES_TOLD = 100


def import_file(
    intake: Intake, content: bytes, name: str, feeds: Sequence[int], user: int, source: str = ""
) -> dict[str, Any]:
    """Store a file, and tell its `id`, its `points`, how many records `failed`, and the first `failures`."""
    submission = Submission(content, feeds, user, "file", source, attributes={"filename": name})
    found = preview(submission)
    if not found["points"]:
        reason = found["failures"][0]["reason"] if found["failures"] else "It holds no point."
        raise InputError(f"{name or 'The file'} was not imported. {reason}")
    return {
        "id": intake.store(submission),
        "points": found["points"],
        "failed": found["failed"],
        "failures": found["failures"][:_FAILURES_TOLD],
    }
