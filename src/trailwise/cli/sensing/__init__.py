"""The commands of `trailwise sensing`. Heavy libraries load inside them, so that --help is quick."""

import typer

from trailwise.cli.sensing.data_commands import export, import_files
from trailwise.cli.sensing.feed_commands import feed
from trailwise.cli.sensing.server_commands import demo, serve, worker
from trailwise.cli.sensing.upkeep_commands import backup, rebuild, restore, status
from trailwise.cli.sensing.user_commands import user

sensing = typer.Typer(
    no_args_is_help=True, help="Collect points from phones and sensors.\n\nStart with: trailwise sensing demo"
)
for _command in (demo, serve, worker, status, rebuild, backup, restore, export):
    sensing.command()(_command)
sensing.command("import")(import_files)
sensing.add_typer(user, name="user")
sensing.add_typer(feed, name="feed")
