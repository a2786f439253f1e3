"""The ways to make trails: one for each layout that an input can have."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

from trailwise.errors import InputError
from trailwise.tables import TableFile, TableLike
from trailwise.tables.times import Clock
from trailwise.trails.linking import Cuts
from trailwise.trails.logs import event_origin, transition_origin
from trailwise.trails.matrices import matrix_origin
from trailwise.trails.origin import Origin
from trailwise.trails.paths import path_origin
from trailwise.trails.recipe import noted
from trailwise.trails.sequences import sequence_origin, wide_origin
from trailwise.trails.states import StateOptions, StatesLike
from trailwise.units import seconds

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from trailwise import geo


class Layouts(ABC):
    """The `from_...` methods of `Trails`."""

    @classmethod
    @abstractmethod
    def _of(cls, origin: Origin, self_transitions: bool, letter_case: str | None) -> Self:
        """The trails of an input as it stands."""

    @classmethod
    @noted
    def from_events(
        cls,
        table: "TableLike | DataFrame",
        user: str | None = "user_id",
        state: str = "event",
        time: str | Sequence[str] | None = "timestamp",
        trail: str | None = None,
        max_gap: str | float | timedelta | None = None,
        ties: str | None = None,
        *,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
        time_format: str | None = None,
        time_zone: str = "UTC",
        seed: int = 0,
    ) -> Self:
        """From a log with one row for each visit of a user to a state.

        `trail` and `max_gap` cut a user's events into trails. With `time=None`, file order is the order. With
        `user=None`, each trail is a user. `ties` says what equal times mean: "file" order, a "break", or a
        "shuffle" by `seed`. Times without an offset are read in `time_zone`, and all are shown in it.
        `time` may be a list of columns, such as ["date", "clock"] or ["year", "month", "day"].
        """
        columns = {"user": user, "state": state, "time": time, "trail": trail}
        cuts = Cuts(None if max_gap is None else seconds(max_gap, "max_gap"), ties, seed)
        options, clock = (
            StateOptions(states, unknown_states, letter_case, state),
            Clock(time_format, time_zone),
        )
        return cls._of(event_origin(table, columns, options, clock, cuts), self_transitions, letter_case)

    @classmethod
    @noted
    def from_points(
        cls,
        table: TableLike,
        space: "geo.Space | None" = None,
        lat: str = "lat",
        lon: str = "lon",
        user: str | None = "user_id",
        time: str | Sequence[str] | None = "timestamp",
        trail: str | None = None,
        max_gap: str | float | timedelta | None = None,
        ties: str | None = None,
        *,
        max_accuracy: str | float | None = None,
        accuracy: str = "accuracy",
        max_jump: str | float | None = None,
        max_speed: str | None = None,
        min_stay: str | float | timedelta | None = None,
        stay_radius: str | float | None = None,
        outside: str | None = None,
        crs: str | int | None = None,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = False,
        time_format: str | None = None,
        time_zone: str = "UTC",
        seed: int = 0,
    ) -> Self:
        """From coordinates in a table, or in GPX or GeoJSON files. `space` is `Grid("200m")` by default.

        `outside` says what a point in no state does: "break" its trail, or "skip" on to the next state, which
        is the default for `Places`. `max_accuracy` drops the points whose `accuracy` is worse or missing.
        `max_jump` and `max_speed` drop a lone wild point, and cut the trail at any other such step.
        With `min_stay`, trails run from stop to stop: a stop keeps within `stay_radius` (100 m) that long.
        `crs` names the projection, if `lat` and `lon` are y and x. The rest is as in `from_events`.
        """
        # These load Numba, which other trails may never need.
        from trailwise.geo import Grid
        from trailwise.geo.tracks import Cleaning
        from trailwise.trails.placing import Placing
        from trailwise.trails.points import point_origin

        columns = {"user": user, "lat": lat, "lon": lon, "time": time, "trail": trail, "accuracy": accuracy}
        cleaning = Cleaning.of(max_accuracy, max_gap, max_jump, max_speed, min_stay, stay_radius)
        placing = Placing(Grid() if space is None else space, crs, states, unknown_states, outside)
        clock, cuts = Clock(time_format, time_zone), Cuts(cleaning.max_gap, ties, seed)
        return cls._of(
            point_origin(table, columns, placing, clock, cuts, cleaning), self_transitions, letter_case
        )

    @classmethod
    @noted
    def from_transitions(
        cls,
        table: "TableLike | DataFrame",
        source: str | Sequence[str] = "source",
        target: str | Sequence[str] = "target",
        count: str | None = None,
        user: str | None = None,
        time: str | Sequence[str] | None = None,
        *,
        space: "geo.Space | None" = None,
        crs: str | int | None = None,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
        time_format: str | None = None,
        time_zone: str = "UTC",
    ) -> Self:
        """From a table with one row for each transition, or for `count` equal ones.

        A column that is named count needs no telling, and `count="1"` counts each row once. With a `space`,
        `source` and `target` name columns of its ids, or each a latitude and a longitude, as in
        `source=("start_lat", "start_lon")`.
        """
        columns, clock = {"count": count, "user": user, "time": time}, Clock(time_format, time_zone)
        if isinstance(table, TableFile) and table.format:
            # A program wrote these ids, and Wikipedia has both Red_Dwarf and Red_dwarf.
            letter_case = letter_case or "keep"
        if space is not None:
            from trailwise.trails.placing import Placing
            from trailwise.trails.points import trip_origin

            # The ids that a space gives to coordinates are never misspelled.
            placing = Placing(
                space, crs, states, unknown_states, None, letter_case if isinstance(source, str) else "keep"
            )
            return cls._of(
                trip_origin(table, source, target, columns, placing, clock), self_transitions, letter_case
            )
        if crs is not None or isinstance(source, list | tuple) or isinstance(target, list | tuple):
            raise InputError(
                "Coordinates need a space to become states. Pass one, as in space=tw.geo.Grid('200m')."
            )
        columns = {"source": source, "target": target, **columns}
        options = StateOptions(states, unknown_states, letter_case)
        return cls._of(transition_origin(table, columns, options, clock), self_transitions, letter_case)

    @classmethod
    @noted
    def from_sequences(
        cls,
        sequences: Iterable[Iterable[Any]] | str | os.PathLike[str],
        attributes: TableLike | None = None,
        *,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
    ) -> Self:
        """From lists of states, or a text file with one on each line.

        Each is one user, numbered from 0, and has one row in `attributes`.
        """
        options = StateOptions(states, unknown_states, letter_case)
        return cls._of(sequence_origin(sequences, attributes, options), self_transitions, letter_case)

    @classmethod
    @noted
    def from_paths(
        cls,
        table: TableLike,
        path: str = "path",
        separator: str | None = None,
        user: str | None = None,
        time: str | Sequence[str] | None = None,
        count: str | None = None,
        back: str | None = None,
        *,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
        time_format: str | None = None,
        time_zone: str = "UTC",
    ) -> Self:
        """From a table with a whole trail in each cell of the column `path`: a list, or text like "a > b".

        `separator` is needed only where it is not evident. `time` is when a trail started, and `count` how
        many took it. `back` is the mark of a back click, which returns to the state before and is no
        transition. Without `user`, each trail is a user, numbered from 0.

        >>> from trailwise import Trails
        >>> Trails.from_paths({"path": ["a;b;<;c"]}, back="<").transitions["source", "target"].rows()
        [('a', 'b'), ('a', 'c')]
        """
        columns = {"path": path, "user": user, "time": time, "count": count}
        options, clock = StateOptions(states, unknown_states, letter_case), Clock(time_format, time_zone)
        return cls._of(
            path_origin(table, columns, separator, back, options, clock), self_transitions, letter_case
        )

    @classmethod
    @noted
    def from_wide(
        cls,
        table: TableLike,
        steps: str | Sequence[str],
        user: str | None = None,
        *,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
    ) -> Self:
        """From a table with one row for each trail. `steps` names its columns: "first:last", or a list."""
        return cls._of(
            wide_origin(table, steps, user, StateOptions(states, unknown_states, letter_case)),
            self_transitions,
            letter_case,
        )

    @classmethod
    @noted
    def from_matrix(
        cls,
        counts: Any,
        *,
        states: StatesLike | None = None,
        unknown_states: str = "error",
        letter_case: str | None = None,
        self_transitions: bool = True,
    ) -> Self:
        """From a matrix of counts, with sources as rows: NumPy's or SciPy's, a crosstab, or a file of one.

        Without labels, the states default to 0..n-1.
        """
        return cls._of(
            matrix_origin(counts, StateOptions(states, unknown_states, letter_case)),
            self_transitions,
            letter_case,
        )
