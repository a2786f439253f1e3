"""A column of times, of any type or spelling, as instants."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.errors import InputError, did_you_mean
from trailwise.tables.calendars import NOT_A_TIME, first_of_each_date, is_iso, iso_times, spelled_times
from trailwise.tables.faults import POLARS_FAULTS, explained
from trailwise.tables.growing import Growing
from trailwise.tables.ids import ROUNDED, is_rounded
from trailwise.tables.table import Table
from trailwise.tables.values import numbers, without_placeholders

NO_TIME = np.iinfo(np.int64).min
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MICROS = _PER_SECOND["us"]
_COMPACT_DIGITS = (8, 10, 12, 14, 17)
# Seconds since 1970 passed this in 1973. Smaller numbers count from some other start.
_EARLIEST = 10**8
# They pass this in 2286. SPSS counts from 1582, and Windows and Chrome from 1601.
_LATEST = 10**10
_SPREADSHEET_1970 = 25_569
_SPREADSHEET_LAST = 2_958_465
_DAY = 86_400
SPELLED_ROWS = 1 << 20


@dataclass(frozen=True)
class Clock:
    """How to read times: the options `time_format` and `time_zone`."""

    format: str | None = None
    zone: str = "UTC"

    def __post_init__(self) -> None:
        named = (*_PER_SECOND, "excel")
        if self.format is not None and not (
            isinstance(self.format, str) and ("%" in self.format or self.format in named)
        ):
            raise InputError(
                f"time_format is {self.format!r:.100}, but must be a pattern such as '%d/%m/%Y %H:%M', "
                "a unit since 1970 ('s', 'ms', 'us' or 'ns'), or 'excel' for a spreadsheet's day numbers."
            )
        if re.search("(?<![.,:])%f", self.format or ""):
            raise InputError(
                f"time_format is {self.format!r:.100}, but %f must follow a point, as in '%S.%f'."
            )
        try:
            if self.zone != "UTC":
                pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(self.zone or "?")
        except (*POLARS_FAULTS, TypeError):
            from zoneinfo import available_timezones

            raise InputError(
                f"time_zone is {self.zone!r:.100}, but must be a name such as 'Europe/Berlin'."
                + did_you_mean(str(self.zone), available_timezones())
            ) from None


@dataclass(frozen=True)
class Times:
    """A time for each row of a table."""

    ticks: NDArray[np.int64]
    """Since 1970 in UTC, or `NO_TIME`."""
    per_second: int
    zone: str | None
    """None for plain numbers, which give an order and no date."""
    repeated: dict[int, int] = field(default_factory=dict)
    """For the rows in an hour that a clock change repeats, the later instant. `ticks` has the earlier."""
    extremes: NDArray[np.int64] | None = None
    """Where these are some rows of a log, ticks that stand for all of its rows."""

    def require_seconds(self, name: str, gap: float = 0) -> None:
        """Refuse to measure a gap of so many seconds between numbers that may be days, months or years."""
        if self.extremes is not None:
            Times(self.extremes, self.per_second, self.zone).require_seconds(name, gap)
            return
        if self.zone is not None or not (known := self.ticks != NO_TIME).any():
            return
        low = int(self.ticks.min(initial=-(NO_TIME + 1), where=known)) / self.per_second
        high = int(self.ticks.max()) / self.per_second
        if max(high, -low) >= _LATEST:
            raise InputError(
                f"The times of {name}, such as {high:.0f}, are centuries away if they count from 1970, so "
                "their unit is unknown. Pass it, as in time_format='s' or time_format='us': the gaps are "
                "right then, but no date is."
            )
        if self.per_second > 1 and low > _SPREADSHEET_1970 and high < 3 * _SPREADSHEET_1970:
            raise InputError(
                f"The times of {name}, such as {self.ticks[known.argmax()] / self.per_second:.10g}, could be "
                "a spreadsheet's days or seconds, and durations depend on which. Pass time_format='excel' or "
                "time_format='s'."
            )
        if gap > high - low and gap >= _DAY / 2:
            unit, pattern = "days", "excel"
            if low >= 1000 and high < 2200:
                unit, pattern = "years", "%Y"
            elif low > 100_000 and high < 220_000 and np.isin(self.ticks[known] % 100, range(1, 13)).all():
                unit, pattern = "months", "%Y%m"
            raise InputError(
                f"The times of {name} are plain numbers, from {low:.10g} to {high:.10g}. As seconds, "
                f"they have no pause as long as the one asked for. If they are {unit}, pass "
                f"time_format={pattern!r}, and if seconds, time_format='s'."
            )

    def at(self, rows: NDArray[Any]) -> pl.Series:
        """The times of those rows, with null for one that has none."""
        ticks = self.ticks[rows]
        if len(ticks) and ticks.min() == NO_TIME:
            known = replace(self, ticks=np.where(ticks == NO_TIME, 0, ticks)).at(np.arange(len(ticks)))
            return known.scatter(np.flatnonzero(ticks == NO_TIME), None)
        if self.zone is None:
            return pl.Series(ticks if self.per_second == 1 else ticks / self.per_second)
        micros = (
            ticks // (self.per_second // _MICROS)
            if self.per_second > _MICROS
            else ticks * (_MICROS // self.per_second)
        )
        return pl.Series(micros).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.zone)


class TimeReader:
    """Takes a column batch by batch. What needs the whole column, such as the unit, waits for `finish`."""

    def __init__(self, table: Table, column: str, clock: Clock) -> None:
        self._table, self._column, self._clock = table, column, clock
        self._rows = 0
        self._instants = Growing(np.int64, table.expected_rows)
        self._numbers: list[pl.DataFrame] = []
        self._spelled: list[pl.DataFrame] = []
        self._repeated: dict[int, int] = {}
        self._are_numbers: bool | None = None

    def add(self, values: pl.Series) -> None:
        """Take the next batch."""
        with explained(f"{self._table.name}: {self._column!r} cannot be read as times", "Check time_format."):
            read = self._read(values)
        if not self._are_numbers:
            _write(read, self._instants.extend(len(read)))
        else:
            if not self._numbers:
                self._numbers.append(_nulls(len(self._instants.finish())).to_frame("time"))
            self._numbers.append(read.to_frame("time"))
        self._rows += len(values)

    def finish(self) -> Times:
        """The times of all the batches."""
        if self._are_numbers:
            return self._from_numbers(pl.concat(self._numbers, how="vertical_relaxed")["time"])
        ticks = self._instants.finish()
        if self._spelled:
            spelled = pl.concat(self._spelled)
            # Parsing takes several times the memory of the text, so much text is parsed in parts.
            dates = spelled.clear()
            if len(spelled) > SPELLED_ROWS:
                dates = _dates(pl.concat(map(_dates, self._spelled)))
            for part in spelled.iter_slices(SPELLED_ROWS):
                self._write_spelled(ticks, *pl.concat([dates, part]))
        return Times(ticks, _MICROS, self._clock.zone, self._repeated)

    def _write_spelled(self, ticks: NDArray[np.int64], rows: pl.Series, text: pl.Series) -> None:
        times = spelled_times(text, lambda at, fault: self._refusal(rows[at], text[at], fault))
        local = times["offset"].is_null()
        ticks[rows.to_numpy()] = (times["wall"] - times["offset"].fill_null(0)).to_numpy()
        ticks[rows.filter(local).to_numpy()] = self._in_utc(times["wall"].filter(local), rows.filter(local))

    def _read(self, values: pl.Series) -> pl.Series:
        pattern = self._clock.format if "%" in (self._clock.format or "") else None
        if values.null_count() == len(values):
            return _nulls(len(values))
        if values.dtype in (pl.Datetime, pl.Date):
            self._require_kind(values, are_numbers=False)
            return self._from_datetimes(values)
        if values.dtype in (pl.Time, pl.Duration):
            values = values.cast(pl.Duration("us")).to_physical() / _MICROS
        if values.dtype.is_numeric() and not pattern:
            self._require_kind(values, are_numbers=True)
            return (
                values.cast(pl.Int64)
                if values.dtype.is_integer()
                else self._finite(values.cast(pl.Float64).fill_nan(None))
            )
        text = values.cast(pl.String)
        if self._are_numbers is False and not pattern and is_iso(text[0] or ""):
            return self._from_text(text, text[0])
        example = without_placeholders(text.drop_nulls().head(20)).drop_nulls()
        if not len(example) and not len(example := without_placeholders(text).drop_nulls().head(20)):
            return _nulls(len(values))
        if self._are_numbers is None:
            counted = numbers(example, self._table.mark).is_not_null().sum() * 2 > len(example)
            self._are_numbers = not pattern and (counted or self._clock.format is not None)
        if pattern:
            return self._from_pattern(without_placeholders(text), pattern)
        return self._from_digits(text) if self._are_numbers else self._from_text(text, example[0])

    def _require_kind(self, values: pl.Series, *, are_numbers: bool) -> None:
        if self._are_numbers not in (None, are_numbers):
            self._require_none(
                values.is_not_null(), values, "but earlier rows hold another kind of time. Use one kind"
            )
        self._are_numbers = are_numbers

    def _from_datetimes(self, values: pl.Series) -> pl.Series:
        if getattr(values.dtype, "time_zone", None):
            return values.dt.epoch("us")
        return self._in_utc(values.cast(pl.Datetime("us")).to_physical())

    def _from_pattern(self, text: pl.Series, pattern: str) -> pl.Series:
        given, typed = pattern, text
        if re.search("%-?[HIk]", pattern) and not re.search("%-?M", pattern):
            # Polars wants minutes wherever there are hours.
            text, pattern = text + ":00", pattern + ":%M"
        # Polars also wants a whole date, and without one it refuses 9:05.
        if not re.search("%[-_0:.#3-9]*[^-_0:.#3-9HIklMSfpPRTXrzZ]", pattern):
            text, pattern = "1970-01-01 " + text, "%Y-%m-%d " + pattern
        elif re.fullmatch("([^%]|%-?[YymbB])*", pattern):
            rest = ("|1", "|%d") if re.search("%-?[mbB]", pattern) else ("|1|1", "|%m|%d")
            text, pattern = text + rest[0], pattern + rest[1]
        # Python's %f is a fraction. Polars would read it as nanoseconds, unless it is told of the point.
        if re.search("[,:]%f", pattern):
            text = text.str.replace("([0-9]:[0-9]{2}:[0-9]{2})[,:]", "${1}.")
        parsed = text.str.to_datetime(re.sub("[.,:]%f", "%.f", pattern), time_unit="us", strict=False)
        fault = f"which does not fit time_format={given!r}. Correct the one or the other"
        self._require_none(parsed.is_null() & text.is_not_null(), typed, fault)
        return parsed.dt.epoch("us") if pattern == "%s" else self._from_datetimes(parsed)

    def _from_digits(self, text: pl.Series) -> pl.Series:
        whole = text.cast(pl.Int64, strict=False)
        if whole.null_count() == text.null_count():
            return whole
        text = without_placeholders(text)
        if (whole := text.cast(pl.Int64, strict=False)).null_count() == text.null_count():
            return whole
        self._require_none(is_rounded(text), text, ROUNDED)
        found = numbers(text, self._table.mark)
        self._require_none(
            found.is_null() & text.is_not_null(), text, "but the other times are numbers. Correct it"
        )
        return self._finite(found)

    def _finite(self, values: pl.Series) -> pl.Series:
        self._require_none(values.abs() > 9e18, values, NOT_A_TIME)
        return values

    def _from_text(self, text: pl.Series, example: str) -> pl.Series:
        micros, is_utc = iso_times(text, example) or (_nulls(len(text)), True)
        if micros.null_count() > text.null_count():
            others = micros.is_null()
            rows = others.arg_true().cast(pl.Int64) + self._rows
            self._spelled.append(
                pl.DataFrame({"row": rows, "text": without_placeholders(text.filter(others))}).drop_nulls()
            )
        return micros if is_utc else self._in_utc(micros)

    def _in_utc(self, wall: pl.Series, rows: pl.Series | None = None) -> pl.Series:
        """Microseconds on the clocks of the time zone, as microseconds in UTC."""
        zone = self._clock.zone
        if zone == "UTC":
            return wall
        local = wall.cast(pl.Datetime("us"))
        instants = local.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").to_physical()
        if instants.null_count() == wall.null_count():
            return instants
        at = (instants.is_null() & wall.is_not_null()).arg_true()
        rows = at.cast(pl.Int64) + self._rows if rows is None else rows.gather(at)
        earlier, later = (
            local.gather(at).dt.replace_time_zone(zone, ambiguous=which, non_existent="null").to_physical()
            for which in ("earliest", "latest")
        )
        if len(skipped := earlier.is_null().arg_true()):
            raise self._refusal(
                rows[skipped[0]],
                str(local[at[skipped[0]]]),
                f"which the clocks in {zone} skipped. Times without an offset are read in time_zone. "
                "If these are UTC, end each with Z",
            )
        self._repeated.update(zip(rows, later, strict=True))
        return instants.scatter(at, earlier)

    def _from_numbers(self, values: pl.Series) -> Times:
        unit, zone = self._clock.format, self._clock.zone
        self._rows = 0
        if unit == "excel":
            fault = "which is no day from the year 1900 to 9999 in a spreadsheet. Check time_format"
            self._require_none(~values.is_between(0, _SPREADSHEET_LAST), values, fault)
            wall = ((values - _SPREADSHEET_1970) * 86_400_000).round().cast(pl.Int64, strict=False) * 1000
            return Times(_ticks(self._in_utc(wall)), _MICROS, zone, self._repeated)
        if unit is None and (dates := _compact_dates(values)) is not None:
            return Times(_ticks(self._from_datetimes(dates)), _MICROS, zone, self._repeated)
        sizes = values.abs()
        largest = float(sizes.max() or 0)  # type: ignore[arg-type]
        per_second = (
            _PER_SECOND[unit] if unit else 1000 ** sum(largest >= 10**power for power in (11, 14, 17))
        )
        if unit is None and per_second > 1:
            lesser = sizes.is_between(5 * _EARLIEST, per_second * _EARLIEST // 10)
            if lesser.any():
                fewer = lesser if lesser.sum() * 2 <= len(values) else sizes >= per_second * _EARLIEST
                fault = (
                    "which is in another unit than the other times. Use one unit, or name it as time_format"
                )
                self._require_none(fewer, values, fault)
        is_far = unit is None and largest >= per_second * _LATEST
        if is_far and 5 * _EARLIEST <= sizes.min() / per_second < _LATEST / 4:  # type: ignore[operator]
            fault = "which is centuries after the other times. Correct it, or name the unit as time_format"
            self._require_none(sizes >= float(per_second * _LATEST), values, fault)
        self._require_none(
            sizes >= per_second * 2.5e11,
            values,
            f"which is past the year 9999 in {unit!r}. Check time_format",
        )
        finer = 1
        if values.dtype.is_float():
            finer = max(_MICROS // per_second, 1) if largest >= _EARLIEST else 10**9 // per_second
            whole = values.floor()
            values = whole.cast(pl.Int64) * finer + ((values - whole) * finer).round().cast(pl.Int64)
        if is_far:
            return Times(_ticks(values), finer, None)
        return Times(_ticks(values), per_second * finer, zone if unit or largest >= _EARLIEST else None)

    def _require_none(self, faulty: pl.Series, values: pl.Series, fault: str) -> None:
        if len(at := faulty.arg_true()):
            raise self._refusal(self._rows + at[0], values[at[0]], fault)

    def _refusal(self, row: int, value: object, fault: str) -> InputError:
        return InputError(f"{self._table.place(row)}: {self._column!r} is {str(value)!r:.80}, {fault}.")


def _dates(spelled: pl.DataFrame) -> pl.DataFrame:
    return spelled[first_of_each_date(spelled["text"])]


def _nulls(length: int) -> pl.Series:
    return pl.repeat(None, length, dtype=pl.Int64, eager=True)


def _ticks(values: pl.Series) -> NDArray[np.int64]:
    return _write(values, np.empty(len(values), np.int64))


def _write(values: pl.Series, ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    chunks = (values.fill_null(NO_TIME) if values.null_count() else values).get_chunks()
    return np.concatenate([chunk.to_numpy() for chunk in chunks], out=ticks)


def is_no_compact_date(values: pl.Series) -> pl.Series:
    """Among numbers that all look like 20240131, those that are no dates."""
    dates = _as_compact_dates(values)
    return pl.Series(dtype=pl.Boolean) if dates is None else dates.is_null() & values.is_not_null()


def _compact_dates(values: pl.Series) -> pl.Series | None:
    """Numbers such as 20240131, if each is a date of this century or the last."""
    dates = _as_compact_dates(values)
    return dates if dates is not None and dates.null_count() == values.null_count() else None


def _as_compact_dates(values: pl.Series) -> pl.Series | None:
    low, high = (str(end).removesuffix(".0") for end in (values.min(), values.max()))
    if not (
        len(low) == len(high) in _COMPACT_DIGITS and (low + high).isdecimal() and "19" <= low <= high < "21"
    ):
        return None
    digits = values.cast(pl.String).str.strip_suffix(".0").str.pad_end(17, "0")
    return digits.str.to_datetime("%Y%m%d%H%M%S%3f", time_unit="us", strict=False)
