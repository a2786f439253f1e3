"""Cells that hold a whole trail, as a list or as text such as `a > b > c`."""

import ast

import polars as pl

from trailwise.errors import InputError, listing
from trailwise.tables.frames import python_text
from trailwise.tables.ids import id_text

# A longer one hides those that are part of it.
_ARROWS = ("-->", "->", "=>", "\u2192", ">>", ">")
_SIGNS = (";", "|", ",", "\t")
_INNER_SPACE = r"[^\s;|,] +[^\s;|,]"


def state_lists(cells: pl.Series, separator: str | None, owner: str) -> pl.Series:
    """Each cell as a list of states. `owner` names the table."""
    if cells.dtype in (pl.List, pl.Array):
        return cells if cells.dtype == pl.List else cells.arr.to_list()
    text = id_text(cells)
    if separator is None and text.count() and text.str.contains(r"(?s)^\[.*\]$").all():
        try:
            return _printed_lists(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass  # The brackets belong to the states, as in `[a] > [b]`.
    separator = separator or _evident_separator(text, owner)
    if separator == " ":
        text = text.str.replace_all(" +", " ")
    return text.str.split(separator)


def _printed_lists(text: pl.Series) -> pl.Series:
    """JSON's lists, and those that pandas writes to a CSV file."""
    if not text.str.contains(r"^\[\s*'|' '|, '").any():
        try:
            return text.str.json_decode(pl.List(pl.String))
        except pl.exceptions.PolarsError:
            raise ValueError from None
    # NumPy prints an array without commas, and Python would join its texts into one.
    text = text.str.replace_all(r"""(['"])\s+(['"])""", "${1}, ${2}")
    lists = [cell and list(map(python_text, ast.literal_eval(cell))) for cell in text]
    return pl.Series(lists, dtype=pl.List(pl.String))


def _evident_separator(text: pl.Series, owner: str) -> str:
    found, rest = [], text
    for sign in (*_ARROWS, *_SIGNS):
        if rest.str.contains(sign, literal=True).any():
            found.append(sign)
            rest = rest.str.replace_all(sign, "", literal=True) if len(sign) > 1 else rest
    spaced = text.str.contains(_INNER_SPACE).sum()
    if not found:
        found = [" "] * bool(spaced) + ["-"] * text.str.contains("-", literal=True).any()
    elif found[0] in _SIGNS and spaced > 2 * text.str.contains(found[0], literal=True).sum():
        found.append(" ")
    if len(found) != 1:
        has = f"holds {listing(found)}, and any of them could" if found else "has nothing that is known to"
        raise InputError(
            f"In {owner}, {text.name!r} {has} separate its states. Pass separator={(found or ['/'])[0]!r}, "
            "or the one that does."
        )
    return found[0]
