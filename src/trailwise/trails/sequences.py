"""Origins that hold one trail to a row: lists of states, and wide tables."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from trailwise.arrays import Codes
from trailwise.errors import InputError
from trailwise.tables import Table, TableLike
from trailwise.tables.columns import find_column, matching
from trailwise.tables.frames import python_text
from trailwise.tables.ids import MARKERS, id_text, user_text
from trailwise.tables.lines import read_lines
from trailwise.tables.reading import require_unrounded
from trailwise.trails.coding import EMPTY, coded
from trailwise.trails.linking import Cuts, Events, link
from trailwise.trails.origin import Observation, Origin
from trailwise.trails.states import StateOptions
from trailwise.trails.stray_states import padding

COLUMNS = ("user", "trail", "step", "source", "target", "count", "previous")
# SPSS and SAS pad a wide table with points, and TraMineR with percent signs.
_PADDING = (*MARKERS, "#NULL!", ".", "%")


def sequence_origin(
    sequences: Iterable[Iterable[Any]] | str | os.PathLike[str],
    attributes: TableLike | None,
    states: StateOptions,
) -> Origin:
    """Each sequence is a user, whose id is its place from 0."""
    values, lengths = _flattened(
        read_lines(sequences) if isinstance(sequences, str | os.PathLike) else sequences
    )
    users, names = row_users(len(lengths))
    # A study file hands over the lines that it has read as a series.
    is_file = isinstance(sequences, str | os.PathLike | pl.Series)
    table, rows = None, users
    if attributes is not None:
        table = Table(attributes, name="attributes")
        rows = table.records()[1].cast(pl.Int32).to_numpy()
        if len(rows) != len(users):
            raise InputError(
                f"{table.name} has {len(rows):,} rows, but there are {len(users):,} sequences. "
                "Give one row to each, in the same order."
            )

    def observe() -> Observation:
        (state, ids), group = coded(values), np.repeat(users, lengths)
        if is_file:
            padded = padding(state, group, ids, states.given)
            state[padded] = group[padded] = EMPTY
        found = states.place([state], ids, lambda at: f"The sequence at index {group[at]:,}")
        return link(Events("the sequences", found, names, state, group, users, {}, group_row=rows), Cuts())

    return Origin("the sequences", observe, COLUMNS, states.given, table, prefix="row")


def _flattened(sequences: Iterable[Iterable[Any]]) -> tuple[pl.Series, Codes]:
    example = "Pass a list of lists of states, such as [['a', 'b', 'c'], ['b', 'a']]."
    example += " For a table with a trail such as 'a > b > c' in each row, use from_paths."
    if isinstance(sequences, pl.Series) and sequences.dtype == pl.List:
        lengths = sequences.list.len().fill_null(0)
        return sequences.filter(lengths > 0).explode(), lengths.cast(pl.Int32).to_numpy()
    if not _is_ordered(sequences) or hasattr(type(sequences), "columns"):
        raise InputError(f"sequences is of type {type(sequences).__name__}. {example}")
    lists = []
    for at, sequence in enumerate(sequences):
        if type(sequence) is not list and not _is_ordered(sequence):
            raise InputError(f"The sequence at index {at:,} is {sequence!r:.60}, not a list. {example}")
        lists.append(sequence if type(sequence) is list else list(sequence))
    values = list(chain.from_iterable(lists))
    if not set(map(type, values)) <= {str}:
        values = list(map(python_text, values))
    return pl.Series(values, dtype=pl.String), np.fromiter(map(len, lists), np.int32, len(lists))


def _is_ordered(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Set | Mapping)


def wide_origin(
    source: TableLike, steps: str | Sequence[str], user: str | None, states: StateOptions
) -> Origin:
    """Each row is a trail. Without `user` it is a user too, whose id is its place from 0."""
    named = steps.split(":") if isinstance(steps, str) else steps if isinstance(steps, Iterable) else []
    table = Table(source, {} if user is None else {"user": user}, hints=[str(name) for name in named])
    columns = _step_columns(table, steps)
    roles = dict.fromkeys(columns, "") | dict.fromkeys(table.found.values(), "user")

    def observe() -> Observation:
        frame, rows = table.records(list(roles))
        for values in frame:
            require_unrounded(values, values.name, table.excerpt(rows).place)
        owner, users = row_users(len(rows) if user is None else frame[table.found["user"]])
        order = np.argsort(owner, kind="stable")[np.count_nonzero(owner == EMPTY) :]
        group_row = rows.cast(pl.Int32).to_numpy()[order]
        cells, ids = coded(
            *_without_markers([frame[column].gather(order) for column in columns], states, table.name)
        )
        found = states.place(
            [cells],
            ids,
            lambda at: (
                f"{table.place(int(group_row[at % len(order)]))}, column {columns[at // len(order)]!r}"
            ),
        )
        # Empty cells before a trail's first state, and after its last, only pad the table.
        filled = (cells != EMPTY).reshape(len(columns), len(order))
        inside = np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]
        group = np.where(inside, np.arange(len(order), dtype=np.int32), np.int32(EMPTY)).ravel()
        left_out = {"no user": len(rows) - len(order)}
        events = Events(table.name, found, users, cells, group, owner[order], left_out, group_row=group_row)
        return replace(link(events, Cuts()), last_step=len(cells) - len(order))

    return Origin(table.name, observe, COLUMNS, states.given, table, roles, prefix="row")


def row_users(ids: pl.Series | int) -> tuple[Codes, pl.Series]:
    """Each row's user, and the users' ids. Given only the number of rows, each is a user, from 0."""
    if isinstance(ids, int):
        return np.arange(ids, dtype=np.int32), pl.int_range(ids, eager=True).cast(pl.String)
    return coded(ids, tidy=user_text)


def _without_markers(columns: list[pl.Series], states: StateOptions, name: str) -> list[pl.Series]:
    """R pads short rows with NA, which can also be a state. `states` decides, or else where it stands."""
    if all(values.dtype.is_numeric() for values in columns):
        return columns
    texts = [id_text(values) for values in columns]
    markers = {each for text in texts for each in text.filter(text.is_in(_PADDING)).unique()}
    if states.given is not None:
        markers = {each for each in markers if each not in states.given.to_series()}
    elif any(text.has_nulls() for text in texts):
        # This table leaves an empty cell empty.
        return columns
    if not markers:
        return columns
    marked = [text.is_in(list(markers)).fill_null(False) for text in texts]
    only_pad = len(marked) > 2 and not any((this & ~later).any() for this, later in pairwise(marked))
    if states.given is None and not only_pad:
        raise InputError(
            f"{name} has {min(markers)!r} among its steps, which could be a state or an empty cell. If it is "
            f"empty, clear those cells, or use tw.read(path, missing={min(markers)!r}). If not, list the "
            "states with states=."
        )
    return [text.set(mask, None) for text, mask in zip(texts, marked, strict=True)]


def _step_columns(table: Table, steps: str | Sequence[str]) -> list[str]:
    def find(name: str) -> str:
        return find_column(name, table.columns, owner=table.name)

    columns: list[str] = []
    if isinstance(steps, str) and ":" in steps:
        # Names such as 08:00 hold a colon themselves.
        halves = [(steps[:at], steps[at + 1 :]) for at, sign in enumerate(steps) if sign == ":"]
        ends = max(halves, key=lambda pair: sum(bool(matching(name, table.columns)) for name in pair))
        first, last = (table.columns.index(find(name)) for name in ends)
        columns = table.columns[first : last + 1]
    elif isinstance(steps, Iterable) and not isinstance(steps, str):
        columns = [find(name) for name in steps]
    if len(columns) < 2 or len(set(columns)) < len(columns) or table.found.get("user") in columns:
        raise InputError(
            f"steps is {steps!r:.200}, but must name two or more columns, each once and none the user's: "
            "'first:last' from left to right, or a list. Where one column holds whole trails, use from_paths."
        )
    return columns
