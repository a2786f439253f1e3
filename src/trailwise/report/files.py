"""Saving a result. A file is written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from trailwise.errors import InputError, listing

if TYPE_CHECKING:
    from trailwise.inference.result import Result

# The module and function that write each format. They load on use, so that a path is checked at once.
_WRITERS = {
    ".html": ("page", "as_html"),
    ".png": ("plots", "as_png"),
    ".svg": ("plots", "as_svg"),
    ".csv": ("export", "as_csv"),
    ".json": ("export", "as_json"),
}
RESULT_ENDINGS = tuple(_WRITERS)
TABLE_ENDINGS = (".csv", ".json", ".parquet")


def save(result: "Result", path: str | os.PathLike[str]) -> None:
    """Write the format that the path's ending names. A file that was there survives any failure."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own fails on a name such as ~draft.html
    check_writable(path)
    write_whole(path, render(result, path.suffix.lower()))


def render(result: "Result", ending: str) -> bytes:
    module, function = _WRITERS[ending]
    content: str | bytes = getattr(import_module(f"trailwise.report.{module}"), function)(result)
    return content.encode() if isinstance(content, str) else content


def check_writable(path: Path, endings: Collection[str] = RESULT_ENDINGS) -> None:
    """Refuse a path that saving would fail on, before any work is spent."""
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot save as {path}. The name must end in one of {listing(endings)}.")
    with _writing(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError(f"Cannot save as {path}: there is no folder {path.parent}. Create it first.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot save as {path}: it is not a file. Choose another name.")
        if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
            raise InputError(f"Cannot save as {path}: it, or its folder, is read-only. Choose another place.")


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, and then take its place. A link to the file stays a link."""
    with _writing(path):
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".trailwise-{secrets.token_hex(8)}.tmp")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        raise InputError(f"Cannot save as {path}: {fault.strerror or fault}. Nothing was changed.") from None
