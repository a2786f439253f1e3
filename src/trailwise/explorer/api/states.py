"""Routes for the study, its states and their shapes."""

from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from trailwise.errors import require_choice
from trailwise.explorer.api.jobs import InJobs, Report, Wait, report
from trailwise.explorer.api.parameters import (
    BINARY,
    InView,
    InWorkspace,
    Page,
    Paged,
    Scope,
    layer,
    paging,
    states_at,
)
from trailwise.explorer.attributes import attribute_names, choices
from trailwise.explorer.points import has_points
from trailwise.explorer.records import records
from trailwise.explorer.shapes import Kind

routes = APIRouter(prefix="/api", tags=["states"])


class Study(BaseModel):
    title: str
    spaces: list[str]
    pois: list[str] = Field(description="The layers of points of interest.")


class Measure(BaseModel):
    name: str
    is_statistic: bool = Field(
        description="Whether it is counted from the trails, or a column of the states."
    )
    categories: list[str] | None = Field(description="What its values stand for. One past these is 'other'.")


class Overview(BaseModel):
    kind: Kind
    no_map: str | None = Field(description="What is wrong with the states' coordinates, if that is why.")
    bounds: list[float] | None = Field(description="West, south, east and north of the states that matter.")
    states: int
    transitions: int
    all_transitions: int = Field(description="Without the filter.")
    users: int | None
    trails: int | None
    has_points: bool
    measures: list[Measure]
    attributes: list[str] = Field(description="The columns that a filter can use.")


class Feature(BaseModel):
    type: Literal["Feature"] = "Feature"
    id: str
    geometry: dict[str, Any] | None
    properties: dict[str, Any] = Field(
        description="id, index, label, the statistics, and the state's columns."
    )


class States(Paged):
    type: Literal["FeatureCollection"] = "FeatureCollection"
    features: list[Feature]


class Labels(BaseModel):
    ids: list[str]
    labels: list[str] | None = Field(description="Null where the states have no names.")


class Choice(BaseModel):
    label: str
    condition: str
    transitions: int


@routes.get("/study", summary="What can be explored")
def study(workspace: InWorkspace) -> Study:
    return Study(title=workspace.title, spaces=list(workspace.spaces), pois=list(workspace.pois))


@routes.get("/overview", summary="The size of a space under a filter, and what can be measured in it")
def overview(view: InView) -> Overview:
    summary, kinds, statistics = view.trails.summary, view.states.categories, view.statistics
    return Overview(
        kind=view.states.shapes.kind,
        no_map=view.states.shapes.problem,
        bounds=view.whole.bounds,
        states=summary.states,
        transitions=summary.transitions,
        all_transitions=view.whole.trails.summary.transitions,
        users=summary.users,
        trails=summary.trails,
        has_points=has_points(view.trails),
        measures=[
            Measure(name=name, is_statistic=name in statistics, categories=kinds.get(name))
            for name in view.measures
        ],
        attributes=attribute_names(view.trails),
    )


@routes.post("/views", summary="The same as a job, for a filter that may be slow")
async def make_view(workspace: InWorkspace, jobs: InJobs, body: Scope, wait: Wait = 0) -> Report[Overview]:
    return await report(jobs.start(lambda: overview(workspace.view(body.space, body.filter))), wait)


@routes.get("/states", summary="The states as GeoJSON, with their statistics")
def states(
    view: InView,
    page: Annotated[Page, paging(10_000)],
    id: Annotated[str | None, Query(description="Only this state.")] = None,
    search: Annotated[str, Query(max_length=200, description="Words of a name or an id.")] = "",
    order: Annotated[str | None, Query(description="A measure, to have its largest values first.")] = None,
    geometry: bool = True,
) -> States:
    table = view.states
    if id is not None:
        found = np.array([table.index(id)])
    elif search.strip():
        found = table.search(search, view.measure(order or "visits"))
    else:
        found = np.argsort(-view.measure(order), kind="stable") if order else np.arange(len(table.ids))
    at = page.of(found)
    counted = [pl.Series(name, view.measure(name)[at], pl.Int64, strict=False) for name in view.statistics]
    rows = records(pl.DataFrame([*counted, *(values.gather(at) for values in table.columns)]))
    shapes = table.shapes.geometries(at) if geometry else [None] * len(at)
    features = [
        Feature(id=state["id"], geometry=shape, properties=state | row)
        for state, shape, row in zip(states_at(view, at), shapes, rows, strict=True)
    ]
    return States(features=features, **page.facts(len(found)))


@routes.get("/labels", summary="Every state's id and label, by its index")
def labels(view: InView) -> Labels:
    ids, names = view.states.ids, view.states.labels
    return Labels(ids=ids.to_list(), labels=None if names.equals(ids) else names.to_list())


@routes.get("/shapes", summary="Every state's place and outline, for drawing", **BINARY)
def shapes(view: InView) -> Response:
    """Little-endian arrays, one after the other:

    - float64: the longitude and the latitude that the places are offsets from
    - int32: the numbers of states, rings and corners
    - float32: each state's centre, as two offsets; NaN if it has none
    - int32: for each ring, how many corners there are up to its end
    - int32: each ring's state, or -1 for a hole in the outline before it
    - float32: each corner, as two offsets
    """
    return Response(view.states.shapes.packed(view.whole.bounds), media_type="application/octet-stream")


@routes.get("/layers/measure", summary="A measure, as a float32 for each state", **BINARY)
def measure_layer(view: InView, name: str = "visits") -> Response:
    return layer(view.measure(name))


@routes.get("/attributes", summary="The values or ranges of an attribute, as filters")
def attribute(view: InView, name: str, search: Annotated[str, Query(max_length=200)] = "") -> list[Choice]:
    require_choice("The attribute", name, attribute_names(view.trails))
    return [Choice(**each._asdict()) for each in choices(view.trails, name, search)]
