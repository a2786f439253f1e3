"""Where a plan starts: every observed transition, as numbers, self-transitions included."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trailwise.engines.progress import stage
from trailwise.tables import Table
from trailwise.tables.columns import unused_name

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from trailwise.trails.shares.dealt import Dealt

# The plan's own columns. A user's column cannot start with this character.
SOURCE = "\0source"
"""The source's place among the states."""
TARGET = "\0target"
USER = "\0user"
"""The user's place in `Observation.users`."""
TRAIL = "\0trail"
"""A running number within a block, which changes wherever one transition does not continue the one before."""
ROW = "\0row"
"""The table's row whose other columns the transition carries."""
EVENT = "\0event"
"""The source event's place in the input."""
BACK = "\0back"
"""Whether a transition is a back click."""
ARRIVAL = "\0arrival"
"""In a dealt log, the row that puts a transition in order: its user's first, or without trails its own."""
SPREAD = "\0spread"
"""In a dealt log, a number for each user who is in several shares, and null for all others."""
SLICE = "\0slice"
"""The number of the share, if it is a slice of one busy user's events, and else null."""

STANDARD = ("user", "trail", "step", "source", "target", "count", "time", "previous")


@dataclass(frozen=True)
class Block:
    """Transitions that can be worked on apart from the others: all those of some users."""

    size: int
    column: Callable[[str], pl.Series]


class Seams(NamedTuple):
    """Whether a slice of a busy user's events follows another, and ends with the first event of the next."""

    before: bool = False
    after: bool = False
    number: int | None = None


@dataclass(frozen=True)
class Observation:
    """What one reading of the input gave. A column is made when it is asked for."""

    whole: Block
    blocks: Sequence[Block]
    states: pl.DataFrame
    users: pl.Series | None
    left_out: Mapping[str, int]
    rows: int
    """How many events or rows the input has."""
    ties: tuple[int, int] | None = None
    """How many moves between states have equal times, and how many moves there are."""
    skipped: NDArray[np.intp] | None = None
    """The table's rows that are no records. A row of units or totals has no say in a column's type."""
    chain: object = None
    """The `Chain` of events, if the input has whole trails."""
    max_gap: float | None = None
    """The longest pause within a trail, in seconds."""
    closing: NDArray[np.int32] | None = None
    """Where gaps were found beforehand, for each row the last one of its trail, or a negative number."""
    last_step: int | None = None
    """In a wide table, the events from this place on are those of the last column."""
    backs: pl.Series | None = None
    """For each event, whether a back click leads away from it."""
    seams: Seams = field(default_factory=Seams)

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        states: pl.DataFrame,
        users: pl.Series | None,
        left_out: Mapping[str, int],
        rows: int,
    ) -> "Observation":
        """From transitions that are all at hand."""
        whole = Block(len(frame), frame.get_column)
        return cls(whole, [whole], states, users, left_out, rows)


@dataclass(frozen=True, eq=False)
class Origin:
    """An input, unread until a result needs it. No column is read twice."""

    name: str
    observe: Callable[[], Observation]
    has: tuple[str, ...]
    """The standard columns that this kind of input can give, and `duration` if it can."""
    states: pl.DataFrame | None
    """The states, if they were given."""
    table: Table | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    """The table's columns that are no attributes, each with the standard column that it became, or ''."""
    is_weighted: bool = False
    prefix: str = "event"
    state_columns: tuple[str, ...] = ("state",)
    """The columns that the states will have, if they were not given."""
    has_ends: bool = False
    """Whether the last two states are (start) and (end)."""
    deal: "Callable[[SparkSession | None], Dealt | None] | None" = None
    """Deals a log into shares: on a cluster, or else on disk if it is too large for memory."""
    deals_on_spark: bool = True
    spark: "SparkSession | None" = None
    drawn_from: "Origin | None" = None
    """For a sample, the input whose numbers its events have."""
    compact: "Origin | None" = None
    """For counted paths, the same input with each row's trail once, and a `count` for its transitions."""
    _attributes: dict[str, pl.Series] = field(default_factory=dict)

    @cached_property
    def observed(self) -> Observation:
        with stage(f"Reading {self.name}"):
            return self.observe()

    @cached_property
    def dealt(self) -> "Dealt | None":
        """The shares of an input that is not held in memory."""
        return self.deal(self.spark) if self.deal else None

    def sent_to(self, spark: "SparkSession") -> "Origin":
        """This input for Spark, where only the driver can read it. Its transitions are sent when needed."""
        return replace(self, observe=lambda: self.observed, deal=None, spark=spark)

    @property
    def numbers_trails(self) -> bool:
        """Whether this is a log of events whose trails have no names."""
        return self.deal is not None and self.table is not None and "trail" not in self.table.found

    @property
    def found_states(self) -> pl.DataFrame:
        return (self.dealt or (self.compact or self).observed).states

    @property
    def rows(self) -> int:
        return (self.dealt or self.observed).rows

    @cached_property
    def attributes(self) -> dict[str, str]:
        """For the name of each attribute, its column in the table."""
        columns = [column for column in self.table.columns if column not in self.roles] if self.table else []
        return {
            unused_name(f"{self.prefix}_{column}", columns)
            if column in self.has and column in STANDARD
            else column: column
            for column in columns
        }

    def equals(self, other: "Origin") -> bool:
        """Whether both give the very same transitions, as two copies of an input do."""
        if self.dealt or other.dealt:
            return False
        if (self.observed.whole.size, self.observed.rows) != (other.observed.whole.size, other.observed.rows):
            return False
        frames = []
        for origin in (self, other):
            source, target, count = origin.frame([SOURCE, TARGET, "count"])
            ids = origin.observed.states.to_series()
            frames.append(
                pl.DataFrame({"from": ids.gather(source), "to": ids.gather(target), "count": count})
            )
        return frames[0].equals(frames[1])

    def load(self, wanted: Collection[str]) -> None:
        """Read those of the attributes that are not yet at hand, in one pass."""
        columns = [self.attributes[name] for name in wanted if name in self.attributes]
        if self.table and (unread := [column for column in columns if column not in self._attributes]):
            with stage(f"Reading {self.name}"):
                for values in self.table.stored(unread):
                    if self.table.is_text and (skipped := self.observed.skipped) is not None and len(skipped):
                        values = values.scatter(np.sort(skipped), None)
                    self._attributes[values.name] = self.table.typed(values).rechunk()

    def frame(self, wanted: Collection[str], block: Block | None = None) -> pl.DataFrame:
        """Those columns, for one block or for all transitions."""
        block = block or self.observed.whole
        self.load(wanted)
        return pl.DataFrame({name: self._column(name, block) for name in wanted})

    def _column(self, name: str, block: Block) -> pl.Series:
        if name in self.attributes:
            return self._attributes[self.attributes[name]].gather(block.column(ROW))
        if name == BACK and self.observed.backs is not None:
            return self.observed.backs.gather(block.column(EVENT))
        if name == SLICE:
            return pl.Series(dtype=pl.Null).clear(block.size)
        if name == "user" and self.observed.users is not None:
            return self.observed.users.gather(block.column(USER))
        if name == "count" and not self.is_weighted:
            return pl.repeat(1, block.size, dtype=pl.Int64, eager=True)
        return block.column(name)
