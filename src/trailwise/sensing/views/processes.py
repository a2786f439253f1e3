"""A worker in a process of its own, so that it does not share the server's interpreter."""

import gc
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from trailwise.errors import TrailwiseError
from trailwise.sensing.database.opening import Folder, open_database
from trailwise.sensing.processors.chain import Chain
from trailwise.sensing.views.worker import Worker

_SUPERSEDED = 75  # An exit status.

_log = logging.getLogger("trailwise.sensing")


@contextmanager
def worker_process(folder: Folder | None = None, url: str | None = None) -> Iterator[None]:
    """Keep a worker running during the block. It is restarted if it dies, and never outlives this process.

    When the campaign gets other processors, it is restarted too, and so loads those that are installed now.
    """
    Chain()  # A plug-in that cannot be loaded is reported here, and once.
    stop = threading.Event()
    keeper = threading.Thread(target=_keep, args=(folder and os.fspath(folder), url, stop), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def _keep(folder: str | None, url: str | None, stop: threading.Event) -> None:
    # With -P, a file in the current folder cannot pose as a module.
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    adopts = True
    while not stop.is_set():
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as child:
            # The URL may hold a password, which arguments would show to all users of the machine.
            print(json.dumps([folder, url, adopts]), file=child.stdin, flush=True)
            while child.poll() is None and not stop.wait(0.2):
                pass
            if child.returncode == _SUPERSEDED:
                adopts = False  # Or machines with different releases would undo each other's rebuilds.
            elif not stop.is_set():
                _log.warning("The worker ended with status %s, and is restarted.", child.returncode)
        stop.wait(1)


def work() -> None:
    """The child. It ends as soon as its standard input does; a step that is cut off loses nothing."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    folder, url, adopts = json.loads(sys.stdin.readline() or sys.exit())

    def end_with_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    # Parsed batches are many small objects without cycles, which the collector would visit for nothing.
    gc.set_threshold(100_000)
    try:
        with open_database(folder, url) as db:
            Worker(db, adopts=adopts).run(threading.Event(), stands_by=False)
    except TrailwiseError as fault:
        sys.exit(str(fault))
    sys.exit(_SUPERSEDED)
