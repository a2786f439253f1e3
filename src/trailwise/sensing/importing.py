"""Taking in a recorded file. Unlike a sensor, a person is there to be told at once what is wrong with it."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from trailwise.errors import InputError, LimitError
from trailwise.sensing.processors import preview
from trailwise.sensing.raw import Intake, Submission

MOST_FILE_BYTES = 64 << 20
_FAILURES_TOLD = 100
_RECORDING = re.compile(r"[^.].*\.(zip|(gpx|geojson)(\.gz)?)", re.IGNORECASE)
_TRACK = re.compile(r"track(.*)\.geojson(\.gz)?")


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


def recordings(paths: Iterable[Path]) -> list[Path]:
    """The files, with each folder replaced by the recordings in it."""
    found = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}. Nothing was imported.")
        inside = sorted(
            each for each in path.rglob("*") if _RECORDING.fullmatch(each.name) and each.is_file()
        )
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no .gpx, .geojson or .zip file. Nothing was imported.")
        if path.suffix != ".properties":  # Those come along with their tracks.
            found += inside or [path]
    if not found:
        raise InputError("A .properties file holds no point. Import its track, which takes it along.")
    return found


def read_recording(path: Path) -> bytes:
    """A NoiseCapture track and the `meta.properties` beside it become one archive, as in the app."""
    track = _TRACK.fullmatch(path.name)
    if not (track and (meta := path.with_name(f"meta{track[1]}.properties")).is_file()):
        return _read(path)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in (
            ("track.geojson", _read(path, bool(track[2]))),
            ("meta.properties", _read(meta)),
        ):
            # A ZipInfo has a fixed date, so a second import makes the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _read(path: Path, unpack: bool = False) -> bytes:
    try:
        with gzip.open(path) if unpack else path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as fault:
        raise InputError(f"{path} cannot be read: {getattr(fault, 'strerror', None) or fault}.") from None
    if len(content) > MOST_FILE_BYTES:
        raise LimitError(f"{path} has more than {MOST_FILE_BYTES >> 20} MB. Import it in parts.")
    return content
