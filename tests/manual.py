"""Finds the examples of the manual, and runs them."""

import re
import shlex
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from trailwise.cli.app import main

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (output|file: \S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def run_block(mark, language, code, names):
    """Write a file, or run Python among `names`, or run the `trailwise` lines of a shell's block."""
    if mark.startswith("file: "):
        Path(mark.removeprefix("file: ")).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(compile(code, f"the example that starts with {code.splitlines()[0]}", "exec"), names)
    elif language == "bash":
        for line in code.replace("\\\n", " ").splitlines():
            _run_command(line)


def _run_command(line):
    words = shlex.split(line, comments=True)
    if words[:1] == ["trailwise"]:
        with pytest.raises(SystemExit) as ended:
            main(words[1 : words.index(">")] if ">" in words else words[1:])
        assert not ended.value.code, line


def pairs_that_agree(wanted, **names):
    """Run docs/pytrails.md with those `py` blocks that are `wanted`, and hold each `ours` to its `theirs`."""
    pairs = 0
    for mark, language, code in blocks(ROOT / "docs/pytrails.md"):
        run_block(mark, "python" if language == "py" and wanted(code) else language, code, names)
        if "ours" in names:
            ours = names.pop("ours")
            if "theirs" in names:
                assert_allclose(ours, names.pop("theirs"), rtol=1e-9, err_msg=code)
                pairs += 1
    return pairs
