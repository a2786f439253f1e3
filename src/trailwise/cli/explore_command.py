"""trailwise explore"""

from pathlib import Path
from typing import Annotated

from trailwise.cli.console import say, show
from trailwise.cli.options import flag, switch
from trailwise.cli.source import Source


def explore(
    source: Source,
    port: Annotated[int, flag("N", "Default: any free one.")] = 0,
    no_browser: Annotated[bool, switch("--no-browser", "Only print the address.")] = False,
    base_map: Annotated[str | None, flag("STYLE", "openfreemap, none, or a MapLibre style's URL.")] = None,
    pois: Annotated[
        list[str] | None, flag("TABLE", "Points of interest: lat, lon and views. Repeat it.")
    ] = None,
    point_id: Annotated[str | None, flag("COLUMN", "The id of a raw point.")] = None,
    picture: Annotated[
        str | None, flag("COLUMN|LINK", "A point's picture: https://host/{COLUMN}.jpg")
    ] = None,
) -> None:
    """Open a page to see the trails, and to try hypotheses.

    \b
    trailwise explore study.toml
    trailwise explore photos.csv --space "Grid('200m')"
    """
    from trailwise.web import require_pages

    require_pages("explorer")
    from trailwise.explorer.launching import Explorer, open_in_browser
    from trailwise.explorer.opening import of_study, with_pois
    from trailwise.tables import Table

    workspace, section = of_study(source.open(), source.flags())
    layers = {Table(table).name: table for table in pois or ()}
    # Only files of one name need their folders.
    short = {Path(name).name: table for name, table in layers.items()}
    workspace = with_pois(workspace, short if len(short) == len(layers) else layers)
    workspace.point_id, workspace.picture = point_id or workspace.point_id, picture or workspace.picture
    explorer = Explorer(workspace, base_map or section.base_map or "openfreemap", port)
    show(explorer.url)
    say("The explorer is at that address. Press Ctrl-C to stop it.")
    if not no_browser:
        open_in_browser(explorer.url)
    explorer.wait()
