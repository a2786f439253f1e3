"""trailwise sensing user ..."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from trailwise.cli.console import say, show
from trailwise.cli.sensing.location import Data, Url, campaign
from trailwise.errors import InputError

user = typer.Typer(no_args_is_help=True, help="Add, list, reset and erase users.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@user.command()
def add(name: Name, data: Data = None, url: Url = None) -> None:
    """Add a user, and print their token. It also signs them in to the pages."""
    with campaign(data, url, create=True) as db:
        from trailwise.sensing.accounts.users import add_user

        show(add_user(db, name))


@user.command()
def token(
    name: Name,
    data: Data = None,
    url: Url = None,
    scope: Annotated[
        Literal["send", "read", "full"], typer.Option(metavar="SCOPE", help="send, read or full.")
    ] = "send",
    label: Annotated[str, typer.Option(metavar="TEXT", help="What the list of tokens calls it.")] = "",
) -> None:
    """Print a further token of a user, by default one for a phone or a sensor."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.tokens import add_token
        from trailwise.sensing.accounts.users import OPERATORS_LABEL, find_user

        show(add_token(db, find_user(db, name), scope, label or OPERATORS_LABEL).token)


@user.command("list")
def list_all(data: Data = None, url: Url = None) -> None:
    """Print each user's name, and the day on which they joined."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.users import list_users

        for each in list_users(db):
            show(f"{each.name}\t{datetime.fromtimestamp(each.created / 1000, UTC):%Y-%m-%d}")


@user.command()
def reset(name: Name, data: Data = None, url: Url = None) -> None:
    """Take away a user's password and all their tokens, and print a new token."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.users import reset_user

        show(reset_user(db, name))


@user.command()
def erase(
    name: Name,
    data: Data = None,
    url: Url = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm it.")] = False,
) -> None:
    """Erase a user and all that they sent."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.belongings import erase_account
        from trailwise.sensing.accounts.users import find_user

        found = find_user(db, name)
        if not yes:
            raise InputError(f"This erases {name!r} and all that they sent, for good. To do so, add --yes.")
        erase_account(db, found)
    say(f"Erased {name}.")
