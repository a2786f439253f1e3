"""While the demo is served, a volunteer walks and the station reports, so that the live pages move."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.feeds import find_feed
from trailwise.sensing.accounts.refusals import Missing
from trailwise.sensing.accounts.users import find_user
from trailwise.sensing.database import Database, Unavailable
from trailwise.sensing.demo.filling import RESEARCHER, SEED, STATION, packet, volunteer_name
from trailwise.sensing.demo.town import Town
from trailwise.sensing.demo.volunteers import Volunteer, station
from trailwise.sensing.raw import Intake

_SECONDS_BETWEEN = 2


@contextmanager
def live_points(db: Database) -> Iterator[None]:
    stop = threading.Event()
    sender = threading.Thread(target=_send, args=(db, stop), name="demo", daemon=True)
    sender.start()
    try:
        yield
    finally:
        stop.set()
        sender.join()


def _send(db: Database, stop: threading.Event) -> None:
    random = np.random.default_rng()
    volunteer = Volunteer(Town(np.random.default_rng(SEED)), random)
    # Whoever tries the demo may delete its feeds and users.
    with suppress(Missing, Unavailable), Intake(db) as intake:
        noise, air = find_feed(db, "noise"), find_feed(db, "air")
        walker, researcher = find_user(db, volunteer_name(1)), find_user(db, RESEARCHER)
        while True:
            for record in volunteer.noise(volunteer.walk(clock.now())):
                now = clock.now()
                intake.store(packet([record | {"time": now}], noise, walker, "noise", "phone"))
                intake.store(packet(station([now], random), air, researcher, "air", STATION))
                if stop.wait(_SECONDS_BETWEEN):
                    return
