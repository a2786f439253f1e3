"""The routes and the pages, around one workspace."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from trailwise.explorer.api import context, hypotheses, jobs, states, transitions
from trailwise.explorer.jobs import Jobs
from trailwise.explorer.workspace import Workspace
from trailwise.web import Site, create_app


def explorer_app(workspace: Workspace, site: Site | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        app.state.jobs.cancel_all()

    app = create_app("trailwise explorer", site=site, pages="explorer", lifespan=lifespan)
    app.state.workspace, app.state.jobs = workspace, Jobs()
    for room in (states, transitions, hypotheses, context, jobs):
        app.include_router(room.routes)
    return app
