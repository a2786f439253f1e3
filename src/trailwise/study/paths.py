"""Where a study's relative paths start."""

import glob
import os
from dataclasses import dataclass, field
from pathlib import Path

from trailwise.errors import StudyError
from trailwise.tables.databases import sqlite_file, with_sqlite_file


@dataclass(frozen=True)
class Folder:
    """Resolves the paths that a study names, and remembers them, so that no output overwrites one."""

    start: Path = Path()
    named: list[Path] = field(default_factory=list)

    def resolve(self, path: str) -> str:
        """The path, glob or database, as seen from the working directory."""
        if file := sqlite_file(path):
            self.named.append(self.start / file)
            return with_sqlite_file(path, self.start / file)
        if "://" in path:
            return path
        if not os.path.lexists(self.start / path):
            path = _with_slashes(path)
        given = Path(path).expanduser() if path.startswith("~/") else Path(path)
        whole = self.start / given
        if glob.has_magic(path) and not whole.exists():
            # The folder's own name is no pattern, even if it is 'run [2]'.
            whole = Path(glob.escape(str(self.start))) / given
            self.named.extend(map(Path, glob.glob(str(whole), recursive=True)))  # noqa: PTH207
        else:
            self.named.append(whole)
        return str(whole)


def _with_slashes(path: str) -> str:
    """A path that was written on Windows, for any system."""
    if any(letter < " " for letter in path):
        raise StudyError(
            f"In the path {path!r:.200}, a backslash and the letter after it were read as one character. "
            "Write the path with forward slashes."
        )
    return path.replace("\\", "/")


def start_of(study: Path | None, folder: str | None) -> Path:
    """Where the paths of a study file with that key `folder` start."""
    start = study.parent if study else Path()
    if folder and not (start := start / os.path.expanduser(_with_slashes(folder))).is_dir():  # noqa: PTH111
        raise StudyError(
            f"The folder {start} does not exist. Name the one that holds the tables, or remove the key."
        )
    return start
