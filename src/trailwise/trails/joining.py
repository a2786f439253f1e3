"""Giving each transition the columns of its one row in another table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import polars as pl

from trailwise.errors import InputError, listing
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import find_column, matching, unused_name
from trailwise.tables.ids import id_text, whole_spelling
from trailwise.tables.letter_case import Speller
from trailwise.trails.coding import EMPTY, places
from trailwise.trails.plan import Column, Plan

_MATCH = "\0match"


def joined(plan: Plan, source: TableLike, on: str | Sequence[str], letter_case: str | None) -> Plan:
    """The plan with the table's other columns. They are null for a transition that has no row."""
    names: list[Any] = list(on) if isinstance(on, list | tuple) and on else [on]
    keys = [
        find_column(name, plan.horizons, owner="The table of transitions", keyword="on") for name in names
    ]
    spellings = [_spellings(plan, key) for key in keys]
    table = Table(source, name="The joined table", hints=[name for each in spellings for name in each])
    own = [_own_key(table, each, is_alone=len(keys) == 1) for each in spellings]
    frame, rows = table.records()
    frame = frame.with_columns(id_text(frame[key]) for key in own).with_columns(rows.alias(_MATCH))
    frame = frame.drop_nulls(own).unique(frame.columns[:-1], keep="first", maintain_order=True)
    if frame.is_empty():
        raise InputError(f"{table.name} has no row with a value in {listing(own)}. Check on=, and the table.")
    index = pl.DataFrame({str(at): frame[key] for at, key in enumerate(own)})
    if len(again := index.select(~pl.struct(pl.all()).is_first_distinct()).to_series().arg_true()):
        raise InputError(
            f"{table.place(frame[_MATCH][again[0]])} is a second row for {listing(index.row(again[0]))} in "
            f"{listing(own)}, which would count those transitions twice. Keep one row for each."
        )

    name = table.name
    listed = [_Keys(values, letter_case, name, key) for values, key in zip(index, keys, strict=True)]

    def match(transitions: pl.DataFrame) -> pl.Series:
        def rows_of(ids: pl.DataFrame) -> pl.Series:
            return ids.join(index.with_row_index(_MATCH), ids.columns, "left", maintain_order="left")[_MATCH]

        ids = pl.DataFrame({str(at): id_text(transitions[key]) for at, key in enumerate(keys)})
        found = rows_of(ids)
        if len(missed := found.is_null().arg_true()):
            others = [each.spelled(values) for each, values in zip(listed, ids[missed], strict=True)]
            found = found.scatter(missed, rows_of(pl.DataFrame(others)))
        return found

    def strangers(transitions: pl.DataFrame, found: pl.Series) -> list[str] | None:
        """A few of the transitions' keys, if none has a match."""
        if found.null_count() < len(found):
            return None
        return id_text(transitions[keys[0]]).unique(maintain_order=True).head(3).to_list()

    def require_match(blocks: list[list[str] | None]) -> None:
        if None not in blocks and (ids := [each for block in blocks for each in block or ()]):
            raise InputError(
                f"{name} matches no transition. Its {own[0]!r} has {listing(index['0'].head(3))}, "
                f"and their {keys[0]!r} has {listing(list(dict.fromkeys(ids))[:3])}. Check on=, and the ids."
            )

    def checked_match(transitions: pl.DataFrame) -> pl.Series:
        require_match([strangers(transitions, found := match(transitions))])
        return found

    matches = Column(tuple(keys), checked_match, needs_all="join")
    if plan.origin.dealt:
        check = cache(
            lambda: require_match(plan.run(keys, lambda each: strangers(each, match(each))).results)
        )
        matches = Column(tuple(keys), match, prepare=check)
    horizon = max(plan.horizons[key] for key in keys)
    columns: dict[str, Column] = {}
    for values in frame.drop(*own, _MATCH):
        free = values.name
        if free in plan.shown:
            free = unused_name(f"{keys[0]}_{free}", [*plan.shown, *frame.columns, *columns])
        columns[free] = Column((_MATCH,), partial(_matched, table.typed(values)), horizon)
    return plan.define({_MATCH: matches}).define(columns, show=True)


@dataclass(frozen=True, eq=False)
class _Keys:
    """A key column of the table `name`. Its other spellings wait until some transition finds no row."""

    values: pl.Series
    letter_case: str | None
    name: str
    key: str

    def spelled(self, ids: pl.Series) -> pl.Series:
        """The transitions' keys as the table spells them: 7 as 7.0, and de as DE."""
        others = ids.drop_nulls().unique()
        others = others.filter(~others.is_in(self._speller.states.implode()))
        whole, lone = self._numbers
        numbers = lone.gather(pl.Series(places(whole_spelling(others), whole)).replace(EMPTY, None))
        found = numbers.fill_null(self._speller.respelled(others, lambda _: f"The transitions' {self.key!r}"))
        return ids.replace(others.filter(found.is_not_null()), found.drop_nulls())

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.values.unique(), self.letter_case, self.name)

    @cached_property
    def _numbers(self) -> tuple[pl.Series, pl.Series]:
        """The keys that stay distinct in `whole_spelling`: in that spelling, and in their own."""
        whole = whole_spelling(listed := self._speller.states)
        is_lone = whole.is_unique()
        return whole.filter(is_lone), listed.filter(is_lone)


def _matched(values: pl.Series, frame: pl.DataFrame) -> pl.Series:
    return values.gather(frame[_MATCH])


def _spellings(plan: Plan, key: str) -> list[str]:
    """What the other table may call a key: as we do, or as the input did."""
    roles = plan.origin.roles
    role = roles.get(key) or key
    role = "source" if role in ("target", "previous") and role not in roles.values() else role
    return [key, *(name for name in roles if roles[name] == role), *([roles[key]] if roles.get(key) else [])]


def _own_key(table: Table, spellings: list[str], *, is_alone: bool) -> str:
    for name in spellings:
        if matching(name, table.columns):
            return find_column(name, table.columns, owner=table.name)
    if is_alone and table.columns and {"user", "source", "target", "previous"} & set(spellings):
        return table.columns[0]
    return find_column(spellings[0], table.columns, owner=table.name)
