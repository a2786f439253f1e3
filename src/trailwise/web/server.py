"""Runs an app under Uvicorn: in this thread, in several processes, or in the background."""

import errno
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from trailwise.errors import InputError, TrailwiseError, require_whole

_NOT_STARTED = "The server did not start. The lines above say why."


def serve(
    app: ASGIApp | str,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    on_ready: Callable[[str], object] | None = None,
    on_stop: Callable[[], object] | None = None,
    **options: Any,
) -> None:
    """Serve until Ctrl-C or SIGTERM. Port 0 takes a free port, and `on_ready` is given the address.

    Several `workers` need the app as `"module:factory"`. With one, `on_stop` is called before open requests
    are waited for, so that it can end the endless ones. Other options are Uvicorn's.
    """
    with _listen(host, port) as listener, _until_interrupted():
        config = _config(app, workers=workers, **options)

        def announce() -> None:
            if on_ready:
                on_ready(_url(listener))

        if workers > 1:
            announce()
            Multiprocess(config, sockets=[listener]).run()
        elif not _Server(config, announce, on_stop).run_on(listener):
            raise TrailwiseError(_NOT_STARTED)


@contextmanager
def running(
    app: ASGIApp, *, host: str = "127.0.0.1", port: int = 0, on_stop: Callable[[], object] | None = None
) -> Iterator[str]:
    """Serve on a thread while the block runs, and give the address."""
    with _listen(host, port) as listener:
        settled = threading.Event()
        server = _Server(_config(app), settled.set, on_stop)

        def run() -> None:
            try:
                server.run_on(listener)
            finally:
                settled.set()

        thread = threading.Thread(target=run, name="trailwise server", daemon=True)
        thread.start()
        try:
            settled.wait()
            if not server.started:
                raise TrailwiseError(_NOT_STARTED)
            yield _url(listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """Uvicorn raises a signal again once it has stopped. SIGTERM would then skip the caller's cleaning up."""
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, on_ready: Callable[[], object], on_stop: Callable[[], object] | None
    ) -> None:
        super().__init__(config)
        self.on_ready = on_ready
        self.on_stop = on_stop

    def run_on(self, listener: socket.socket) -> bool:
        """Serve until told to stop, and say whether the app ever started."""
        with suppress(SystemExit):
            self.run([listener])
        return self.started

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self.on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.on_stop:
            self.on_stop()
        await super().shutdown(sockets)


def _config(app: ASGIApp | str, **options: Any) -> uvicorn.Config:
    usual = {
        "factory": isinstance(app, str),
        # Some phone apps can only send their token in the path.
        "access_log": False,
        "log_config": None,
        "log_level": "warning",
        "server_header": False,
        "timeout_graceful_shutdown": 5,
        "ws": "none",
    }
    return uvicorn.Config(app, **{**usual, **options})


def _listen(host: str, port: int) -> socket.socket:
    port = require_whole("port", port, 0, 65535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop the program that has it, or choose another port, "
                f"such as {port % 65535 + 1}."
            ) from None
        raise InputError(
            f"Cannot listen on {host!r}, port {port}: {error.strerror}. Choose another host or port."
        ) from None
    # Accepted connections inherit this. Without it, a reply in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
