"""The sheets of a workbook. Every cell is read as text, as in a CSV file."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import polars as pl

from trailwise.errors import InputError, did_you_mean, listing
from trailwise.tables.calendars import CLOCK_DAY
from trailwise.tables.columns import matching
from trailwise.tables.faults import cause
from trailwise.tables.files import File, TableFile
from trailwise.tables.headers import ROWS_SEEN, find_header, names_found
from trailwise.tables.parts import Framed, Part

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def sheets(file: File, told: TableFile, wanted: Sequence[str]) -> list[Part]:
    """The sheets that are named, or else the one that has the most of the wanted columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(file.path.read_bytes())
        named = dict.fromkeys(name for sheet in told.sheet or () for name in _named(book, sheet, file))
        names = list(named) or book.sheet_names
        if not told.sheet and len(names) > 1:
            names = _likeliest(book, told.columns or wanted, file)
        return [_sheet(book, name, file, told, wanted) for name in names]
    except fastexcel.FastExcelError as fault:
        raise InputError(
            f"{file.name} cannot be read as a workbook: {cause(fault)}. Name an archive *.zip."
        ) from None


def _named(book: "ExcelReader", sheet: str, file: File) -> list[str]:
    known = book.sheet_names
    if found := matching(sheet, known) or [name for name in known if fnmatchcase(name, sheet)]:
        return found
    raise InputError(
        f"{file.name} has no sheet {sheet!r:.100}. It has {listing(known)}.{did_you_mean(sheet, known)}"
    )


def _likeliest(book: "ExcelReader", wanted: Sequence[str], file: File) -> list[str]:
    """To take the first of two like sheets would lose the other without a word."""
    merits = {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=ROWS_SEEN, dtypes="string")
        rows = sheet.to_polars().fill_null("").rows()
        found = max(names_found(rows, wanted), default=0)
        # A sheet of notes has a single column.
        merits[name] = (bool(rows), found, sheet.visible == "visible", sheet.width > 1)
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]][0]:
        raise InputError(
            f"{file.name} has the sheets {listing(best)}. Name one, as in tw.read(path, sheet={best[0]!r}), "
            f"or several, as in sheet={best[:2]!r}."
        )
    return best[:1]


def _sheet(book: "ExcelReader", name: str, file: File, told: TableFile, wanted: Sequence[str]) -> Part:
    cells, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    cells = pl.DataFrame([_as_typed(*pair) for pair in zip(cells, numbers, strict=True)])
    place = f"{file.name}, sheet {name!r}" if len(book.sheet_names) > 1 else file.name
    header = find_header(cells.head(ROWS_SEEN).fill_null("").rows(), wanted, told.columns, place)
    frame = cells.slice(header.skip).select(pl.nth(at).alias(own) for at, own in enumerate(header.names))
    part = Framed(place, frame, file=file, is_text=True, first_row=header.skip + 1)
    part.sheet = name
    if any(map(_has_thousands_points, frame)):
        part.mark = None
    return part


def _has_thousands_points(text: pl.Series) -> bool:
    """A number in a workbook has no spare zero, so 7.400 was typed as text."""
    return text.str.contains(r"^[1-9][0-9]{0,2}\.[0-9]{2}0$").any()


def _as_typed(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, a workbook's numbers are rounded to nine places, dates get a midnight, and clocks a day."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    text = numbers.cast(pl.String).zip_with(rounded, text)
    text = text.str.strip_prefix(CLOCK_DAY)
    is_moment = text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:").fill_null(False)
    if text.filter(is_moment).str.ends_with(" 00:00:00").all():
        return text.str.head(10).zip_with(is_moment, text)
    return text
