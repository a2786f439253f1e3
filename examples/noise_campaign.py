"""Put NoiseCapture's walks in Lyon into a sensing campaign, and rank hypotheses about them.

    python examples/noise_campaign.py RECORDINGS FOLDER
    trailwise sensing serve --data FOLDER

RECORDINGS holds the files track_N.geojson and meta_N.properties from data/track of
https://github.com/arthurdjn/noiseplanet. Credit: the NoiseCapture contributors, noise-planet.org.
"""

from pathlib import Path

from _command_line import parser_for

import trailwise as tw
from trailwise import beliefs as b
from trailwise.sensing.accounts.feeds import NewFeed, add_feed
from trailwise.sensing.accounts.users import add_user, find_user
from trailwise.sensing.database import open_database
from trailwise.sensing.importing import import_file
from trailwise.sensing.raw import Intake
from trailwise.sensing.recordings import read_recording, recordings
from trailwise.sensing.views import catch_up

LYON = (4.7, 45.65, 5.0, 45.85)


def fill(db, folder):
    """This is what `trailwise sensing user add`, `feed add` and `import` do."""
    add_user(db, "researcher")
    user = find_user(db, "researcher")
    feed = add_feed(db, user, NewFeed(name="noise", read="open", description="Walks with NoiseCapture"))
    with Intake(db) as intake:
        for path in recordings([folder]):
            import_file(intake, read_recording(path), path.name, [feed], user)
    catch_up(db)
    return feed


def rank(points):
    trails = tw.Trails.from_points(
        points, space=tw.geo.Grid("50m"), trail="session", max_accuracy="20m", max_gap="10s", max_jump="100m"
    )
    return tw.compare(
        trails,
        {"next cell": b.adjacent(), "within 100 m": b.near(sigma="100m"), "within 1 km": b.near(sigma="1km")},
    )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    with open_database(options.folder) as db:
        fill(db, options.recordings)
    print(rank(tw.sensing.read_feed("noise", options.folder, box=LYON)))
