"""Column names as people type them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from trailwise.errors import InputError, did_you_mean, listing

Named = str | Sequence[str]
"""A column, or the columns that a time is spread over."""

_USUAL_NAMES = {
    "user": ("user", "uid", "visitor", "person", "customer", "session"),
    "state": ("event", "state", "page", "poi", "item", "url", "place"),
    "path": ("path", "sequence", "journey", "trail"),
    "time": ("time", "date", "taken", "ts"),
    "lat": ("lat", "poilat", "gps_lat", "y"),
    "lon": ("lon", "lng", "poilon", "gps_lon", "x"),
    "source": ("source", "origin", "from", "src"),
    "target": ("target", "dest", "to", "dst"),
}


def folded(name: str) -> str:
    """A name without its letter case and padding, and with one sign between its words."""
    return "_".join(name.replace("\ufeff", "").casefold().split())


def matching(wanted: str, columns: Iterable[str]) -> list[str]:
    """The column of exactly that name, or else those that differ from it only in case and padding."""
    columns = list(columns)
    return [wanted] if wanted in columns else [name for name in columns if folded(name) == folded(wanted)]


def find_column(wanted: str, columns: Iterable[str], *, owner: str, keyword: str | None = None) -> str:
    """The real name of a column. `owner` names the table, and `keyword` the option that asked.

    >>> find_column("user_id", [" User_ID ", "poi"], owner="visits.csv")
    ' User_ID '
    """
    columns = list(columns)
    if not isinstance(wanted, str):
        raise InputError(
            f"{keyword or 'A column'} is {wanted!r:.100}, but must be the name of a column. "
            f"{owner} has {listing(columns)}."
        )
    found = matching(wanted, columns)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{owner} has the columns {listing(found)}. Write {wanted!r} exactly as one of them."
        )
    has = listing((name[:60] for name in columns), most=30) or "none"
    raise InputError(
        f"{owner} has no column {wanted!r:.100}. It has {has}.{_remedy(wanted, columns, keyword)}"
    )


def _remedy(wanted: str, columns: list[str], keyword: str | None) -> str:
    if keyword is None:
        return did_you_mean(wanted, columns)
    by_folded = {folded(name): name for name in columns}
    usual = [name for hint in _USUAL_NAMES.get(keyword, ()) for name in by_folded if name.startswith(hint)]
    close = get_close_matches(folded(wanted[:100]), by_folded, n=1, cutoff=0.75) or usual
    return f" Pass {keyword}={by_folded[close[0]]!r}." if close else f" Name the right one with {keyword}=."


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3`, ... that is free."""
    taken = set(taken)
    return next(
        each for n in range(1, len(taken) + 2) if (each := f"{name}_{n}" if n > 1 else name) not in taken
    )


def is_pattern(name: str) -> bool:
    """Whether Polars would take this name for a choice of several columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def header_names(cells: Iterable[str | None]) -> list[str]:
    """Distinct, unpadded names for the cells of a header."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = (cell or "").replace("\ufeff", "").strip()
        if not name or is_pattern(name):
            name = f"column_{place}"
        names[unused_name(name, names) if name in names else name] = None
    return list(names)
