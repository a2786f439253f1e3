"""trailwise sensing import and export"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from trailwise.cli.console import say
from trailwise.cli.sensing.feed_commands import Feed
from trailwise.cli.sensing.location import Data, Url, campaign
from trailwise.errors import InputError, LimitError
from trailwise.report.files import check_writable
from trailwise.wording import counted


def import_files(
    feed: Feed,
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="GPX or NoiseCapture files, zips, or folders.")
    ],
    user: Annotated[str, typer.Option(metavar="NAME", help="Whose points they become.")],
    data: Data = None,
    url: Url = None,
    source: Annotated[str, typer.Option(metavar="NAME", help="The device, for files that name none.")] = "",
) -> None:
    """Import recorded files into a feed. A file that was imported before adds nothing."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.feeds import find_feed
        from trailwise.sensing.accounts.users import find_user
        from trailwise.sensing.importing import import_file
        from trailwise.sensing.raw import Intake
        from trailwise.sensing.recordings import read_recording, recordings
        from trailwise.sensing.views import catch_up

        into, files = ([find_feed(db, feed)], find_user(db, user), source), recordings(paths)
        points, imported, refused = 0, 0, 0
        with Intake(db) as intake:
            for path in files:
                try:
                    report = import_file(intake, read_recording(path), path.name, *into)
                except (InputError, LimitError) as fault:
                    say(str(fault))
                    refused += 1
                    continue
                imported += 1
                points += report["points"]
                if report["failures"]:
                    failed = counted(report["failed"], "record")
                    say(f"{path.name}: {failed} gave no point. {report['failures'][0]['reason']}")
        catch_up(db)
    say(f"Read {counted(points, 'point')} from {counted(imported, 'file')} into {feed}.")
    if refused:
        raise InputError(f"{counted(refused, 'file')} could not be imported. The lines above say why.")


def export(
    feed: Feed,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv, .geojson or .parquet.")],
    data: Data = None,
    url: Url = None,
) -> None:
    """Write all of a feed's points to a file that only you can read."""
    with campaign(data, url) as db:
        from trailwise.sensing import queries
        from trailwise.sensing.accounts.feeds import find_feed
        from trailwise.sensing.views import catch_up

        check_writable(file, [f".{each}" for each in queries.MEDIA_TYPES])
        selection = queries.Selection(find_feed(db, feed))
        catch_up(db)
        with TemporaryDirectory(dir=file.parent, prefix=".export-") as scratch:
            (draft := Path(scratch) / file.name).touch(mode=0o600)
            with draft.open("wb") as sink:
                sink.writelines(queries.export(db, selection, file.suffix[1:].lower()))
            draft.replace(file)
    say(f"Wrote {file}")
