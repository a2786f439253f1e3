"""Layers of points of interest."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import trailwise as tw
from trailwise.errors import InputError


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


@pytest.fixture
def layer(command, town, monkeypatch):
    """The job that loads a table of this text."""
    monkeypatch.chdir(town.parent)

    def load(text):
        (town.parent / "shops.csv").write_text(text, encoding="utf-8")
        return command("study.toml --pois shops.csv").job("pois", name="shops.csv")

    return load


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("kind,name,lat,lon\nshop,Baker,49.5,9.5\nshop,Grocer,49.5,9.6\n", ["Baker", "Grocer"]),
        ("lat,lon,shop_name\n49.5,9.5,Baker\n49.5,9.6,Grocer\n,,Nowhere\n", ["Baker", "Grocer"]),
        ("Name;Latitude;Longitude\n007;49,500;9,500\n7;49,500;9,600\n", ["007", "7"]),
        ("id,title,lat,lon\n1,Baker,49.5,9.5\n2,,49.5,9.6\n", ["Baker", "2"]),
        ("views,lat,lon\n5,49.5,9.5\n4,49.5,9.6\n", ["(no name)", "(no name)"]),
    ],
)
def test_each_point_has_its_own_name_and_place(layer, text, names):
    found = [(each["name"], each["lat"], each["lon"]) for each in layer(text)["result"]["pois"]]
    assert found == [(names[0], 49.5, 9.5), (names[1], 49.5, 9.6)]


@pytest.mark.parametrize(
    ("row", "message"),
    [("b,about 49,9.5", "line 4: 'lat' is 'about 49'"), ("b,144.9,-37.8", "line 4 has the latitude 144.9")],
)
def test_a_wrong_coordinate_is_told_with_its_line(layer, row, message):
    assert message in layer(f"name,lat,lon\na,49.5,9.5\nunplaced,,\n{row}\n")["error"]


def test_no_layer_is_lost_to_another_of_its_name(command, serve, town, monkeypatch):
    monkeypatch.chdir(town.parent)
    (town.parent / "old").mkdir()
    (town.parent / "old" / "pois.csv").write_text("name,lat,lon\nGate,49.5,9.5\n")
    client = command("study.toml --pois pois.csv --pois old/pois.csv")
    assert [len(client.result("pois", name=name)["pois"]) for name in client.json("study")["pois"]] == [46, 1]
    town.write_text(town.read_text() + '[[explore.pois]]\nname = "Sights"\ntable = "pois.csv"\n' * 2)
    with pytest.raises(InputError, match="Two layers of points of interest are named 'Sights'"):
        serve(town)
