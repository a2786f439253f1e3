import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx
import pytest

from trailwise.errors import InputError, TrailwiseError
from trailwise.web import create_app, running, serve

SERVED = """
from trailwise.web import create_app

def make():
    return create_app("test")
"""


def test_a_background_server_answers_on_loopback_and_frees_its_port():
    stopped = []
    with running(create_app("test"), on_stop=lambda: stopped.append(True)) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        assert httpx.get(f"{url}/healthz", timeout=60, trust_env=False).status_code == 200
        assert not stopped
    assert stopped
    with running(create_app("test"), port=urlsplit(url).port) as again:
        assert again == url


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} is in use"):
            serve(create_app("test"), port=port)


def test_an_impossible_port_is_refused():
    with pytest.raises(InputError, match="from 0 to 65,535"):
        serve(create_app("test"), port=70_000)


def test_an_app_that_cannot_start_is_not_announced():
    @asynccontextmanager
    async def broken(_):
        raise OSError("no disk")
        yield

    with pytest.raises(TrailwiseError, match="did not start"):
        serve(create_app("test", lifespan=broken), port=0, on_ready=pytest.fail)
    with pytest.raises(TrailwiseError, match="did not start"), running(create_app("test", lifespan=broken)):
        pass


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_the_caller_clean_up_and_no_path_is_logged(tmp_path, workers, stop):
    (tmp_path / "served.py").write_text(SERVED)
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from trailwise.web import serve; serve('served:make', port=0, workers={workers}, on_ready=print);"
        "print('cleaned up')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", code], cwd=tmp_path, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert httpx.get(f"{url}/healthz?token=secret", timeout=60, trust_env=False).status_code == 200
        finally:
            process.send_signal(stop)
        assert (process.communicate(timeout=60)[0], process.returncode) == ("cleaned up\n", 0)
