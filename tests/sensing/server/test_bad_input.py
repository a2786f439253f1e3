"""Odd values in each parameter and field of the OpenAPI document. None may be the server's fault."""

import json
from urllib.parse import quote

from sensing_servers import PASSWORD, START, packets

TEXTS = ["\0", "9" * 25, "-1", "1e999", "٣", "../x", "1-99999999999999999999", "it's <b>"]
VALUES = ["\0", "\ud800", 10**400, float("nan"), None, ["\0"], {"\0": "\ud800"}, {"wish": 10**400}]
# The routes share their filters and their feed's lookup, so one route will do for these.
SHARED = {"name", "user", "source", "tag", "start", "end", "box"}
USUAL = {
    "NewFeed": {"name": "new"},
    "Layout": {"name": "Board"},
    "Answers": {"answers": {"wish": "none"}},
    "Password": {"name": "new", "password": PASSWORD},
    "NewPassword": {"password": "short"},
    "Erasure": {"name": "another"},
}


def test_no_input_is_answered_with_500(platform, owner):
    platform.client.app_state["service"].stopping.set()
    owner.send("city", packets(3))
    owner.do("PUT", "/feeds/city/questionnaire", {"questions": [{"name": "wish", "text": "?"}]})
    platform.settle()
    usual = {
        "name": "city",
        "feeds": "city",
        "id": owner.points("city")[0]["id"],
        "user": "owner",
        "widget": "w",
    }
    usual["token"] = owner.narrowed("send").token
    document, asked = platform.client.get("/openapi.json").json(), []

    def ask(method, path, in_path=(), **options):
        address = path.format(**usual | dict(in_path)).removeprefix("/api/v1")
        reply = owner.ask(method, address, **options)
        assert reply.status_code < 500, (method, address, options)
        assert reply.is_success or isinstance(reply.json()["detail"], str)
        asked.append(reply.status_code)

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", ()):
                name = parameter["name"]
                if name in SHARED and not path.endswith(("/points", "{user}")):
                    continue
                for text in TEXTS:
                    if parameter["in"] == "path":
                        ask(method, path, {name: quote(text, safe="")}, json={"tags": ["x"]})
                    elif parameter["in"] == "query":
                        ask(
                            method,
                            path,
                            params={"feeds": "city", "channel": "temperature", name: text},
                            json=[{"timestamp": START}],
                        )
            form = (
                operation.get("requestBody", {})
                .get("content", {})
                .get("application/json", {})
                .get("schema", {})
            )
            if kind := form.get("$ref", "").rpartition("/")[2]:
                for field in document["components"]["schemas"][kind]["properties"]:
                    for value in VALUES:
                        ask(method, path, content=json.dumps(USUAL.get(kind, {}) | {field: value}))
    assert len(asked) > 500
    assert {200, 201, 400, 404, 422} <= set(asked)
    assert len(owner.points("city")) == 3


def test_broken_json_is_called_so(owner):
    detail = owner.ask("POST", "/feeds", content=b'{"name": }').json()["detail"]
    assert detail == "The body is not JSON, at character 9: Expecting value."
