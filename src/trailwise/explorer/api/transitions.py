"""Routes for the transitions: of one state, of all, and of a filter against everyone."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from trailwise.errors import InputError
from trailwise.explorer.api.jobs import InJobs
from trailwise.explorer.api.parameters import (
    BINARY,
    InView,
    InWorkspace,
    Page,
    Paged,
    State,
    layer,
    paging,
    states_at,
)
from trailwise.explorer.expectations import Expectation
from trailwise.explorer.flows import Direction, Flows, Quantity, largest
from trailwise.explorer.views import Pairs, View

routes = APIRouter(prefix="/api", tags=["transitions"])
_EDGES_FOR_EACH = 40


class Flow(State):
    """The state at the other end."""

    count: int
    expected: float | None = Field(description="From a state that nobody leaves, for one transition.")
    difference: float | None


class Transitions(Paged):
    state: State | None = Field(description="Whose transitions these are.")
    count: int = Field(description="The sum of the counts on all pages.")
    expected: float | None = Field(description="Likewise.")
    transitions: list[Flow]


class Pair(BaseModel):
    source: State
    target: State
    count: int


class PairList(Paged):
    transitions: list[Pair]


class Graph(BaseModel):
    states: list[State]
    edges: list[tuple[int, int, int]] = Field(description="The indices of source and target, and the count.")


def _expectation(
    workspace: InWorkspace,
    jobs: InJobs,
    view: InView,
    hypothesis: Annotated[str | None, Query(description="Add what this hypothesis expects.")] = None,
    usual: Annotated[bool, Query(description="Expect what the unfiltered transitions do.")] = False,
) -> Expectation | None:
    if usual and hypothesis is not None:
        raise InputError("hypothesis and usual each say what to expect. Give one of them.")
    if usual:
        return view.usual
    with jobs.attending():
        return None if hypothesis is None else view.judge.expectation(workspace.definitions, hypothesis)


Expecting = Annotated[Expectation | None, Depends(_expectation)]


@routes.get("/flows", summary="The same, for ids that a path cannot hold, such as '..'")
@routes.get("/states/{id:path}/transitions", summary="Where people go from a state, or came from")
def state_transitions(
    view: InView,
    id: str,
    expectation: Expecting,
    page: Annotated[Page, paging(1000)],
    direction: Direction = "out",
    order: Annotated[
        Quantity, Query(description="Lists the states that have any, by its size.")
    ] = "observed",
) -> Transitions:
    at = view.states.index(id)
    return _listed(
        view, view.flows(at, direction, expectation), order, page, State(**states_at(view, [at])[0])
    )


@routes.get("/layers/flows", summary="A state's transitions, as a float32 for each state", **BINARY)
def flow_layer(
    view: InView, id: str, expectation: Expecting, direction: Direction = "out", show: Quantity = "observed"
) -> Response:
    return layer(view.flows(view.states.index(id), direction, expectation).layer(show))


@routes.get("/contrast", summary="Where the filtered transitions arrive more and less often than is usual")
def contrast(view: InView, page: Annotated[Page, paging(100)]) -> Transitions:
    return _listed(view, view.contrast(), "difference", page)


@routes.get("/layers/contrast", summary="The same, as a float32 for each state", **BINARY)
def contrast_layer(view: InView) -> Response:
    return layer(view.contrast().layer("difference"))


@routes.get("/transitions", summary="Each pair of source and target, the commonest first")
def transitions(view: InView, page: Annotated[Page, paging(1000)], self_transitions: bool = True) -> PairList:
    pairs = view.pairs(page.end, moves=not self_transitions)
    sources, targets = (states_at(view, page.of(ends)) for ends in pairs[:2])
    rows = zip(sources, targets, page.of(pairs.counts).tolist(), strict=True)
    found = [Pair(source=State(**source), target=State(**target), count=n) for source, target, n in rows]
    return PairList(transitions=found, **page.facts(pairs.total))


@routes.get("/graph", summary="The busiest states, and the transitions between them")
def graph(view: InView, size: Annotated[int, Query(ge=1, le=500)] = 60) -> Graph:
    busiest, _ = largest(view.arrivals + view.departures, size)
    pairs: Pairs = view.pairs(_EDGES_FOR_EACH * size, busiest, moves=True)
    edges = zip(pairs.sources.tolist(), pairs.targets.tolist(), pairs.counts.tolist(), strict=True)
    return Graph(states=[State(**each) for each in states_at(view, busiest)], edges=list(edges))


def _listed(view: View, flows: Flows, order: Quantity, page: Page, of: State | None = None) -> Transitions:
    ranked, total = flows.ranked(order, page.end)
    at, expected = page.of(ranked), flows.expected
    found = []
    for state in states_at(view, at):
        count = int(flows.observed[state["index"]])
        own = None if expected is None else float(expected[state["index"]])
        difference = None if own is None else count - own * flows.scale
        found.append(Flow(**state, count=count, expected=own, difference=difference))
    whole = None if expected is None else float(expected.sum())
    return Transitions(
        state=of, transitions=found, count=int(flows.observed.sum()), expected=whole, **page.facts(total)
    )
