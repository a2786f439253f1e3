"""Where a table starts among the first rows of a file, and what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice

from trailwise.errors import InputError, listing
from trailwise.tables.columns import folded, header_names

Rows = Sequence[Sequence[str]]

ROWS_SEEN = 300
_NUMERIC = re.compile(r" *[-+]?[0-9][-+0-9.,:/TZ ]*")
_MEASURED = re.compile(r"[0-9]{9}|^ *-?[0-9]+[.,][0-9]{5,} *$|[0-9][T ][0-9]{1,2}:[0-9]")
_SEPARATORS = ("\t", ",", ";", "|")


@dataclass(frozen=True)
class Header:
    """A table's column names, and how many rows of the file come before its data."""

    names: list[str]
    skip: int


def split(lines: Sequence[str], separator: str) -> list[list[str]]:
    """The first rows of a text, as cells."""
    standard = (with_doubled_quotes(line, separator) for line in lines)
    try:
        return list(islice(csv.reader(standard, delimiter=separator, skipinitialspace=True), ROWS_SEEN))
    except csv.Error:
        return [line.rstrip("\n").split(separator) for line in lines[:ROWS_SEEN]]


def with_doubled_quotes(line: str, separator: str) -> str:
    """MySQL and Spark put a backslash before a quote in a cell, where the standard doubles it."""
    if '\\"' in line:
        for reading in (line, re.sub(r'\\(["\\])', lambda escape: escape[1].replace('"', '""'), line)):
            with suppress(csv.Error):
                next(csv.reader([reading], delimiter=separator, skipinitialspace=True, strict=True))
                return reading
    return line


def find_separator(lines: Sequence[str], wanted: Sequence[str], columns: Sequence[str] | None) -> str:
    """The separator that splits the wanted names apart, or else the one that gives the most even rows."""
    if lines and len(told := lines[0].strip('"\n')) == 5 and told.startswith("sep="):
        return told[-1]
    names = columns or wanted

    @cache
    def merit(separator: str) -> tuple[int, float, int]:
        if not any(separator in line for line in lines):
            return 0, 0, 0
        rows = split(lines, separator)
        width, share = _usual_width(rows)
        found = max(names_found(rows, names), default=0)
        fits = width == len(columns) if columns else width > 1 and share > 0.5
        if fits and not columns and found < 2 and len(rows[_first_full_row(rows)]) == 1:
            fits = False
        return found if found > 1 else 0, share if fits else 0, width if fits else 0

    best = max(_SEPARATORS, key=merit)
    # Spaces also sit inside cells, so they separate only where the names say so.
    if len(names) > 1 and not any(merit(best)) and (merit(" ")[0] or (columns and merit(" ")[1] == 1)):
        return " "
    if any(merit(best)):
        return best
    header = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    return "\t" if columns and len(columns) == 1 else max(_SEPARATORS, key=header.count)


def find_header(rows: Rows, wanted: Sequence[str], columns: Sequence[str] | None, owner: str) -> Header:
    """The first row with the wanted names, or else the first full one. `columns` stands in for a header."""
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{owner} is empty. It needs a header, and a row for each record.")
    names = columns or wanted
    found = names_found(rows, names)
    if names and max(found) == len(set(map(folded, names))):
        at = found.index(max(found))
        if len(names) > 1 or len(rows[at]) >= _usual_width(rows)[0]:
            return _header(rows, at, wanted, owner)
    if not columns:
        at = found.index(max(found)) if max(found) > 1 else _first_full_row(rows)
        if not any(found) and (value := _stray_value(rows[at], rows[at + 1 :])):
            raise InputError(
                f"{owner} seems to have no header: its first row has {value[:60]!r}, like the rows below it. "
                "Add one, or name the columns: tw.read(path, columns=[...])."
            )
        return _header(rows, at, wanted, owner)
    width = _usual_width(rows)[0]
    filled = max((_filled_width(row) for row in rows if _is_data(row)), default=0)
    if not min(filled, width) <= len(columns) <= max(filled, width):
        raise InputError(
            f"{owner} has {width} columns, but columns= names {len(columns)}: {listing(columns)}. "
            "Name each one, or pass the right separator=."
        )
    return Header(list(columns), next((at for at, row in enumerate(rows) if _is_data(row)), len(rows)))


def lacks_corner(rows: Rows) -> bool:
    """R's write.table numbers the rows from 1, and its header has no cell above those numbers."""
    numbered = enumerate(rows[1:], 1)
    return len(rows) > 2 and all(
        _filled_width(row) == len(rows[0]) + 1 and row[0] == str(at) for at, row in numbered
    )


def _header(rows: Rows, at: int, wanted: Sequence[str], owner: str) -> Header:
    cells = list(rows[at][: max(map(_filled_width, rows[at:]))])
    if cells[0].startswith("#") and (cells[0][1:2] == " " or folded(cells[0][1:]) in map(folded, wanted)):
        cells[0] = cells[0][1:]
    for name in wanted:
        if [cell.strip() for cell in cells].count(name) > 1:
            raise InputError(f"{owner} has two columns named {name!r}. Rename one of them.")
    return Header(header_names(cells), at + 1 + _header_rows_below(rows[at + 1 : at + 3]))


def _header_rows_below(rows: Rows) -> int:
    """Databases' clients and Markdown draw a line there, and Qualtrics writes its questions and their ids."""
    if len(rows) == 2 and rows[1] and rows[1][0].startswith('{"ImportId"'):
        return 2
    line = "".join(cells := rows[0] if rows else [])
    # Single signs are states, unless they stand between Markdown's bars.
    is_drawn = "--" in line and (not cells[0] or any("--" in cell for cell in cells))
    return int(is_drawn and not line.strip("-+: "))


def _stray_value(first: Sequence[str], later: Rows) -> str | None:
    """A cell which shows that a row is data. Years, small numbers and dates can well name columns."""
    later = [row for row in later if len(row) == len(first) and row != first and _is_data(row)]
    strays = []
    for cell, below in zip(first, zip(*later, strict=True), strict=False):
        if not _NUMERIC.fullmatch(cell):
            if all(map(_NUMERIC.fullmatch, below)):
                return None
            strays += [cell] if cell.strip() and below.count(cell) > 1 else []
        elif _MEASURED.search(cell) and all(map(_MEASURED.search, below)):
            strays.append(cell)
    return strays[0] if strays else None


def names_found(rows: Rows, names: Sequence[str]) -> list[int]:
    """How many of the names each row has, up to the first row that has them all."""
    sought, found = set(map(folded, names)), []
    for row in rows:
        found.append(len(sought & {*map(folded, row), folded(row[0].lstrip("#"))}) if row else 0)
        if found[-1] == len(sought):
            break
    return found


def _is_data(row: Sequence[str]) -> bool:
    filled = _filled_width(row)
    is_comment = filled > 0 and (row[0].startswith("# ") or row[0] == "#")
    return filled > 0 and not is_comment and not (filled == 1 and row[0].startswith("sep="))


def _filled_width(row: Sequence[str]) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _usual_width(rows: Rows) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it."""
    widths = Counter(len(row) for row in rows if _is_data(row))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    return width, widths[width] / max(widths.total(), 1)


def _first_full_row(rows: Rows) -> int:
    """Titles and notes fill fewer cells than the header does, even where a spreadsheet pads them."""
    filled = {at: sum(bool(cell.strip()) for cell in row) for at, row in enumerate(rows) if _is_data(row)}
    if not filled:
        return next((at for at, row in enumerate(rows) if _filled_width(row)), 0)
    usual = sorted(filled.values())[len(filled) // 2]
    width = min(_usual_width(rows)[0], usual)
    for at, cells in filled.items():
        # A data frame's index is saved without a name.
        indexed = len(rows[at]) > 1 and not rows[at][0].strip() and cells == _filled_width(rows[at]) - 1
        if cells + indexed >= usual or (cells > max(2, usual / 2) and len(rows[at]) >= width):
            return at - 1 if at and _is_commented_header(rows[at - 1], rows[at]) else at
    return min(filled)


def _is_commented_header(comment: Sequence[str], first: Sequence[str]) -> bool:
    """NumPy and many loggers write `# lat,lon` above their numbers."""
    has_number = any(cell.lstrip("-").replace(".", "", 1).isdecimal() for cell in first)
    return has_number and 1 < len(first) == len(comment) and comment[0].startswith("# ")
