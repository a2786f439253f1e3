import shlex
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from commands import run_command
from fastapi.testclient import TestClient

import trailwise as tw
from trailwise.engines.progress import unless_stopped
from trailwise.explorer import launching
from trailwise.explorer.api.app import explorer_app
from trailwise.explorer.opening import of_study, of_trails
from trailwise.explorer.views import View
from trailwise.study.demo import write_demo
from trailwise.study.loading import Flags


class Client(TestClient):
    def json(self, path, **query):
        answer = self.get(f"/api/{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def job(self, path, **body):
        """The report of a job that is over."""
        report = self.post(f"/api/{path}?wait=5", json=body).json()
        while report["status"] == "running":
            report = self.json(f"jobs/{report['id']}", wait=5)
        return report

    def result(self, path, **body):
        report = self.job(path, **body)
        assert report["status"] == "done", report["error"]
        return report["result"]


@pytest.fixture
def serve():
    """A client for a study file, or for trails and hypotheses."""
    with ExitStack() as clients:

        def client(source, hypotheses=None, **options):
            if isinstance(source, tw.Trails | dict):
                workspace = of_trails(source, hypotheses, options)
            else:
                workspace, _ = of_study(tw.load_study(source), Flags())
            return clients.enter_context(Client(explorer_app(workspace), base_url="http://127.0.0.1"))

        yield client


@pytest.fixture
def command(monkeypatch):
    """A client for the workspace that a command line opens."""
    with ExitStack() as clients:

        def client(line):
            opened = []
            monkeypatch.setattr("trailwise.web.require_pages", lambda _: None)
            monkeypatch.setattr(launching.Explorer, "wait", lambda self: (opened.append(self), self.close()))
            outcome = run_command("explore", *shlex.split(line), "--no-browser")
            assert outcome.status == 0, outcome.err
            app = explorer_app(opened[0]._workspace)
            return clients.enter_context(Client(app, base_url="http://127.0.0.1"))

        yield client


@pytest.fixture
def town(tmp_path):
    """The demo's study file."""
    return write_demo(tmp_path / "town")


@pytest.fixture
def slow_filter(monkeypatch):
    """A condition that is worked on until it is stopped, or the test is over."""
    slow = SimpleNamespace(condition="step > 0", began=threading.Event(), ended=threading.Event())
    usual, over = View.filtered, threading.Event()

    def filtered(view, condition):
        if condition == slow.condition:
            slow.began.set()
            try:
                while not over.wait(0.01):
                    unless_stopped()
            finally:
                slow.ended.set()
        return usual(view, condition)

    monkeypatch.setattr(View, "filtered", filtered)
    yield slow
    over.set()
