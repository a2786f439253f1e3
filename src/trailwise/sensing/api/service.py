"""What the routes of one server process share."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request

from trailwise.errors import require_whole
from trailwise.sensing.api.concurrency import QueryQueue, Slots
from trailwise.sensing.api.following import Following
from trailwise.sensing.api.rates import Rate
from trailwise.sensing.database import Checks, Database
from trailwise.sensing.raw import Intake
from trailwise.web import Site

T = TypeVar("T")

STRANGERS_SHARE = 0.2
_DAY = 86_400


@dataclass(frozen=True)
class Settings:
    """`sign_up` lets anybody make an account. `rate` is a user's requests a second, in each process.

    `quota` is the megabytes a day that an address may store without an account from the operator.
    """

    site: Site = field(default_factory=Site)
    sign_up: bool = False
    rate: int = 500
    quota: int = 1000

    def __post_init__(self) -> None:
        require_whole("rate", self.rate, 1)
        require_whole("quota", self.quota, 1)


class Service:
    def __init__(self, db: Database, settings: Settings, stopping: threading.Event) -> None:
        self.db, self.settings, self.stopping = db, settings, stopping
        self.intake = Intake(db)
        self.user_rate = Rate(settings.rate)
        self.stranger_rate = Rate(settings.rate * STRANGERS_SHARE)
        self.quota = Rate((settings.quota << 20) / _DAY, burst=_DAY)
        self.streams = Slots("live streams", most=200, most_of_one=50)
        # Each holds a temporary file, or a submission in memory, until the client has read it.
        self.downloads = Slots("downloads", most=32, most_of_one=4)
        # Fewer than the database's connections, so that some are left for storing.
        self.queries = QueryQueue(most=12, most_of_one=3, patience=60)
        self.following = Following(db)
        # Reading a file takes many times its size in memory.
        self.importing = asyncio.Semaphore(1)
        # A thread of its own, so that a sensor never waits behind slow queries or password hashes.
        self._checks = Checks(db)

    async def check(self, check: Callable[[sa.Connection], T], key: Hashable = None) -> T:
        """Make a quick check of rights. With a `key`, the answer holds until an edit."""
        return await self._checks.ask(check, key)

    def close(self) -> None:
        self.intake.close()
        self.following.close()
        self._checks.close()


def service_of(request: Request) -> Service:
    service: Service = request.state.service
    return service


async def _database(request: Request) -> Database:
    return service_of(request).db


Db = Annotated[Database, Depends(_database)]
