"""Selectors: the simple conditions that descriptions are made of, each with the rows that meet it.

The rows are found by evaluating a selector's own SQL, so a description and its subgroup cannot disagree.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Words
from trailwise.engines.progress import stage
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.errors import InputError, LimitError, listing
from trailwise.mining import conditions, sql
from trailwise.mining.sorted_rows import SortedRows
from trailwise.tables.expressions import computed, shown
from trailwise.trails import Trails
from trailwise.trails.origin import STANDARD

MOST_SELECTORS, MOST_BITS = 20_000, 1 << 35
_VALUES_AT_ONCE = 30_000_000
_CALENDAR = ("hour", "weekday", "month")


@dataclass(frozen=True, eq=False)
class Selectors:
    conditions: Sequence[str]
    families: Codes
    """Rising numbers. The selectors of one family exclude each other, so they are never combined."""
    covers: Words
    attributes: Sequence[str]
    """The columns that gave a selector."""
    notes: Sequence[str]

    def describe(self, candidate: Codes) -> str:
        return sql.conjunction([self.conditions[at] for at in candidate])

    def cover(self, candidate: Codes) -> Words:
        cover: Words = np.bitwise_and.reduce(self.covers[candidate])
        return cover


@dataclass(frozen=True)
class SelectorOptions:
    """Which attributes and conditions the user asks for, checked before any data are read."""

    attributes: Sequence[str]
    are_named: bool
    own: Sequence[str]
    excluded: Sequence[str]
    notes: Sequence[str]

    @classmethod
    def of(cls, trails: Trails, attributes: object, exclude: object, selectors: object) -> "SelectorOptions":
        excluded = [_column(trails, name, "exclude") for name in _texts(exclude, "exclude")]
        own = list(dict.fromkeys(map(sql.without_comments, _texts(selectors, "selectors"))))
        for condition in own:
            trails.expression(condition, owner="selectors")
        is_automatic = attributes is None and not own
        if is_automatic:
            names = [name for name in trails.columns if name not in STANDARD or name == "time"]
        else:
            names = [_column(trails, name, "attributes") for name in _texts(attributes, "attributes")]
        names = [name for name in dict.fromkeys(names) if name not in excluded]
        ahead = [name for name in names if trails.foresight(sql.quoted(name))]
        ahead += [name for condition in own for name in trails.foresight(condition)]
        notes = []
        if ahead and is_automatic:
            names = [name for name in names if name not in ahead]
            notes.append(f"Left out, as they tell of the target or the next event: {listing(ahead)}.")
        elif ahead:
            notes.append(
                f"These tell of the target or the next event: {listing(dict.fromkeys(ahead))}. A subgroup "
                "that uses them differs by its very definition, and cannot be a group of a hypothesis."
            )
        return cls(names, not is_automatic, own, excluded, notes)


def make_selectors(data: SortedRows, options: SelectorOptions, min_size: int) -> Selectors:
    families: list[_Family] = []
    at_once = max(_VALUES_AT_ONCE // data.size, 2)
    with stage("Making selectors", len(options.attributes)) as progress:
        for start, stop in even_blocks(len(options.attributes), at_once):
            columns = data.columns({name: sql.quoted(name) for name in options.attributes[start:stop]})
            families += _families(data, options, min_size, columns, sum(len(f.covers) for f in families))
            progress.done = stop
    _require_room(data, sum(len(each.covers) for each in families) + len(options.own))
    for condition, cover in zip(options.own, covers_of(data, options.own), strict=True):
        families.append(_Family("", [condition], [cover]))
    useful = [each for each in families if each.covers]
    notes, used = list(options.notes), dict.fromkeys(each.attribute for each in useful if each.attribute)
    # A time whose month never varies is not left out, if its hour does.
    remarked = [each for each in families if each.remark and (each.covers or each.attribute not in used)]
    for remark in dict.fromkeys(each.remark for each in remarked):
        names = dict.fromkeys(each.attribute for each in remarked if each.remark == remark)
        notes.append(f"{remark}: {listing(names)}.")
    if not useful:
        remedy = _remedy(data.trails, options)
        raise InputError(" ".join(["There is no attribute to describe subgroups by.", *notes, remedy]))
    return Selectors(
        [condition for each in useful for condition in each.conditions],
        np.repeat(np.arange(len(useful), dtype=np.int32), [len(each.covers) for each in useful]),
        np.stack([cover for each in useful for cover in each.covers]),
        list(used),
        notes,
    )


def covers_of(data: SortedRows, texts: Sequence[str]) -> Iterator[Words]:
    """The rows that meet each condition."""
    for start, stop in even_blocks(len(texts), 32):
        parsed = {text: data.trails.expression(text, owner="selectors") for text in texts[start:stop]}
        for flags in data.columns(parsed):
            if flags.dtype not in (pl.Boolean, pl.Null):
                raise InputError(
                    f"The selector {shown(flags.name)} gives values, not true or false. Compare them, as in "
                    "'age >= 18', or name the column in attributes=."
                )
            yield data.cover(data.sorted(flags.cast(pl.Boolean)))


@dataclass
class _Family:
    attribute: str
    conditions: list[str] = field(default_factory=list)
    covers: list[Words] = field(default_factory=list)
    remark: str = ""


def _families(
    data: SortedRows, options: SelectorOptions, min_size: int, columns: list[pl.Series], so_far: int
) -> list[_Family]:
    sizes = [so_far]
    weights = pl.Series(data.rows.weights) if len(data.rows.weights) else None

    def of_column(at: int, _: int) -> list[_Family]:
        made = []
        for name, subject, values, is_category in _subjects(data.trails, options, data.sorted(columns[at])):
            family = _Family(name)
            made.append(family)
            if not (values.dtype.is_numeric() or values.dtype in (pl.String, pl.Boolean, pl.Null)):
                family.remark = "Left out, as they are no categories, numbers or times"
                continue
            seen = conditions.frequencies(values, weights)
            looks_like_id = conditions.is_id(name, seen, data.trails.summary.users or 0) and not is_category
            if len(seen) == 1:
                family.remark = "Left out, as they never vary"
            elif looks_like_id and not options.are_named:
                family.remark = "Left out, as they look like ids"
            elif not (is_category or looks_like_id) and conditions.has_bins(name, seen):
                family.conditions = conditions.by_bin(subject, seen)
            else:
                family.conditions = conditions.by_value(subject, seen, min_size)
                if not family.conditions:
                    family.remark = f"Left out, as no value has {min_size:,} transitions"
                elif (seen["count"] >= min_size).sum() > conditions.MOST_VALUES:
                    family.remark = f"Only the {conditions.MOST_VALUES} most frequent values were tried"
            sizes.append(len(family.conditions))
            _require_room(data, sum(sizes))
            frame = values.to_frame()
            for condition in family.conditions:
                # A part of a time is worked out once, and not for each of its values.
                text = sql.quoted(values.name) + condition.removeprefix(subject)
                parsed = data.trails.expression(text if is_category else condition, owner=name)
                family.covers.append(data.cover(computed(frame, parsed, shown(condition))))
        return made

    return [each for made in run_blocks(of_column, even_blocks(len(columns), 1), "column") for each in made]


def _subjects(
    trails: Trails, options: SelectorOptions, values: pl.Series
) -> Iterator[tuple[str, str, pl.Series, bool]]:
    """What a column offers: a name, its SQL, its values, and whether they are a calendar's."""
    name, quoted = values.name, sql.name(values.name)
    values = values.cast(pl.String) if values.dtype in (pl.Categorical, pl.Enum) else values
    parts = sql.calendar_parts(values.dtype)
    for part, word in parts.items():
        subject = f"EXTRACT({word} FROM {quoted})"
        made = computed(values.to_frame(), trails.expression(subject, owner=name), name).alias(name)
        if name != "time" or part in trails.columns:
            yield name, subject, made, True
        elif part not in options.excluded and part not in options.attributes:
            yield part, part, made, True
    if not parts and (name != "time" or options.are_named):
        yield (
            name,
            quoted,
            values,
            name in _CALENDAR and values.dtype.is_integer() and values.n_unique() <= 25,
        )


def _remedy(trails: Trails, options: SelectorOptions) -> str:
    if options.are_named:
        return "Name other attributes, lower min_size, or write a condition in selectors=."
    if "step" in trails.columns:
        return (
            "Name one, as in attributes='step', write a condition, as in selectors='step <= 2', "
            "or join a table."
        )
    return "Name one in attributes=, write a condition in selectors=, or join a table."


def _require_room(data: SortedRows, selectors: int) -> None:
    if selectors > (most := min(MOST_SELECTORS, MOST_BITS // data.size)):
        raise LimitError(
            f"The attributes give over {most:,} selectors, the limit for {data.size:,} rows. "
            "Name fewer with attributes=, or leave some out with exclude=."
        )


def _texts(given: object, keyword: str) -> list[str]:
    if given is None:
        return []
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in texts):
        example = "SQL conditions, such as ['age >= 60']" if keyword == "selectors" else "columns' names"
        raise InputError(f"{keyword} is {given!r:.100}, but must be a list of {example}.")
    return list(map(str, texts))


def _column(trails: Trails, name: str, keyword: str) -> str:
    """The real name of a column, be it one that `transitions` does not show, such as `hour`."""
    try:
        return trails.expression(sql.quoted(name), owner=keyword).meta.root_names()[0]
    except InputError as fault:
        is_condition = keyword == "attributes" and any(sign in name for sign in "<=>")
        raise InputError(f"{fault}{' A condition goes in selectors=.' * is_condition}") from None
