"""The ways to start and stop the explorer."""

import json
import os
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

import trailwise as tw
from trailwise.web.pages import BUILT


def fetched(url):
    with build_opener(ProxyHandler({})).open(url) as answer:
        return json.load(answer)


@pytest.fixture
def pages():
    if not (BUILT / "explorer").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the pages, which `make pages` builds")


def test_a_notebook_goes_on_and_gets_a_link(town, pages, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    study = tw.load_study(town)
    with tw.explore(
        {"fine": study.trails, "coarse": study.trails.coarsen("category")}, study.hypotheses, browser=False
    ) as explorer:
        assert f'href="{explorer.url}"' in explorer._repr_html_()
        assert fetched(f"{explorer.url}/api/study")["spaces"] == ["fine", "coarse"]
        assert explorer.hypotheses == study.hypotheses
    with pytest.raises(OSError, match="refused"):
        fetched(f"{explorer.url}/healthz")


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "trailwise", "explore", "study.toml", "--no-browser"],
        ["-c", "import trailwise as tw; tw.explore('study.toml', browser=False)"],
    ],
    ids=["command", "script"],
)
def test_a_command_or_a_script_serves_until_ctrl_c(town, pages, arguments):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, *arguments], cwd=town.parent, **options) as process:
        try:
            url = next(word for line in process.stdout for word in line.split() if "//" in word).rstrip(".")
            assert fetched(f"{url}/api/overview")["kind"] == "points"
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode in (0, 130)
