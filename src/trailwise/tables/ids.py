"""Ids match by their text."""

import polars as pl

from trailwise.errors import InputError

# What R, pandas, databases and spreadsheets write for an empty cell. These are no users, but can be states.
MARKERS = ("NA", "N/A", "<NA>", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N")
# Trackers, servers and SPSS write these for a visitor whom they do not know.
_NO_USER = (
    *MARKERS,
    *("(not set)", "undefined", "(null)", "[NULL]", "Null", "#NULL!", "n/a", "none", "NONE", "-", "."),
    "00000000-0000-0000-0000-000000000000",
)
ROUNDED = (
    "which a spreadsheet or another program has rounded. Export the data again, with that column as text"
)
_PADDED, _DECOMPOSED = r"^\s|\s$", r"[\u0300-\u036f\u1161-\u11c2\u3099\u309a]"
_DECIMALS, _POWER = r"^(-?[0-9]+)[.,]00?$", r"^[1-9]e\+[01][0-9]$"
_SLICE = 1 << 20
_MANY = 1 << 22


def id_text(series: pl.Series) -> pl.Series:
    """Ids of any type as their text, without padding. An empty one is null.

    >>> id_text(pl.Series([7.0, None, 2.5])).to_list()
    ['7', None, '2.5']
    """
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Duration):
        raise InputError(
            f"The column {series.name!r} holds values of type {series.dtype}, which cannot be ids. "
            "Give each row one number or one text."
            + " For a list of states in each row, use from_paths."
            * (series.dtype == pl.List)
        )
    if series.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing.
        series = series.fill_nan(None)
        exact = 2.0**24 if series.dtype == pl.Float32 else 2.0**53
        if len(large := series.filter(series.is_finite() & (series.abs() > exact))):
            raise InputError(
                f"The column {series.name!r} holds ids such as {large[0]:.0f} as floats, which have lost "
                "their last digits. Read it as text, as with pandas.read_csv(path, dtype=str)."
            )
        whole = series.cast(pl.Int128, strict=False).cast(pl.String)
        return whole.zip_with((series == series.floor()) & whole.is_not_null(), series.cast(pl.String))
    if series.dtype == pl.Binary:
        return series.bin.encode("hex")
    return trimmed(series.cast(pl.String))


def user_text(series: pl.Series) -> pl.Series:
    """`id_text` for users and trails: null for a marker such as NA, and 7 for 7.0."""
    ids = whole_spelling(id_text(series))
    return ids.set(ids.is_in(_NO_USER).fill_null(False), None)


def whole_spelling(ids: pl.Series) -> pl.Series:
    """pandas writes 7 as 7.0 in a column with an empty cell, SPSS as 7,00, and R 100000 as 1e+05.

    >>> whole_spelling(pl.Series(["7.0", "7,00", "1e+05", "7.5", "007"])).to_list()
    ['7', '7', '100000', '7.5', '007']
    """
    if not ids.str.contains(r"[.,]00?$|e\+..$").any():
        return ids
    powers = ids.str.extract(_POWER, 0).cast(pl.Float64).cast(pl.Int128).cast(pl.String)
    return powers.fill_null(ids.str.replace(_DECIMALS, "${1}"))


def trimmed(text: pl.Series) -> pl.Series:
    """Text without padding, and null where none is left. A separate accent joins its letter."""
    # Stripping copies all of the text, and most columns need none of it.
    if len(text) < _MANY or text.str.contains(_PADDED).any():
        text = text.str.strip_chars()
    is_ascii = (text.str.len_chars() == text.str.len_bytes()).all()
    if not is_ascii and text.str.contains(_DECOMPOSED).any():
        text = text.str.normalize("NFC")
    return text.replace("", None) if (text == "").any() else text


def is_rounded(text: pl.Series) -> pl.Series:
    """Which values are long numbers that were saved without their last digits, such as 1.71302E+12."""
    return text.str.contains(r"^[1-9][.,]([0-9]{1,5}E\+1[0-4]|[0-9]+[eE]\+(1[5-9]|2[0-9]))$")


def natural_order(ids: pl.Series) -> pl.Series:
    """The places that sort ids as people do: 2 before 10, and page2 before page10."""
    keys = [pl.col("id")]
    if (numbers := ids.cast(pl.Float64, strict=False)).is_finite().fill_null(False).all():
        keys = [pl.lit(numbers), pl.col("id").str.len_bytes(), *keys]
    elif ids.str.contains("[0-9]").any():
        padded = pl.col("id").str.replace_all("[0-9]+", "0" * 24 + "${0}")
        keys = [padded.str.replace_all("0*([0-9]{24})", "${1}"), *keys]
    return ids.to_frame("id").select(pl.arg_sort_by(keys)).to_series()


def plain_numbers(ids: pl.Series) -> pl.Series:
    """The number that each id spells, or null if it has a sign, leading zeros or anything but digits.

    >>> plain_numbers(pl.Series(["0", "70", "07", "+7", "7.0"])).to_list()
    [0, 70, None, None, None]
    """
    text = pl.first()
    is_plain = (text >= "1") | (text == "0")
    return ids.to_frame().select(pl.when(is_plain).then(text.cast(pl.Int64, strict=False))).to_series()


def as_range(ids: pl.Series) -> range | None:
    """The ids as a range, if they are text that counts up by one. Such states need no table of their ids."""
    if ids.dtype != pl.String or ids.is_empty():
        return None
    first, last = plain_numbers(ids.gather([0, -1]))
    if first is None or last != first + len(ids) - 1:
        return None
    steps = (plain_numbers(ids.slice(at, _SLICE + 1)) for at in range(0, len(ids), _SLICE))
    counts_up = all(not some.has_nulls() and (some.diff() == 1).all() for some in steps)
    return range(first, last + 1) if counts_up else None
