"""Databases, points of interest, and the ways to start."""

import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import databases
import polars as pl
import pytest
import sqlalchemy

import trailwise as tw
from trailwise.errors import InputError
from trailwise.tables.databases import without_passwords
from trailwise.web.pages import BUILT

PASSWORD = "hunter2"
VISITS = [
    ("007", "a", "2024-01-01 10:00", 1.5),
    ("007", "b", "2024-01-01 11:00", None),
    ("7", "b", "2024-01-02 10:00", 2),
]
VISITS += [("7", "c%", "2024-01-02 11:00", 3), ("7", "a", "2024-01-02 12:00", 4)]


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    def filled(url):
        engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        with engine.begin() as connection:
            connection.exec_driver_sql(
                "CREATE TABLE visits (who TEXT, place TEXT, at TIMESTAMP, fare NUMERIC)"
            )
            rows = [dict(zip("wpaf", row, strict=True)) for row in VISITS]
            connection.execute(sqlalchemy.text("INSERT INTO visits VALUES (:w, :p, :a, :f)"), rows)
        engine.dispose()
        return url

    if request.param == "sqlite":
        yield filled(f"sqlite:///{tmp_path}/visits.db")
        return
    if not databases.programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL")
    with databases.Postgres() as server:
        yield filled(server.new_database(migrated=False).replace("trailwise@", f"trailwise:{PASSWORD}@"))


def test_a_study_from_a_database(serve, url, tmp_path):
    found = tw.read(
        url, query="SELECT who, fare FROM visits WHERE place LIKE '%' AND who <> ':x' ORDER BY at"
    )
    assert found.with_columns(pl.col("fare").cast(pl.Float64)).rows() == [(row[0], row[3]) for row in VISITS]
    assert tw.read(url, query="SELECT who FROM visits WHERE 1 = 0").columns == ["who"]

    told = url.replace(f"{tmp_path}/", "")
    (study := tmp_path / "study.toml").write_text(f"""
[trails]
events = {{ path = "{told}", query = "SELECT * FROM visits" }}
user = "who"
state = "place"
time = "at"
[hypotheses]
linked = '''links(read("{told}", query="SELECT 'a' AS source, 'b' AS target"))'''
broken = '''links(read("{told}", query="SELECT * FROM nowhere"))'''
""")
    client = serve(study)
    pairs = [
        (each["source"]["id"], each["target"]["id"]) for each in client.json("transitions")["transitions"]
    ]
    assert pairs == [("a", "b"), ("b", "c%"), ("c%", "a")]
    ranking = client.result("comparisons")
    assert "nowhere" in ranking["misfits"][0]["problem"]
    shown = [client.get(f"/api/{path}").text for path in ("study", "hypotheses", "study.toml", "points")]
    loaded = tw.load_study(study)
    shown += [
        json.dumps(ranking),
        repr(loaded.trails),
        repr(loaded.hypotheses),
        client.get("/api/states?filter=fare>99").text,
    ]
    assert PASSWORD not in "".join(shown)

    with pytest.raises(InputError, match="cannot be read"):
        tw.read(url, query="DELETE FROM visits")
    assert len(tw.read(url, query="SELECT * FROM visits")) == len(VISITS)


@pytest.mark.parametrize(
    ("url", "query", "message"),
    [
        ("sqlite:///absent.db", "SELECT 1", "There is no database absent.db"),
        (f"postgresql://me:{PASSWORD}@db.invalid/x", None, "add query="),
        (f"postgresql://me:a@{PASSWORD}@db.invalid/x", "SELECT 1", "%40"),
        (f"nothing://me:{PASSWORD}@db.invalid/x", "SELECT 1", "no database's URL"),
        (f"mysql://me:{PASSWORD}@db.invalid/x", "SELECT 1", "needs the driver"),
        ("visits.csv", "SELECT 1", "goes with a database's URL"),
    ],
)
def test_a_wrong_url_is_told_without_its_password(url, query, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message) as fault:
        tw.read(url, query=query)
    assert PASSWORD not in str(fault.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "due"),
    [
        (
            '{ path = "pg://me:p/w:d@db/x", query = "SELECT \'a@b\'" }',
            '{ path = "pg://me@db/x", query = "SELECT \'a@b\'" }',
        ),
        ("pg://db/x?password=abc&ssl=1", "pg://db/x?password=&ssl=1"),
        ('{ endpoint = "http://localhost:80/q", contact = "me@example.org" }', None),
        ('picture = "https://example.org:8443/{user}@x"', None),
    ],
)
def test_only_passwords_are_taken_out(text, due):
    assert without_passwords(text) == (due or text)


class Services(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        rows = [
            {
                "poi": f"urn:{name}",
                "name": name,
                "lat": "49.79",
                "lon": "9.93",
                "article": f"https://en.wikipedia.org/wiki/{name}",
            }
            for name in ("Gate", "Old_Bridge")
        ]
        if self.path.startswith("/sparql"):
            bindings = [{key: {"value": value} for key, value in row.items()} for row in rows]
            answer = {"results": {"bindings": bindings if len(self.server.asked) == 1 else []}}
        else:
            answer = {"items": [{"views": 900 if "Bridge" in self.path else 20}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


def test_points_of_interest_from_a_file_and_from_sparql(serve, town, monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server:
        server.asked, url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        town.write_text(f"""{town.read_text()}
[[explore.pois]]
name = "File"
table = "pois.csv"
[[explore.pois]]
name = "Asked"
sparql = "dbpedia"
endpoint = "{url}/sparql"
contact = "someone@example.org"
views = [2024-01-01, "2024-01-31"]
views_endpoint = "{url}/views"
""")
        client = serve(town)
        assert client.json("study")["pois"] == ["File", "Asked"]
        assert "must be one of" in client.job("pois", name=f"{url}/other")["error"]
        assert server.asked == []
        found = client.result("pois", name="Asked")
        server.shutdown()
    assert [(each["name"], each["size"]) for each in found["pois"]] == [("Old_Bridge", 900), ("Gate", 20)]
    assert found["pois"][0]["link"] == "https://en.wikipedia.org/wiki/Old_Bridge"
    largest = tw.read(town.parent / "pois.csv").sort("views").row(-1, named=True)
    first = client.result("pois", name="File")["pois"][0]
    assert (first["size"], first["lat"], first["name"]) == (largest["views"], largest["lat"], largest["name"])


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
            url = next(word for word in process.stdout.readline().split() if "//" in word).rstrip(".")
            assert fetched(f"{url}/api/overview")["kind"] == "points"
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode in (0, 130)
