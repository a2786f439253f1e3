"""The states: given by the user, or those seen."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from trailwise.arrays import Codes, Flags
from trailwise.errors import InputError, did_you_mean, listing, require_choice
from trailwise.tables import Table, TableFile, TableLike
from trailwise.tables.columns import matching
from trailwise.tables.frames import python_text
from trailwise.tables.ids import id_text, natural_order, whole_spelling
from trailwise.tables.keyed import keyed_records
from trailwise.tables.letter_case import Speller, one_of_each
from trailwise.trails.coding import EMPTY, places, recode

StatesLike: TypeAlias = TableLike | Iterable[Any]

UNKNOWN = -2


class StateOptions:
    """The options `states`, `unknown_states` and `letter_case`. A table of states is read at once.

    Its ids are in the column that is named like the log's own, `state`, or else in the first.
    """

    def __init__(
        self,
        states: StatesLike | None,
        unknown_states: str,
        letter_case: str | None = None,
        state: object = None,
    ) -> None:
        require_choice("unknown_states", unknown_states, ("error", "drop"))
        self._drop, self.letter_case = unknown_states == "drop", letter_case
        self.given: pl.DataFrame | None = None
        self._named: str | None = None
        self._rival: str | None = None
        self._name, self._is_file = "states", isinstance(states, str | os.PathLike | TableFile)
        if states is None:
            return
        if isinstance(states, Iterable) and not self._is_file and not _is_frame(states):
            ids = pl.Series("state", [python_text(state) for state in states], pl.String)
            states = (
                ids.gather(natural_order(ids)) if isinstance(states, set | frozenset) else ids
            ).to_frame()
        table = Table(states, name="states")  # type: ignore[arg-type]
        self._name = table.name
        named = matching(state, table.columns) if isinstance(state, str) else []
        if named and named[0] != table.columns[0]:
            self._named = self._rival = named[0]
            with suppress(InputError):
                self.given, self._rival = keyed_records(table, self._named)[0], table.columns[0]
        if self.given is None:
            self.given = keyed_records(table)[0]

    def place(self, columns: list[Codes], ids: pl.Series, where: Callable[[int], str]) -> pl.DataFrame:
        """The states. In `columns`, each code of `ids` becomes its place among them, or `UNKNOWN`.

        Ids that no column holds any more count for nothing. `where` gives the place of a row.
        """

        @cache
        def seen() -> Flags:
            flags = np.zeros(len(ids) + 1, np.bool_)
            for codes in columns:
                flags[codes] = True
            return flags[:-1]

        def whose(state: str) -> str:
            return where(_first_row(columns, (ids == state).to_numpy()))

        states = self.given
        if states is None:
            kept = one_of_each(ids.filter(seen()), self.letter_case, whose)
            _require_one_spelling(kept)
            states = kept.gather(natural_order(kept)).to_frame("state")
        if self._rival in states.columns[1:]:
            self._require_clear_ids(states, ids.filter(seen()))
        new = places(ids, states.to_series())
        if (new == EMPTY).any() and (unknown := (new == EMPTY) & seen()).any():
            self._require_header(ids.filter(unknown))
            respelled = Speller(states.to_series(), self.letter_case).respelled(ids.filter(unknown), whose)
            if respelled.count():
                new[unknown] = places(respelled, states.to_series())
                unknown &= new == EMPTY
            if not self._drop and unknown.any():
                row = _first_row(columns, unknown)
                first = next(int(codes[row]) for codes in columns if codes[row] >= 0 and unknown[codes[row]])
                raise self._refusal(where(row), ids[first], ids.filter(unknown), states.to_series())
            new[unknown] = UNKNOWN
        for codes in columns:
            recode(codes, new)
        return states

    @property
    def needs_known_ids(self) -> bool:
        """Whether `place` must be shown the log's ids that are states, and not just those that are none."""
        return self.given is None or self._rival in self.given.columns[1:]

    def _require_clear_ids(self, states: pl.DataFrame, seen: pl.Series) -> None:
        rival = states[str(self._rival)]
        if rival.dtype.is_nested():
            return
        taken, other = (seen.is_in(id_text(each).implode()).sum() for each in (states.to_series(), rival))
        if other > taken or (0 < other == taken and self._rival == self._named):
            first = states.columns[0] if self._rival == self._named else self._rival
            flaw = (
                "has an empty or repeated id"
                if self._rival == self._named
                else "has fewer of the log's states"
            )
            raise InputError(
                f"{self._name} could have its ids in its first column, {first!r}, or in {self._named!r}, "
                f"which is named like the log's states but {flaw}. "
                "Correct that column, or rename it to use the first."
            )

    def _require_header(self, unknown: pl.Series) -> None:
        if self._is_file and self.given is not None and self.given.columns[0] in unknown:
            raise InputError(
                f"{self._name} seems to have no header: its first line starts with the state "
                f"{self.given.columns[0]!r}. Add one, or name the columns: tw.read(path, columns=[...])."
            )

    def _refusal(self, place: str, state: str, unknown: pl.Series, known: pl.Series) -> InputError:
        others = [other for other in unknown.head(6) if other != state][:5]
        more = f" In all {len(unknown):,} are missing, such as {listing(others)}." if others else ""
        which = "column of ids" if known.name == self._named else "first column"
        hint = did_you_mean(state, known.head(5000)) if not state.isdecimal() else ""
        return InputError(
            f"{place}: the state {state!r:.100} is not in {self._name}, whose {which}, "
            f"{known.name!r}, has {listing(known.head(3))}{', ...' if len(known) > 3 else ''}.{hint}{more} "
            "Add what is missing, or pass unknown_states='drop'."
        )


def _first_row(columns: list[Codes], marked: Flags) -> int:
    """The first that holds a marked code."""
    return min(int(np.argmax(at)) for codes in columns if (at := np.append(marked, False)[codes]).any())


def _require_one_spelling(ids: pl.Series) -> None:
    whole = whole_spelling(ids)
    if whole is not ids and len(twins := ((whole != ids) & whole.is_in(ids.implode())).arg_true()):
        raise InputError(
            f"There are the states {whole[twins[0]]!r} and {ids[twins[0]]!r}. If they are one, save "
            "the ids as whole numbers. If they are two, list the states with states=."
        )


def _is_frame(value: object) -> bool:
    return (
        isinstance(value, Mapping | pl.LazyFrame)
        or hasattr(type(value), "columns")
        or hasattr(value, "schema")
    )
