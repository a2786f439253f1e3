"""From a file's text to numbers, dates and truth values.

A column's type follows from all of its values, never from the first few.
"""

import re

import polars as pl

from trailwise.errors import InputError
from trailwise.tables.calendars import is_iso, iso_times, spelled_times
from trailwise.tables.ids import trimmed

# What programs write for "no value". These count as empty among numbers and times, never among ids or text.
NO_VALUE = (
    *("na", "n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "--", "\u2013", "\u2014", ".", "?"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)

_GROUPS = "[ '\u2019\u00a0\u202f]"
_SPELLINGS = {
    mark: f"^[+-]?(([0-9]+|[1-9][0-9]{{0,2}}(([{other}]|{_GROUPS})[0-9]{{3}})+)([{mark}][0-9]*)?"
    f"|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"
    for mark, other in (".,", ",.")
}
_MAY_BE_TYPED = r"(?i)^([+\u2212-]?([.,]?[0-9]|inf)|true$|false$|[a-z]+ [0-9]+, [0-9]{4})"
_GLANCE = 200


def without_placeholders(text: pl.Series) -> pl.Series:
    """Trimmed text, with null for `NA` and its like."""
    text = trimmed(text)
    short = (text.str.len_bytes() <= max(map(len, NO_VALUE))).arg_true()
    return text.scatter(short.filter(text.gather(short).str.to_lowercase().is_in(NO_VALUE)), None)


def decimal_mark(text: pl.Series) -> str | None:
    """The decimal mark that some of these texts prove, if they prove just one."""
    point, comma = (text.str.contains(_SPELLINGS[mark]) for mark in ".,")
    proven = {".": (point & ~comma).any(), ",": (comma & ~point).any()}
    return None if proven["."] == proven[","] else "." if proven["."] else ","


def numbers(text: pl.Series, mark: str | None) -> pl.Series:
    """Texts as floats, and null where one is no number or could be two.

    `mark` is the file's decimal mark, if known. It decides `1,234` where the column itself does not.
    """
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count() and mark == ".":
        return plain
    text = text.str.replace("\u2212", "-", literal=True)
    mark = decimal_mark(text) or mark
    if mark is None:
        # Beside 56, the 1.234 may be thousands. Only a spare zero, as in 1.230, proves it.
        pointed = text.str.contains(".", literal=True).fill_null(False)
        mixed = pointed.sum() < text.count()
        if mixed and text.filter(pointed).str.ends_with("0").any():
            return _spelled(text, ",").set(text.str.contains(",").fill_null(False), None)
        doubtful = mixed or text.filter(pointed).str.ends_with(".000").all()
        unsure = text.str.contains(",").fill_null(False) | (pointed & doubtful)
        return _spelled(text, ".").fill_null(plain).set(unsure, None)
    spelled = _spelled(text, mark)
    return spelled.fill_null(plain) if mark == "." else spelled


def _spelled(text: pl.Series, mark: str) -> pl.Series:
    bare = text.str.replace_all(f"[^0-9eE+{mark}-]", "").str.replace(",", ".", literal=True)
    return bare.cast(pl.Float64, strict=False).set(
        ~text.str.contains(_SPELLINGS[mark]).fill_null(False), None
    )


def is_plain_text(text: pl.Series) -> pl.Series:
    """Which of these trimmed values can be nothing but text."""
    return ~text.str.contains(_MAY_BE_TYPED)


def natural(text: pl.Series, mark: str | None, *, may_be_ids: bool = False) -> pl.Series:
    """A column of text in its natural type. Codes such as `007`, and numbers too long to hold, stay text.

    With `may_be_ids`, whole numbers and truth values get their type only if they would print as typed.
    """
    if text.dtype != pl.String:
        return text
    text = trimmed(text)
    glance = (value for value in text.drop_nulls().head(_GLANCE) if value.lower() not in NO_VALUE)
    if not all(map(re.compile(_MAY_BE_TYPED).match, glance)):
        return text
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count() < len(text) and (whole.cast(pl.String) == text).all():
        return whole
    are_numbers = text.cast(pl.Float64, strict=False).fill_nan(None).null_count() == text.null_count()
    values = text if are_numbers else without_placeholders(text)
    if values.null_count() == len(values):
        return text
    if values.str.contains("^[+-]?[0-9]+$").all():
        whole = values.cast(pl.Int64, strict=False)
        return text if may_be_ids or not (whole.cast(pl.String).eq_missing(values)).all() else whole
    for typed in (_floats, _truths, _dates):
        found = typed(values, mark, may_be_ids)
        if found is not None and found.null_count() == values.null_count():
            return found.alias(text.name)
    return text


def _floats(values: pl.Series, mark: str | None, may_be_ids: bool) -> pl.Series | None:
    codes = "^[+-]?0[0-9]|^[0-9]{16,}$" + ("|^[0-9]+[eE][0-9]+$" if may_be_ids else "")
    first = values.drop_nulls().head(1)
    if all(numbers(first, each).null_count() for each in ".,") or values.str.contains(codes).any():
        return None
    found = numbers(values, mark)
    return None if may_be_ids and found.n_unique() < values.n_unique() else found


def _truths(values: pl.Series, mark: str | None, may_be_ids: bool) -> pl.Series | None:
    if values.drop_nulls()[0].lower() not in ("true", "false"):
        return None
    words = values if may_be_ids else values.str.to_lowercase()
    return words.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)


def _dates(values: pl.Series, mark: str | None, may_be_ids: bool) -> pl.Series | None:
    """Dates, or times without an offset. Where day and month could be swapped, they stay text."""
    if values.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        return values.str.to_date("%Y-%m-%d", strict=False)
    given = values.drop_nulls()
    if is_iso(given[0]) and (iso := iso_times(values, given[0])):
        micros, has_offset = iso
        if has_offset or micros.null_count() == values.null_count():
            return None if has_offset else micros.cast(pl.Datetime("us"))
    if not given.str.contains("^[0-9]{4}-.*:" if may_be_ids else r"\b(1[6-9]|2[01])[0-9]{2}\b").all():
        return None
    try:
        times = spelled_times(given, _unreadable)
    except InputError:
        return None
    if times["offset"].is_not_null().any():
        return None
    found = (
        times["wall"]
        .cast(pl.Datetime("us"))
        .gather(values.is_not_null().cum_sum().set(values.is_null(), None) - 1)
    )
    return found if given.str.contains(":").any() else found.dt.date()


def _unreadable(at: int, fault: str) -> InputError:
    return InputError(fault)


def first_non_number(text: pl.Series) -> str | None:
    """The value that keeps a column of mostly numbers from being one."""
    text = text.drop_nulls()
    others = text.filter(text.cast(pl.Float64, strict=False).is_null())
    return others[0] if 0 < 2 * len(others) <= len(text) else None
