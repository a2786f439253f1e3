"""Builds the pages whenever Hatch builds the package. Where that cannot be done, the package goes without."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILT = "src/trailwise/web/built"


class PagesHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self.scratch = TemporaryDirectory()
        in_tree = Path(self.root, BUILT)
        from_sdist = Path(self.root, "PKG-INFO").is_file() and in_tree.is_dir()
        pages = in_tree if from_sdist else self.build_pages(Path(self.scratch.name))
        if pages is None:
            return
        if version != "editable":
            place = BUILT if self.target_name == "sdist" else BUILT.removeprefix("src/")
            build_data["force_include"][str(pages)] = place
        elif pages != in_tree:
            shutil.copytree(pages, in_tree, dirs_exist_ok=True)

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self.scratch.cleanup()

    def build_pages(self, scratch: Path) -> Path | None:
        """Build in a copy, so that the result follows from the sources and the lock file alone."""
        if (npm := shutil.which("npm")) is None:
            self.app.display_warning("npm is missing, so trailwise is built without its pages.")
            return None
        frontend = scratch / "frontend"
        shutil.copytree(Path(self.root, "frontend"), frontend, ignore=shutil.ignore_patterns("node_modules"))
        for command in ("ci --include=dev --ignore-scripts --no-audit --no-fund", "run build"):
            if subprocess.run([npm, *command.split()], cwd=frontend).returncode:
                self.app.display_warning(f"`npm {command}` failed, so trailwise is built without its pages.")
                return None
        return scratch / BUILT
