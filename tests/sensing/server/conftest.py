import shlex
from types import SimpleNamespace

import pytest
from argon2 import PasswordHasher
from sensing_servers import in_process

from trailwise.cli.app import main
from trailwise.sensing.accounts import credentials
from trailwise.sensing.api import pacing


@pytest.fixture
def quick_hashes(monkeypatch):
    monkeypatch.setattr(credentials, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
    credentials._decoy.cache_clear()
    yield
    credentials._decoy.cache_clear()


@pytest.fixture
def platform(db, quick_hashes, monkeypatch):
    """It has no worker, so reads do not wait for one. `platform.settle()` does that work."""
    monkeypatch.setattr(pacing, "MOST_LAG", 0)
    with in_process(db) as platform:
        yield platform


@pytest.fixture
def owner(platform):
    """The owner of the closed feed `city`."""
    owner = platform.user("owner")
    owner.post("/feeds", {"name": "city"})
    return owner


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `trailwise sensing ...` in this process. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRAILWISE_DATABASE", raising=False)

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as ended:
            main(["sensing", *shlex.split(line), *map(str, more)])
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def here(run, location):
    """Runs a command on the test's database."""
    return lambda line, *more, **how: run(line, *more, *location.arguments, **how)
