"""Text files with one trail on each line."""

import csv
import json
import os
import re

import polars as pl

from trailwise.errors import InputError, listing
from trailwise.tables.faults import cause
from trailwise.tables.files import File, TableFile
from trailwise.tables.paths import INNER_SPACE, SEPARATORS, state_lists

_QUOTED = r'"[^"]*"'
_ARROW = "[-=]>|\u2192| > |^[^ <]+>[^ <]+$"
_NO_TRAIL = "^([#%]( |$)|```|sep=.$)"
_STEP = r"\b(?:[VX]|[Ss]tep_?)[0-3]\b"
# The data sets of the mining library SPMF end each event with -1, and each trail with -2.
_SPMF = "^([0-9]+ -1 )+-2$"


def read_lines(
    path: str | os.PathLike[str], separator: str | None = None, encoding: str | None = None
) -> pl.Series:
    """A list of states for each line, apart from empty ones and comments. An empty cell breaks a trail.

    Without `separator`, the file must use arrows, or just one of tab, comma, semicolon, bar and space.
    """
    told = TableFile(path, separator=separator, encoding=encoding)
    return pl.concat([_sequences(file, told) for file in told.files()])


def _sequences(file: File, told: TableFile) -> pl.Series:
    text = "".join(file.texts(told.encoding))
    if "\0" in text:
        raise file.wrong_encoding(told.encoding)
    lines = pl.Series([text]).str.split("\n")[0].str.strip_chars(" ").alias("line")
    lines = lines.set(lines.str.contains(_NO_TRAIL), "")
    filled = lines.filter(lines != "")
    if (mark := told.separator) is None:
        _require_no_header(filled, file.name)
        if re.match(r"\s*\[\s*\[", text):
            filled = _inner_lists(text, file.name)
        if _has_own_marks(filled):
            return state_lists(filled, None, file.name)
        mark = _separator(filled, file.name)
    if '"' in text:
        return _quoted(lines, mark, file.name)
    if filled.str.contains(_SPMF).all():
        filled = filled.str.replace_all(" -[12]", "")
    # Spreadsheets pad short rows.
    filled = filled.str.strip_chars_end(f"{mark} \t")
    if mark == " " and "  " in text:
        filled = filled.str.replace_all(" +", " ")
    lists: pl.Series = filled.filter(filled != "").str.split(mark)
    return lists


def _require_no_header(lines: pl.Series, name: str) -> None:
    """R names the columns of a matrix V1, V2, V3, and no later line has those."""
    if (
        len(lines) > 1
        and re.match(rf"\W*({_STEP}\W*){{3}}", lines[0])
        and not lines[1:].str.contains(_STEP).any()
    ):
        raise InputError(
            f"{name} seems to have a header. For a table of steps, use from_wide. If its first line is a "
            "trail, move it down."
        )


def _inner_lists(text: str, name: str) -> pl.Series:
    """One JSON list of lists, with each of those as a line."""
    try:
        return pl.Series([json.dumps(each) for each in json.loads(text)], dtype=pl.String)
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{name} is not JSON: {cause(fault)}.") from None


def _has_own_marks(lines: pl.Series) -> bool:
    """Whether the lines are printed lists, or most have arrows."""
    are_lists = (lines.str.starts_with("[") & lines.str.ends_with("]")).all()
    pointed, others = (lines.head(1000).str.contains(marks).sum() for marks in (_ARROW, f"[{SEPARATORS}]"))
    return len(lines) > 0 and (are_lists or pointed > others)


def _separator(lines: pl.Series, name: str) -> str:
    bare = lines.str.replace_all(_QUOTED, "_")
    found = [mark for mark in SEPARATORS if bare.str.contains(mark, literal=True).any()]
    if found and bare.str.contains(INNER_SPACE).any():
        found.append(" ")
    if len(found) > 1:
        raise InputError(
            f"{name} holds {listing(found)}, and any of them could separate its states. "
            f"Pass separator={found[0]!r}, or the one that does."
        )
    return found[0] if found else " "


def _quoted(lines: pl.Series, mark: str, name: str) -> pl.Series:
    reader, sequences = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True), []
    try:
        for number, cells in enumerate(reader, start=1):
            if reader.line_num != number:
                raise csv.Error
            while cells and not cells[-1].strip():
                cells.pop()
            sequences += [cells] if cells else []
    except csv.Error:
        raise InputError(
            f"{name}, by line {reader.line_num:,}, has a quote that does not close at the end of "
            'its state. Close it, and write a quote inside quotes twice: "5"" disk".'
        ) from None
    return pl.Series(sequences, dtype=pl.List(pl.String))
