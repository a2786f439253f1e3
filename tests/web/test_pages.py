import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from trailwise.errors import TrailwiseError
from trailwise.web import Site, create_app, pages, require_pages

SCRIPT = "export const x = 1;\n" * 500


@pytest.fixture
def built(tmp_path, monkeypatch):
    folder = tmp_path / "built"
    files = {"one/index.html": "<p>one</p>", "assets/a-1.js": SCRIPT, "licenses.txt": "MIT"}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.setattr(pages, "BUILT", folder)
    return folder


def client(entry):
    return TestClient(
        create_app("test", pages=entry, site=Site(base_map="none")), base_url="http://localhost"
    )


def test_the_page_is_always_asked_for_anew_and_its_assets_never(built):
    page, asset = client("one").get("/"), client("one").get("/assets/a-1.js")
    assert (page.text, page.headers["cache-control"]) == ("<p>one</p>", "no-cache")
    assert "immutable" in asset.headers["cache-control"]
    assert asset.headers["content-type"].startswith("text/javascript")
    assert client("one").get("/site.json").json() == {"base_map": None}
    assert client("one").get("/licenses.txt").text == "MIT"


@pytest.mark.parametrize("encoding", ["gzip, br", "identity"])
def test_assets_are_compressed_for_those_who_ask(built, encoding):
    reply = client("one").get("/assets/a-1.js", headers={"accept-encoding": encoding})
    assert reply.text == SCRIPT
    assert (int(reply.headers["content-length"]) < len(SCRIPT) / 10) == (encoding != "identity")


@pytest.mark.parametrize(
    "path", ["/assets/b.js", "/assets/%2e%2e", "/assets/..%2flicenses.txt", "/assets/%00", "/sw.js"]
)
def test_only_listed_files_are_served(built, path):
    assert client("one").get(path).status_code == 404


def test_pages_that_were_not_built_say_what_they_need(built):
    require_pages("one")
    with pytest.raises(TrailwiseError, match=r"Install Node\.js"):
        require_pages("two")
    reply = client("two").get("/")
    assert reply.status_code == 503
    assert "Install Node.js" in reply.json()["detail"]
    assert client("two").get("/healthz").status_code == 200


def test_a_missing_extra_gives_the_install_command():
    code = "import sys; sys.modules['fastapi'] = None; import trailwise.web"
    assert (
        'pip install ".[web]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
