import pytest
from waiting import eventually

from trailwise.engines import progress


@pytest.fixture(autouse=True)
def _shown_by_a_new_watcher(monkeypatch):
    monkeypatch.setenv("TRAILWISE_PROGRESS", "1")
    monkeypatch.setattr(progress._Watcher, "latest", None)


def test_slow_work_shows_its_stages(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.1)
    with progress.stage("Slow"), progress.stage("[part]", 4) as part:
        part.done = 1
        # A line that came before the count is followed by another.
        eventually(lambda: "Slow > [part] 25%" in capsys.readouterr().err)


def test_quick_calls_show_nothing_and_share_a_watcher(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 30)
    watchers = set()
    for _ in range(100):
        with progress.stage("Quick"):
            watchers.add(progress._Watcher.latest)
    assert len(watchers) == 1
    assert capsys.readouterr().err == ""
