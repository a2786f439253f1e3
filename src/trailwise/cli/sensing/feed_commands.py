"""trailwise sensing feed ..."""

from typing import Annotated, Literal

import typer

from trailwise.cli.console import show
from trailwise.cli.sensing.location import Data, Url, campaign

feed = typer.Typer(no_args_is_help=True, help="Add and list feeds, and choose their members.")

Feed = Annotated[str, typer.Argument(metavar="FEED")]
Openness = Literal["open", "closed"]


@feed.command()
def add(
    name: Feed,
    owner: Annotated[str, typer.Option(metavar="USER", help="Who manages it.")],
    data: Data = None,
    url: Url = None,
    read: Annotated[Openness, typer.Option(metavar="ACCESS", help="open lets anybody read.")] = "closed",
    write: Annotated[Openness, typer.Option(metavar="ACCESS", help="open lets anybody send.")] = "closed",
) -> None:
    """Add a feed."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.feeds import NewFeed, add_feed
        from trailwise.sensing.accounts.users import find_user

        add_feed(db, find_user(db, owner), NewFeed(name=name, read=read, write=write))


@feed.command("list")
def list_all(data: Data = None, url: Url = None) -> None:
    """Print each feed, with its access and its members."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.feeds import all_feeds, list_members

        for key, each in all_feeds(db).items():
            members = " ".join(f"{member.user}={member.role}" for member in list_members(db, key))
            show(f"{each.name}\tread={each.read}\twrite={each.write}\t{members}")


@feed.command()
def member(
    name: Feed,
    user: Annotated[str, typer.Argument(metavar="USER")],
    data: Data = None,
    url: Url = None,
    role: Annotated[
        Literal["writer", "reader", "member", "owner", "none"],
        typer.Option(metavar="ROLE", help="writer, reader, member, owner, or none to remove them."),
    ] = "member",
) -> None:
    """Give a user a role in a feed, or take it away."""
    with campaign(data, url) as db:
        from trailwise.sensing.accounts.feeds import find_feed, set_role

        set_role(db, find_feed(db, name), user, None if role == "none" else role)
