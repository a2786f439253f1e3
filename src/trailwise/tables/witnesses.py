"""A few rows that stand for a whole column.

How a column is read follows from all of its values: one 13/04 says that the day comes first. A piece of
a column that is read behind the column's witnesses is read as the whole column would be.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from trailwise.tables.calendars import first_of_each_date
from trailwise.tables.table import Table
from trailwise.tables.times import Clock, TimeReader, Times, is_no_compact_date
from trailwise.tables.values import is_plain_text, natural, numbers, without_placeholders

_FIRST_ROWS = 20
_MOST_SHAPES = 5000


def by_type(frames: Iterable[pl.DataFrame]) -> list[pl.DataFrame]:
    """Frames joined wherever their types agree. Those of several files need not."""
    alike: dict[str, list[pl.DataFrame]] = {}
    for frame in frames:
        alike.setdefault(str(frame.schema), []).append(frame)
    return [pl.concat(each, rechunk=True) for each in alike.values()]


def time_witnesses(times: pl.DataFrame, mark: str | None) -> pl.DataFrame:
    """Of a frame of times and their rows: the first ones, the extremes, and one of each spelling."""
    if times.to_series().null_count():
        times = times.filter(times.to_series().is_not_null())
    values, telling = times.to_series(), [pl.int_range(min(_FIRST_ROWS, len(times)), eager=True)]
    if values.dtype == pl.String:
        text, values = values, values.cast(pl.Int64, strict=False)
        is_number, is_iso = values.is_not_null(), text.str.contains("^[0-9]{4}-")
        telling += [kind.arg_true().head(_FIRST_ROWS) for kind in (is_number, is_iso)]
        if len(odd := (~is_number & ~is_iso).arg_true()):
            odd = odd.gather(first_of_each_date(text.gather(odd)))
            spelled = without_placeholders(text.gather(odd))
            firsts = spelled.is_not_null().arg_true().head(_FIRST_ROWS)
            telling += [
                odd.gather(at) for at in (firsts, _shapes(spelled), _extremes(numbers(spelled, mark)))
            ]
    if values.dtype.is_numeric():
        telling.append(is_no_compact_date(values).arg_true().head(1))
    if values.dtype.is_numeric() or values.dtype in (pl.Duration, pl.Time):
        telling.append(_extremes(values))
    return _copied(times[pl.concat([at.cast(pl.Int64) for at in telling]).unique().sort()])


def witnessed_times(
    table: Table, clock: Clock, witnesses: Sequence[pl.DataFrame], own: pl.DataFrame
) -> Times:
    """The times of a frame like `time_witnesses` takes."""
    frames = [frame for frame in (*witnesses, own) if len(frame)] or [own]
    excerpt = table.excerpt(pl.concat([frame.to_series(1) for frame in frames]))
    reader = TimeReader(excerpt, own.columns[0], clock)
    for frame in frames:
        reader.add(frame.to_series())
    times, before = reader.finish(), sum(map(len, witnesses))
    repeated = {row - before: later for row, later in times.repeated.items() if row >= before}
    return replace(times, ticks=times.ticks[before:], repeated=repeated, extremes=times.ticks[:before].copy())


def type_witnesses(values: pl.Series, table: Table) -> pl.Series:
    """Values that have the natural type of all of these, and lead to the same type beside any others."""
    if not table.is_text or values.dtype != pl.String:
        return values.clear()
    text = without_placeholders(values.unique(maintain_order=True)).drop_nulls()
    if (plain := is_plain_text(text)).any():
        return text.filter(plain).head(1) + ""
    few = text.gather(_shapes(text))
    return (few if natural(few, table.mark).dtype == natural(text, table.mark).dtype else text) + ""


def witnessed_values(table: Table, witnesses: pl.Series, values: pl.Series) -> pl.Series:
    """A piece of a stored column, in the natural type of the whole."""
    both = pl.concat([witnesses.to_frame(), values.to_frame(witnesses.name)], how="vertical_relaxed")
    return table.typed(both.to_series())[len(witnesses) :]


def _shapes(text: pl.Series) -> pl.Series:
    """Where each layout of digits and signs first comes. Of a date, the numbers count too."""
    value = pl.col("text")
    shape = pl.struct(
        layout=value.str.replace_all("[0-9]", "1"),
        start=value.str.extract("^[^0-9]*([0-9]{1,2}[^0-9:]+[0-9]{1,2})[^0-9:]+[0-9]{2}"),
        padded=value.str.contains("^[+-]?0[0-9]"),
        zeros=value.str.extract("(0*)$"),
    )
    third = value.str.extract("^[^0-9]*(?:[0-9]{1,2}[^0-9:]+){2}([0-9]{2})")
    is_new = shape.is_first_distinct() | third.is_first_distinct()
    return text.to_frame("text").select(is_new.arg_true().head(_MOST_SHAPES)).to_series()


def _extremes(values: pl.Series) -> pl.Series:
    return pl.Series([values.arg_min(), values.arg_max()], dtype=pl.UInt32).drop_nulls()


def _copied(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that was picked from a batch would keep all of the batch in memory."""
    return frame.with_columns(pl.col(pl.String) + "")
