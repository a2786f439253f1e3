"""One thing that a client sent, and its limits."""

import json
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np

from trailwise.errors import LimitError

MOST_RECORDS = 10_000
MOST_NESTING = 16
LONGEST_LABEL = 200  # Of a source, a session, a type or a format.
STRANGER = 0


@dataclass(frozen=True, slots=True)
class Submission:
    """Any content, with what is known about it.

    `kind` and `format` describe the content. `attributes` holds the other meta, place and content
    attributes, such as `geo.latitude`. `user` is None for a stranger.
    """

    content: bytes
    feeds: Sequence[int] = ()
    user: int | None = None
    kind: str = "generic"
    source: str = ""
    format: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    # Only `extend` sets these two.
    author: int | None = None
    target: Mapping[str, Any] | None = None

    def row(self) -> list[Any]:
        """Its row in the raw store, without the id. The digest covers the sender, so users cannot collide."""
        described = [
            self.user or STRANGER,
            self.author,
            self.target and json.dumps(self.target),
            json.dumps(sorted(set(self.feeds))),
            storable(self.kind),
            storable(self.source),
            storable(self.format),
            json.dumps(dict(self.attributes), sort_keys=True),
        ]
        digest = sha256(json.dumps(described).encode())
        digest.update(self.content)
        return [digest.digest()[:16], *described, len(self.content), self.content]

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Submission":
        """From a row with its id."""
        _, _, user, author, target, feeds, kind, source, format, attributes, _, content = row
        described = (kind, source, format, json.loads(attributes), author, target and json.loads(target))
        return cls(content, tuple(json.loads(feeds)), user, *described)


def storable(text: str) -> str:
    """PostgreSQL has no place for a zero byte in a text, and UTF-8 none for half a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def first_character(content: bytes) -> bytes:
    """After a byte-order mark and blanks."""
    return content.removeprefix(BOM_UTF8).lstrip()[:1]


_NO_MARK = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def check_size(submission: Submission) -> None:
    """Refuse JSON that is nested too deeply or lists too many records, without parsing it.

    >>> check_size(Submission(b'[{"note": "[[[[[[[[[[[[[[[[[[[["}]'))
    """
    content = submission.content
    if (start := first_character(content)) not in (b"[", b"{"):
        return
    if b"\\" in content:
        content = content.replace(rb"\\", b"").replace(rb"\"", b"")
    marks = content.translate(None, _NO_MARK).replace(b'""', b"")
    steps = _STEP.take(np.frombuffer(b"".join(marks.split(b'"')[::2]), np.uint8))
    depth = steps.cumsum(dtype=np.int32)
    if depth.max(initial=0) > MOST_NESTING:
        raise LimitError(f"The content is nested more than {MOST_NESTING} levels deep. Flatten it.")
    if start == b"[" and len(steps) > MOST_RECORDS and np.sum((depth == 2) & (steps > 0)) > MOST_RECORDS:
        raise LimitError(f"The batch has more than {MOST_RECORDS:,} records. Send it in parts.")
