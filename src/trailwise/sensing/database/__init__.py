"""The database of a campaign: SQLite in a folder, or PostgreSQL at a URL."""

from trailwise.sensing.database.backups import backup, restore
from trailwise.sensing.database.checks import Checks
from trailwise.sensing.database.connections import Database, Unavailable
from trailwise.sensing.database.opening import open_database
from trailwise.sensing.database.schema import metadata

__all__ = ["Checks", "Database", "Unavailable", "backup", "metadata", "open_database", "restore"]
