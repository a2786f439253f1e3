"""Dates and clock times as people spell them."""

import re
from collections.abc import Callable
from functools import cache

import polars as pl

Refuse = Callable[[int, str], Exception]
"""Makes the error for the value at a place, given what is wrong with it."""

NOT_A_TIME = "which is not a time. Correct it, or pass a time_format such as '%d.%m.%Y %H:%M'"
CLOCK_DAY = "1899-12-31 "
"""The day that a workbook gives a clock time."""
_NO_DATE = (
    "which has no date. Name that column too, as in time=['date', 'clock'], or pass time_format='%H:%M'"
)

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.(\d{3}|\d{6}|\d{9}))?(Z| UTC|[+-]\d\d(?::?\d\d)?)?"
)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:cut]: at for at, name in enumerate(_MONTH_NAMES.split(), 1) for cut in (3, 4, None)}
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* *"
_DATE = r"^(?<a>[0-9]+|[a-z]+)(?<sign>[-/., ]+)(?<b>[0-9]+|[a-z]+)[-/., ]+(?<c>[0-9]+)\.?$"
_CLOCK = (
    r"^(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(:(?<second>[0-5][0-9]|60)([.,](?<fraction>[0-9]+))?)?\s*"
    r"((?<half>[ap])\.?m\.?)?\s*(?<utc>z|utc|gmt)?\s*((?<sign>[+-])(?<hours>[01]?[0-9]):?(?<minutes>[0-5][0-9])?"
    # JavaScript and Go name the zone as well.
    r"( \([a-z ]+\)| [a-z]{3,5})?)?$"
)
# Web servers' logs, ISO without its signs, C's ctime, which ends with the year, cameras, and SAS or Stata.
_REORDERINGS = {
    "^([0-9]+/[A-Za-z]+/[0-9]{4}):": "${1} ",
    "^([0-9]{4})([0-9]{2})([0-9]{2})[T _]([0-9]{2}):?([0-9]{2}):?([0-9]{2})": "${1}-${2}-${3} ${4}:${5}:${6}",
    "^([0-9]{4})([0-9]{2})([0-9]{2}) ([0-9]{1,2}:)": "${1}-${2}-${3} ${4}",
    "^([A-Za-z ]+ [0-9]+) ([0-9]+:.*) ([0-9]{4})$": "${1} ${3} ${2}",
    "^([0-9]{4}):([0-9]{2}):([0-9]{2}) ": "${1}-${2}-${3} ",
    "^([0-9]{1,2})([A-Za-z]{3})([0-9]{4}):?": "${1} ${2} ${3} ",
}
_MICROS = 1_000_000


def is_iso(text: str) -> bool:
    """Whether `iso_times` knows this layout."""
    return _ISO.fullmatch(text) is not None


def iso_times(text: pl.Series, example: str) -> tuple[pl.Series, bool] | None:
    """Microseconds for the values laid out like an ISO `example`, and whether they are in UTC.

    Polars parses a layout of fixed width ten times faster than a flexible one.
    """
    if not (layout := _ISO.fullmatch(example)):
        return None
    sign, fraction, zone = layout.groups(default="")
    pattern = f"%Y-%m-%d{sign}%H:%M:%S" + (f".%{len(fraction)}f" if fraction else "")
    if not zone.startswith(("+", "-")):
        return _micros(text, pattern + zone), bool(zone)
    offsets = text.str.tail(len(zone)).replace_strict(_offsets(), default=None, return_dtype=pl.Int64)
    return _micros(text.str.head(-len(zone)), pattern) - offsets, True


def _micros(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False).to_physical()


@cache
def _offsets() -> dict[str, int]:
    return {
        f"{sign}{hours:02}{rest}": int(f"{sign}1") * (hours * 60 + minutes) * 60 * _MICROS
        for sign in "+-"
        for hours in range(15)
        for minutes in (0, 30, 45)
        for rest in (f":{minutes:02}", f"{minutes:02}", *[""] * (not minutes))
    }


def first_of_each_date(text: pl.Series) -> pl.Series:
    """Where each text first comes, apart from its clock time. Those rows prove the order of day and month."""
    value = pl.col("text")
    date = value.str.head(
        (value.str.find(":", literal=True).cast(pl.Int64) - 2).fill_null(value.str.len_bytes())
    )
    return text.to_frame("text").select(date.arg_unique()).to_series()


def spelled_times(text: pl.Series, refuse: Refuse) -> pl.DataFrame:
    """For texts in any usual spelling: `wall`, the clock's microseconds, and `offset`, null if none is given.

    Dates and clock times repeat far more than their pairs do, so each is parsed once.
    """
    value = pl.col("text")
    cut = value.str.find("[0-9]{1,2}:[0-9]{2}").fill_null(value.str.len_bytes())
    # A place in bytes must be a place in characters too.
    plain = text.str.replace_all("[^ -~]", " ")
    if plain.str.contains("|".join(_REORDERINGS)).any():
        for pattern, usual in _REORDERINGS.items():
            plain = plain.str.replace(pattern, usual)
    halves = (
        plain.to_frame("text")
        .select(date=value.str.head(cut), clock=value.str.slice(cut))
        .with_row_index("at")
    )
    dates = _dates(halves.select("date", "at").unique("date", keep="first", maintain_order=True), refuse)
    times = halves.join(dates, on="date", how="left", maintain_order="left")
    times = times.join(_clocks(halves["clock"].unique()), on="clock", how="left", maintain_order="left")
    times = times.select("offset", wall=pl.col("midnight") + pl.col("since"))
    if len(bad := times["wall"].is_null().arg_true()):
        raise refuse(bad[0], NOT_A_TIME if halves["date"][bad[0]] or ":" not in text[bad[0]] else _NO_DATE)
    return times


def _dates(dates: pl.DataFrame, refuse: Refuse) -> pl.DataFrame:
    text = pl.col("date").str.to_lowercase().str.replace(r"([0-9])(t|,? at |[ ,:_-]+)$", "${1}")
    text = text.str.replace(_WEEKDAY, "").str.replace("([0-9])(st|nd|rd|th)", "${1}")
    dates = dates.with_columns(text.str.extract_groups(_DATE).struct.unnest())
    a, b, c = (pl.col(part).cast(pl.Int32, strict=False) for part in "abc")
    named_a, named_b = (pl.col(p).replace_strict(_MONTHS, default=None, return_dtype=pl.Int32) for p in "ab")
    year_first = (pl.col("a").str.len_bytes() == 4) & a.is_not_null()
    digits = pl.col("c").str.len_bytes()
    open_order = ~year_first & a.is_not_null() & b.is_not_null() & digits.is_in([2, 4])
    swapped = named_a.is_not_null() | (open_order & _month_comes_first(dates.filter(open_order), refuse))
    _require_year_last(dates.filter(open_order & (digits == 2)), refuse)
    year = pl.when(year_first).then(a).when(digits == 4).then(c).when(digits == 2).then((c + 31) % 100 + 1969)
    month = pl.when(swapped).then(pl.coalesce(named_a, a)).otherwise(pl.coalesce(named_b, b))
    day = pl.when(year_first).then(c).when(swapped).then(b).otherwise(a)
    date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    return dates.select("date", midnight=date.cast(pl.Datetime("us")).to_physical())


def _month_comes_first(dates: pl.DataFrame, refuse: Refuse) -> bool:
    """One order holds for the whole column, and some date must prove it. With points, the day is first."""
    a, b = (dates[part].cast(pl.Int32) for part in "ab")
    day_first, month_first = (
        dates["at"].filter(x.is_between(13, 31) & (y <= 12)) for x, y in ((a, b), (b, a))
    )
    if len(day_first) and len(month_first):
        raise refuse(
            max(day_first[0], month_first[0]),
            "but an earlier row has day and month the other way round. Write all dates in one order",
        )
    unsure = dates["at"].filter((a != b) & (a <= 12) & (b <= 12) & ~dates["sign"].str.contains(r"\."))
    if len(unsure) and not len(day_first) and not len(month_first):
        raise _open_order(dates.filter(pl.col("at") == unsure[0]), "month", refuse)
    return len(month_first) > 0


def _require_year_last(dates: pl.DataFrame, refuse: Refuse) -> None:
    """24/04/13 may start with its year. It ends with it if the first number varies more, as days do."""
    a, b, c = (dates[part].cast(pl.Int32) for part in "abc")
    could_start = (dates["a"].str.len_bytes() == 2) & (b <= 12) & c.is_between(1, 31)
    if dates.is_empty() or not (could_start.all() or (a > 31).any()):
        return
    # Points are the custom where the day is first, and a monthly table has the day 01 throughout.
    lead = a.n_unique() + (dates["sign"][0] == ".") - c.n_unique()
    if lead <= 0 or (c == 1).all() or (a > 31).any():
        raise _open_order(dates, "year", refuse)


def _open_order(dates: pl.DataFrame, rival: str, refuse: Refuse) -> Exception:
    year = "%y" if len(dates["c"][0]) == 2 else "%Y"
    orders = (["%d", "%m", year], ["%m", "%d", year] if rival == "month" else [year, "%m", "%d"])
    usual, other = (dates["sign"][0].join(order) for order in orders)
    return refuse(
        dates["at"][0],
        f"and no row shows whether the day or the {rival} comes first. "
        f"Pass time_format={usual!r} or {other!r}, with ' %H:%M' or ' %H:%M:%S' added for a clock time",
    )


def _clocks(clocks: pl.Series) -> pl.DataFrame:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int64).fill_null(0)

    text = pl.col("clock").str.to_lowercase().replace("", "0:00")
    parts = clocks.to_frame().with_columns(text.str.extract_groups(_CLOCK).struct.unnest())
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half")
    hour = (
        pl.when(half.is_null() & ((hour < 24) | ((hour == 24) & (number("minute") + number("second") == 0))))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (half == "p"))
    )
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    offset = (number("hours") * 60 + number("minutes")) * 60 * _MICROS
    return parts.select(
        "clock",
        since=((hour * 60 + number("minute")) * 60 + number("second")) * _MICROS + fraction,
        offset=pl.when(pl.col("sign") == "-")
        .then(-offset)
        .when(pl.col("sign").is_not_null() | pl.col("utc").is_not_null())
        .then(offset),
    )
