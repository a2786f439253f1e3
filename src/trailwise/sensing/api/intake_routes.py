"""Where data comes in. Nothing is interpreted here, and no 2xx is sent before the content is on disk.

The busy routes take the bare request, since FastAPI's parameters cost more than storing a batch.
"""

from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from trailwise.errors import InputError, LimitError
from trailwise.sensing.accounts import names
from trailwise.sensing.accounts.access import feeds_to_write
from trailwise.sensing.accounts.questionnaires import Answers, questionnaire_of
from trailwise.sensing.accounts.refusals import Forbidden, NotSignedIn
from trailwise.sensing.accounts.visitors import Visitor
from trailwise.sensing.api.callers import KnownFeed, admit, offered_token
from trailwise.sensing.api.quota import FEED_CHARGE, ROW_BYTES, charge
from trailwise.sensing.api.replies import json_reply
from trailwise.sensing.api.service import Db, service_of
from trailwise.sensing.importing import import_file
from trailwise.sensing.raw import Submission, check_size
from trailwise.sensing.raw.submissions import LONGEST_LABEL
from trailwise.web import Refusal

routes = APIRouter(tags=["intake"])

MOST_ATTRIBUTE_BYTES = 16_384
_DESCRIBING = (b"meta.", b"geo.", b"data.")


def _documented(
    path: tuple[str, ...] = (), header: tuple[str, ...] = (), query: tuple[str, ...] = ()
) -> dict[str, Any]:
    """What FastAPI would have put into the OpenAPI document."""
    places = {"path": path, "header": header, "query": query}
    return {
        "parameters": [
            {"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}}
            for place, each in places.items()
            for name in each
        ]
    }


_ANY_BODY: dict[str, Any] = {"requestBody": {"content": {"*/*": {"schema": {}}}}}
_PACKET = {
    "header": ("meta.feeds", "meta.sourceId", "data.contentDetails.type", "meta.sessionId"),
    "query": ("feeds", "source", "type", "session"),
}


@routes.post("/packets", openapi_extra=_documented(**_PACKET) | _ANY_BODY)
@routes.post("/t/{token}/packets", openapi_extra=_documented(("token",), **_PACKET) | _ANY_BODY)
async def send_packets(request: Request) -> Response:
    """Any content. Every `meta.*`, `geo.*` and `data.*` header is kept with it.

    The query's `feeds`, `source`, `type` and `session` do for the headers. The same content is stored once.
    """
    attributes, query = _attributes(request), request.query_params
    visitor, feeds = await _admit(request, attributes.pop("meta.feeds", "") or query.get("feeds", ""))
    source = attributes.get("meta.sourceid") or query.get("source", "")
    kind = attributes.get("data.contentdetails.type") or query.get("type") or "generic"
    form = attributes.get("data.contentdetails.format") or request.headers.get("content-type", "")
    if session := attributes.get("meta.sessionid") or query.get("session", ""):
        attributes["meta.sessionid"] = session
    if max(map(len, (source, kind, form, session))) > LONGEST_LABEL:
        raise LimitError(
            f"A source, a session, a type and a format may each have {LONGEST_LABEL} characters."
        )
    content = await _content(request, visitor, sum(map(len, (*attributes, *attributes.values()))))
    submission = Submission(content, feeds, visitor.id, kind.lower(), source, form, attributes)
    check_size(submission)
    return json_reply({"id": await _store(request, submission)})


@routes.post("/owntracks/{feeds:path}", openapi_extra=_documented(("feeds",), ("X-Limit-D",)) | _ANY_BODY)
async def send_owntracks(request: Request) -> Response:
    """OwnTracks in HTTP mode. The password is a token, and the user's name does not matter."""
    try:
        user, feeds, content = await _receive_from_app(request)
    except NotSignedIn as refusal:
        raise Refusal(401, str(refusal), {"WWW-Authenticate": 'Basic realm="trailwise"'}) from None
    if content:
        device = request.headers.get("x-limit-d") or request.query_params.get("d", "")
        submission = Submission(content, feeds, user, "owntracks", device[:LONGEST_LABEL], "application/json")
        await _store(request, submission)
    return json_reply([])


@routes.get("/t/{token}/osmand/{feeds:path}", openapi_extra=_documented(("token", "feeds")))
@routes.post("/t/{token}/osmand/{feeds:path}", openapi_extra=_documented(("token", "feeds")) | _ANY_BODY)
async def send_osmand(request: Request) -> Response:
    """OsmAnd and Traccar Client: a query, a form or JSON."""
    user, feeds, content = await _receive_from_app(request)
    # Someone who pastes the token as the device's identifier too must not find it in the feed.
    token = str(offered_token(request)).encode()
    query, content = (part.replace(token, b"token") for part in (request.scope["query_string"], content))
    if not (query or content):
        raise InputError("The token and the feed are right, but the request holds no position.")
    attributes = {"method": request.method, "query": query.decode(errors="replace")}
    form = request.headers.get("content-type", "")[:LONGEST_LABEL]
    return json_reply(
        {"id": await _store(request, Submission(content, feeds, user, "osmand", "", form, attributes))}
    )


@routes.post(
    "/imports/{feeds}",
    status_code=201,
    openapi_extra=_documented(("feeds",), query=("filename", "source")) | _ANY_BODY,
)
async def send_file(request: Request) -> Response:
    """A GPX file, or NoiseCapture's zip or GeoJSON. A file that gives no point is refused with the reason."""
    visitor, feeds = await _admit(request, request.path_params["feeds"])
    if (user := visitor.id) is None:
        raise NotSignedIn("Importing a file needs a token or an anonymous key.")
    name, source = (request.query_params.get(key, "")[:LONGEST_LABEL] for key in ("filename", "source"))
    service, content = service_of(request), await _content(request, visitor)
    async with service.importing:
        report = await run_in_threadpool(import_file, service.intake, content, name, feeds, user, source)
    return json_reply(report, 201)


@routes.post("/feeds/{name}/answers", status_code=201, dependencies=[FEED_CHARGE])
async def send_answers(request: Request, db: Db, access: KnownFeed, form: Answers) -> dict[str, str]:
    """Answers to the feed's questionnaire. They become a point with a channel `answers.NAME` for each."""
    content = (await run_in_threadpool(questionnaire_of, db, access.to_write().feed)).content(form)
    submission = Submission(
        content, [access.feed], access.visitor.id, "answers", "questionnaire", "application/json"
    )
    return {"id": await _store(request, submission)}


async def _admit(request: Request, feeds: str) -> tuple[Visitor, list[int]]:
    def rights(connection: sa.Connection, visitor: Visitor) -> tuple[Visitor, list[int]]:
        if "token" in request.path_params and visitor.scope != "send":
            raise Forbidden(
                "An address can be seen by others, so it takes only a token with the scope 'send'."
            )
        return visitor, feeds_to_write(connection, visitor, names.listed(feeds))

    return await admit(request, rights, strictly=True, key=(feeds, "token" in request.path_params))


async def _receive_from_app(request: Request) -> tuple[int | None, list[int], bytes]:
    try:
        # People type a slash at the end, and the apps do not follow a POST's redirect.
        visitor, feeds = await _admit(request, request.path_params["feeds"].rstrip("/"))
        return visitor.id, feeds, await _body(request, visitor, len(request.scope["query_string"]))
    except Refusal as overload:
        # OwnTracks on iOS deletes a fix on any 4xx.
        raise Refusal(503, str(overload), overload.headers) from None


def _attributes(request: Request) -> dict[str, str]:
    found = [(name, value) for name, value in request.scope["headers"] if name.startswith(_DESCRIBING)]
    if sum(len(name) + len(value) for name, value in found) > MOST_ATTRIBUTE_BYTES:
        raise LimitError(f"The attributes in the headers may have {MOST_ATTRIBUTE_BYTES:,} bytes in all.")
    return {name.decode("latin-1"): value.decode(errors="replace").strip() for name, value in found}


async def _body(request: Request, visitor: Visitor, beside: int) -> bytes:
    """It is charged as it comes, so that the quota also bounds what an address can hold in memory."""
    charge(request, visitor, ROW_BYTES + beside)
    parts = []
    async for part in request.stream():
        charge(request, visitor, len(part))
        parts.append(part)
    return b"".join(parts)


async def _content(request: Request, visitor: Visitor, beside: int = 0) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Refusal(415, "The body is compressed. Send it without a Content-Encoding.")
    if not (content := await _body(request, visitor, beside)):
        raise InputError("The request has no body, so there is nothing to store.")
    return content


async def _store(request: Request, submission: Submission) -> str:
    return await service_of(request).intake.take(submission)
