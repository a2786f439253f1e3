"""Starts the given command on a free port, and checks that the page and all its files are served."""

import re
import socket
import subprocess
import sys
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]


def fetch(path):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}", timeout=60) as reply:
        return reply.read().decode(errors="replace")


def wait_for(server):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return fetch("/healthz")
        except URLError:
            time.sleep(0.2)
    sys.exit("The server did not start.")


with subprocess.Popen([*sys.argv[1:], "--port", str(port)]) as server:
    try:
        wait_for(server)
        waiting, served = {"/"}, set()
        while waiting:
            served.add(path := waiting.pop())
            waiting |= {f"/{name}" for name in re.findall(r"assets/[\w.-]+\.\w+", fetch(path))} - served
        assert any("maplibre-gl-worker" in path for path in served), served
        assert "maplibre-gl" in fetch("/licenses.txt")
        print(f"{' '.join(sys.argv[1:3])}: {len(served)} files are served")
    finally:
        server.terminate()
