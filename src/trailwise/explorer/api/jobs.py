"""Routes for slow work: its progress, its result, and stopping it."""

import asyncio
import time
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from trailwise.explorer.jobs import Job, Jobs, Status
from trailwise.tables.databases import without_passwords

routes = APIRouter(prefix="/api/jobs", tags=["jobs"])
Result = TypeVar("Result")
Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job's end before answering.")]


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


InJobs = Annotated[Jobs, Depends(_jobs)]


class Report(BaseModel, Generic[Result]):
    id: int
    status: Status
    seconds: float
    progress: str = Field(description="What it is doing.")
    share: float | None = Field(description="How much of that is done, from 0 to 1, where that is known.")
    error: str | None
    result: Result | None


async def report(job: Job, wait: float) -> Report[Any]:
    until = time.monotonic() + wait
    # Waiting on a thread would take it from the clicks.
    while not job.settled.is_set() and time.monotonic() < until:
        await asyncio.sleep(0.01)
    status = job.status
    return Report(
        id=job.number,
        status=status,
        seconds=time.monotonic() - job.started,
        progress=job.progress,
        share=job.share,
        error=job.error and without_passwords(job.error),
        result=job.result if status == "done" else None,
    )


@routes.get("/{id}", summary="How far a job is, and then its result")
async def job(jobs: InJobs, id: int, wait: Wait = 0) -> Report[Any]:
    return await report(jobs.get(id), wait)


@routes.delete("/{id}", summary="Stop a job. It then changes nothing")
async def cancel(jobs: InJobs, id: int) -> Report[Any]:
    jobs.get(id).cancel()
    return await report(jobs.get(id), 0)
