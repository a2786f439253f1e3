"""A real PostgreSQL server on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import psycopg

from trailwise.sensing.database import open_database


def programs():
    """The folder of PostgreSQL's programs, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


@dataclass(frozen=True)
class Location:
    folder: Path
    url: str | None = None

    @property
    def arguments(self):
        return ["--data", str(self.folder), *(["--database", self.url] if self.url else [])]

    def open(self):
        return open_database(self.folder, self.url)


class Postgres:
    """Use it in a `with` block. Without `durable` it skips fsync, which only a power cut could tell."""

    def __init__(self, durable=False):
        self.durable, self.has_template = durable, False
        # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
        self.user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="trailwise-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--username=trailwise", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={'on' if self.durable else 'off'}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        """At once, as in a crash."""
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, migrated=True):
        if migrated and not self.has_template:
            self._execute("CREATE DATABASE migrated")
            open_database(url=self._url("migrated")).close()
            self.has_template = True
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {'migrated' if migrated else 'template0'}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://trailwise@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
