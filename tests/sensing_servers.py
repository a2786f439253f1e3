"""Sensing servers to test against, in this process or as the real command, and those who call them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
from fastapi.testclient import TestClient
from waiting import PATIENCE, eventually

from trailwise.sensing.accounts.users import add_user
from trailwise.sensing.api import Settings, sensing_app
from trailwise.sensing.views import catch_up
from trailwise.web import Site

START = 1_700_000_000_000
PASSWORD = "a few plain words"
GPX = (
    '<gpx><trk><trkseg><trkpt lat="1" lon="2"><time>2023-11-14T22:13:20Z</time></trkpt></trkseg></trk></gpx>'
)


def packets(count, start=START, value=0, lat=49.78, lon=9.97, step=1000, channel="temperature"):
    """A batch in EveryAware's format. The values count up from `value`."""
    return [
        {
            "timestamp": start + at * step,
            "channels": {
                channel: {"value": value + at},
                "geo": {"latitude": lat + at % 500 * 1e-4, "longitude": lon},
            },
        }
        for at in range(count)
    ]


class Caller:
    """Someone with a token, or a stranger. Paths are below /api/v1."""

    def __init__(self, client, token=None):
        self.client, self.token = client, token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def ask(self, method, path, json=None, headers=None, **options):
        headers = self.headers | (headers or {})
        return self.client.request(method, f"/api/v1{path}", json=json, headers=headers, **options)

    def status(self, method, path, json=None, **options):
        return self.ask(method, path, json, **options).status_code

    def do(self, method, path, json=None, **options):
        reply = self.ask(method, path, json, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **params):
        return self.do("GET", path, params=params or None)

    def post(self, path, json=None, **options):
        return self.do("POST", path, json, **options)

    def offer(self, feeds, records, source="box", kind="generic"):
        headers = {"meta.feeds": feeds, "meta.sourceId": source, "data.contentDetails.type": kind}
        content = records if isinstance(records, bytes) else json.dumps(records).encode()
        return self.ask("POST", "/packets", headers=headers, content=content)

    def send(self, *what, **how):
        reply = self.offer(*what, **how)
        assert reply.status_code == 200, reply.text
        return reply.json()["id"]

    def points(self, feed, **filters):
        found, cursor = [], {}
        while True:
            page = self.get(f"/feeds/{feed}/points", limit=10_000, **filters, **cursor)
            found += page["points"]
            if page["next"] is None:
                return found
            cursor = {"cursor": page["next"]}

    def narrowed(self, scope):
        return Caller(self.client, self.post("/tokens", {"scope": scope})["token"])

    def via(self, client):
        return Caller(client, self.token)

    @contextmanager
    def stream(self, feed, headers=None, **params):
        """The live stream's events as dicts, once its opening one has come. It needs a real server."""
        path, headers = f"/api/v1/feeds/{feed}/live", self.headers | (headers or {})
        with self.client.stream("GET", path, headers=headers, params=params) as reply:
            assert reply.status_code == 200, reply.read()
            events = _events(reply.iter_lines())
            yield next(events), events


def _events(lines):
    fields = {}
    for line in lines:
        if line and not line.startswith(":"):
            name, _, fields[name] = line.partition(": ")
        elif fields:
            yield {"event": fields["event"], "id": fields.get("id"), **json.loads(fields["data"])}
            fields = {}


class Platform:
    def __init__(self, db, client):
        self.db, self.client, self.stranger = db, client, Caller(client)

    def user(self, name, password=None):
        return Caller(self.client, add_user(self.db, name, password))

    def anonymous(self):
        return Caller(self.client, self.stranger.post("/keys")["key"])

    def browser(self, address="192.0.2.1", base_url="http://127.0.0.1"):
        """With cookies of its own. The address is only what the app is told."""
        client = TestClient(self.client.app, base_url=base_url, client=(address, 1))
        client.app_state.update(self.client.app_state)
        client.portal = self.client.portal
        return Caller(client)

    def settle(self):
        catch_up(self.db)


def app_for(db, stopping=None, **settings):
    return sensing_app(db, Settings(Site(base_map="none"), **{"rate": 10**6, **settings}), stopping)


@contextmanager
def in_process(db, **settings):
    with TestClient(app_for(db, **settings), base_url="http://127.0.0.1") as client:
        yield Platform(db, client)


def connect(url, **options):
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, **options)


class Command:
    """`trailwise sensing ...` in a process group of its own, with all that it writes in `log`."""

    def __init__(self, log, *arguments):
        self.log = log
        with log.open("w") as sink:
            command = [sys.executable, "-m", "trailwise", "sensing", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=sink, stderr=sink, start_new_session=True)

    def said(self, start):
        """The rest of the first line that starts so."""

        def probe():
            assert self.process.poll() is None, self.log.read_text()
            return [
                line
                for line in self.log.read_text().splitlines(True)
                if line.startswith(start) and line.endswith("\n")
            ]

        return eventually(probe)[0].removeprefix(start).strip()

    @property
    def url(self):
        return self.said("Serving at ")

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def serving(log, location, *flags):
    return Command(
        log, "serve", *location.arguments, "--port", 0, "--rate", 10**6, "--base-map", "none", *flags
    )
