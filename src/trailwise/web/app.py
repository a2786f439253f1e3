"""A FastAPI app with everything that both servers have."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from trailwise.web.guard import Guard
from trailwise.web.pages import page_routes
from trailwise.web.refusals import add_refusal_handlers
from trailwise.web.site import Site


class Mistake(BaseModel):
    detail: str


def create_app(
    title: str,
    *,
    site: Site | None = None,
    pages: str | None = None,
    max_body: int = 1 << 20,
    body_limits: Mapping[str, int] | None = None,
    health: Callable[[], object] | None = None,
    **options: Any,
) -> FastAPI:
    """An app that awaits its own routes.

    `pages` names a folder of `frontend/src`. A body may have `max_body` bytes, or what `body_limits` gives
    for a prefix of its path. `/healthz` calls `health`, which raises a `Refusal` when all is not well.
    Other options are FastAPI's.
    """
    site = site or Site()
    options["responses"] = {"default": {"model": Mistake, "description": "Why it is refused"}}
    # FastAPI's documentation pages load their scripts from another site.
    app = FastAPI(title=title, version=version("trailwise"), docs_url=None, redoc_url=None, **options)
    app.add_middleware(Guard, site=site, body_limits={"": max_body, **(body_limits or {})})
    add_refusal_handlers(app)

    @app.get("/healthz", summary="Whether the server can do its work", tags=["server"])
    def healthz() -> dict[str, str]:
        if health:
            health()
        return {"status": "ok"}

    if pages:
        app.include_router(page_routes(pages, site))
    return app
