"""Frames that wait on disk."""

import errno
import io
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import polars as pl

from trailwise.errors import LimitError

Span = tuple[int, int]


def packed(frame: pl.DataFrame, *, compress: bool = True) -> bytes:
    """A frame as Arrow's bytes. In the oldest layout, a slice of text does not drag the rest along."""
    buffer = io.BytesIO()
    frame.write_ipc_stream(
        buffer, compression="lz4" if compress else "uncompressed", compat_level=pl.CompatLevel.oldest()
    )
    return buffer.getvalue()


def unpacked(content: bytes) -> pl.DataFrame:
    """The reverse of `packed`."""
    return pl.read_ipc_stream(io.BytesIO(content))


class Spill:
    """A temporary file without a name: no other user can open it, and it goes however the process ends."""

    def __init__(self, owner: str) -> None:
        self._owner, self._lock = owner, threading.Lock()
        with self._explained():
            self._file = tempfile.TemporaryFile(prefix="trailwise-")  # noqa: SIM115
        self.close = weakref.finalize(self, _close, self._file)

    def add(self, frame: pl.DataFrame) -> Span:
        """Write a frame, and say where it is."""
        # Compressing takes a quarter of all the time, and saves about as much of the disk.
        content = packed(frame, compress=False)
        with self._lock, self._explained():
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
        return start, len(content)

    def get(self, span: Span) -> pl.DataFrame:
        """Read a frame back."""
        with self._lock, self._explained():
            self._file.seek(span[0])
            content = self._file.read(span[1])
        return unpacked(content)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            is_full = fault.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise LimitError(
                f"The rows of {self._owner} are too many for memory, and wait in {tempfile.gettempdir()}, "
                f"which {'is full' if is_full else f'cannot be used ({fault.strerror})'}. Make room there, "
                "or set TMPDIR to a folder on a larger disk."
            ) from None


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # What a full disk did not take is of no use any more.
        file.close()
