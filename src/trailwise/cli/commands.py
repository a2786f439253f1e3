"""The commands of `trailwise`. Heavy libraries load inside them, so that --help is quick."""

import sys
from typing import Annotated

import typer

import trailwise
from trailwise.cli import map_command
from trailwise.cli.analysis import add_analysis
from trailwise.cli.campaign_command import campaign
from trailwise.cli.compare_command import compare
from trailwise.cli.console import say, show
from trailwise.cli.demo_command import demo
from trailwise.cli.explain_command import explain
from trailwise.cli.explore_command import explore
from trailwise.cli.funnel_command import funnel
from trailwise.cli.held_out_command import held_out
from trailwise.cli.order_command import order
from trailwise.cli.sensing import sensing
from trailwise.cli.simulate_command import simulate
from trailwise.cli.source import OF_OTHER_LAYOUTS
from trailwise.cli.subgroups_command import subgroups
from trailwise.errors import TrailwiseError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(demo)
for _command in (compare, explain, subgroups, explore, map_command.map, held_out, simulate):
    add_analysis(app, _command)
add_analysis(app, order, without=["hypothesis"])
add_analysis(app, funnel, without=["hypothesis", "sample"])
add_analysis(app, campaign, without=["hypothesis", "filter", "sample", "state", *OF_OTHER_LAYOUTS])
app.add_typer(sensing, name="sensing")


def _version(wanted: bool) -> None:
    if wanted:
        show(f"trailwise {trailwise.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Why do people go where they go? Compare hypotheses about trails.

    Start with: trailwise demo
    """


def run(arguments: list[str] | None) -> None:
    """Run a command line. A user's mistake ends in one message."""
    try:
        app(arguments, prog_name="trailwise")
    except TrailwiseError as mistake:
        say(f"Error: {mistake}")
        sys.exit(2)
    except OSError as fault:
        say(f"Error: {f'{fault.filename}: ' if fault.filename else ''}{fault.strerror or fault}.")
        sys.exit(2)
    except MemoryError:
        say("Error: out of memory. Filter the trails, or use a machine with more.")
        sys.exit(1)
