"""Routes for hypotheses: editing and ranking them, where they win, who differs, and the study file."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from trailwise.explorer.api.jobs import InJobs, Report, Wait, report
from trailwise.explorer.api.parameters import (
    BINARY,
    FILTER,
    SPACE,
    InView,
    InWorkspace,
    Scope,
    State,
    layer,
    states_at,
)
from trailwise.explorer.flows import largest
from trailwise.explorer.judging import Ruling
from trailwise.inference.rankings import Explanation
from trailwise.report.palette import looks
from trailwise.tables.databases import without_passwords

routes = APIRouter(prefix="/api", tags=["hypotheses"])


class Formula(BaseModel):
    name: str = Field(max_length=200)
    formula: str


class Proposal(Scope, Formula):
    """A hypothesis of that name is replaced."""


class Search(BaseModel):
    space: str = Field("", description=SPACE)
    against: str | None = Field(None, description="A hypothesis to contradict. By default, everyone else.")


class Parameter(BaseModel):
    parameter: str
    estimate: float | None
    low: float | None
    high: float | None


class Standing(BaseModel):
    hypothesis: str
    formula: str
    role: str = Field(description="hypothesis, baseline or reference.")
    colour: str
    log_evidence: float
    error: float
    log_bayes_factor: float
    best_kappa: float
    verdict: str
    parameters: list[Parameter]
    curve: list[tuple[float, float]] = Field(description="Each kappa, and its log evidence.")


class Misfit(Formula):
    problem: str


class Ranking(BaseModel):
    finding: str
    notes: list[str]
    ranking: list[Standing] = Field(description="Best first, and then the references.")
    misfits: list[Misfit] = Field(description="The hypotheses that cannot be judged on these trails.")


class Lead(State):
    log_bayes_factor: float


class Wins(BaseModel):
    first: str
    second: str
    finding: str
    wins: list[Lead] = Field(description="The source states from which the first does best.")
    losses: list[Lead]


class Subgroup(BaseModel):
    description: str = Field(description="A filter.")
    transitions: int
    users: int | None
    score: float | None
    p_value: float | None
    significant: bool | None


class Subgroups(BaseModel):
    finding: str
    notes: list[str]
    subgroups: list[Subgroup]


@routes.get("/hypotheses", summary="The hypotheses, in their order")
def hypotheses(workspace: InWorkspace) -> list[Formula]:
    return [Formula(name=name, formula=entry.shown) for name, entry in workspace.definitions.entries.items()]


@routes.post("/hypotheses", summary="Judge a formula, and keep it if that succeeds")
async def propose(workspace: InWorkspace, jobs: InJobs, body: Proposal, wait: Wait = 0) -> Report[Ranking]:
    edit: list[Any] = []

    def work() -> Ranking:
        before, ruling = workspace.propose(workspace.view(body.space, body.filter), body.name, body.formula)
        edit[:] = before, ruling.definitions
        return _ranking(ruling)

    return await report(jobs.start(work, lambda _: workspace.replace(*edit)), wait)


@routes.delete("/hypotheses", summary="Remove a hypothesis", status_code=204)
def remove(workspace: InWorkspace, name: str) -> None:
    before = workspace.definitions
    workspace.replace(before, before.without(name))


@routes.post("/comparisons", summary="Rank the hypotheses")
async def compare(workspace: InWorkspace, jobs: InJobs, body: Scope, wait: Wait = 0) -> Report[Ranking]:
    def work() -> Ranking:
        return _ranking(workspace.view(body.space, body.filter).judge.ruling(workspace.definitions))

    return await report(jobs.start(work), wait)


def _explanation(
    workspace: InWorkspace, jobs: InJobs, view: InView, first: str | None = None, second: str | None = None
) -> Explanation:
    with jobs.attending():
        return view.judge.ruling(workspace.definitions).explain(first, second)


Explained = Annotated[Explanation, Depends(_explanation)]


@routes.get("/wins", summary="From which states one hypothesis does better than another")
def wins(view: InView, found: Explained, top: Annotated[int, Query(ge=1, le=1000)] = 5) -> Wins:
    leads = np.nan_to_num(view.states.aligned(found.states["state"], found.states["log_bayes_factor"]))
    won, lost = (
        [Lead(**each, log_bayes_factor=leads[each["index"]]) for each in states_at(view, at)]
        for at, _ in (largest(leads, top), largest(-leads, top))
    )
    return Wins(first=found.first, second=found.second, finding=found.finding, wins=won, losses=lost)


@routes.get("/layers/wins", summary="The log Bayes factor, as a float32 for each source state", **BINARY)
def wins_layer(view: InView, found: Explained) -> Response:
    return layer(view.states.aligned(found.states["state"], found.states["log_bayes_factor"]))


@routes.post("/subgroups", summary="Search for those who move differently")
async def subgroups(workspace: InWorkspace, jobs: InJobs, body: Search, wait: Wait = 0) -> Report[Subgroups]:
    def work() -> Subgroups:
        found = workspace.subgroups(workspace.view(body.space), body.against)
        rows = [Subgroup(**row) for row in found.table.to_dicts()]
        return Subgroups(finding=found.finding, notes=list(found.notes), subgroups=rows)

    return await report(jobs.start(work), wait)


@routes.get("/study.toml", summary="The study file, as edited", response_class=Response)
def study_file(
    workspace: InWorkspace,
    jobs: InJobs,
    space: Annotated[str, Query(description=SPACE)] = "",
    filter: Annotated[str, Query(description=FILTER)] = "",
    judged: Annotated[bool, Query(description="Judge the hypotheses, and leave out those that fail.")] = True,
) -> Response:
    headers = {"content-disposition": 'attachment; filename="study.toml"'}
    with jobs.attending():
        text = workspace.study_file(space, filter, judged=judged)
    return Response(text, headers=headers, media_type="application/toml")


def _ranking(ruling: Ruling) -> Ranking:
    result, entries = ruling.comparison, ruling.definitions.entries
    colours, roles = (
        looks(result.hypotheses),
        dict(result.hypotheses.select("hypothesis", "role").iter_rows()),
    )
    standings = []
    for row in (*result.ranking.to_dicts(), *result.references.to_dicts()):
        name = row["hypothesis"]
        standings.append(
            Standing(
                **row,
                formula=entries[name].shown if name in entries else f"{name}()",
                role=roles[name],
                colour=colours[name].colour,
                parameters=[
                    Parameter(**each) for each in result.parameters.filter(hypothesis=name).to_dicts()
                ],
                curve=result.curves.filter(hypothesis=name).select("kappa", "log_evidence").rows(),
            )
        )
    misfits = [
        Misfit(name=name, formula=entries[name].shown, problem=without_passwords(problem))
        for name, problem in ruling.problems.items()
    ]
    return Ranking(finding=result.finding, notes=list(result.notes), ranking=standings, misfits=misfits)
