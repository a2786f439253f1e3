"""Finding a campaign's database, and bringing it to this release's format."""

from functools import cache
from os import PathLike
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from trailwise.errors import InputError
from trailwise.sensing.database.connections import Database, Unavailable

Folder = str | PathLike[str]

FILE_NAME = "sensing.sqlite"
URL_FILE = "database.url"

_MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(folder: Folder | None = None, url: str | None = None, create: bool = True) -> Database:
    """The database at `url`, or else the one in `folder`. Older formats are migrated, newer refused."""
    db = Database(_address(folder, url, create))
    place = db.url.database if db.is_sqlite else db.url.set(query={}).render_as_string()
    try:
        migrate(db, str(place), create)
    except Unavailable as fault:
        db.close()
        raise Unavailable(f"{place} cannot be opened: {fault.cause}.") from fault
    except BaseException:
        db.close()
        raise
    return db


def migrate(db: Database, place: str, create: bool) -> None:
    known = _revisions()
    if (found := _revision(db, place)) == known[0]:
        return
    if found is None and not create:
        raise InputError(f"{place} holds no sensing data.")
    if found is not None and found not in known:
        raise InputError(
            f"{place} was written by a newer release of trailwise. Upgrade trailwise to open it."
        )
    with db.exclusive("schema"), db.write() as connection:
        if _revision_on(connection) is None and sa.inspect(connection).get_table_names():
            raise InputError(f"{place} holds another program's tables. Name an empty database.")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


@cache
def _revisions() -> list[str]:
    """The newest comes first."""
    return [script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()]


def _revision_on(connection: sa.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _revision(db: Database, place: str) -> str | None:
    try:
        with db.read() as connection:
            return _revision_on(connection)
    except sa.exc.DatabaseError as fault:
        raise InputError(f"{place} is no sensing database: {fault.orig}.") from None


def remembered_url(folder: Folder) -> str | None:
    """A folder can stand for a database elsewhere."""
    path = Path(folder).expanduser() / URL_FILE
    return path.read_text(encoding="utf-8").strip() if path.is_file() else None


def _address(folder: Folder | None, url: str | None, create: bool) -> sa.URL:
    if url is None and folder is not None:
        url = remembered_url(folder)
    if url is None:
        if folder is None:
            raise InputError("Name the campaign's data folder, or the URL of its database.")
        return _file(Path(folder).expanduser() / FILE_NAME, create)
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = sa.URL.create("unknown")
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        return _file(Path(str(address.database)), create)
    raise InputError("The database's URL must look like postgresql://user:password@host/name.")


def _file(path: Path, create: bool) -> sa.URL:
    if not path.is_file():
        if not create:
            raise InputError(
                f"There is no {path.name} in {path.parent}. Is that the campaign's data folder? "
                "A new campaign starts with `trailwise sensing user add`."
            )
        try:
            # People's tracks are for no other account on the machine.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        except OSError as fault:
            raise InputError(f"{path} cannot be made: {fault.strerror}. Name a folder to write in.") from None
    return sa.URL.create("sqlite", database=str(path.resolve()))
