"""What the explorer's server and the sensing server share: the app, its guards, its pages, and running it."""

from importlib.util import find_spec

from trailwise.errors import MissingExtraError

if not (find_spec("fastapi") and find_spec("uvicorn")):
    raise MissingExtraError("Serving pages", "web")

from trailwise.web.app import create_app
from trailwise.web.pages import require_pages
from trailwise.web.refusals import Refusal
from trailwise.web.server import running, serve
from trailwise.web.site import Site

__all__ = ["Refusal", "Site", "create_app", "require_pages", "running", "serve"]
