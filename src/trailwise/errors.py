"""The one exception family that users see, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class TrailwiseError(ValueError):
    """A fault that the user can fix. The message names the place and the remedy."""


class InputError(TrailwiseError):
    """A table, a matrix or an option cannot be used as given."""


class BeliefError(TrailwiseError):
    """A belief or a hypothesis is not well formed, or does not fit the states."""


class StudyError(TrailwiseError):
    """A study file or a formula is not well formed."""


class LimitError(TrailwiseError):
    """The input is past a stated limit of size or nesting."""


class ServiceError(TrailwiseError):
    """A web service is down or slow, or its answer cannot be used."""


class MissingExtraError(TrailwiseError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        from importlib.metadata import requires  # Slow to import, and `--help` must be quick.

        lines = [line.partition("; ") for line in requires("trailwise") or []]
        packages = " ".join(f'"{package}"' for package, _, marker in lines if marker == f"extra == {extra!r}")
        super().__init__(
            f"{feature} needs trailwise's '{extra}' extra. Run: pip install {packages}\n"
            f'In a clone of trailwise, that is: pip install ".[{extra}]"'
        )


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message: `'a', 'b' and 3 more`."""
    names = list(names)
    shown = ", ".join(repr(name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the closest known name. Empty if none is close."""
    by_folded = {each.casefold(): each for each in known}
    close = get_close_matches(name[:100].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def require_choice(keyword: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of a keyword's choices."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        hint = did_you_mean(str(value), choices)
        raise InputError(f"{keyword} is {value!r:.100}, but must be one of {listing(choices)}.{hint}")


def require_whole(keyword: str, value: object, low: int, high: int | None = None) -> int:
    """Refuse a value that is no whole number in the range. NumPy's come back as Python's."""
    if (
        isinstance(value, Integral)
        and not isinstance(value, bool)
        and low <= int(value) <= (high or 2**63 - 1)
    ):
        return int(value)
    reach = "up" if high is None else f"to {high:,}"
    raise InputError(f"{keyword} is {value!r:.80}, but must be a whole number from {low} {reach}.")
