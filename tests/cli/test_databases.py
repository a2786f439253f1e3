"""A database's URL as TABLE."""

import csv
import sqlite3
from contextlib import closing

import pytest

QUERY = "SELECT * FROM log"


@pytest.fixture
def url(folder):
    header, *rows = csv.reader((folder / "log.csv").read_text().splitlines())
    with closing(sqlite3.connect(folder / "log.db")) as database, database:
        database.execute(f"CREATE TABLE log ({', '.join(header)})")
        database.executemany("INSERT INTO log VALUES (?, ?, ?)", rows)
    return "sqlite:///log.db"


def test_a_query_gives_what_the_file_does(run, url):
    flags = "--states places.csv -H \"popular=target('views')\" --format csv"
    found = run(f"compare {url} {flags} --query", QUERY)
    assert (found.status, found.out) == (0, run(f"compare log.csv {flags}").out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sqlite:///log.db", "--query"),
        ("nothing://me:hunter2@db.invalid/x", "--query"),
        (f"nothing://me:hunter2@db.invalid/x --query {QUERY!r}", "no database's URL"),
        ("nothing://me:hunter2@db.invalid/x --query SELECT who", "in quotes"),
        ("sqlite:///log.db --query 'SELECT * FROM nowhere'", "no such table"),
        (f"log.csv --query {QUERY!r}", "goes with a database's URL"),
        (f"study.toml --query {QUERY!r}", "--query is for a TABLE"),
    ],
)
def test_a_mistake_is_told_without_the_password(run, url, line, message):
    found = run(f"compare {line}")
    assert found.status == 2
    assert message in " ".join(found.err.split())
    assert "hunter2" not in found.err
