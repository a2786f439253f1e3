"""Unpacking gzip and zip, up to a limit."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from trailwise.errors import InputError, LimitError

MOST_UNPACKED_BYTES = 64 << 20
MOST_GROWTH = 100  # Times the packed size. Real tracks grow about tenfold.
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"


def start_of(content: bytes) -> bytes:
    """Enough to tell the format by."""
    if not content.startswith(GZIP):
        return content[: 1 << 14]
    with _unpacking(), gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
        return stream.read(1 << 14)


def gunzipped(content: bytes) -> bytes:
    if not content.startswith(GZIP):
        return content
    with _unpacking():
        return _limited(gzip.GzipFile(fileobj=io.BytesIO(content)), content)


def member(content: bytes, suffix: str) -> bytes | None:
    """The zip archive's one file with this suffix. Hidden files, such as macOS adds, do not count."""
    with _unpacking(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
        found = [name for name in names if name.lower().endswith(suffix)]
        if len(found) > 1:
            raise InputError(f"The archive has {len(found):,} {suffix} files. Unpack it, and import those.")
        return _limited(archive.open(found[0]), content) if found else None


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (InputError, LimitError):
        raise
    except Exception:  # Each method of compression has exceptions of its own.
        raise InputError("The file cannot be unpacked. Is it complete, and without a password?") from None


def _limited(stream: IO[bytes] | gzip.GzipFile, packed: bytes) -> bytes:
    most = min(MOST_UNPACKED_BYTES, MOST_GROWTH * len(packed))
    with stream:
        content = stream.read(most + 1)
    if len(content) > most:
        limits = f"{MOST_UNPACKED_BYTES >> 20} MB, or over {MOST_GROWTH} times its size"
        raise LimitError(f"The file unpacks to over {limits}. Import it unpacked, or in parts.")
    return content
