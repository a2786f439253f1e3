"""Noticing a column of counts that nobody named. To pass over it would give each row the same weight.

Whole numbers may be counts unless their name, their values or the other columns say that they are not.
The first rows decide, so a log in memory, on disk and on Spark gets the same question, and gets it at once.
"""

import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import polars as pl

from trailwise.engines.spark import is_spark_frame, to_polars
from trailwise.errors import InputError, listing
from trailwise.tables import Table
from trailwise.tables.values import without_placeholders

GLANCE = 10_000

_COUNTS = (
    "n|cnt|counts?|freq|frequency|totals?|weights?|volume|qty|quantity|flows?|occurrences|times"
    "|trips|journeys|rides|moves|transitions|paths|clicks|hits|(page)?views|visits|sessions|conversions"
    "|events|users|visitors|people|persons|passengers|commuters"
    "|anzahl|häufigkeit|nombre|effectif|cantidad|recuento|frecuencia|aantal|antal|conteggio"
)
_FILLERS = "of|num|number|no|nb|sum|unique|uniq|distinct|all|path|session|user|trip|event|click|row"
_MEASURES = (
    "duration|dauer|(date)?time|timestamp|ms|millis|sec(ond)?s?|min(ute)?s?|hours?|(week)?day|week|month|year|jahr"
    "|date|age|alter|id|key|code|zip|index|step|position|rank|type|class|group|category|status|version"
    "|distance|length|km|m|met(er|re)s|miles|speed|price|cost|fare|revenue|income|rating|score"
    "|user|uid|session|visitor|customer|person|trail"
    "|segment|cohort|cluster|level|tier|grade|wave|arm|variant|condition|treatment|label|gender|sex|region"
)
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")
_GROUPED = "^[1-9][0-9]{0,2}([.,' \u00a0\u202f\u2019][0-9]{3})+$"
_FRACTION = "^[0-9]+[.,][0-9]{3,}[1-9]$"
# A clock time off the five-minute marks, or a time since 1970 whose seconds do not end in 0.
_MOMENT = r"[0-9]:[0-5][1-46-9]|^1[0-9]{8}[1-9]([0-9]{3})*(\.[0-9]+)?$"
_MOST_LEVELS = 12
_LEAST_SKEW = 1  # Most counts are small, and a few are large.
_YEARS = (1900, 2100)


def require_no_counts(table: Table, source: object, unit: str) -> None:
    """Refuse to count each row once, as one `unit`, where a column may say how many it stands for."""
    names = [name for name in table.columns if name not in table.found.values() and not _is_measure(name)]
    if names and (likely := _likely_counts(_first_rows(table, source), names, table.found)):
        raise InputError(
            f"{table.name} has whole numbers in {listing(likely)}. If they say how many {unit}s each row "
            f"stands for, pass count={likely[0]!r}. If each row is one {unit}, pass count='1'."
        )


def _likely_counts(head: pl.DataFrame, names: list[str], found: Mapping[str, str]) -> list[str]:
    """Those that are named like counts come first. `found` has the columns with a role."""
    is_cut, user = len(head) == GLANCE, found.get("user")
    keys = [name for keyword, name in found.items() if keyword != "time"]
    head = head.drop_nulls(keys)
    whole = [numbers for name in names if len(numbers := _whole_numbers(head[name]))]
    if not whole:
        return []
    is_each_once = len(head) > 1 and not head[keys].is_duplicated().any()
    are_flows = is_each_once and not found.keys() & {"user", "time"}
    are_single = not are_flows and any(2 * each.str.contains(_MOMENT).sum() > len(head) for each in head)
    may_be_summed = len(head) > 1 and (is_each_once or not user)
    # GROUP BY leaves no two rows that differ in their sums alone. What rarely repeats is not grouped by.
    labels = [each.name for each in head if each.n_unique() <= max(len(head) / 2, _MOST_LEVELS)]
    grouped_by = {*labels, *found.values()} - {each.name for each in whole}
    is_grouped = not head.select(grouped_by).is_duplicated().any()
    # Only a table that lists every pair has many counts of 0.
    ends = [found[end] for end in ("source", "target") if end in found]
    is_grid = bool(ends) and head.n_unique(ends) >= head[ends[0]].n_unique() * (head[ends[1]].n_unique() - 1)

    def are_counts(numbers: pl.Series) -> bool:
        # A table that is sorted by its counts may start with nothing but ones.
        if not ((numbers > 1).any() or (is_cut and (numbers == 1).all())):
            return False
        if user and head.n_unique([user, numbers.name]) == head[user].n_unique() <= len(head) / 2:
            return False
        says_so = _says_count(numbers.name)
        if says_so and all(re.fullmatch(f"{_COUNTS}|{_FILLERS}", word) for word in _words(numbers.name)):
            return True
        if are_single or _number_rows(numbers) or numbers.is_between(*_YEARS).all():
            return False
        are_codes = (numbers == 0).any() and (numbers < _MOST_LEVELS).all() and not (is_grid and is_grouped)
        is_skewed = (numbers.skew() or 0) > _LEAST_SKEW
        look_like_sums = (is_skewed or (is_grouped and not user)) and not _are_levels(numbers)
        return says_so or (not are_codes and (are_flows or (may_be_summed and look_like_sums)))

    return sorted((each.name for each in whole if are_counts(each)), key=_says_count, reverse=True)


def _first_rows(table: Table, source: Any) -> pl.DataFrame:
    """As text."""
    if is_spark_frame(source):
        from trailwise.trails.shares.spark_frames import plain

        rows = to_polars(plain(source).limit(GLANCE), f"Reading {table.name}")
        return pl.DataFrame(dict(zip(table.columns, map(_text, rows), strict=True)))
    frames = [pl.DataFrame(schema=dict.fromkeys(table.columns, pl.String))]
    with closing(table.batches(table.columns)) as batches:
        while (left := GLANCE - sum(map(len, frames))) and (batch := next(batches, None)) is not None:
            frames.append(pl.DataFrame([_text(values) for values in batch.head(left)]))
    return pl.concat(frames)


def _text(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(values.name, map(repr, values.to_list()), pl.String)
    return values.cast(pl.String)


def _words(name: str) -> list[str]:
    """Split at signs, digits and capitals.

    >>> _words("durationInSec"), _words("N_TRIPS"), _words("count(*)")
    (['duration', 'in', 'sec'], ['n', 'trips'], ['count'])
    """
    return [word.lower() for word in _WORD.findall(name)]


def _says_count(name: str) -> bool:
    return any(re.fullmatch(_COUNTS, word) for word in _words(name))


def _is_measure(name: str) -> bool:
    """`birth_year` is, but `movers_per_year` and `count(id)` are not."""
    *others, last = ["", *_words(name)]
    is_rate = not {"per", "pro", "by", "num", "number"}.isdisjoint(others)
    return bool(re.fullmatch(_MEASURES, last)) and not is_rate and not _says_count(name)


def _whole_numbers(text: pl.Series) -> pl.Series:
    """Nothing, unless most values are numbers and those are all whole. `<5` may be among the others."""
    if text.head(100).str.contains(_FRACTION).any() or not text.str.contains(r"^\s*[0-9]").any():
        return text.clear()
    text = without_placeholders(text).drop_nulls()
    numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    if not (numbers == numbers.floor()).all() or numbers.has_nulls():
        grouped = text.str.replace_all("[^0-9]", "").cast(pl.Float64, strict=False)
        numbers = grouped.zip_with(text.str.contains(_GROUPED), numbers).drop_nulls()
    are_whole = 2 * len(numbers) >= len(text) and ((numbers >= 0) & (numbers == numbers.floor())).all()
    return numbers if are_whole else numbers.clear()


def _number_rows(numbers: pl.Series) -> bool:
    """An index that was saved with the table, perhaps after a filter."""
    steps = numbers.diff().drop_nulls()
    is_nameless = numbers.name in ("column_1", "Unnamed: 0", "...1", "X") and numbers.is_unique().all()
    return is_nameless or (len(numbers) > 2 and numbers[0] <= 1 and (steps == 1).all())


def _are_levels(numbers: pl.Series) -> bool:
    """Codes are a few neighbouring numbers that each come often. Small counts are mostly the lowest."""
    sizes = numbers.alias("level").value_counts().sort("level")
    are_few = sizes["level"][-1] - sizes["level"][0] < len(sizes) <= min(_MOST_LEVELS, len(numbers) / 3)
    return bool(are_few and (len(sizes) < 3 or sizes["count"][0] <= 3 * sizes["count"][-1]))
