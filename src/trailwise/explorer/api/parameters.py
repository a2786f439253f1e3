"""What many routes take: the view, a page of a list, and the server's own objects."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, Field

from trailwise.arrays import Floats, Indices
from trailwise.explorer.api.jobs import InJobs
from trailwise.explorer.views import View
from trailwise.explorer.workspace import Workspace

MOST_ROWS = 100_000
SPACE = "One of the study's spaces. By default, the first."
FILTER = "A SQL condition that the transitions must meet."
BINARY: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"application/octet-stream": {}}}},
}


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


InWorkspace = Annotated[Workspace, Depends(_workspace)]


def _view(
    workspace: InWorkspace,
    jobs: InJobs,
    space: Annotated[str, Query(description=SPACE)] = "",
    filter: Annotated[str, Query(description=FILTER)] = "",
) -> View:
    with jobs.attending():
        return workspace.view(space, filter)


InView = Annotated[View, Depends(_view)]


class Scope(BaseModel):
    space: str = Field("", description=SPACE)
    filter: str = Field("", description=FILTER)


class Paged(BaseModel):
    total: int = Field(description="How many there are on all pages.")
    next: int | None = Field(description="The offset of the next page, if there is one.")


@dataclass(frozen=True)
class Page:
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def of(self, places: Indices) -> Indices:
        return places[self.offset : self.end]

    def facts(self, total: int) -> dict[str, Any]:
        return {"total": total, "next": self.end if self.end < total else None}


def paging(usual: int, most: int = MOST_ROWS) -> Any:
    async def page(
        limit: Annotated[int, Query(ge=1, le=most)] = usual,
        offset: Annotated[int, Query(ge=0, le=2**40)] = 0,
    ) -> Page:
        return Page(offset, limit)

    return Depends(page)


class State(BaseModel):
    id: str
    index: int = Field(description="Its place among the states, and in each layer.")
    label: str = Field(description="Its name, or else its id.")


def states_at(view: View, at: Any) -> list[dict[str, Any]]:
    """The fields of `State`."""
    at, table = np.asarray(at, np.int64), view.states
    columns = (table.ids.gather(at), at.tolist(), table.labels.gather(at))
    return [{"id": id, "index": index, "label": label} for id, index, label in zip(*columns, strict=True)]


def layer(values: Floats) -> Response:
    return Response(values.astype("<f4").tobytes(), media_type="application/octet-stream")
