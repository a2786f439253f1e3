"""Finding and reading the recorded files on disk that are to be imported."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

from trailwise.errors import InputError, LimitError
from trailwise.sensing.importing import MOST_FILE_BYTES

Recording = Path | zipfile.Path

# FIT and TCX files cannot be imported. They are found all the same, so that none is left out in silence.
_RECORDING = re.compile(r"[^.].*\.(zip|(gpx|geojson|fit|tcx)(\.gz)?)", re.IGNORECASE)
_ACTIVITY = re.compile(r"[^.].*\.(gpx|fit|tcx)(\.gz)?", re.IGNORECASE)
_TRACK = re.compile(r"track(.*)\.geojson(\.gz)?")


def recordings(paths: Iterable[Path]) -> Iterator[Recording]:
    """The files, with each folder, and each zip of GPX files, replaced by the recordings in it."""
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
    return (each for path in found for each in _unzipped(path))


def _unzipped(path: Path) -> Iterator[Recording]:
    """Such an export also holds photos and messages, so it is not stored whole, as NoiseCapture's zip is."""
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile):  # No archive, or a damaged one, which importing reports.
        yield path
        return
    with archive:
        root = zipfile.Path(archive)
        members = [root / name for name in sorted(archive.namelist())]
        if any(_ACTIVITY.fullmatch(each.name) for each in members):
            yield from (each for each in members if _RECORDING.fullmatch(each.name))
        else:
            yield path


def read_recording(path: Recording) -> bytes:
    """A NoiseCapture track and the `meta.properties` beside it become one archive, as in the app."""
    track = _TRACK.fullmatch(path.name)
    folder = cast("Recording", path.parent)
    if not (track and (meta := folder / f"meta{track[1]}.properties").is_file()):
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


def _read(path: Recording, unpack: bool = False) -> bytes:
    try:
        with path.open("rb") as file:
            content = (gzip.GzipFile(fileobj=file) if unpack else file).read(MOST_FILE_BYTES + 1)
    except Exception as fault:  # Each method of compression has exceptions of its own.
        raise InputError(f"{path} cannot be read: {getattr(fault, 'strerror', None) or fault}.") from None
    if len(content) > MOST_FILE_BYTES:
        raise LimitError(f"{path} has more than {MOST_FILE_BYTES >> 20} MB. Import it in parts.")
    return content
