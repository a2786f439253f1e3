"""Ids match by their text."""

import polars as pl

from trailwise.errors import InputError

# What R, pandas, databases and spreadsheets write for an empty cell. These are no users, but can be states.
MARKERS = ("NA", "N/A", "<NA>", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N")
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
        )
    if series.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing.
        series = series.fill_nan(None)
        whole = series.cast(pl.Int128, strict=False).cast(pl.String)
        return whole.zip_with((series == series.floor()) & whole.is_not_null(), series.cast(pl.String))
    if series.dtype == pl.Binary:
        return series.bin.encode("hex")
    return trimmed(series.cast(pl.String))


def trimmed(text: pl.Series) -> pl.Series:
    """Text without padding, and null where none is left."""
    # Stripping copies all of the text, and most columns need none of it.
    if len(text) < _MANY or text.str.contains(r"^\s|\s$").any():
        text = text.str.strip_chars()
    return text.replace("", None) if (text == "").any() else text


def natural_order(ids: pl.Series) -> pl.Series:
    """The places that sort ids as people do: 2 before 10, and page2 before page10."""
    keys = [pl.col("id")]
    if (numbers := ids.cast(pl.Float64, strict=False)).is_finite().fill_null(False).all():
        keys = [pl.lit(numbers), pl.col("id").str.len_bytes(), *keys]
    elif ids.str.contains("[0-9]").any():
        padded = pl.col("id").str.replace_all("[0-9]+", "0" * 24 + "${0}")
        keys = [padded.str.replace_all("0*([0-9]{24})", "${1}"), *keys]
    return ids.to_frame("id").select(pl.arg_sort_by(keys)).to_series()
