"""Running `trailwise` in the test's own process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from trailwise.cli.app import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def tables(self):
        """What `--format json` printed."""
        assert self.status == 0, self.err
        return json.loads(self.out)


def run_command(*words):
    """An exception that would be a traceback fails the test."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main([str(word) for word in words])
    return Outcome(ended.value.code, out.getvalue(), err.getvalue())
