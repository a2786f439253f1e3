"""trailwise sensing serve, worker and demo"""

import shlex
import signal
import threading
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated

import typer

from trailwise.cli.console import say, show
from trailwise.cli.sensing.location import Data, Url, campaign, check_location, make_private
from trailwise.errors import InputError, TrailwiseError

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 is every network.")]
Port = Annotated[int, typer.Option(metavar="N", help="0 takes a free port.")]
BaseMap = Annotated[str, typer.Option(metavar="STYLE", help="openfreemap, none, or a MapLibre style's URL.")]


def serve(
    data: Data = None,
    url: Url = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    public_name: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name that people reach it by. Repeat that."),
    ] = None,
    proxy: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="A proxy on another machine, to be believed.")
    ] = None,
    sign_up: Annotated[bool, typer.Option("--sign-up", help="Let anybody make an account.")] = False,
    rate: Annotated[int, typer.Option(metavar="N", min=1, help="Requests a second for each user.")] = 500,
    quota: Annotated[
        int, typer.Option(metavar="MB", min=1, help="What strangers may send in a day from one address.")
    ] = 1000,
    processes: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="Server processes.")] = 1,
    workers: Annotated[
        int, typer.Option(metavar="N", min=0, max=64, help="Processes that make the views.")
    ] = 1,
    base_map: BaseMap = "openfreemap",
    tile_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another host that the style loads from.")
    ] = None,
) -> None:
    """Take data in, process it, and serve the pages."""
    proxies = [_network(each) for each in proxy or ()]
    with campaign(data, url, create=True) as db:
        from trailwise.sensing.accounts.users import list_users
        from trailwise.sensing.api import Settings
        from trailwise.sensing.server import run_server
        from trailwise.web import Site

        settings = Settings(Site(public_name or (), base_map, tile_host or ()), sign_up, rate, quota)
        if not (sign_up or list_users(db)):
            where = f"--data {shlex.quote(str(data))}" if data else "--database URL"
            say(f"Nobody has an account yet. Make one with: trailwise sensing user add NAME {where}")
        if host not in ("127.0.0.1", "::1", "localhost") and not proxies:
            say("Tokens and tracks will cross the network unencrypted. On the internet, put TLS in front.")
        options = {"processes": processes, "workers": workers}
        run_server(db, settings, host=host, port=port, proxies=proxies, on_ready=_announce, **options)


def worker(data: Data = None, url: Url = None) -> None:
    """Only process what the servers store."""
    with campaign(data, url) as db, suppress(KeyboardInterrupt):
        from trailwise.sensing.server import log_to_standard_error
        from trailwise.sensing.views import Worker

        log_to_standard_error()
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        say("Processing. Ctrl-C stops it.")
        Worker(db).run(stop)


def demo(
    data: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to keep it.")] = Path(
        "trailwise-sensing-demo"
    ),
    host: Host = "127.0.0.1",
    port: Port = 8000,
    base_map: BaseMap = "openfreemap",
    serving: Annotated[
        bool, typer.Option("--serve/--no-serve", help="Serve it, or only fill the folder.")
    ] = True,
) -> None:
    """Fill a folder with a generated campaign, and serve it. Prints its researcher's token."""
    check_location(data, None)
    from trailwise.sensing.accounts.tokens import add_token
    from trailwise.sensing.accounts.users import find_user
    from trailwise.sensing.api import Settings
    from trailwise.sensing.demo.filling import RESEARCHER, fill_folder
    from trailwise.sensing.demo.live import live_points
    from trailwise.sensing.server import run_server
    from trailwise.web import Site

    settings = Settings(Site(base_map=base_map), sign_up=True)
    make_private(data)
    fill_folder(data)
    with campaign(data, None) as db:
        say(f"{data} holds a generated campaign. To sign in as its researcher, use this token:")
        show(add_token(db, find_user(db, RESEARCHER), "full", "from the demo").token)
        if serving:
            with live_points(db):
                run_server(db, settings, host=host, port=port, on_ready=_announce)


def _announce(url: str) -> None:
    from trailwise.web import require_pages

    try:
        require_pages("sensing")
    except TrailwiseError as lack:
        say(f"{lack} Sensors can send without them.")
    say(f"Serving at {url}")


def _network(proxy: str) -> str:
    try:
        return str(ip_network(proxy.strip(), strict=False))
    except ValueError:
        raise InputError(f"--proxy is {proxy!r:.80}, but must be like 10.0.0.5 or 10.0.0.0/24.") from None
