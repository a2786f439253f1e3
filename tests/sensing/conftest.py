import os
import shutil

import pytest
from databases import Location, Postgres, programs


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL's initdb and pg_ctl")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _migrated_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    Location(folder).open().close()
    return folder


@pytest.fixture
def sqlite_location(tmp_path, _migrated_folder):
    return Location(shutil.copytree(_migrated_folder, tmp_path / "campaign"))


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where a fresh database is: once on SQLite, and once on PostgreSQL."""
    if request.param == "sqlite":
        yield request.getfixturevalue("sqlite_location")
    else:
        server = request.getfixturevalue("postgres")
        url = server.new_database()
        yield Location(tmp_path / "campaign", url)
        server.drop_database(url)


@pytest.fixture
def db(location):
    with location.open() as opened:
        yield opened
