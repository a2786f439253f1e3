"""trailwise explore"""

from pathlib import Path
from typing import Annotated

import typer

from trailwise.cli.console import say, show
from trailwise.cli.source import Source, takes_source


@takes_source
def explore(
    source: Source,
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free one.", show_default=False)] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    base_map: Annotated[
        str | None, typer.Option(metavar="STYLE", help="openfreemap, none, or the URL of a MapLibre style.")
    ] = None,
    pois: Annotated[
        list[str] | None,
        typer.Option(metavar="TABLE", help="Points of interest: lat, lon and views. Repeat it."),
    ] = None,
    point_id: Annotated[str | None, typer.Option(metavar="COLUMN", help="The id of a raw point.")] = None,
    picture: Annotated[
        str | None, typer.Option(metavar="COLUMN|LINK", help="A point's picture: https://host/{COLUMN}.jpg")
    ] = None,
) -> None:
    """Open a page where the trails are seen, and hypotheses are edited and judged.

    \b
    trailwise explore study.toml
    trailwise explore photos.csv --space "Grid('200m')"
    """
    from trailwise.web import require_pages

    require_pages("explorer")
    from trailwise.explorer.launching import Explorer, open_in_browser
    from trailwise.explorer.opening import of_study, with_sights
    from trailwise.tables import Table

    study, path = source.open(), Path(source.path) if source.is_study else None
    workspace, section = of_study(study, path, source.data, source._keys(), source._formulas())
    workspace = with_sights(workspace, {Path(Table(table).name).name: table for table in pois or ()})
    workspace.point_id, workspace.picture = point_id or workspace.point_id, picture or workspace.picture
    with source.in_own_words(["point_id", "picture"]):
        explorer = Explorer(workspace, base_map or section.base_map or "openfreemap", port)
    show(explorer.url)
    say("The explorer is at that address. Press Ctrl-C to stop it.")
    if not no_browser:
        open_in_browser(explorer.url)
    explorer.wait()
