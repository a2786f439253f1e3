import shlex

import pytest
from commands import run_command

FILES = {
    "log.csv": "user_id,event,timestamp\nu,a,1\nu,b,2\nu,c,3\nu,a,4\nv,b,5\nv,c,6\nv,b,70\n",
    "places.csv": "id,views,debt\na,1,1\nb,5,-2\nc,9,1\n",
    "links.csv": "source,target,weight\na,b,2\nb,c,1\n",
    "study.toml": """
[trails]
events = "log.csv"
states = "places.csv"
[hypotheses]
popular = "target('views')"
""",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with a small study in it."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs a command line there. Further words are passed as they are."""
    return lambda line, *more: run_command(*shlex.split(line), *more)
