"""Running the platform: server processes that take and serve data, and workers that process it."""

import json
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from types import FrameType
from typing import cast

from fastapi import FastAPI

from trailwise.errors import require_whole
from trailwise.sensing import queries
from trailwise.sensing.api import Settings, sensing_app
from trailwise.sensing.database import Database, open_database
from trailwise.sensing.views import worker_process
from trailwise.web import Site, serve

# The server processes are started afresh, and find their setting-up here.
_CHILD_SETTINGS = "TRAILWISE_SENSING_SERVER"
_LOOPBACK = ("127.0.0.1", "::1")


def run_server(
    db: Database,
    settings: Settings,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    processes: int = 1,
    workers: int = 1,
    proxies: Sequence[str] = (),
    on_ready: Callable[[str], object] | None = None,
) -> None:
    """Serve until Ctrl-C. Only loopback and `proxies` are believed about a request's address and scheme."""
    require_whole("processes", processes, 1, 64)
    require_whole("workers", workers, 0, 64)
    log_to_standard_error()
    url, stopping = db.url.render_as_string(hide_password=False), threading.Event()
    app: FastAPI | str = f"{__name__}:child_app"
    if processes == 1:
        app = _warm_app(db, settings, stopping)
    else:
        os.environ[_CHILD_SETTINGS] = json.dumps({"url": url, **asdict(settings)})
    with ExitStack() as running:
        for _ in range(workers):
            running.enter_context(worker_process(None, url))
        serve(
            app,
            host=host,
            port=port,
            workers=processes,
            on_ready=on_ready,
            on_stop=stopping.set,
            forwarded_allow_ips=[*_LOOPBACK, *proxies],
        )


def child_app() -> FastAPI:
    """The app of one of several server processes."""
    log_to_standard_error()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    given = json.loads(os.environ[_CHILD_SETTINGS])
    db = open_database(url=given.pop("url"), create=False)
    return _warm_app(db, Settings(Site(**given.pop("site")), **given), _set_by_signals())


def log_to_standard_error() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")


def _warm_app(db: Database, settings: Settings, stopping: threading.Event) -> FastAPI:
    threading.Thread(target=queries.warm_up, daemon=True).start()
    return sensing_app(db, settings, stopping)


def _set_by_signals() -> threading.Event:
    """An event that is set when Uvicorn, whose handlers are in place by now, is told to stop."""
    stopping, uvicorns = threading.Event(), signal.getsignal(signal.SIGTERM)

    def stop(number: int, frame: FrameType | None) -> None:
        stopping.set()
        cast(Callable[..., object], uvicorns)(number, frame)

    if callable(uvicorns):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
    return stopping


def _end_with_parent() -> None:
    """If the parent is killed, its children must not keep the port from the next one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
