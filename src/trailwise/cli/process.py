"""What the command changes about its process, and a library must not."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 130
_SHOW_CURSOR = b"\x1b[?25h\n"


@contextmanager
def own_process() -> Iterator[None]:
    """Run the block as the whole of this process's life."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The imports make some 270,000 objects that all stay, so looking for garbage among them is wasted.
    gc.set_threshold(400_000)
    try:
        with _quiet_interrupts():
            yield
    finally:
        gc.freeze()


@contextmanager
def _quiet_interrupts() -> Iterator[None]:
    """Ctrl-C ends the run, even where native code swallows the exception or turns it into another."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def swallowed(details: Any) -> None:
        # As in LLVM's callbacks, while Numba loads a kernel.
        if interrupted:
            if os.isatty(2):
                os.write(2, _SHOW_CURSOR)
            os._exit(INTERRUPTED)
        sys.__unraisablehook__(details)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = swallowed
    try:
        yield
    finally:
        if interrupted:
            sys.exit(INTERRUPTED)
