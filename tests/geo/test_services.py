"""Points of interest and page views, from a mock on loopback. Every call here names its address."""

import json
import re
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from trailwise import beliefs as b
from trailwise.errors import InputError, ServiceError
from trailwise.geo import page_views, points_of_interest, services
from trailwise.trails import Trails

BERLIN, CONTACT = (13.08, 52.33, 13.76, 52.68), "someone@example.org"
TITLES = ["AC/DC", "Caf%C3%A9_%22Einstein%22", "Gate", "Tower", "Unread", "Zoo"]
ROWS = [
    {"poi": f"urn:{title}", "name": title, "lat": lat, "lon": "13.4"}
    | ({} if title == "Zoo" else {"article": f"http://en.wikipedia.org/wiki/{title}"})
    for title in TITLES
    for lat in (["52.5", "52.6"] if title in ("Gate", "Tower") else ["52.5"])
]


class Mock(BaseHTTPRequestHandler):
    """Caps a SPARQL result at three rows, and says so. `server.troubles` spoils requests by number."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["User-Agent"]))
        self.server.troubles.get(len(self.server.asked), Mock.answer)(self)

    def answer(self, **headers):
        url = urlsplit(self.path)
        if url.path == "/sparql":
            after = json.loads(re.search(r'STR\(\?poi\) > (".*")\)', parse_qs(url.query)["query"][0])[1])
            rows = [{k: {"value": v} for k, v in row.items()} for row in ROWS if row["poi"] > after]
            headers |= {"X-SPARQL-MaxRows": "3"} if len(rows) >= 3 else {}
            return self.send(200, json.dumps({"results": {"bindings": rows[:3]}}), **headers)
        found = re.fullmatch(
            r"/api/metrics/pageviews/per-article/\w+\.wikipedia\.org/all-access/user/([^/]+)/daily/\d{8}/\d{8}",
            url.path,
        )
        if not found or found[1] == "Unread":
            return self.send(404, "{}")
        return self.send(200, json.dumps({"items": [{"views": 100}, {"views": len(found[1])}]}))

    def send(self, status, body, length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def stall(self):
        """Until the client hangs up."""
        self.rfile.read(1)

    def dribble(self):
        """Each byte comes in time, until the client hangs up."""
        self.send(200, "", length=1000)
        for _ in range(1000):
            self.wfile.write(b" ")
            time.sleep(0.05)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        server.asked, server.troubles, server.handle_error = [], {}, lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def points(mock, bounds=BERLIN, **options):
    return points_of_interest(bounds, **{"contact": CONTACT, **options}, endpoint=f"{mock.url}/sparql")


def views(mock, articles=TITLES, days=("2024-01-01", "2024-01-31"), path="/api", **options):
    table = {"article": articles} if isinstance(articles, list) else articles
    return page_views(table, *days, contact=CONTACT, endpoint=mock.url + path, **options)


def test_a_capped_list_is_paged_to_its_end_and_kept(mock):
    found = points(mock)
    assert found["name"].to_list() == TITLES
    assert found.row(2) == ("urn:Gate", "Gate", 52.5, 13.4, "http://en.wikipedia.org/wiki/Gate")
    assert all(CONTACT in agent and "ORDER+BY" in path.replace("%20", "+") for path, agent in mock.asked)
    asked = len(mock.asked)
    assert points(mock).equals(found)
    assert len(mock.asked) == asked
    points(mock, refresh=True)
    points(mock, bounds=(13, 52, 14, 53))
    assert len(mock.asked) == 3 * asked


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({}, "?lat <= 52.6800000 && (?lon >= 13.0800000 && ?lon <= 13.7600000)"),
        ({"bounds": (179, 0, -179, 1)}, "(?lon >= 179.0000000 || ?lon <= -179.0000000)"),
        ({"source": "wikidata"}, 'cornerSouthWest "Point(13.0800000 52.3300000)"'),
        (
            {"where": "{ ?poi geo:lat ?lat ; geo:long ?lon }"},
            "{\n{ ?poi geo:lat ?lat ; geo:long ?lon }\nFILTER",
        ),
    ],
)
def test_the_query_names_the_box(mock, options, part):
    points(mock, **options)
    assert part in parse_qs(urlsplit(mock.asked[0][0]).query)["query"][0]


def test_views_are_summed_and_feed_a_belief(mock):
    found = views(mock, points(mock))
    assert found["views"].to_list() == [107, 124, 104, 105, 0, 0]
    assert "/AC%2FDC/daily/20240101/20240131" in mock.asked[-5][0]
    trails = Trails.from_sequences([["a", "a"]], states={"id": ["a"], "lat": [52.5], "lon": [13.4]})
    assert b.attraction(found, weight="views").to_dense(trails)[0, 0] == pytest.approx(440)


def test_only_new_articles_are_asked_for(mock):
    views(mock, ["gate", "Gate"])
    found = views(mock, ["Gate", "Who? Me #1", "https://de.wikipedia.org/wiki/Tor#Bau", ".."])
    assert [path.split("/")[5::3][:2] for path, _ in mock.asked] == [
        ["en.wikipedia.org", "Gate"],
        ["en.wikipedia.org", "Who%3F_Me_%231"],
        ["de.wikipedia.org", "Tor"],
        ["en.wikipedia.org", "%2E%2E"],
    ]
    assert found["views"][0] == 104


@pytest.mark.parametrize("wait", ["1", "Wed, 21 Oct 2015 07:28:00 GMT", "soon"])
def test_a_busy_service_is_waited_for(mock, monkeypatch, wait):
    # Other threads must still be able to sleep.
    clock = SimpleNamespace(sleep=(waits := []).append, monotonic=time.monotonic, time=time.time)
    monkeypatch.setattr(services, "time", clock)
    mock.troubles[2] = lambda reply: reply.send(429, "", **{"Retry-After": wait})
    assert len(points(mock)) == len(TITLES)
    assert waits == [0 if "GMT" in wait else 1]


TROUBLES = {
    "status 500: 'Broken'": lambda reply: reply.send(500, "Broken"),
    "status 503": lambda reply: reply.send(503, "", **{"Retry-After": "0"}),
    "asks to wait 3,600 s": lambda reply: reply.send(429, "", **{"Retry-After": "3600"}),
    "broke off": lambda reply: reply.send(200, '{"results": {', length=500),
    "broke off its answer": lambda reply: None,
    "cut short, or no JSON": lambda reply: reply.send(200, '{"results": {'),
    "no SPARQL results|other than page views": lambda reply: reply.send(200, "[]"),
    "within 0.5 s": Mock.stall,
    "did not answer": Mock.dribble,
}


@pytest.mark.parametrize("ask", [points, views])
@pytest.mark.parametrize("message", TROUBLES)
def test_trouble_halfway_is_an_error_and_leaves_no_cache(mock, tmp_path, ask, message):
    mock.troubles = dict.fromkeys(range(2, 9), TROUBLES[message])
    with pytest.raises(ServiceError, match=f"{mock.url}.*({message}).*Nothing was saved"):
        ask(mock, timeout=0.5 if re.search("within|not answer", message) else 60)
    assert not list((tmp_path / "trailwise").iterdir())
    mock.troubles = {}
    assert len(ask(mock)) == len(TITLES)


def test_a_list_that_ran_out_of_time_is_no_list(mock, tmp_path):
    mock.troubles[2] = lambda reply: reply.answer(**{"X-SQL-State": "S1TAT"})
    with pytest.raises(ServiceError, match="cut its answer short"):
        points(mock, cache=tmp_path / "kept")
    assert not list((tmp_path / "kept").iterdir())


def test_a_service_that_cannot_page_is_an_error(mock):
    first = json.dumps({"results": {"bindings": [{k: {"value": v} for k, v in ROWS[0].items()}]}})
    mock.troubles = dict.fromkeys([1, 2], lambda reply: reply.send(200, first))
    with pytest.raises(ServiceError, match="repeats itself"):
        points(mock)


def test_a_service_that_is_down_is_an_error(mock):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        mock.url = f"http://me:secret@127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(ServiceError, match="cannot be reached") as caught:
            points(mock)
    assert "secret" not in str(caught.value)


def test_a_failed_refresh_keeps_the_old_list_and_a_damaged_one_is_replaced(mock, tmp_path):
    found = points(mock)
    mock.troubles[len(mock.asked) + 1] = TROUBLES["broke off"]
    with pytest.raises(ServiceError):
        points(mock, refresh=True)
    asked, (kept,) = len(mock.asked), (tmp_path / "trailwise").iterdir()
    assert points(mock).equals(found)
    assert len(mock.asked) == asked
    kept.write_bytes(kept.read_bytes()[:100])
    assert points(mock).equals(found)


def test_a_wrong_address_does_not_pass_for_unread_articles(mock):
    with pytest.raises(ServiceError, match="knows none of the 10 articles"):
        views(mock, list("abcdefghij"), path="/wrong")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda mock: points(mock, contact="me\r\nX-More: 1"), "e-mail address"),
        (lambda mock: points(mock, contact=""), "e-mail address"),
        (lambda mock: points(mock, source="dbpeda"), "Did you mean 'dbpedia'"),
        (lambda mock: points(mock, where="?x a ?y"), r"binds \?poi"),
        (lambda mock: points(mock, cache=__file__), "Name a folder"),
        (lambda mock: views(mock, days=("2012-01-01", "2012-01-31")), "from 2015-07-01"),
        (lambda mock: views(mock, days=("2024-01-01", "2999-01-01")), "to yesterday"),
        (lambda mock: views(mock, days=("January", "2024-01-31")), "must be a day"),
        (lambda mock: views(mock, [f"{mock.url}/page"]), "no Wikipedia article"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(mock, ask, message):
    with pytest.raises(InputError, match=message):
        ask(mock)
    assert not mock.asked
