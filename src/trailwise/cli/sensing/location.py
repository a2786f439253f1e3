"""The two flags that say where a campaign is kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trailwise.cli.console import say
from trailwise.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from trailwise.sensing.database import Database

Data = Annotated[Path | None, typer.Option("--data", metavar="FOLDER", help="The campaign's data folder.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        envvar="TRAILWISE_DATABASE",
        help="postgresql://user@host/name, in place of SQLite in the folder.",
    ),
]


@contextmanager
def campaign(data: Path | None, url: str | None, *, create: bool = False) -> Iterator["Database"]:
    """Open the database. A folder remembers the URL that it was set up with."""
    check_location(data, url)
    from trailwise.sensing.database import Unavailable, open_database

    if create and data:
        make_private(data)
    with open_database(data, url, create) as db:
        if create:
            remember(data, url)
        try:
            yield db
        except Unavailable as fault:
            # The cause is kept from visitors, but here the operator is asking.
            raise Unavailable(f"{fault} The cause: {fault.cause}") from None


def check_location(data: Path | None, url: str | None) -> None:
    if not all(map(find_spec, ("sqlalchemy", "alembic", "argon2", "psycopg", "fastapi", "uvicorn"))):
        raise MissingExtraError("The sensing platform", "sensing")
    if data is None and url is None:
        raise InputError("Name the campaign's folder with --data, or its database with --database.")
    if data and data.exists() and not data.is_dir():
        raise InputError(f"--data is {data}, which is a file. Name a folder.")
    if data and url and not url.startswith("sqlite") and (data / "sensing.sqlite").exists():
        raise InputError(
            f"{data} holds a campaign in SQLite, but --database or TRAILWISE_DATABASE names another. "
            "Name one of them, or move the campaign with backup and restore."
        )


def make_private(folder: Path) -> None:
    """A folder that holds other things keeps its rights. The campaign's files are private in any case."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)


def remember(data: Path | None, url: str | None) -> None:
    from trailwise.sensing.database.opening import URL_FILE, remembered_url

    if data and url and url != remembered_url(data):
        (data / URL_FILE).touch(mode=0o600)
        (data / URL_FILE).write_text(f"{url}\n", encoding="utf-8")
        say(f"From now on, --data {data} means this database. {data / URL_FILE} holds its URL.")
