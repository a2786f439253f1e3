"""Signing in, tokens, anonymous keys, and a user's say over their own data."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from trailwise.errors import InputError
from trailwise.sensing.accounts import belongings, signing_in, tokens
from trailwise.sensing.accounts.forms import Form, Line
from trailwise.sensing.accounts.refusals import Forbidden
from trailwise.sensing.accounts.visitors import STRANGER, Scope, Visitor, identify
from trailwise.sensing.api.callers import Caller, address, cookie, offered_token, set_cookie
from trailwise.sensing.api.pacing import ACCOUNT_DOWNLOAD, ACCOUNT_TURN
from trailwise.sensing.api.replies import download
from trailwise.sensing.api.service import Db, service_of

routes = APIRouter(tags=["accounts"], dependencies=[ACCOUNT_TURN])


@dataclass
class Account:
    name: str
    anonymous: bool
    has_password: bool


@dataclass
class Me:
    user: Account | None
    scope: Scope | None
    sign_up: bool


class Password(Form):
    name: str
    password: str


class Login(Form):
    """A name with its password, or a token with the scope `full`."""

    name: str = ""
    password: str = ""
    token: str | None = None


class NewPassword(Form):
    password: str
    current: str | None = None


class Erasure(Form):
    """The user's name once more, and their password if they have one."""

    name: str
    password: str | None = None


class TokenRequest(Form):
    label: Line = ""
    scope: Scope = "send"


class Claim(Form):
    key: str


def _me(request: Request, visitor: Visitor) -> Me:
    account = Account(visitor.name, visitor.anonymous, visitor.has_password) if visitor.name else None
    return Me(account, visitor.scope, service_of(request).settings.sign_up)


def _signed_in(request: Request, response: Response, secret: str) -> Me:
    set_cookie(request, response, secret)
    with service_of(request).db.read() as connection:
        return _me(request, identify(connection, secret) or STRANGER)


@routes.get("/me")
async def who_am_i(request: Request, response: Response, visitor: Caller) -> Me:
    if visitor.id is None and cookie(request):
        set_cookie(request, response, None)
    return _me(request, visitor)


@routes.post("/users", status_code=201)
def sign_up(request: Request, response: Response, db: Db, form: Password) -> Me:
    """Only where the operator allows it."""
    if not service_of(request).settings.sign_up:
        raise Forbidden("Accounts here are made by the operator. Ask them for one.")
    return _signed_in(request, response, signing_in.sign_up(db, form.name, form.password, address(request)))


@routes.post("/login")
def sign_in(request: Request, response: Response, db: Db, form: Login) -> Me:
    """Sets a cookie that lasts 30 days."""
    if form.token is None:
        secret = signing_in.with_password(db, form.name, form.password, address(request))
    else:
        secret = signing_in.with_token(db, form.token)
    return _signed_in(request, response, secret)


@routes.post("/logout", status_code=204)
def sign_out(request: Request, response: Response, db: Db, visitor: Caller) -> None:
    signing_in.sign_out(db, visitor)
    set_cookie(request, response, None)


@routes.put("/me/password", status_code=204)
def set_password(request: Request, db: Db, visitor: Caller, form: NewPassword) -> None:
    signing_in.set_password(db, visitor, form.password, form.current, address(request))


@routes.get("/me/export", response_class=Response, dependencies=[ACCOUNT_DOWNLOAD])
def export_my_data(db: Db, visitor: Caller) -> Response:
    """A zip of everything that the user sent, as it was sent, and as points where they may read."""
    parts = belongings.export_account(db, visitor.account(or_key=True))
    return download(parts, "my-data.zip", "application/zip")


@routes.post("/me/erase", status_code=204)
def erase_my_data(request: Request, response: Response, db: Db, visitor: Caller, form: Erasure) -> None:
    """Erases the account and all that it sent, raw data included."""
    user = visitor.account(or_key=True)
    if form.name.strip().lower() != str(visitor.name).lower():
        raise InputError(f"To erase your account, give its name, {visitor.name!r}. Nothing was erased.")
    signing_in.confirm(db, visitor, form.password, address(request))
    belongings.erase_account(db, user)
    if offered_token(request) is None:
        set_cookie(request, response, None)


@routes.post("/me/claims")
def claim_points(db: Db, visitor: Caller, form: Claim) -> dict[str, int]:
    """Makes the points of an anonymous key the user's own."""
    return {"points": belongings.claim_key(db, visitor.account(), form.key)}


@routes.post("/keys", status_code=201)
def make_anonymous_key(request: Request, db: Db) -> dict[str, str]:
    """A secret that is used like a token, and sends to open feeds without an account."""
    return {"key": signing_in.anonymous_key(db, address(request))}


@routes.get("/tokens")
def list_tokens(db: Db, visitor: Caller) -> dict[str, list[tokens.Token]]:
    return {"tokens": tokens.list_tokens(db, visitor.account())}


@routes.post("/tokens", status_code=201)
def make_token(db: Db, visitor: Caller, form: TokenRequest) -> tokens.NewToken:
    """The reply is the only place where the token is ever shown."""
    return tokens.add_token(db, visitor.account(), form.scope, form.label)


@routes.delete("/tokens/{id}", status_code=204)
def revoke_token(db: Db, visitor: Caller, id: str) -> None:
    tokens.revoke(db, visitor.account(), id)
