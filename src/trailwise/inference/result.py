"""What every result can do: print, plot, save and pickle itself."""

from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from trailwise.errors import InputError, did_you_mean

if TYPE_CHECKING:
    import altair as alt


class _LeftBehind:
    """In a pickled result, stands for what works on the trails."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(
            "This needs the trails, and a pickled result keeps only its tables. Ask for it, or save the HTML "
            "report, before pickling."
        )


class Result:
    """Prints, plots and saves itself from its tables. Those can be pickled."""

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables by name, the main one first. JSON holds them all, and CSV the first."""
        raise NotImplementedError

    def plot(self) -> "alt.TopLevelMixin":
        """The result's picture, as an Altair chart."""
        from trailwise.report.plots import plot

        return plot(self)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write `.html` (one file that works offline), `.png`, `.svg`, `.csv` or `.json`."""
        from trailwise.report.files import save

        save(self, path)
        return Path(path).expanduser()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            tables = ", ".join(
                f".{key}" for key, each in vars(self).items() if isinstance(each, pl.DataFrame)
            )
            hint = did_you_mean(name, [each for each in dir(self) if not each.startswith("_")])
            raise AttributeError(
                f"{type(self).__name__} has no {name!r}. Its Polars frames are {tables}.{hint}"
            )

    def __repr__(self) -> str:
        from trailwise.report.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from trailwise.report.page import fragment

        parts = (self, *getattr(self, "parts", {}).values(), getattr(self, "search", self))
        if any(isinstance(each, _LeftBehind) for part in parts for each in vars(part).values()):
            return f"<pre>{escape(repr(self))}</pre>"
        return fragment(self)

    def __getstate__(self) -> dict[str, Any]:
        left = {"_details": _LeftBehind(), "trails": None}
        return {name: left.get(name, value) for name, value in vars(self).items()}

    def __deepcopy__(self, memo: object = None) -> Self:
        """A result is frozen, so it is its own copy, with the trails that pickling leaves behind."""
        return self

    __copy__ = __deepcopy__
