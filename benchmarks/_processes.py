"""Measuring a task in a process of its own."""

import subprocess
import sys
from pathlib import Path


def in_own_process(folder, *arguments):
    """What the running script prints when it is started again, in `folder`, with these arguments.

    A child's peak of memory starts at its parent's, so keep the parent small.
    """
    command = [sys.executable, Path(sys.argv[0]).resolve(), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
