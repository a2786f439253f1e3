"""Cells that hold a whole trail, as a list or as text such as `a > b > c`."""

import ast
import re
from contextlib import suppress

import polars as pl

from trailwise.errors import InputError, listing
from trailwise.tables.frames import python_text
from trailwise.tables.ids import id_text

# A longer one hides those that are part of it.
_ARROWS = ("-->", "->", "=>", "\u2192", "\u00bb", "\u203a", ">>", ">")
SEPARATORS = "\t;|,"
# A space between two states' letters, and not padding around another separator.
INNER_SPACE = rf"[^\s{SEPARATORS}] +[^\s{SEPARATORS}]"


def state_lists(cells: pl.Series, separator: str | None, owner: str) -> pl.Series:
    """Each cell as a list of states. `owner` names the table."""
    if cells.dtype in (pl.List, pl.Array):
        return cells if cells.dtype == pl.List else cells.arr.to_list()
    text = id_text(cells)
    if text.str.contains(r"(?s)^c\(.*, .*\)$").any():
        raise InputError(
            f"In {owner}, {text.name!r} holds R's lists, such as c(1, 3) or 1:3. Save each as one text, with "
            "paste(states, collapse = ' > ')."
        )
    for opening, closing in (map(re.escape, pair) for pair in ("[]", "()", "{}")):
        if not text.count() or not text.str.contains(f"(?s)^{opening}.*{closing}$").all():
            continue
        inner = text.str.slice(1).str.head(-1)
        if inner.str.contains(r"""^\s*\{\s*['"]""").any():
            raise InputError(f"In {owner}, {text.name!r} holds lists of objects. Keep only each state's id.")
        if separator in (None, ","):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _printed_lists("[" + inner + "]")
        # Databases print lists without quotes. But in `[a] > [b]`, the brackets belong to the states.
        if not inner.str.contains(f"^[^{opening}]*{closing}").any():
            text = inner
        break
    separator = separator or _evident_separator(text, owner)
    if separator == "," and text.str.contains('(^|, *)"').any():
        return text.str.extract_all(' *"[^"]*" *|[^,]+').list.eval(pl.element().str.strip_chars(' "'))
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
    for sign in (*_ARROWS, *SEPARATORS):
        if rest.str.contains(sign, literal=True).any():
            found.append(sign)
            rest = rest.str.replace_all(sign, "", literal=True) if len(sign) > 1 else rest
    spaced = text.str.contains(INNER_SPACE).sum()
    if not found:
        # A sign between spaces is hardly a state, and a URL's hyphen hardly a separator.
        found = text.str.extract(r" ([^\w\s<]+) ").drop_nulls().head(1).to_list() + [" "] * bool(spaced)
        if "-" not in found and text.str.contains("-", literal=True).any():
            found += ["/"] * (not found and text.str.contains("/", literal=True).any()) + ["-"]
    elif found[0] in SEPARATORS and spaced > 2 * text.str.contains(found[0], literal=True).sum():
        found.append(" ")
    if len(found) != 1:
        has = f"holds {listing(found)}, and any of them could" if found else "has nothing that is known to"
        raise InputError(
            f"In {owner}, {text.name!r} {has} separate its states. Pass separator={(found or ['/'])[0]!r}, "
            "or the one that does."
        )
    return found[0]
