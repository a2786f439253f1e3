"""trailwise sensing status, rebuild, backup and restore"""

import json
from pathlib import Path
from typing import Annotated

import typer

from trailwise.cli.console import say, show
from trailwise.cli.sensing.location import Data, Url, campaign, check_location, make_private, remember

File = Annotated[Path, typer.Argument(metavar="FILE")]


def status(data: Data = None, url: Url = None) -> None:
    """Print, as JSON, how much waits to be processed."""
    with campaign(data, url) as db:
        from trailwise.sensing.views import progress

        show(json.dumps(progress(db)))


def rebuild(data: Data = None, url: Url = None) -> None:
    """Make all views anew from the raw store. A server can run meanwhile."""
    with campaign(data, url) as db:
        from trailwise.sensing import views

        views.rebuild(db)
        views.catch_up(db)
    say("Rebuilt the views.")


def backup(file: File, data: Data = None, url: Url = None) -> None:
    """Write the whole campaign to one file. A server can run meanwhile."""
    with campaign(data, url) as db:
        from trailwise.sensing import database

        database.backup(db, file)
    say(f"Wrote {file}")


def restore(file: File, data: Data = None, url: Url = None) -> None:
    """Read a backup into a new folder or an empty database."""
    check_location(data, url)
    from trailwise.sensing import database

    if data:
        make_private(data)
    database.restore(file, data, url)
    remember(data, url)
    say(f"Restored {file}")
