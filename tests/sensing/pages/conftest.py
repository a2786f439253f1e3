import threading
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from sensing_servers import Caller, connect

from trailwise.sensing.accounts.users import add_user
from trailwise.sensing.api import Settings, sensing_app
from trailwise.sensing.views import Worker, catch_up
from trailwise.web import Site, running


class Platform:
    """A running server with the user `ada`, who owns the closed feed `city`."""

    START = 1_714_557_600_000  # 1 May 2024, 10:00 UTC

    def __init__(self, db, url, stack):
        self.db, self.url, self.tokens = db, url, {}
        self.client = stack.enter_context(connect(url))
        self.call("POST", "/feeds", json={"name": "city"})

    def token(self, user):
        if user not in self.tokens:
            self.tokens[user] = add_user(self.db, user)
        return self.tokens[user]

    def call(self, method, path, user="ada", **options):
        return Caller(self.client, self.token(user)).do(method, path, **options)

    def open_feed(self):
        self.call("PATCH", "/feeds/city", json={"read": "open", "write": "open"})

    def join(self, user, role="member"):
        self.token(user)
        self.call("PUT", f"/feeds/city/members/{user}", json={"role": role})

    def send(self, records, user="ada", source="phone", kind="noise"):
        self.call(
            "POST", "/packets", user, params={"feeds": "city", "source": source, "type": kind}, json=records
        )
        catch_up(self.db)

    def walk(self, levels, user="ada", start=START, lat=49.79, **more):
        """A point for each level: 10 seconds and 0.001 degrees of longitude apart, eastwards from 9.93."""
        places = (
            {"time": start + 10_000 * step, "lat": lat, "lon": 9.93 + step / 1000}
            for step in range(len(levels))
        )
        self.send(
            [{**place, "level": level, **more} for place, level in zip(places, levels, strict=True)], user
        )

    def points(self):
        catch_up(self.db)
        return self.call("GET", "/feeds/city/points", params={"limit": 1000})["points"]

    def visit(self, page, name, as_user="ada", **query):
        if as_user:
            assert page.request.post(f"{self.url}/api/v1/login", data={"token": self.token(as_user)}).ok
        page.goto(f"{self.url}/?{urlencode({'page': name, **query})}")
        return page


@pytest.fixture
def base_map():
    return "none"


@pytest.fixture
def platform(chromium, sqlite_location, base_map):
    stopping = threading.Event()
    with ExitStack() as stack:
        db = stack.enter_context(sqlite_location.open())
        worker = threading.Thread(target=Worker(db).run, args=[stopping])
        worker.start()
        stack.callback(worker.join)
        stack.callback(stopping.set)
        app = sensing_app(db, Settings(site=Site(base_map=base_map), sign_up=True, rate=10_000), stopping)
        yield Platform(db, stack.enter_context(running(app, on_stop=stopping.set)), stack)


@pytest.fixture
def browse(platform, browse):
    """Browsers close before the server stops."""
    return browse
