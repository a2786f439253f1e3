"""The sensing platform: it stores what sensors send, and hands it to the analysis as an ordinary table."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from trailwise.errors import MissingExtraError

if TYPE_CHECKING:
    from trailwise.sensing.processors import Point as Point
    from trailwise.sensing.processors import Processor as Processor
    from trailwise.sensing.raw import Submission as Submission
    from trailwise.sensing.tables import read_feed as read_feed

_HOMES = {"Point": "processors", "Processor": "processors", "Submission": "raw", "read_feed": "tables"}
__all__ = [*_HOMES]


def _has_extra() -> bool:
    return all(map(find_spec, ("alembic", "psycopg", "sqlalchemy")))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not _has_extra():
        raise MissingExtraError(f"tw.sensing.{name}", "sensing")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__ if _has_extra() else []  # `help` asks for each name.
