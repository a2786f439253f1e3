"""Routes for single trails, raw points and points of interest."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from trailwise.errors import InputError
from trailwise.explorer.api.jobs import InJobs, Report, Wait, report
from trailwise.explorer.api.parameters import InView, InWorkspace, Page, Paged, State, paging, states_at
from trailwise.explorer.views import View
from trailwise.geo.bounds import Bounds

routes = APIRouter(prefix="/api", tags=["context"])
_STEPS_IN_A_LIST = 100


class Stop(State):
    time: str | None


class Trail(BaseModel):
    id: int = Field(description="Its number in this space, under this filter.")
    user: str | None
    count: int
    steps: int
    states: list[Stop] = Field(description=f"In a list of trails, only the first {_STEPS_IN_A_LIST} steps.")


class Trails(Paged):
    trails: list[Trail]


class Point(BaseModel):
    id: str
    lat: float | None
    lon: float | None
    state: State | None
    picture: str | None = Field(description="An http or https link, which the server never follows.")
    attributes: dict[str, Any]


class Points(Paged):
    points: list[Point]


class Layer(BaseModel):
    name: str


class Poi(BaseModel):
    name: str
    lat: float
    lon: float
    size: float | None
    link: str | None


class Pois(BaseModel):
    size: str | None = Field(description="The column that sizes them.")
    pois: list[Poi]


@routes.get("/trails", summary="Single trails, the longest first")
def trails(
    view: InView,
    page: Annotated[Page, paging(100, 1000)],
    user: str | None = None,
    state: Annotated[str | None, Query(description="Only those that touch this state.")] = None,
) -> Trails:
    found = view.single_trails.find(user, None if state is None else view.states.index(state))
    listed = [_trail(view, number, _STEPS_IN_A_LIST) for number in page.of(found).tolist()]
    return Trails(trails=listed, **page.facts(len(found)))


@routes.get("/trails/{id}", summary="One trail")
def trail(view: InView, id: int, steps: Annotated[int, Query(ge=1, le=100_000)] = 10_000) -> Trail:
    return _trail(view, id, steps)


@routes.get("/points", summary="The rows of the input, which no filter changes")
def points(
    view: InView,
    page: Annotated[Page, paging(100, 10_000)],
    id: str | None = None,
    bbox: Annotated[str | None, Query(description="west,south,east,north, in degrees.")] = None,
    state: str | None = None,
) -> Points:
    found = view.points.find(id, _box(bbox), None if state is None else view.states.index(state))
    rows = view.points.at(page.of(found))
    places = list({row.state for row in rows if row.state is not None})
    states = {each["index"]: State(**each) for each in states_at(view, places)}
    listed = [Point.model_validate(row._asdict() | {"state": states.get(row.state)}) for row in rows]
    return Points(points=listed, **page.facts(len(found)))


@routes.post("/pois", summary="Load one of the study's layers of points of interest")
async def pois(workspace: InWorkspace, jobs: InJobs, body: Layer, wait: Wait = 0) -> Report[Pois]:
    def work() -> Pois:
        size, pois = workspace.pois_of(body.name)
        return Pois(size=size, pois=[Poi(**each._asdict()) for each in pois])

    return await report(jobs.start(work), wait)


def _trail(view: View, number: int, steps: int) -> Trail:
    found = view.single_trails.one(number, steps)
    stops = [
        Stop(**state, time=time)
        for state, time in zip(states_at(view, found.states), found.times, strict=True)
    ]
    return Trail(id=found.id, user=found.user, count=found.count, steps=found.steps, states=stops)


def _box(text: str | None) -> Bounds | None:
    if text is None:
        return None
    try:
        sides = [float(side) for side in text.split(",")]
    except ValueError:
        raise InputError(f"bbox is {text!r:.100}, but must be west,south,east,north, in degrees.") from None
    return Bounds.of(sides)
