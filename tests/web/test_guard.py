import pytest
from fastapi import Request
from fastapi.testclient import TestClient
from pydantic import BaseModel

from trailwise.errors import InputError, LimitError, MissingExtraError, ServiceError
from trailwise.web import Refusal, Site, create_app

FAULTS = {
    "input": (InputError("No such column."), 400),
    "limit": (LimitError("Too deep."), 413),
    "extra": (MissingExtraError("Roads", "geo"), 501),
    "service": (ServiceError("It is down."), 502),
    "own": (Refusal(429, "Slow down.", {"retry-after": "3"}), 429),
}


class Login(BaseModel):
    name: str
    password: int


@pytest.fixture
def calls():
    return []


@pytest.fixture
def client(calls):
    site = Site(public_names=["Sense.example.org", "https://lab.example.org:8443/"])
    app = create_app("test", site=site, max_body=100, body_limits={"/size/large": 1000})

    @app.post("/size/{kind}")
    async def size(request: Request):
        calls.append(request.url.path)
        return len(await request.body())

    @app.get("/")
    def home():
        return "home"

    @app.post("/login")
    def login(body: Login):
        return body.name

    @app.get("/fault/{name}")
    def fault(name: str):
        raise FAULTS[name][0]

    return TestClient(app, base_url="http://127.0.0.1:8000", raise_server_exceptions=False)


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1:8000",
        "LOCALHOST",
        "[::1]:8000",
        "[::1]",
        "192.0.2.7:80",
        "sense.example.org",
        "lab.example.org:8443",
    ],
)
def test_own_names_are_answered(client, host):
    assert client.get("/healthz", headers={"host": host}).json() == {"status": "ok"}


@pytest.mark.parametrize(
    "host",
    ["other.example", "localhost.other.example", "127.0.0.1.other.example:8000", "x.sense.example.org", ""],
)
def test_other_names_are_refused(client, calls, host):
    reply = client.post("/size/small", headers={"host": host})
    assert (reply.status_code, calls) == (400, [])
    assert "public name" in reply.json()["detail"]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"},
        {"sec-fetch-site": "none"},
        {"origin": "https://sense.example.org", "host": "sense.example.org"},
        {"origin": "https://sense.example.org"},
        {"origin": "https://lab.example.org:8443", "host": "lab.example.org"},
    ],
)
def test_phones_own_pages_and_pages_behind_a_proxy_pass(client, headers):
    assert client.post("/size/small", content=b"abc", headers=headers).json() == 3


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "https://sense.example.org:8443"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
    ],
)
def test_another_site_cannot_use_the_api(client, calls, headers):
    assert client.post("/size/small", headers=headers).status_code == 403
    assert client.get("/healthz", headers=headers).status_code == 403
    assert not calls


def test_another_site_may_link_to_the_page_but_not_fetch_it(client):
    foreign = {"sec-fetch-site": "cross-site"}
    assert client.get("/?page=map", headers={**foreign, "sec-fetch-mode": "navigate"}).status_code == 200
    assert client.get("/", headers={**foreign, "sec-fetch-mode": "no-cors"}).status_code == 403


@pytest.mark.parametrize(("path", "limit"), [("/size/small", 100), ("/size/large", 1000)])
def test_a_stated_length_past_the_limit_never_reaches_the_route(client, calls, path, limit):
    refused = client.post(path, content=b"x" * (limit + 1))
    assert (refused.status_code, calls) == (413, [])
    assert f"{limit:,} bytes" in refused.json()["detail"]
    assert client.post(path, content=b"x" * limit).json() == limit


@pytest.mark.parametrize("path", ["/size/small", "/login"])
def test_a_body_in_chunks_is_limited_too(client, path):
    reply = client.post(path, content=iter([b" " * 60] * 2), headers={"content-type": "application/json"})
    assert "content-length" not in reply.request.headers
    assert reply.status_code == 413
    assert "100 bytes" in reply.json()["detail"]


@pytest.mark.parametrize("name", FAULTS)
def test_a_users_fault_keeps_its_words(client, name):
    error, status = FAULTS[name]
    reply = client.get(f"/fault/{name}")
    assert (reply.status_code, reply.json()) == (status, {"detail": str(error)})
    assert reply.headers.get("retry-after") == ("3" if name == "own" else None)


def test_the_servers_own_fault_tells_nothing(client):
    reply = client.get("/fault/secret")
    assert reply.status_code == 500
    assert "secret" not in reply.json()["detail"]


def test_invalid_fields_are_named_and_their_values_are_not(client):
    reply = client.post("/login", json={"password": "hunter2"})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("name: Field required. password: ")
    assert "hunter2" not in reply.text


@pytest.mark.parametrize("path", ["/healthz", "/nowhere", "/fault/input"])
def test_replies_carry_the_safety_headers(client, path):
    headers = client.get(path).headers
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["cache-control"] == "no-store"
    assert "unsafe" not in headers["content-security-policy"]
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_openapi_is_published_without_pages_from_another_site(client):
    assert "/healthz" in client.get("/openapi.json").json()["paths"]
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


def test_health_reports_what_its_check_finds():
    def check():
        raise Refusal(503, "The database is away.")

    reply = TestClient(create_app("test", health=check), base_url="http://localhost").get("/healthz")
    assert (reply.status_code, reply.json()) == (503, {"detail": "The database is away."})
