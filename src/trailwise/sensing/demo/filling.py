"""Setting the generated campaign up, through the same doors as a real one."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trailwise.errors import InputError
from trailwise.sensing.accounts import clock
from trailwise.sensing.accounts.dashboards import Layout, Widget, save_dashboard
from trailwise.sensing.accounts.feeds import NewFeed, add_feed, set_role
from trailwise.sensing.accounts.questionnaires import Question, Questionnaire, set_questionnaire
from trailwise.sensing.accounts.users import add_user, find_user
from trailwise.sensing.accounts.visitors import Visitor
from trailwise.sensing.database import Database, open_database
from trailwise.sensing.database.opening import FILE_NAME
from trailwise.sensing.demo.town import Town
from trailwise.sensing.demo.volunteers import Record, Volunteer, station
from trailwise.sensing.raw import Intake, Submission
from trailwise.sensing.views import catch_up

RESEARCHER, STATION = "researcher", "main-road-station"
SEED = 0

_MARK = "generated"
_FEEDS = (
    NewFeed(
        name="noise", read="open", write="open", description="Generated: loudness, guesses and impressions."
    ),
    NewFeed(name="air", read="open", description="Generated: black carbon and nitrogen dioxide."),
    NewFeed(name="tracks", description="Generated: where the volunteers walked. For members only."),
)
_QUESTIONNAIRE = Questionnaire(
    title="Noise at home",
    questions=[
        Question(
            name="bothered",
            text="How much does noise bother you at home, from 1 (not at all) to 5 (extremely)?",
            kind="scale",
            low=1,
            high=5,
            required=True,
        ),
        Question(
            name="sleep",
            text="Does it wake you at night?",
            kind="choice",
            choices=["never", "sometimes", "often"],
        ),
        Question(name="wish", text="Which sound would you like to be rid of?"),
    ],
)
_DASHBOARD = Layout(
    name="The town now",
    shared=True,
    widgets=[
        Widget(id="noise-now", kind="live", title="Noise", feed="noise", channel="noise"),
        Widget(
            id="no2-now", kind="live", title="Nitrogen dioxide", feed="air", channel="no2", source=STATION
        ),
        Widget(
            id="soot",
            kind="history",
            title="Black carbon at the main road",
            feed="air",
            channel="bc",
            source=STATION,
        ),
        Widget(
            id="warmth",
            kind="history",
            title="Temperature",
            feed="air",
            channel="temperature",
            source=STATION,
        ),
    ],
)


def fill_folder(folder: Path) -> None:
    """Put the campaign there, wholly or not at all. One that is there from an earlier time is kept."""
    if any(folder.iterdir()) and not (folder / _MARK).exists():
        raise InputError(
            f"{folder} holds other files, and generated data must not mix with real. Name a new folder."
        )
    (folder / _MARK).write_text("trailwise sensing demo made this campaign up.\n", encoding="utf-8")
    if not (folder / FILE_NAME).exists():
        with TemporaryDirectory(dir=folder) as scratch:
            with open_database(scratch) as db:
                fill(db)
            Path(scratch, FILE_NAME).replace(folder / FILE_NAME)


def fill(db: Database, volunteers: int = 24, days: int = 14) -> str:
    """Fill an empty database with a campaign that ends now, and give its researcher's token."""
    token = add_user(db, RESEARCHER)
    researcher = find_user(db, RESEARCHER)
    feeds = {feed.name: add_feed(db, researcher, feed) for feed in _FEEDS}
    set_questionnaire(db, feeds["noise"], _QUESTIONNAIRE)
    save_dashboard(db, Visitor(researcher, RESEARCHER, scope="full"), _DASHBOARD)

    random = np.random.default_rng(SEED)
    town, now = Town(random), clock.now()
    first_day = now - now % clock.DAY - days * clock.DAY
    people = [
        _sent_by(
            _enrol(db, number, feeds),
            Volunteer(town, random),
            feeds,
            first_day,
            days,
            has_box=number % 3 == 1,
        )
        for number in range(1, volunteers + 1)
    ]
    readings = station(list(range(first_day, now, 10 * clock.MINUTE)), random)
    submissions = [*chain(*people), packet(readings, feeds["air"], researcher, "air", STATION)]
    with Intake(db) as intake:
        for stored in [intake.submit(each) for each in submissions]:
            stored.result()
    catch_up(db)
    return token


def volunteer_name(number: int) -> str:
    return f"volunteer-{number:02}"


def packet(records: list[Record], feed: int, user: int, kind: str, source: str) -> Submission:
    return Submission(json.dumps(records).encode(), [feed], user, kind, source, "application/json")


def _enrol(db: Database, number: int, feeds: dict[str, int]) -> int:
    add_user(db, name := volunteer_name(number))
    for feed, key in feeds.items():
        set_role(db, key, name, "writer" if feed == "tracks" else "member")
    return find_user(db, name)


def _sent_by(
    user: int, volunteer: Volunteer, feeds: dict[str, int], first_day: int, days: int, has_box: bool
) -> Iterator[Submission]:
    for number, walk in enumerate(volunteer.walks(first_day, days)):
        yield packet(volunteer.fixes(walk), feeds["tracks"], user, "generic", "phone")
        yield packet(volunteer.noise(walk), feeds["noise"], user, "noise", "phone")
        if has_box:
            yield packet(volunteer.air(walk), feeds["air"], user, "air", "sensor-box")
        if number == 0:
            yield packet(
                [volunteer.answers(walk.times[-1])], feeds["noise"], user, "answers", "questionnaire"
            )
